"""Data sets and data files made for one test."""

import json
from pathlib import Path

from sayso import Dataset, register
from sayso.datasets.catalogue import DATASETS


def forget_datasets_afterwards(monkeypatch):
    DATASETS.all()
    monkeypatch.setattr(DATASETS, "_entries", dict(DATASETS._entries))


def declare(monkeypatch, name, rows=(), **declared):
    """Register a data set until the test ends. By default its rows need no file."""
    forget_datasets_afterwards(monkeypatch)
    defaults = {"files": [], "load": lambda paths: rows, "human": "label"}
    return register(Dataset(name=name, **defaults | declared))


def put(name, content):
    """Write a file in the test's data folder. A list is written as JSON Lines."""
    path = Path("data", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        content = "".join(json.dumps(entry) + "\n" for entry in content)
    path.write_text(content, "utf-8", newline="")
    return path


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]

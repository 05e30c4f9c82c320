"""Helpers for tests of whole runs."""

import os
import subprocess
import sys

from sayso.datasets.catalogue import DATASETS
from sayso.metrics.catalogue import METRICS
from support.reading import save

REPLIES = """\
id,system,response,reference,rating
1,a,cat sat down,cat sat down,5
2,a,big dog,one bird flew,1
1,b,cat,cat sat down,3
2,b,,one bird flew,2
"""
"""By hand, rouge1 is 1, 0, 0.5 and 0, and length is 3, 2, 1 and 0."""


def replies():
    return save("replies.csv", REPLIES)


def saying(*texts):
    return [{"response": text} for text in texts]


def column(result, name):
    return [row[name] for row in result.rows]


def forget_plugins(monkeypatch):
    """Start as a new process does, and forget afterwards what was registered."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    for registry in (METRICS, DATASETS):
        monkeypatch.setattr(registry, "_entries", {})


def python(*arguments, env=None, **options):
    """Run Python in a process of its own."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), text=True, timeout=120, **options)

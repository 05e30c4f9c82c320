"""A log whose true labels are known, and people who copy them into a sample."""

import csv
import json
from pathlib import Path

import numpy as np


def judged_log(size=400, *, passing=0.7, seed=0, lenient=0.0, **more):
    """Return rows with a `judge` score, and each response's label."""
    generator = np.random.default_rng(seed)
    labels = generator.random(size) < passing
    scores = np.clip(generator.normal(0.3 + 0.5 * labels + lenient, 0.15), 0, 1).round(3)
    rows = [
        {
            "id": f"{index:03}",
            "question": f"Question {index}?",
            "response": f"Answer {seed}, {index}.",
        }
        | {"judge": float(score), **more}
        for index, score in enumerate(scores)
    ]
    return rows, {row["response"]: int(label) for row, label in zip(rows, labels, strict=True)}


def write_log(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return name


def read_csv(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def write_csv(name, rows, **dialect):
    with Path(name).open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return name


def filled(rows, truth, **more):
    return [row | {"label": truth[row["response"]], **more} for row in rows]

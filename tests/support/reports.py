"""Inputs for the reports."""

import json
from pathlib import Path

import numpy as np


def rated_rows(size=36):
    """Three systems' replies. `judge` follows the ratings, and `noise` does not."""
    generator = np.random.default_rng(0)
    words = np.array(["we", "open", "at", "six", "on", "weekdays", "and", "close", "late", "too"])
    rows = []
    for at in range(size):
        quality = int(generator.integers(1, 6))
        rows.append(
            {"id": f"r{at}", "item": f"q{at // 3}", "system": "abc"[at % 3]}
            | {"question": f"When do you open shop {at // 3}?", "reference": " ".join(words[:6])}
            | {"response": " ".join(generator.choice(words, generator.integers(3, 12)))}
            | {"quality": quality, "good": int(quality > 3), "noise": generator.random()}
            | {"judge": quality / 5 + generator.normal(0, 0.1)}
        )
    return rows


def rows_with_text(text):
    """Put `text` wherever a user's words reach a report. The score column takes it as its name."""
    return [
        row
        | {"id": text + row["id"], "system": text + row["system"], text: row["noise"]}
        | {"question": text + row["question"], "response": f"{text} {row['response']}"}
        for row in rated_rows()
    ]


def saved(rows, name="rows.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name

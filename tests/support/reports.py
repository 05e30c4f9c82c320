"""Inputs for the reports."""

import json
from pathlib import Path

import numpy as np

import sayso


def rated_rows(size=36):
    """Three systems' replies. `judge` follows the ratings, and `noise` does not."""
    generator = np.random.default_rng(0)
    words = np.array(["we", "open", "at", "six", "on", "weekdays", "and", "close", "late", "too"])
    rows = []
    for index in range(size):
        quality = int(generator.integers(1, 6))
        rows.append(
            {"id": f"r{index}", "item": f"q{index // 3}", "system": "abc"[index % 3]}
            | {"question": f"When do you open shop {index // 3}?", "reference": " ".join(words[:6])}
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


class Stated(sayso.Metric):
    """Scores a row by its column `given`. Under 0.5, the response's last word is to blame."""

    name, range, flag_threshold, explains = "stated", (0.0, 1.0), 0.5, True
    uses = ("source", "given")

    def score(self, records):
        return list(map(self._score, records))

    def _score(self, record):
        if not record.columns.get("given"):
            return sayso.Score(None, reason="no checkable claim")
        value, end = float(record.columns["given"]), len(record.response)
        word = record.response.split()[-1]
        claim = {"start": 0, "end": end, "score": value, "verdict": "contradicted"}
        claim["unsupported"] = [{"text": word, "start": end - len(word), "end": end}] * (
            value < 0.5
        )
        claim["evidence"] = {"passage": 0, "start": 0, "end": record.source[0].index(".") + 1}
        return sayso.Score(value, explanation=[claim], note=f"Graded {value}.")


def stated_rows(size=60):
    """Each tenth row is unscored. The others score in a shuffled order, each differently."""
    return [
        {"id": f"r{index}", "system": "ab"[index % 2], "language": ("en", "de", "fr")[index % 3]}
        | {"question": f"When does shop {index} open?", "response": f"Shop {index} opens at nine"}
        | {"source": [f"Shop {index} opens at six. It is small.", "Parking is free."]}
        | {"given": None if index % 10 == 9 else index * 7 % size / size}
        for index in range(size)
    ]

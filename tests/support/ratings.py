"""Seeded scores and ratings, and ways to hand them to the commands and read the answer."""

import csv
from pathlib import Path

import numpy as np
from scipy import stats

SCIPY = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}


def tied_sample(size, seed=0):
    """Scores with ties, and ratings from 1 to 5 that they partly agree with."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(size=size)
    return (quality + rng.normal(size=size)).round(1), np.clip(np.round(3 + quality), 1, 5)


def pairwise_accuracy(scores, ratings):
    """The definition, pair by pair."""
    rows = list(zip(scores, ratings, strict=True))
    credit = [(a > b) + (a == b) / 2 for a, high in rows for b, low in rows if high > low]
    return np.mean(credit) if credit else np.nan


def oracle(statistic, scores, ratings):
    if statistic not in SCIPY:
        return pairwise_accuracy(scores, ratings)
    if len(set(scores)) < 2 or len(set(ratings)) < 2:
        return np.nan
    return SCIPY[statistic](scores, ratings).statistic


def rows_of(**columns):
    """Make rows of lists, or of matrices with a line per system and a column per item."""
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    shape = next(iter(arrays.values())).shape
    if len(shape) == 2:
        arrays = dict(zip(("system", "item"), np.indices(shape), strict=True)) | arrays
    lists = [values.ravel().tolist() for values in arrays.values()]
    return [
        {name: None if cell != cell else cell for name, cell in zip(arrays, cells, strict=True)}
        for cells in zip(*lists, strict=True)
    ]


def csv_of(name, /, **columns):
    rows = rows_of(**columns)
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def the(rows, **wanted):
    """Return the one row that has these values."""
    [row] = [row for row in rows if wanted.items() <= row.items()]
    return row


def noticed(result, words):
    return any(words in text for text in result.to_dict()["notices"])

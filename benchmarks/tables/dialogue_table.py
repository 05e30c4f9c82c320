"""Dialogue metrics"""

import math
from statistics import fmean
from typing import NamedTuple

from tables import interval, table

EIGHT = {
    "usr-topicalchat": "USR Topical",
    "usr-personachat": "USR Persona",
    "grade-convai2": "GRADE ConvAI2",
    "grade-dailydialog": "GRADE Daily",
    "grade-empathetic": "GRADE Empathetic",
    "engage": "Engage",
    "holistic": "Holistic",
    "fed-turn": "FED turn",
}
SETS = EIGHT | {
    "fed-dialogue": "FED dialogue",
    "dstc9": "DSTC9",
    "holistic-fluency": "Holistic fluency",
}
FIGURES = ("row_spearman", "row_pearson", "system_spearman", "system_pearson")
DSTC9_ROWS, QUESTEVAL_ROWS = 550, 150


class Mean(NamedTuple):
    value: float
    low: float
    high: float
    published: float | None
    sets: int


def has_enough_rows(label, name, cell):
    least = DSTC9_ROWS if name == "dstc9" else QUESTEVAL_ROWS if label == "questeval" else math.inf
    return cell["rows"] >= min(least, cell["of"])


def spearman_variance(value, rows):
    """Bonett and Wright's (2000) variance of Fisher's z, carried back to the correlation."""
    return (1 - value**2) ** 2 * (1 + value**2 / 2) / (rows - 3)


def mean_of(label, cells):
    """Average over the turn-level sets with a published figure, unless one has too few rows."""
    used = {name: cell for name, cell in cells.items() if name in EIGHT}
    used = {
        name: cell for name, cell in used.items() if "row_spearman" in cell["published"]
    } or used
    if not used or not all(
        has_enough_rows(label, name, cell) and "row_spearman" in cell for name, cell in used.items()
    ):
        return None
    value = fmean(cell["row_spearman"] for cell in used.values())
    variance = sum(spearman_variance(cell["row_spearman"], cell["rows"]) for cell in used.values())
    margin = 1.96 * math.sqrt(variance) / len(used)
    theirs = [cell["published"].get("row_spearman") for cell in used.values()]
    published = None if None in theirs else fmean(theirs)
    return Mean(value, value - margin, value + margin, published, len(used))


def speed(cells):
    """On those of the eight sets whose scores did not all come from the cache."""
    used = [cell for name, cell in cells.items() if name in EIGHT and cell.get("timed_rows")]
    if not used:
        return "–"
    rate = sum(cell["timed_rows"] for cell in used) / sum(cell["cpu_seconds"] for cell in used)
    return f"{float(format(rate, '.2g')):,g}"


def summary_row(label, cells):
    row = [f"`{label}`", next(iter(cells.values()))["fidelity"], speed(cells)]
    if mean := mean_of(label, cells):
        published = "–" if mean.published is None else f"{mean.published:.3f}"
        return [*row, mean.sets, interval(mean.value, mean.low, mean.high), published]
    if all(cell["level"] == "system" for cell in cells.values()):
        return [*row, "–", "–", "–"]
    theirs = [
        cell["published"].get("row_spearman") for name, cell in cells.items() if name in EIGHT
    ]
    theirs = [one for one in theirs if one is not None]
    return [*row, len(theirs) or "–", "?", f"{fmean(theirs):.3f}" if theirs else "–"]


def ours(label, name, cell, key):
    return cell.get(key) if cell and has_enough_rows(label, name, cell) else None


def shown(label, name, cell, key):
    if not cell or not (key in cell or key in cell["published"] or not cell["rows"]):
        return "–"
    value, published = ours(label, name, cell, key), cell["published"].get(key)
    text = "?" if value is None else f"{value:.3f}"
    return text if published is None else f"{text}/{published:.3f}"


def by_set(metrics, key):
    """Leave out the metrics and the sets that have no figure of ours."""
    known = {
        (label, name)
        for label, cells in metrics.items()
        for name, cell in cells.items()
        if ours(label, name, cell, key) is not None
    }
    names = [name for name in SETS if any(name == one for _, one in known)]
    rows = [
        [f"`{label}`", *(shown(label, name, cells.get(name), key) for name in names)]
        for label, cells in metrics.items()
        if any(label == one for one, _ in known)
    ]
    return table(["Metric", *map(SETS.get, names)], rows)


def section(result):
    metrics = result["metrics"]
    return [
        "Correlation with each set's main rating, beside the figures of Yeh, Eskenazi and Mehri "
        "(2021). **?** replaces a figure that rests on too few rows: less than the whole set, "
        f"{DSTC9_ROWS} of DSTC9's dialogues, or {QUESTEVAL_ROWS} rows for `questeval`. A dash "
        "means that the metric does not apply. "
        "[How to read them](dialogue.md#reading-the-results).",
        "The mean is of Spearman's correlation over the eight turn-level sets, or those with a "
        "published figure. Its interval treats rows as independent, though some share a context. "
        "Rows/s is per CPU second on an AMD EPYC or Intel Xeon, without loading.",
        table(
            ["Metric", "Fidelity", "Rows/s", "Sets", "Mean", "Published"],
            [summary_row(label, cells) for label, cells in metrics.items()],
        ),
        "Spearman's correlation over rows, ours/published:",
        by_set(metrics, "row_spearman"),
        "Pearson's correlation over rows:",
        by_set(metrics, "row_pearson"),
        "Spearman's correlation over systems. Most sets have five or fewer, so these say little:",
        by_set(metrics, "system_spearman"),
        "Pearson's correlation over systems:",
        by_set(metrics, "system_pearson"),
    ]

"""The lines that ROUGE-1.5.5 prints, which other programs parse."""

import re
from collections.abc import Iterator

import numpy as np

from sayso.compat.rouge.scoring import VariantScores

_RULE_WIDTH = 45


def _by_number(key: str) -> tuple[bool, int, str]:
    """Order by the leading number. Keys that begin below "0" come first, and the rest last."""
    number = re.match("[0-9]+", key)
    return not number and key > "0", int(number[0]) if number else -1, key


def result_lines(
    system: str, scores: VariantScores, *, confidence: str, totals: int, details: bool
) -> Iterator[str]:
    """`confidence` is printed as it was typed. `totals` is the value of -t."""
    tag = f"{system} ROUGE-{scores.variant.name}"
    yield "-" * _RULE_WIDTH
    if totals == 2:
        models, peers, hits = map(int, np.cumsum(list(scores.items.values()), axis=0)[-1])
        yield f"{tag} M_count: {models} P_count: {peers} H_count: {hits}"
    else:
        for letter, (value, low, high, _) in zip("RPF", scores.averages, strict=True):
            interval = f"{confidence}%-conf.int. {low:.5f} - {high:.5f}"
            yield f"{tag} Average_{letter}: {value:.5f} ({interval})"
    if details:
        yield "." * _RULE_WIDTH
        for key in sorted(scores.items, key=_by_number):
            r, p, f = (format(figure, ".15g" if totals else ".5f") for figure in scores.items[key])
            yield f"{tag} Eval {key} R:{r} P:{p} F:{f}"

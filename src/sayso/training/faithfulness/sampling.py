"""Which rows train the tagger, and which are set aside to calibrate and judge it."""

from collections import Counter
from collections.abc import Sequence

from sayso.errors import InputError
from sayso.notices import counted
from sayso.training.faithfulness.rows import LabelledRow, group_of

_MOST_UNMARKED_ROWS = 2400
_MOST_IMBALANCE = 1.5
_FEWEST_OF_A_CLASS = 10
_MOST_ASIDE_OF_A_SOURCE = 8


def _shuffled(rows: Sequence[LabelledRow], seed: int) -> list[LabelledRow]:
    return sorted(rows, key=lambda row: group_of((seed, row.group, row.record.response)))


def balanced(rows: Sequence[LabelledRow], most: int | None, seed: int) -> list[LabelledRow]:
    """Thin out a corpus that marks no words, since each of its rows teaches less."""
    rows = _shuffled(rows, seed)
    if any(row.errors for row in rows):
        return rows[:most]
    sides = [[row for row in rows if row.is_supported == label] for label in (True, False)]
    limit = min((most or _MOST_UNMARKED_ROWS) // 2, round(_MOST_IMBALANCE * min(map(len, sides))))
    return [row for side in sides for row in side[: limit or most]]


def check_enough(rows: Sequence[LabelledRow]) -> None:
    good, sources = sum(row.is_supported for row in rows), len({row.group for row in rows})
    if min(good, len(rows) - good, sources) < _FEWEST_OF_A_CLASS:
        raise InputError(
            f"There are {good:,} supported and {counted(len(rows) - good, 'unsupported row')}, "
            f"from {counted(sources, 'source')}. Give at least {_FEWEST_OF_A_CLASS} of each; a "
            "few hundred rows are better."
        )


def split(
    rows: Sequence[LabelledRow], share: float, seed: int
) -> tuple[list[LabelledRow], list[LabelledRow]]:
    """Set aside the rows of about `share` of the sources."""

    def is_aside(row: LabelledRow) -> bool:
        return int(group_of((seed, row.group)), 16) < share * 16**16

    return [row for row in rows if not is_aside(row)], [row for row in rows if is_aside(row)]


def affordable(rows: Sequence[LabelledRow], most: int, seed: int) -> list[LabelledRow]:
    """Take at most `most` rows of each corpus, spread over its sources, for the NLI models."""
    taken, counts = [], Counter[object]()
    for row in _shuffled(rows, seed):
        if counts[row.corpus] < most and counts[row.corpus, row.group] < _MOST_ASIDE_OF_A_SOURCE:
            counts.update([row.corpus, (row.corpus, row.group)])
            taken.append(row)
    return taken

"""Rows as a person reads them, for the page's list and for `score --worst`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sayso.notices import counted

Place = Literal["main", "side", "folded"]


class RowText(NamedTuple):
    text: str
    place: Place


class RowScore(NamedTuple):
    value: float | None
    flagged: bool


@dataclass(frozen=True)
class ReadableRow:
    """No name occurs twice among its keys, facets, scores and texts."""

    keys: Mapping[str, int | str]
    """Its number, from 1, and any id."""
    facets: Mapping[str, Sequence[str]]
    """What it can be filtered by. A column of tags gives several values, and a blank one none."""
    scores: Mapping[str, RowScore]
    texts: Mapping[str, RowText]
    at_random: bool = False

    def cells(self) -> dict[str, Any]:
        scores = {name: score.value for name, score in self.scores.items()}
        texts = {name: str(text.text) for name, text in self.texts.items()}
        facets = {name: ", ".join(values) for name, values in self.facets.items()}
        return {**self.keys, **facets, **scores, **texts}


def numbered(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return "\n".join(f"[{place}] {text}" for place, text in enumerate(texts, 1))


def readable_columns(rows: Sequence[ReadableRow]) -> list[str]:
    """Name the columns that some row fills: the short ones, and then the texts by prominence."""
    names: list[str] = []
    for part in ("keys", "facets", "scores"):
        names += dict.fromkeys(name for row in rows for name in getattr(row, part))
    for place in ("main", "side", "folded"):
        names += (name for row in rows for name, text in row.texts.items() if text.place == place)
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class RowExplorer:
    rows: Sequence[ReadableRow]
    """The most wanted first. A page holds as many as fit."""
    total: int
    directions: Mapping[str, bool | None]
    """For each score, whether higher is better."""
    flags: Sequence[str]
    """The scores that have a threshold."""
    chosen_by: str
    """How the rows that are not random were chosen, as in "the worst by rougeL"."""
    alerts: Sequence[str] = ()
    """The facets that name a failure."""
    notes: Sequence[str] = ()

    def holding(self) -> str:
        if len(self.rows) == self.total:
            return f"This page holds {'all ' * (self.total > 1)}{counted(self.total, 'row')}."
        random = sum(row.at_random for row in self.rows)
        picked = f"{random:,} picked at random"
        if random < len(self.rows):
            picked = f"{len(self.rows) - random:,} of {self.chosen_by}, and {picked} from the rest"
        return (
            f"This page holds {len(self.rows):,} of the {self.total:,} rows: {picked}. Search, "
            "filters and the saved file cover only these. The figures above count every row."
        )

    def facet_values(self) -> dict[str, list[str]]:
        values: dict[str, set[str]] = {}
        for row in self.rows:
            for name, own in row.facets.items():
                values.setdefault(name, set()).update(own or [""])
        return {
            name: sorted(own, key=lambda value: (not value, value)) for name, own in values.items()
        }

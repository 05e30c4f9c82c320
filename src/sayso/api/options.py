"""The kinds of argument that the public functions share."""

from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike

from sayso.io.table import Table
from sayso.scoring.selection import MetricLike

FilePath = str | PathLike[str]
Metrics = MetricLike | Iterable[MetricLike] | None
Names = str | Iterable[str] | None


def names_in(given: Names, *, whole: Iterable[str] = ()) -> list[str]:
    """Accept a name, several, or comma lists. A name in `whole` may itself hold a comma."""
    kept = set(whole)
    texts = [given] if isinstance(given, str) else list(given or ())
    parts = (part for text in texts for part in ([text] if text in kept else text.split(",")))
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def names_among(*tables: Table) -> Callable[[Names], list[str]]:
    """Give `names_in` for the columns of some tables, whose names are never split."""
    return partial(names_in, whole=[column for table in tables for column in table.columns])

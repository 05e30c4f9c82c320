"""Which system and item each row belongs to."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.io.entries import Entry
from sayso.notices import counted, notice
from sayso.scoring.clusters import ClusterFinder
from sayso.scoring.keys import ranked
from sayso.stats.arrays import Codes


@dataclass(frozen=True)
class Layout:
    """Which system, item and cluster each row belongs to, as 32-bit numbers from 0."""

    system_names: list[str | None]
    systems: NDArray[Any]
    items: NDArray[Any]
    """The rows that answer one input."""
    clusters: NDArray[Any]
    """The independent items. One may hold several inputs, as a conversation does."""
    items_from: str | None = None
    """The columns that decided the clusters. None if each row stands alone."""

    def __len__(self) -> int:
        return len(self.systems)

    def take(self, positions: Codes) -> "Layout":
        """Keep some rows. Those that shared an item still do."""
        names = [self.system_names[code] for code in np.unique(self.systems[positions])]
        systems, items, clusters = (
            ranked(key[positions]) for key in (self.systems, self.items, self.clusters)
        )
        return Layout(names, systems, items, clusters, self.items_from)


def survey(
    entries: Iterable[Entry], name: str, columns: Mapping[str, str], *, expect_responses: bool
) -> Layout:
    """Read every row once, so that a bad one stops the run before any costly work.

    `columns` names the column behind each field.
    """
    names: dict[str | None, int] = {}
    rows, finder = array("i"), ClusterFinder(name)
    empty, first_empty = 0, ""
    unanswered, first_unanswered = 0, ""
    for entry in entries:
        rows.append(names.setdefault(entry.record.system, len(names)))
        finder.add(entry)
        if expect_responses and not entry.record.response:
            empty, first_empty = empty + 1, first_empty or entry.row.place
        if entry.unanswered:
            unanswered, first_unanswered = unanswered + 1, first_unanswered or entry.row.place
    if empty:
        notice(f"{counted(empty, 'empty response')} (first on {first_empty}), kept and counted.")
    if unanswered:
        notice(
            f"{name}: in {counted(unanswered, 'chat log')} (first on {first_unanswered}) the last "
            "user turn has no reply, so scoring ends at the reply before it. To count a failed "
            "reply, end the log with an empty assistant message."
        )
    systems = np.frombuffer(rows, np.intc)
    clusters, items, fields = finder.grouping(systems)
    deciding = dict.fromkeys(columns[field] for field in fields if field in columns)
    return Layout(list(names), systems, items, clusters, " and ".join(deciding) or None)

"""Q²'s cross_annotation.csv, where a row has two replies and the label 1 means inconsistent."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sayso.errors import excerpt

SYSTEMS = ("dodeca", "memnet")
_PREFIXES = tuple(f"{system}_" for system in SYSTEMS)
_FLIPPED = {"0": 1, "1": 0, "": None}


def holds_pairs(columns: Collection[str]) -> bool:
    return all(prefix + name in columns for prefix in _PREFIXES for name in ("response", "label"))


def unfolded(cells: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a row for each `system`, whose `label` is 1 for consistent. Raises ValueError."""
    shared = {name: cell for name, cell in cells.items() if not name.startswith(_PREFIXES)}
    for system, prefix in zip(SYSTEMS, _PREFIXES, strict=True):
        own = {n.removeprefix(prefix): cell for n, cell in cells.items() if n.startswith(prefix)}
        label = "" if own.get("label") is None else str(own["label"]).strip()
        if label not in _FLIPPED:
            raise ValueError(f"{prefix}label is {excerpt(label)}, not 0 or 1")
        yield shared | own | {"system": system, "label": _FLIPPED[label]}

"""Names that may be one name, typed in two ways."""

import re
import unicodedata
from collections.abc import Iterable

from sayso.notices import notice


def alike_names(names: Iterable[str | None]) -> tuple[str, str] | None:
    seen: dict[str, str] = {}
    for name in filter(None, names):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".,;")
        if (first := seen.setdefault(re.sub(r"[\s_-]+", " ", plain), name)) != name:
            return first, name
    return None


def note_alike_systems(table_name: str, names: Iterable[str | None]) -> None:
    """They stay apart, since "a" and "A" can be two systems."""
    if alike := alike_names(names):
        notice(
            f"{table_name}: {alike[0]!r} and {alike[1]!r} count as two systems. If they are one, "
            "spell them alike."
        )

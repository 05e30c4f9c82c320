"""Names of systems that may be one name, typed in two ways."""

import re
import unicodedata
from collections.abc import Iterable

from sayso.notices import notice


def note_alike_systems(table_name: str, names: Iterable[str | None]) -> None:
    """They stay apart, since "a" and "A" can be two systems."""
    seen: dict[str, str] = {}
    for name in filter(None, names):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".,;")
        first = seen.setdefault(re.sub(r"[\s_-]+", " ", plain), name)
        if first != name:
            notice(
                f"{table_name}: {first!r} and {name!r} count as two systems. If they are one, "
                "spell them alike."
            )
            return

"""The columns of the file that `sample` writes, and that comes back with labels."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from sayso.errors import InputError
from sayso.io.cells import join_key
from sayso.io.entries import Entry

LABEL, COMMENT, RATER = "label", "comment", "rater"
PROBABILITY, ROW_KEY, ASKED, SCALE = "sampling_probability", "row_key", "asked", "label_scale"
OWN_COLUMNS = (LABEL, COMMENT, RATER, ASKED, SCALE, PROBABILITY, ROW_KEY)

_SCALE = re.compile(r"\s*(-?\d+)\s*(?:-|–|to|,|\.\.)\s*(-?\d+)\s*")


def content_keys(entries: Iterable[Entry]) -> Iterator[str]:
    """Name each row by its id and texts, so that labels find it in any order and any format.

    A spreadsheet cannot take such a name for a number or a date, as it can an id.
    """
    seen = Counter[str]()
    for row, record, *_ in entries:
        texts = [join_key(record.id), record.system or "", record.response]
        texts += [*record.context, *record.source]
        if not record.id and not record.response:
            texts += [join_key(cell) for name, cell in row.cells.items() if name not in OWN_COLUMNS]
        joined = "".join("\0".join(texts).split()).encode("utf-8", "backslashreplace")
        key = "r" + hashlib.sha256(joined).hexdigest()[:14]
        seen[key] += 1
        yield key if seen[key] == 1 else f"{key}-{seen[key]}"


def parse_scale(given: object, place: str = "--scale") -> tuple[int, int]:
    """Read the lowest and the highest label, as in "1-5" or (1, 5)."""
    if isinstance(given, list | tuple):
        given = ",".join(map(join_key, given))
    ends = _SCALE.fullmatch(str(given))
    if not ends or int(ends[1]) >= int(ends[2]):
        raise InputError(f"{place} {given}: give the lowest and the highest label, as in 1-5.")
    return int(ends[1]), int(ends[2])

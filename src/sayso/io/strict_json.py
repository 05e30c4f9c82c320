"""JSON that every parser accepts: null, never NaN or Infinity."""

import json
import math
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

# It stands between the values of one list. Being random, it is in no text.
_MARK = secrets.token_hex(16)


def dumps_each(values: Iterable[Any], **options: Any) -> list[str]:
    """Give `json.dumps` of each value, in one call, since each call builds its encoder anew."""
    marked = [item for value in values for item in (value, _MARK)]
    return f"{json.dumps(marked, **options)[1:-1]}, ".split(f', "{_MARK}", ')[:-1]


def plain(value: Any) -> Any:
    """Reduce a value to JSON's own types."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def dumps(value: Any, *, indent: int | None = None, ascii_only: bool = False) -> str:
    return json.dumps(plain(value), ensure_ascii=ascii_only, allow_nan=False, indent=indent)

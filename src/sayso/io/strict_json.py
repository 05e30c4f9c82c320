"""JSON that every parser accepts: null, never NaN or Infinity."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any


def encoder(*, ascii_only: bool, allow_nan: bool) -> Callable[[Any], str]:
    """Give `json.dumps` for many small values. That builds its encoder anew for each one."""
    module: Any = json.encoder
    quote = module.encode_basestring_ascii if ascii_only else module.encode_basestring
    refuse = json.JSONEncoder().default
    pieces = module.c_make_encoder(None, refuse, quote, None, ": ", ", ", False, False, allow_nan)
    return lambda value: "".join(pieces(value, 0))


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

"""A metric's signature: everything that changes its number, in one line."""

import hashlib
import inspect
from pathlib import Path

from sayso.metrics.base import Metric
from sayso.metrics.options import declared_options


def is_built_in(metric: Metric) -> bool:
    return type(metric).__module__.startswith("sayso.")


def _code_hash(metric: Metric) -> str | None:
    """Hash the files that define a user's metric, so that an edit is never answered from cache."""
    digest = hashlib.sha256()
    for base in type(metric).__mro__:
        if issubclass(base, Metric) and not base.__module__.startswith("sayso."):
            try:
                digest.update(Path(inspect.getfile(base)).read_bytes())
            except (OSError, TypeError):
                return None
    return digest.hexdigest()[:12]


def can_be_cached(metric: Metric) -> bool:
    """Whether the signature tells all. A function, or an `__init__`, may hold other state."""
    if type(metric).__init__ is not Metric.__init__:
        return False
    if is_built_in(metric):
        return True
    options, kind = declared_options(metric), type(metric)
    # A first pass, or an attribute set by hand, is state that only signature_details could name.
    extra = vars(metric).keys() - {"name", "needs", "uses", *options}
    has_state = kind.prepare is not Metric.prepare or bool(extra)
    if has_state and kind.signature_details is Metric.signature_details:
        return False
    plain = all(isinstance(getattr(metric, name), str | int | float | None) for name in options)
    return plain and "<locals>" not in kind.__qualname__ and _code_hash(metric) is not None


def _written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value) if isinstance(value, str) and "|" in value else str(value)


def signature_of(metric: Metric) -> str:
    options = {name: getattr(metric, name) for name in declared_options(metric)}
    settings = {**options, **metric.signature_details()}
    if not is_built_in(metric):
        settings["code"] = _code_hash(metric)
    written = (f"{name}={_written(value)}" for name, value in settings.items() if value is not None)
    return "|".join([metric.name, f"version={metric.version}", *written])


def signature_difference(first: str, second: str) -> str:
    """Say what two signatures disagree on."""
    sides = first.split("|"), second.split("|")
    own = [[part for part in side if part not in other] for side, other in (sides, sides[::-1])]
    return " against ".join(", ".join(parts) or "nothing" for parts in own)

"""The errors that sayso raises on purpose."""

import difflib
import importlib.util
from collections.abc import Iterable
from itertools import filterfalse

_EXTRA_MODULES = {
    "judge": ("openai",),
    "models": ("torch", "transformers", "peft"),
    "tables": ("openpyxl", "pandas", "pyarrow"),
}


class SaysoError(Exception):
    """A failure whose message names the place, the cause and the remedy."""

    exit_status = 3


class InputError(SaysoError):
    """The fault is in the user's file, options or installation."""

    exit_status = 2


def install_line(extra: str) -> str:
    # sayso is not on PyPI, where its bare name could fetch someone else's package.
    return f'pip install ".[{extra}]" (in the sayso checkout; the extra is sayso[{extra}])'


def is_installed(module: str) -> bool:
    """Look for a module without importing it."""
    try:
        return importlib.util.find_spec(module) is not None
    except ImportError:
        return False


def has_extra(extra: str) -> bool:
    return all(map(is_installed, _EXTRA_MODULES[extra]))


def require(*modules: str, purpose: str) -> None:
    """Stop with the install line if an optional dependency is missing."""
    for module in filterfalse(is_installed, modules):
        extra = next(name for name, members in _EXTRA_MODULES.items() if module in members)
        raise InputError(f"{purpose} needs {module}. Install it with: {install_line(extra)}")


def quoted(names: Iterable[object], limit: int = 25) -> str:
    """List names for a message."""
    shown = [excerpt(name) for name in names]
    rest = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def excerpt(value: object, limit: int = 60) -> str:
    text = str(value)
    return repr(text if len(text) <= limit else text[: limit - 3] + "...")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    by_lower = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""

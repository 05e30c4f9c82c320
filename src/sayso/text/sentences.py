"""Sentences."""

from functools import cache
from importlib.metadata import version


def sentences(text: str) -> list[str]:
    """Split by English rules, which also know the full stops of other scripts."""
    import sentencex

    return [stripped for piece in sentencex.segment("en", text) if (stripped := piece.strip())]


@cache
def splitter_name() -> str:
    return f"sentencex-{version('sentencex')}"

"""Questions written by rule: a claim of the response, with "what" in the place of one phrase."""

import re
from collections.abc import Sequence

from sayso.metrics.consistency.claims import claims_of
from sayso.metrics.consistency.layout import plain_text
from sayso.text.sentences import Span

_YEAR = re.compile(r"(?:1\d|20)\d\d")


def cloze_questions(response: str, phrases: Sequence[Span]) -> list[str | None]:
    """Ask for each phrase. One that stands in small talk gets no question."""
    claims = [claim.span for claim in claims_of(response)]

    def ask_for(phrase: Span) -> str | None:
        for start, end in claims:
            if start <= phrase.start and phrase.end <= end:
                gap = "what year" if _YEAR.fullmatch(phrase.of(response)) else "what"
                text = response[start : phrase.start] + gap + response[phrase.end : end]
                return plain_text(text).rstrip(".!? ") + "?"
        return None

    return [ask_for(phrase) for phrase in phrases]

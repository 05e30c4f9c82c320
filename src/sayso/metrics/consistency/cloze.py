"""Questions written by rule: a claim of the response, with "what" in the place of one phrase."""

import re
from collections.abc import Sequence

from sayso.metrics.consistency.small_talk import checkable_part
from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.text.sentences import Span

_YEAR = re.compile(r"(?:1\d|20)\d\d")


def cloze_questions(response: str, phrases: Sequence[Span]) -> list[str | None]:
    """Ask for each phrase. One that stands in small talk or a heading gets no question."""
    places = (
        sentence.text.origin() for sentence in sentences_of(response) if sentence.kind != "heading"
    )
    claims = [part for place in places if place and (part := checkable_part(response, place))]

    def ask_for(phrase: Span) -> str | None:
        for start, end in claims:
            if start <= phrase.start and phrase.end <= end:
                gap = "what year" if _YEAR.fullmatch(phrase.of(response)) else "what"
                text = response[start : phrase.start] + gap + response[phrase.end : end]
                return (
                    " ".join(sentence.text.text for sentence in sentences_of(text)).rstrip(".!? ")
                    + "?"
                )
        return None

    return [ask_for(phrase) for phrase in phrases]

"""Whether each citation mark points to a passage that supports its sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, NamedTuple

from sayso.metrics.base import Score
from sayso.metrics.rag.checking import ClaimMetric, asked_in
from sayso.metrics.rag.citation_marks import Mark, bibliography_of, marks_in
from sayso.records import Record
from sayso.text.sentences import Span, sentence_spans

if TYPE_CHECKING:
    from sayso.metrics.faithfulness.claims import Claim

_LONGEST_QUOTE_CHARACTERS = 80


class Support(NamedTuple):
    """A question for the checker: do these passages support this claim?"""

    claim: "Claim"
    passages: tuple[str, ...]
    question: str


class Citation(NamedTuple):
    mark: Mark
    claims: "Sequence[Claim]"
    """It must support one of them. A mark on a sentence that claims nothing has none."""


def _blanked(text: str, spans: Iterable[Span]) -> str:
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _cited_claims(mark: Mark, claims: "Sequence[Claim]", text: str) -> "Sequence[Claim]":
    """A mark belongs to its sentence, or to the one that it follows. `text` has no marks."""
    start, end = text.rfind("\n", 0, mark.span.start) + 1, text.find("\n", mark.span.start)
    line = text[start : len(text) if end < 0 else end]
    sentences = [Span(start + one.start, start + one.end) for one in sentence_spans(line)]
    begun = [one for one in sentences if one.start <= mark.span.start]
    own = begun[-1] if begun else next(iter(sentences), Span(start, start))
    inside = [one for one in claims if one.span.start < own.end and own.start < one.span.end]
    if inside or mark.is_prose:
        return inside[-1:]
    # "Sources: [1], [2]" vouches for the whole response.
    is_list = len(own.of(text).replace(",", " ").split()) <= 2
    return claims if is_list else ()


class Citations(ClaimMetric):
    name = "citations"
    description = "The share of citation marks whose passage exists and supports that sentence."
    uses = ("context", "retrieved_ids")  # type: ignore[assignment]
    typical = "1 if every mark holds. A response without marks is left unscored."
    parts = ("exists", "cited")

    first: Annotated[int, "The number by which responses cite the first passage."] = 1

    def score(self, records: Sequence[Record]) -> list[Score]:
        marks = [marks_in(record, self.first) for record in records]
        marked = [at for at, own in enumerate(marks) if own]
        read = self._citations([records[at] for at in marked], [marks[at] for at in marked])
        questions = [asked_in(records[at]) for at in marked]
        known: dict[Support, bool] = {}
        # Most marks hold alone. Only for the others are a sentence's passages read together.
        for is_joint in (False, True):
            self._settle(
                known,
                (
                    check
                    for (own, _), question in zip(read, questions, strict=True)
                    for one in own
                    if not (is_joint and _holds_alone(one, question, known))
                    for checks in _checks(one, own, question)
                    for check in (checks[1:] if is_joint else checks[:1])
                ),
            )
        scores = [Score(None, reason="no citation marks")] * len(records)
        for at, (own, claims), question in zip(marked, read, questions, strict=True):
            if own:
                holds = [_holds(one, own, question, known) for one in own]
                scores[at] = self._score(own, holds, claims)
        return scores

    def _citations(
        self, records: Sequence[Record], marks: Sequence[Sequence[Mark]]
    ) -> "list[tuple[list[Citation], list[Claim]]]":
        lists = [
            bibliography_of(one.response, own) for one, own in zip(records, marks, strict=True)
        ]
        plain = [
            _blanked(record.response, [*lines, *(one.span for one in own)])
            for record, own, lines in zip(records, marks, lists, strict=True)
        ]
        turned = [replace(one, response=text) for one, text in zip(records, plain, strict=True)]
        found = []
        for own, lines, text, claims in zip(
            marks, lists, plain, self.claims_in(turned), strict=True
        ):
            inline = [one for one in own if not any(a <= one.span.start < b for a, b in lines)]
            citations = [Citation(one, _cited_claims(one, claims, text)) for one in inline]
            # A list of sources counts only where no sentence has a mark of its own.
            citations = citations or [Citation(one, claims) for one in own]
            counted = [one for one in citations if one.claims or one.mark.passage is None]
            found.append((counted, claims))
        return found

    def _settle(self, known: dict[Support, bool], wanted: Iterable[Support]) -> None:
        new = [one for one in dict.fromkeys(wanted) if one not in known]
        records = [Record(source=one.passages, context=(one.question,)) for one in new]
        checked = self.check(records, [[one.claim] for one in new])
        known.update((one, own.support > 0.5) for one, [own] in zip(new, checked, strict=True))

    def _score(
        self, citations: Sequence[Citation], holds: Sequence[bool], claims: "Sequence[Claim]"
    ) -> Score:
        faults = (_fault(one) for one, good in zip(citations, holds, strict=True) if not good)
        cited = {one.claims[0].span for one in citations if len(one.claims) == 1}
        parts = {
            "exists": fmean(one.mark.passage is not None for one in citations),
            "cited": fmean(one.span in cited for one in claims) if claims else None,
        }
        warning = self.language_warning(" ".join(one.text.text for one in claims))
        return Score(fmean(holds), parts, warning=warning, note=" ".join(faults) or None)


def _checks(citation: Citation, every: Sequence[Citation], question: str) -> list[list[Support]]:
    """For each claim: this passage alone and, if it has others, all of them, and all but this."""
    passage, found = citation.mark.passage, []
    for claim in citation.claims if passage is not None else ():
        cited = (one.mark.passage for one in every if claim in one.claims)
        whole = tuple(dict.fromkeys(one for one in cited if one is not None))
        own, rest = (tuple(one for one in whole if (one == passage) == kept) for kept in (1, 0))
        groups = (own, whole, rest) if rest else (own,)
        found.append([Support(claim, group, question) for group in groups])
    return found


def _holds_alone(citation: Citation, question: str, known: dict[Support, bool]) -> bool:
    return any(known[checks[0]] for checks in _checks(citation, [citation], question))


def _holds(
    citation: Citation, every: Sequence[Citation], question: str, known: dict[Support, bool]
) -> bool:
    """Among several marks, one holds if the sentence is supported with it and not without."""
    return _holds_alone(citation, question, known) or any(
        known[checks[1]] and not known[checks[2]]
        for checks in _checks(citation, every, question)
        if len(checks) > 1
    )


def _fault(citation: Citation) -> str:
    if citation.mark.passage is None:
        return f"[{citation.mark.label}] does not exist."
    quote = citation.claims[0].text.text[:_LONGEST_QUOTE_CHARACTERS]
    said = f'"{quote}"' if len(citation.claims) == 1 else "any claim"
    return f"[{citation.mark.label}] does not support {said}."

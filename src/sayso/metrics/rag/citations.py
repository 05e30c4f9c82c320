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
    sentences = [
        Span(start + sentence.start, start + sentence.end) for sentence in sentence_spans(line)
    ]
    begun = [sentence for sentence in sentences if sentence.start <= mark.span.start]
    own = begun[-1] if begun else next(iter(sentences), Span(start, start))
    inside = [
        claim for claim in claims if claim.span.start < own.end and own.start < claim.span.end
    ]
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
        marked = [index for index, own in enumerate(marks) if own]
        read = self._citations(
            [records[index] for index in marked], [marks[index] for index in marked]
        )
        questions = [asked_in(records[index]) for index in marked]
        known: dict[Support, bool] = {}
        # Most marks hold alone. Only for the others are a sentence's passages read together.
        for is_joint in (False, True):
            self._settle(
                known,
                (
                    check
                    for (own, _), question in zip(read, questions, strict=True)
                    for citation in own
                    if not (is_joint and _holds_alone(citation, question, known))
                    for checks in _checks(citation, own, question)
                    for check in (checks[1:] if is_joint else checks[:1])
                ),
            )
        scores = [Score(None, reason="no citation marks")] * len(records)
        for index, (own, claims), question in zip(marked, read, questions, strict=True):
            if own:
                holds = [_holds(citation, own, question, known) for citation in own]
                scores[index] = self._score(own, holds, claims)
        return scores

    def _citations(
        self, records: Sequence[Record], marks: Sequence[Sequence[Mark]]
    ) -> "list[tuple[list[Citation], list[Claim]]]":
        lists = [
            bibliography_of(record.response, own)
            for record, own in zip(records, marks, strict=True)
        ]
        plain = [
            _blanked(record.response, [*lines, *(mark.span for mark in own)])
            for record, own, lines in zip(records, marks, lists, strict=True)
        ]
        turned = [
            replace(record, response=text) for record, text in zip(records, plain, strict=True)
        ]
        found = []
        for own, lines, text, claims in zip(
            marks, lists, plain, self.claims_in(turned), strict=True
        ):
            inline = [mark for mark in own if not any(a <= mark.span.start < b for a, b in lines)]
            citations = [Citation(mark, _cited_claims(mark, claims, text)) for mark in inline]
            # A list of sources counts only where no sentence has a mark of its own.
            citations = citations or [Citation(mark, claims) for mark in own]
            counted = [
                citation
                for citation in citations
                if citation.claims or citation.mark.passage is None
            ]
            found.append((counted, claims))
        return found

    def _settle(self, known: dict[Support, bool], wanted: Iterable[Support]) -> None:
        new = [check for check in dict.fromkeys(wanted) if check not in known]
        records = [Record(source=check.passages, context=(check.question,)) for check in new]
        checked = self.check(records, [[check.claim] for check in new])
        known.update((check, own.support > 0.5) for check, [own] in zip(new, checked, strict=True))

    def _score(
        self, citations: Sequence[Citation], holds: Sequence[bool], claims: "Sequence[Claim]"
    ) -> Score:
        faults = (
            _fault(citation) for citation, good in zip(citations, holds, strict=True) if not good
        )
        cited = {citation.claims[0].span for citation in citations if len(citation.claims) == 1}
        parts = {
            "exists": fmean(citation.mark.passage is not None for citation in citations),
            "cited": fmean(claim.span in cited for claim in claims) if claims else None,
        }
        warning = self.language_warning(" ".join(claim.text.text for claim in claims))
        return Score(fmean(holds), parts, warning=warning, note=" ".join(faults) or None)


def _checks(citation: Citation, every: Sequence[Citation], question: str) -> list[list[Support]]:
    """For each claim: this passage alone and, if it has others, all of them, and all but this."""
    passage, found = citation.mark.passage, []
    for claim in citation.claims if passage is not None else ():
        cited = (other.mark.passage for other in every if claim in other.claims)
        whole = tuple(
            dict.fromkeys(cited_passage for cited_passage in cited if cited_passage is not None)
        )
        own, rest = (
            tuple(cited_passage for cited_passage in whole if (cited_passage == passage) == kept)
            for kept in (1, 0)
        )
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

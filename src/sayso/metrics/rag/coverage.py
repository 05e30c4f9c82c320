"""How much of a reference the response covers, and how much of it was retrieved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.metrics.faithfulness.units import passages_of, units_of
from sayso.metrics.rag.answer_match import Match, readings_of, terms_of
from sayso.metrics.rag.answer_rules import read_answer
from sayso.metrics.rag.checking import Checked, ClaimMetric, asked_in
from sayso.metrics.rag.refusals import refusal_weights
from sayso.records import Record
from sayso.text.sentences import Span

if TYPE_CHECKING:
    from sayso.metrics.faithfulness.claims import Claim

_MOST_CLAIMS_NOTED = 3
_SAME_STATEMENT = 0.6
"""The share of a claim's words from which a sentence is taken to speak of the same thing."""


def _holds_short_answer(record: Record) -> bool:
    """A name, a number or a date is no sentence to check, so it is looked for."""
    question = "".join(record.context)
    answer = read_answer(record.response, question)
    readings = readings_of(answer.text)
    if not readings[0].is_short or answer.says_yes is not None or answer.declines:
        return False
    units = (unit.text for passage in passages_of(record) for unit in units_of(passage))
    matches = (
        Match(reading, terms_of(unit), terms_of(question)) for unit in units for reading in readings
    )
    return any(match.is_mentioned for match in matches)


def _as_claims(record: Record) -> "list[Claim]":
    """The detector may take a bare answer for a heading."""
    from sayso.metrics.faithfulness.claims import Claim

    if read_answer(record.response, "".join(record.context)).declines:
        return []
    texts = (sentence.text for sentence in sentences_of(record.response))
    return [Claim(text, text.origin() or Span(0, 0)) for text in texts]


def covered_share(checked: Checked) -> float:
    """A claim counts by its words that are there, and the checker's support makes up the rest.

    Where the evidence says the same with another value or a negation, only the checker counts.
    """
    reading, judged = checked.finding.reading, checked.finding.first
    if not reading.closest or reading.claim.answers_question:
        return checked.support
    claim, asked = terms_of(reading.claim.text.text), terms_of(reading.question)
    near = terms_of(max(reading.premises, key=len))
    # Repeating the question covers nothing, but its words count half beside something new.
    new = Match(claim, near, asked).loose_share
    share = (new + Match(claim, near, terms_of("")).loose_share) / 2 if new else 0.0
    is_related = max(min(1, 2 * share), judged.entailment if judged else 0)
    covered = share + (1 - share) * checked.support * is_related
    closest = Match(claim, terms_of(reading.closest.text), asked)
    words = [closest.said.has(word) for word in claim.words]
    differs = closest.has_other_value or claim.is_negated != closest.said.is_negated
    if differs and sum(words) >= _SAME_STATEMENT * len(words):
        return covered * checked.support
    return covered * (1 - judged.contradiction * (1 - checked.support)) if judged else covered


class Coverage(ClaimMetric):
    """Checks each reference as if it were a response, and takes the best covered."""

    def evidence_of(self, record: Record) -> Record:
        raise NotImplementedError

    def share_of(self, checked: Checked, record: Record) -> float:
        return covered_share(checked)

    def signature_details(self) -> Mapping[str, object]:
        return {**super().signature_details(), "refusals": refusal_weights().identity}

    def score(self, records: Sequence[Record]) -> list[Score]:
        turned = [
            (
                record,
                replace(self.evidence_of(record), response=reference, context=(asked_in(record),)),
            )
            for record in records
            for reference in sorted(record.references)
        ]
        is_found = [_holds_short_answer(reference) for _, reference in turned]
        rest = [pair for pair, found in zip(turned, is_found, strict=True) if not found]
        references = [reference for _, reference in rest]
        detected = zip(self.claims_in(references), references, strict=True)
        checked = self.check(
            references, [own or _as_claims(reference) for own, reference in detected]
        )
        others = (self._score(*pair, own) for pair, own in zip(rest, checked, strict=True))
        scores = (Score(1.0) if found else next(others) for found in is_found)
        return [
            max(
                islice(scores, len(record.references)), key=lambda x: (x.value is not None, x.value)
            )
            for record in records
        ]

    def _score(self, record: Record, turned: Record, checked: Sequence[Checked]) -> Score:
        if not checked:
            return Score(None, reason="the reference makes no claim")
        shares = [self.share_of(check, record) for check in checked]
        spans = (check.finding.reading.claim.span for check in checked)
        missing = [span for span, share in zip(spans, shares, strict=True) if share <= 0.5]
        quoted = dict.fromkeys(span.of(turned.response) for span in missing[:_MOST_CLAIMS_NOTED])
        note = f"Lacks {len(missing)} of {len(checked)}: {' | '.join(quoted)}"
        return Score(
            fmean(shares),
            cut=any(check.finding.is_cut for check in checked),
            warning=self.language_warning(turned.response),
            note=note if missing else None,
        )


class Completeness(Coverage):
    name = "completeness"
    description = "The share of a reference's claims that the response covers."
    needs = ("response", "references")
    uses = ("context",)  # type: ignore[assignment]
    typical = "Near 1 for a response that says all that a reference does, whatever it adds."
    scores_without_source = False

    def evidence_of(self, record: Record) -> Record:
        return Record(source=record.response)

    def share_of(self, checked: Checked, record: Record) -> float:
        claim = checked.finding.reading.claim
        if claim.answers_question:
            says_yes = read_answer(record.response, asked_in(record)).says_yes
            if says_yes is not None:
                return float(says_yes != claim.is_denied)
        return super().share_of(checked, record)


class ContextRecall(Coverage):
    name = "context-recall"
    description = "The share of a reference's claims that the source supports."
    needs = ("references", "source")
    typical = "At or under 0.5, the retriever missed most of what the answer needs."

    def evidence_of(self, record: Record) -> Record:
        return record.only(("source", "instructions", "tool_calls"))

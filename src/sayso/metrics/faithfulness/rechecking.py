"""Asking an NLI model about the claims that are most in doubt."""

import re
from collections.abc import Callable, Sequence

from sayso.metrics.faithfulness.findings import Finding
from sayso.metrics.faithfulness.presets import SHORT_RESPONSE_CLAIMS, Budget
from sayso.metrics.faithfulness.reading import Reading
from sayso.metrics.faithfulness.values import in_the_premises_spelling
from sayso.metrics.faithfulness.yes_no import question_in
from sayso.models.nli import Judgement
from sayso.text.english import content_stems, recased
from sayso.text.tokens import count_words

Judge = Callable[[Sequence[tuple[str, str]]], Sequence[Judgement]]

_DOUBT = (-3.0, 2.0)
"""In a long response, log odds outside these are taken as they are."""
_SETTLED_ENTAILMENT = 0.9
_SECOND_DOUBT = 2.0
_MOST_SECOND_READINGS = 2
_LONGEST_FRAGMENT_WORDS = 3
_LABEL = re.compile(r"((?:[^\s:]+ ){0,3}[^\s:]+): (?=(?:\S+ ){3})")


def hypothesis(reading: Reading, premise: str) -> str:
    text = reading.claim.text.text
    label = _LABEL.match(text)
    # A label that the premise has no word of only names the topic.
    if (
        label
        and ": " not in text[label.end() :]
        and set(content_stems(premise)).isdisjoint(content_stems(label[1]))
    ):
        text = text[label.end() :]
    is_fragment = (
        count_words(text) <= _LONGEST_FRAGMENT_WORDS and not reading.claim.answers_question
    )
    text = in_the_premises_spelling(
        recased(text[:-1] + "." if text.endswith("?") else text, premise), premise
    )
    question = question_in(reading.question) if is_fragment and not reading.claim.before else ""
    return f"{question} {text}".strip()


def _judged(findings: Sequence[Finding], premises: Sequence[str], judge: Judge) -> list[Judgement]:
    """What contradicts a statement supports a "No" to it."""
    pairs = [
        (premise, hypothesis(finding.reading, premise))
        for finding, premise in zip(findings, premises, strict=True)
    ]
    return [
        Judgement(found.contradiction, found.entailment, found.cut)
        if finding.reading.claim.is_denied
        else found
        for finding, found in zip(findings, judge(pairs) if pairs else (), strict=True)
    ]


def _margin(judgement: Judgement | None) -> float:
    return judgement.entailment - judgement.contradiction if judgement else -2


def _read(findings: Sequence[Finding], view: int, judge: Judge) -> None:
    premises = [finding.reading.premises[view] for finding in findings]
    for finding, premise, found in zip(
        findings, premises, _judged(findings, premises, judge), strict=True
    ):
        if _margin(found) > _margin(finding.first):
            finding.premise, finding.first = premise, found
            finding.is_cut |= found.cut


def _doubted(findings: Sequence[Finding], budget: Budget) -> tuple[list[Finding], int]:
    """Return the claims to read, and how many readings are left for a second view of them."""
    ranked = sorted(
        (finding for finding in findings if finding.reading.premises),
        key=lambda finding: -finding.tagged,
    )
    if len(findings) <= SHORT_RESPONSE_CLAIMS:
        return ranked[: budget.short], max(0, budget.short - len(ranked))
    if not ranked or ranked[0].tagged > _DOUBT[1]:
        return [], 0
    return [finding for finding in ranked[: budget.long] if finding.tagged > _DOUBT[0]], 0


def recheck(responses: Sequence[Sequence[Finding]], budget: Budget, judge: Judge) -> None:
    chosen = [_doubted(findings, budget) for findings in responses]
    _read([finding for doubted, _ in chosen for finding in doubted], 0, judge)
    again = []
    for doubted, left in chosen:
        unsettled = (
            finding
            for finding in doubted
            if finding.first and finding.first.entailment < _SETTLED_ENTAILMENT
        )
        again += [finding for finding in unsettled if len(finding.reading.premises) > 1][:left]
    _read(again, 1, judge)


def ask_again(
    responses: Sequence[Sequence[Finding]], risks: Sequence[Sequence[float]], judge: Judge
) -> None:
    """Give a second model the worst claims that the first one left in doubt."""
    doubtful = []
    for findings, own in zip(responses, risks, strict=True):
        ranked = sorted(zip(own, findings, strict=True), key=lambda pair: -pair[0])
        if ranked and ranked[0][0] < _SECOND_DOUBT:
            worst = ranked[:_MOST_SECOND_READINGS]
            doubtful += [
                finding for risk, finding in worst if finding.first and risk > -_SECOND_DOUBT
            ]
    premises = [finding.premise for finding in doubtful]
    for finding, found in zip(doubtful, _judged(doubtful, premises, judge), strict=True):
        finding.second = found

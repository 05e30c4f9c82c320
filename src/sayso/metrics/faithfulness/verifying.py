"""Asking the verifier about the claims that the tagger leaves in doubt."""

from collections.abc import Callable, Sequence

from sayso.metrics.faithfulness.findings import Finding
from sayso.metrics.faithfulness.presets import SHORT_RESPONSE_CLAIMS, Budget
from sayso.metrics.faithfulness.reading import Reading
from sayso.metrics.faithfulness.rechecking import hypothesis
from sayso.models.verifier import Verdict
from sayso.text.tokens import word_spans

Verify = Callable[[Sequence[tuple[str, str]]], Sequence[Verdict]]

_LEAST_DOUBT = -4.5
"""In a long response, a claim with lower log odds from the tagger is taken as supported."""
_SHARE, _SHARE_FOR_RECORDS = 0.6, 0.3
"""The verifier's say in a claim's log odds. The tagger compares fields and values better."""


def verifier_input(reading: Reading) -> tuple[str, str] | None:
    """The verifier learned no denials, which only an NLI model's contradiction can support."""
    if not reading.covering or reading.claim.is_denied:
        return None
    return reading.covering, hypothesis(reading, reading.covering)


def _doubted(findings: Sequence[Finding], budget: Budget) -> list[Finding]:
    ranked = sorted(findings, key=lambda finding: -finding.tagged)
    if len(findings) <= SHORT_RESPONSE_CLAIMS:
        return ranked[: budget.short]
    return [finding for finding in ranked[: budget.long] if finding.tagged > _LEAST_DOUBT]


def _revise(finding: Finding, verdict: Verdict) -> None:
    closest, text = finding.reading.closest, finding.reading.claim.text.text
    share = _SHARE_FOR_RECORDS if closest and closest.is_structured else _SHARE
    finding.tagged += share * (verdict.risk - finding.tagged)
    finding.is_cut |= verdict.cut
    finding.contradicted = (finding.contradicted + verdict.contradicted) / 2
    finding.words = [
        (chance + verdict.words.get(text[start:end].lower(), chance)) / 2
        for (start, end), chance in zip(word_spans(text), finding.words, strict=True)
    ]


def verify(responses: Sequence[Sequence[Finding]], budget: Budget, verifier: Verify) -> None:
    doubted = (finding for findings in responses for finding in _doubted(findings, budget))
    asked = [(finding, pair) for finding in doubted if (pair := verifier_input(finding.reading))]
    for (finding, _), verdict in zip(asked, verifier([pair for _, pair in asked]), strict=True):
        _revise(finding, verdict)

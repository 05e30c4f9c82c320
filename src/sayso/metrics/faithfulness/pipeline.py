"""The steps of `faithfulness` in order: read, tag, verify, recheck, calibrate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from sayso.metrics.base import Score
from sayso.metrics.faithfulness.calibration import claim_risks, response_risk, support
from sayso.metrics.faithfulness.explanation import explanation
from sayso.metrics.faithfulness.findings import Finding, tagged
from sayso.metrics.faithfulness.language import is_foreign
from sayso.metrics.faithfulness.presets import Preset
from sayso.metrics.faithfulness.reading import Reader
from sayso.metrics.faithfulness.rechecking import Judge, ask_again, recheck
from sayso.metrics.faithfulness.verifying import Verify, verify
from sayso.models.heads.tagger import Tagger
from sayso.records import Record

_FOREIGN = (
    "the text is not English, and the default models read only English: use preset=multilingual"
)
_NO_EVIDENCE = "the source is empty, so its claims count as unsupported"


@dataclass(frozen=True)
class Pipeline:
    preset: Preset
    reader: Reader
    tagger: Tagger
    weights: Mapping[str, float]
    verifier: Verify | None
    judge: Judge
    second_judge: Judge | None

    def examine(self, findings: Sequence[Sequence[Finding]]) -> None:
        """Add to each response's findings what the larger models say of its doubtful claims."""
        if self.verifier:
            verify(findings, self.preset.verifications, self.verifier)
        recheck(findings, self.preset.rechecks, self.judge)
        if self.second_judge:
            risks = [claim_risks(own, self.weights) for own in findings]
            ask_again(findings, risks, self.second_judge)

    def score(self, records: Sequence[Record]) -> list[Score]:
        findings = tagged(self.reader.read(records), self.tagger)
        self.examine(findings)
        return [self._score(*pair) for pair in zip(records, findings, strict=True)]

    def _score(self, record: Record, findings: Sequence[Finding]) -> Score:
        if not findings:
            return Score(None, reason="no checkable claim")
        risks = claim_risks(findings, self.weights)
        value, scores = support(response_risk(risks)), list(map(support, risks))
        warning = None if findings[0].reading.closest else _NO_EVIDENCE
        said = " ".join(finding.reading.claim.text.text for finding in findings)
        if self.preset.english and is_foreign(said, self.reader.encoder.knows):
            warning = _FOREIGN
        return Score(
            value,
            {"weakest": min(scores), "supported": fmean(score > 0.5 for score in scores)},
            cut=any(finding.is_cut for finding in findings),
            warning=warning,
            explanation=explanation(findings, scores, value, record.response, self.preset.english),
        )

"""The steps of `faithfulness` in order: read, tag, recheck, calibrate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from sayso.metrics.base import Score
from sayso.metrics.faithfulness.calibration import claim_risks, response_risk, support
from sayso.metrics.faithfulness.explanation import explanation
from sayso.metrics.faithfulness.findings import Finding, tagged
from sayso.metrics.faithfulness.language import is_foreign
from sayso.metrics.faithfulness.presets import PRESETS, Preset
from sayso.metrics.faithfulness.reading import Reader
from sayso.metrics.faithfulness.rechecking import Judge, ask_again, recheck
from sayso.models.heads.tagger import ClaimDetector, Tagger
from sayso.models.weights import Weights
from sayso.models.word_states import WordEncoder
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
    judge: Judge
    second_judge: Judge | None

    @classmethod
    def stored(
        cls, name: str, weights: Weights, encoder: WordEncoder, judge: Judge, second: Judge | None
    ) -> Self:
        preset, detector = PRESETS[name], ClaimDetector.from_tensors(weights.tensors("detector"))
        reader = Reader(encoder, detector, english=preset.english)
        tagger = Tagger.from_tensors(weights.tensors("tagger"))
        return cls(preset, reader, tagger, weights.constants["calibration"][name], judge, second)

    def score(self, records: Sequence[Record]) -> list[Score]:
        findings = tagged(self.reader.read(records), self.tagger)
        recheck(findings, self.preset, self.judge)
        if self.second_judge:
            ask_again(
                findings, [claim_risks(own, self.weights) for own in findings], self.second_judge
            )
        return [self._score(*pair) for pair in zip(records, findings, strict=True)]

    def _score(self, record: Record, findings: Sequence[Finding]) -> Score:
        if not findings:
            return Score(None, reason="no checkable claim")
        risks = claim_risks(findings, self.weights)
        value, scores = support(response_risk(risks)), list(map(support, risks))
        warning = None if findings[0].reading.closest else _NO_EVIDENCE
        said = " ".join(one.reading.claim.text.text for one in findings)
        if self.preset.english and is_foreign(said, self.reader.encoder.knows):
            warning = _FOREIGN
        return Score(
            value,
            {"weakest": min(scores), "supported": fmean(score > 0.5 for score in scores)},
            cut=any(one.first.cut for one in findings if one.first),
            warning=warning,
            explanation=explanation(findings, scores, value, record.response, self.preset.english),
        )

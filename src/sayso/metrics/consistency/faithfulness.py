"""Whether the source supports each claim of the response."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.consistency import support
from sayso.metrics.consistency.checking import Check, Verdict, checks_of, verdicts
from sayso.metrics.consistency.nli_metric import BASE_NLI_MODEL, NliMetric
from sayso.models.locate import ModelFiles, locate
from sayso.records import Record
from sayso.text.tokens import words

if TYPE_CHECKING:
    from sayso.models.nli import NliModel


class Preset(NamedTuple):
    model: str
    views: int
    second_model: str | None = None
    doubt: float = 0.0
    """A claim that scores nearer than this to 0.5 goes to the second model."""

    def doubts(self, log_odds: float) -> bool:
        return abs(support.probability(log_odds) - 0.5) < self.doubt


_SMALL_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_LARGE_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
PRESETS = {
    "fast": Preset(_SMALL_MODEL, views=1, second_model=BASE_NLI_MODEL, doubt=0.17),
    "default": Preset(BASE_NLI_MODEL, views=2),
    "best": Preset(BASE_NLI_MODEL, views=2, second_model=_LARGE_MODEL, doubt=0.35),
}
FITTED_SETS = ("begin", "dialfact", "frank", "paws", "qags-cnndm", "qags-xsum", "summeval")


class _Finding(NamedTuple):
    check: Check
    log_odds: float
    verdict: Verdict


class Faithfulness(NliMetric):
    name = "faithfulness"
    version = 3
    description = "Whether the source supports each claim of the response."
    uses = ("context",)
    range = (0.0, 1.0)
    flag_threshold = 0.5
    typical = (
        "Above 0.5: probably supported; loose paraphrases can fall below it. Invented details get "
        "0.1 to 0.4, contradictions less. Small talk and refusals are left unscored."
    )
    parts = ("weakest", "supported")
    citation = "Models: Laurer et al., Less Annotating, More Classifying, 2022"
    fidelity_note = "For English. Its weights were fitted to each preset's own models."
    licence = (
        "Models: MIT (the small one: Apache-2.0); ANLI, in their training data, is CC BY-NC 4.0"
    )
    fitted_on = tuple(f"true-{name}" for name in FITTED_SETS)
    explains = True

    preset: Annotated[
        Literal["fast", "default", "best"],
        "fast: a small model reads first, with less evidence. best: a large one rechecks doubts.",
    ] = "default"
    model: Annotated[str, "A three-way NLI classifier, in place of the preset's."] = ""
    second_model: Annotated[str | None, "For fast and best: the model that rechecks doubts."] = None

    def configure(self, fields: object) -> None:
        preset = PRESETS[self.preset]
        if self.second_model and not preset.second_model:
            raise InputError("faithfulness: second_model needs preset=fast or preset=best.")
        self.model = self.model or preset.model
        self.second_model = self.second_model or preset.second_model

    @cached_property
    def _second_files(self) -> ModelFiles:
        return locate(self.second_model or "")

    @cached_property
    def _second_nli(self) -> "NliModel":
        from sayso.models.nli import NliModel

        return NliModel(self._second_files, self.hardware)

    def signature_details(self) -> Mapping[str, object]:
        second = self.second_model and self._second_files.identity
        return {**super().signature_details(), "second_model": second}

    def _findings(self, checks: Sequence[Check]) -> list[_Finding]:
        preset, weights = PRESETS[self.preset], support.stored_weights()[self.preset]
        first = weights["first"]
        judged = verdicts(checks, self.nli.judge, views=preset.views)
        findings = [
            _Finding(check, support.log_odds(support.signals_of(check, verdict), first), verdict)
            for check, verdict in zip(checks, judged, strict=True)
        ]
        doubtful = [at for at, one in enumerate(findings) if preset.doubts(one.log_odds)]
        if self.second_model and doubtful:
            pairs = [(judged[at].premise, checks[at].text) for at in doubtful]
            for at, second in zip(doubtful, self._second_nli.judge(pairs), strict=True):
                signals = support.signals_of(checks[at], judged[at], checks[at].oriented(second))
                revised = support.log_odds(signals, weights["second"])
                findings[at] = findings[at]._replace(log_odds=revised)
        return findings

    def score(self, records: Sequence[Record]) -> list[Score]:
        checks = [checks_of(record) for record in records]
        findings = iter(self._findings([check for own in checks for check in own]))
        return [
            _combined(list(islice(findings, len(own))), record)
            for own, record in zip(checks, records, strict=True)
        ]


def _is_mostly_foreign(text: str) -> bool:
    tokens = words(text)
    return 2 * sum(token[0] > "\u024f" for token in tokens) > len(tokens)


def _combined(findings: Sequence[_Finding], record: Record) -> Score:
    if not findings:
        has_source = any(map(words, record.source))
        return Score(None, reason="no checkable claim" if has_source else "no source")
    scores = [support.probability(one.log_odds) for one in findings]
    steps = [
        {
            "score": score,
            **check.span._asdict(),
            "evidence": {"passage": check.evidence.passage, **check.evidence.span._asdict()},
            "entailment": verdict.judgement.entailment,
            "contradiction": verdict.judgement.contradiction,
        }
        for score, (check, _, verdict) in zip(scores, findings, strict=True)
    ]
    foreign = "the text is not in Latin letters, and the default models read only English"
    return Score(
        support.probability(support.response_log_odds([one.log_odds for one in findings])),
        {"weakest": min(scores), "supported": fmean(score > 0.5 for score in scores)},
        cut=any(one.verdict.judgement.cut for one in findings),
        warning=foreign if _is_mostly_foreign(record.response) else None,
        explanation=steps,
    )

"""One run of `sayso train faithfulness`: a rebuild from nothing, or a refit to a team's rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from sayso.errors import InputError
from sayso.metrics.faithfulness.calibration import claim_risks, response_risk
from sayso.metrics.faithfulness.findings import Finding, tagged
from sayso.metrics.faithfulness.metric import Faithfulness
from sayso.metrics.faithfulness.pipeline import Pipeline
from sayso.metrics.faithfulness.presets import PRESETS
from sayso.metrics.faithfulness.reading import Reader
from sayso.metrics.faithfulness.verifying import Verify
from sayso.models.heads.tagger import ClaimDetector, Tagger
from sayso.models.locate import ModelFiles
from sayso.models.nli import Judgement
from sayso.models.verifier import Verdict, Verifier
from sayso.models.weights import Weights, fingerprint, save_weights
from sayso.notices import inform
from sayso.progress import batch_slices
from sayso.stats.arrays import Floats
from sayso.training.faithfulness import sampling
from sayso.training.faithfulness.calibrating import UNFITTED, fitted_weights
from sayso.training.faithfulness.detector import train_detector
from sayso.training.faithfulness.evaluation import PACKAGED, findings_of
from sayso.training.faithfulness.memo import RememberingEncoder, remembering
from sayso.training.faithfulness.perturbations import PERTURBED
from sayso.training.faithfulness.rows import LabelledRow, group_of
from sayso.training.faithfulness.synthetic import synthetic_rows
from sayso.training.faithfulness.tagging import bags_of, read_rows, train_tagger
from sayso.training.faithfulness.verifying import chosen_claims, train_verifier
from sayso.training.faithfulness.written import sentence_kinds
from sayso.training.job import HeldOutResult, Job
from sayso.training.run import WORK_FOLDER, Plan

_ASIDE_IN_REBUILD, _ASIDE_IN_REFIT = 0.15, 0.4
_CALIBRATION_ROWS_IN_REBUILD, _CALIBRATION_ROWS_IN_REFIT = 140, 1000
_ROWS_AT_ONCE = 32
_FOLDS = 5
_MODEL_OPTIONS = ("model", "second_model", "encoder_model", "verifier_model")


@dataclass(frozen=True)
class _Checked:
    """The set-aside rows that make a claim, with what one preset finds in them."""

    rows: list[LabelledRow]
    findings: list[list[Finding]]

    def risks(self, weights: Mapping[str, float]) -> Floats:
        return np.array([response_risk(claim_risks(own, weights)) for own in self.findings])

    def part(self, kept: Sequence[int]) -> tuple[list[LabelledRow], list[list[Finding]]]:
        return [self.rows[index] for index in kept], [self.findings[index] for index in kept]


class _Networks(NamedTuple):
    detector: ClaimDetector
    tagger: Tagger
    verifier: Mapping[str, torch.Tensor] | None


class _Run:
    def __init__(self, metric: Faithfulness, models: Mapping[str, ModelFiles], job: Job) -> None:
        self._job, self._english = job, PRESETS[metric.preset].english
        self.encoder = RememberingEncoder(models["encoder_model"], job.hardware, job.work_folder)
        self.verifier_files = models.get("verifier_model")

    def reader(self, detector: ClaimDetector) -> Reader:
        return Reader(self.encoder, detector, english=self._english)

    def verifier(self, tensors: Mapping[str, torch.Tensor] | None) -> Verify | None:
        if not self.verifier_files or not tensors:
            return None
        model = Verifier.load(self.verifier_files, self._job.hardware, tensors)
        return remembering(model.verify, Verdict, self._job.identity, self._job.work_folder)

    def checked(
        self, metric: Faithfulness, rows: Sequence[LabelledRow], networks: _Networks
    ) -> _Checked:
        reader, nli = self.reader(networks.detector), metric.nli.judge
        readings = read_rows(rows, reader)
        kept = [index for index, own in enumerate(readings) if own]
        if not kept:
            raise InputError("None of the rows that were set aside has a claim and a source.")
        findings = tagged([readings[index] for index in kept], networks.tagger)
        name = f"{metric.files.identity} {metric.labels}"
        judge = remembering(nli, Judgement, name, self._job.work_folder)
        verifier, preset = self.verifier(networks.verifier), PRESETS[metric.preset]
        pipeline = Pipeline(preset, reader, networks.tagger, {}, verifier, judge, None)
        label = f"Rechecking for preset={metric.preset}"
        for part in batch_slices(label, len(findings), _ROWS_AT_ONCE):
            pipeline.examine(findings[part])
        return _Checked([rows[index] for index in kept], findings)


def _cross_validated(checked: _Checked, start: Mapping[str, float]) -> Floats:
    """Score each row with weights that were calibrated without its source."""
    folds = np.array([int(row.group, 16) % _FOLDS for row in checked.rows])
    risks = np.zeros(len(folds))
    for held in (folds == fold for fold in range(_FOLDS)):
        others = np.flatnonzero(~held).tolist()
        weights = fitted_weights(*checked.part(others), start) if others else start
        risks[held] = checked.risks(weights)[held]
    return -risks


def _siblings(metric: Faithfulness) -> list[Faithfulness]:
    """The presets that share the tagger, where no model is named that only one of them may fit."""
    own = PRESETS[metric.preset]
    if any(getattr(metric, name) != getattr(own, name) for name in _MODEL_OPTIONS):
        return []
    names = [name for name, preset in PRESETS.items() if preset.english == own.english]
    siblings = [Faithfulness(preset=name) for name in names if name != metric.preset]
    for sibling in siblings:
        sibling.configure(())
    return siblings


def _corpus_entries(rows: Sequence[LabelledRow]) -> list[dict[str, Any]]:
    sizes = Counter((row.corpus, row.is_synthetic) for row in rows)
    licences = {True: "Apache-2.0; model-written or made by a program", False: "not stated"}
    return [
        {"name": name, "licence": licences[is_made], "dialogues": size, "removed": 0}
        for (name, is_made), size in sizes.items()
    ]


def _job(described: object, plan: Plan) -> Job:
    folder: Path = plan.folder / WORK_FOLDER
    return Job(
        (),
        (),
        (),
        plan.hardware,
        plan.seed,
        plan.epochs,
        plan.examples,
        work_folder=folder,
        identity=group_of(described),
    )


def train_faithfulness(
    metric: Faithfulness,
    corpora: Sequence[Sequence[LabelledRow]],
    plan: Plan,
    *,
    rebuild: bool,
    calibration_rows: Sequence[LabelledRow] = (),
) -> Weights:
    metric.configure(())
    english = PRESETS[metric.preset].english
    if rebuild:
        rows = [row for own in corpora for row in sampling.balanced(own, plan.examples, plan.seed)]
        rows += synthetic_rows(rows, most=plan.examples, seed=plan.seed, english=english)
    else:
        rows = [row for own in corpora for row in own[: plan.examples]]
    sampling.check_enough(rows)
    fitted, aside = sampling.split(
        rows, _ASIDE_IN_REBUILD if rebuild else _ASIDE_IN_REFIT, plan.seed
    )
    most = _CALIBRATION_ROWS_IN_REBUILD if rebuild else _CALIBRATION_ROWS_IN_REFIT
    # The tagger knows the perturbations too well, and would be trusted too much for them.
    aside = sampling.affordable([row for row in aside if row.corpus != PERTURBED], most, plan.seed)
    aside += calibration_rows
    inform(f"Fitting the tagger on {len(fitted):,} rows, and calibrating on {len(aside):,} others.")
    packaged = None if rebuild else Weights.open(metric.packaged_folder)
    models = metric.fitting(packaged) if packaged else metric.tuned_models()
    prints = {name: fingerprint(files) for name, files in models.items()}
    job = _job(
        (metric.version, metric.preset, prints, plan.seed, plan.epochs, plan.examples, rows), plan
    )
    run = _Run(metric, models, job)
    torch.manual_seed(plan.seed)
    scores: dict[str, Floats] = {}
    results: list[HeldOutResult] = []
    if packaged:
        detector = ClaimDetector.from_tensors(packaged.tensors("detector"))
        tagger = Tagger.from_tensors(packaged.tensors("tagger"))
        verifier = packaged.tensors("verifier") if run.verifier_files else None
        start = packaged.constants["calibration"][metric.preset]
        before = run.checked(metric, aside, _Networks(detector, tagger, verifier))
        scores[PACKAGED] = -before.risks(start)
    else:
        detector, results = train_detector(fitted, sentence_kinds(english), run.encoder, job)
        tagger, verifier, start = None, None, UNFITTED
    readings = read_rows(fitted, run.reader(detector))
    tagger = train_tagger(bags_of(fitted, readings), tagger, job)
    if rebuild and run.verifier_files:
        claims = chosen_claims(fitted, tagged(readings, tagger), job)
        verifier = train_verifier(claims, run.verifier_files, job)
    networks = _Networks(detector, tagger, verifier)
    checked = run.checked(metric, aside, networks)
    calibration = {metric.preset: fitted_weights(checked.rows, checked.findings, start)}
    scores = {"new weights": _cross_validated(checked, start), **scores}
    results += findings_of(checked.rows, scores, plan.seed)
    for other in _siblings(metric) if rebuild else ():
        own = run.checked(other, aside, networks)
        calibration[other.preset] = fitted_weights(own.rows, own.findings, start)
    card = {
        "metric": metric.name,
        "metric_version": metric.version,
        "command": plan.command,
        "seed": plan.seed,
        "options": {name: getattr(metric, name) for name in ("preset", "labels", *_MODEL_OPTIONS)},
        "models": prints,
        "corpora": _corpus_entries([*rows, *calibration_rows]),
        "rows": {"tagger": len(fitted), "calibration": len(checked.rows)},
        **job.timings(),
        "results": [result._asdict() for result in results],
        "constants": {"calibration": calibration},
    }
    files = {"detector": detector.state_dict(), "tagger": tagger.state_dict()}
    return save_weights(plan.folder, card, {**files, "verifier": verifier} if verifier else files)

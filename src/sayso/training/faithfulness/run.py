"""One run of `sayso train faithfulness`: a rebuild from nothing, or a refit to a team's rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sayso.errors import InputError
from sayso.metrics.faithfulness.calibration import claim_risks, response_risk
from sayso.metrics.faithfulness.findings import Finding, tagged
from sayso.metrics.faithfulness.metric import Faithfulness
from sayso.metrics.faithfulness.presets import PRESETS
from sayso.metrics.faithfulness.reading import Reader
from sayso.metrics.faithfulness.rechecking import recheck
from sayso.models.heads.tagger import ClaimDetector, Tagger
from sayso.models.weights import Weights, fingerprint, save_weights
from sayso.notices import inform
from sayso.progress import batch_slices
from sayso.stats.arrays import Floats
from sayso.training.faithfulness import sampling
from sayso.training.faithfulness.calibrating import UNFITTED, fitted_weights
from sayso.training.faithfulness.detector import train_detector
from sayso.training.faithfulness.evaluation import PACKAGED, findings_of
from sayso.training.faithfulness.memo import RememberingEncoder, remembering_judge
from sayso.training.faithfulness.perturbations import PERTURBED
from sayso.training.faithfulness.rows import LabelledRow, group_of
from sayso.training.faithfulness.synthetic import synthetic_rows
from sayso.training.faithfulness.tagging import bags_of, read_rows, train_tagger
from sayso.training.faithfulness.written import sentence_kinds
from sayso.training.job import Job
from sayso.training.run import WORK_FOLDER, Plan

_ASIDE_IN_REBUILD, _ASIDE_IN_REFIT = 0.15, 0.4
_CALIBRATION_ROWS_IN_REBUILD, _CALIBRATION_ROWS_IN_REFIT = 140, 1000
_ROWS_AT_ONCE = 32
_FOLDS = 5
_RECORDED_OPTIONS = ("preset", "model", "second_model", "labels", "encoder_model")


@dataclass(frozen=True)
class _Checked:
    """The set-aside rows that make a claim, with what one preset finds in them."""

    rows: list[LabelledRow]
    findings: list[list[Finding]]

    def risks(self, weights: Mapping[str, float]) -> Floats:
        return np.array([response_risk(claim_risks(own, weights)) for own in self.findings])

    def part(self, kept: Sequence[int]) -> tuple[list[LabelledRow], list[list[Finding]]]:
        return [self.rows[at] for at in kept], [self.findings[at] for at in kept]


class _Run:
    def __init__(self, metric: Faithfulness, job: Job) -> None:
        self._job, self._english = job, PRESETS[metric.preset].english
        self.encoder = RememberingEncoder(metric.encoder_files, job.hardware, job.work_folder)

    def reader(self, detector: ClaimDetector) -> Reader:
        return Reader(self.encoder, detector, english=self._english)

    def checked(
        self,
        metric: Faithfulness,
        rows: Sequence[LabelledRow],
        detector: ClaimDetector,
        tagger: Tagger,
    ) -> _Checked:
        preset = PRESETS[metric.preset]
        readings = read_rows(rows, self.reader(detector))
        kept = [at for at, own in enumerate(readings) if own]
        if not kept:
            raise InputError("None of the rows that were set aside has a claim and a source.")
        findings = tagged([readings[at] for at in kept], tagger)
        judge = remembering_judge(
            metric.files, self._job.hardware, metric.labels, self._job.work_folder
        )
        label = f"Rechecking for preset={metric.preset}"
        for part in batch_slices(label, len(findings), _ROWS_AT_ONCE):
            recheck(findings[part], preset, judge)
        return _Checked([rows[at] for at in kept], findings)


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
    if (metric.model, metric.second_model, metric.encoder_model) != (
        own.model,
        own.second_model,
        own.encoder_model,
    ):
        return []
    names = [name for name, one in PRESETS.items() if one.english == own.english]
    siblings = [Faithfulness(preset=name) for name in names if name != metric.preset]
    for one in siblings:
        one.configure(())
    return siblings


def _packaged(metric: Faithfulness) -> Weights:
    packaged = Weights.open(metric.packaged_folder)
    if fingerprint(metric.encoder_files) != packaged.card["models"]["encoder_model"]:
        raise InputError(
            f"The packaged tagger does not fit {metric.encoder_model}. Add --corpus synthetic to "
            "train a new one."
        )
    return packaged


def _corpus_entries(rows: Sequence[LabelledRow]) -> list[dict[str, Any]]:
    sizes = Counter((row.corpus, row.is_synthetic) for row in rows)
    licences = {True: "Apache-2.0; model-written or made by a program", False: "not stated"}
    return [
        {"name": name, "licence": licences[is_made], "dialogues": size, "removed": 0}
        for (name, is_made), size in sizes.items()
    ]


def _job(metric: Faithfulness, rows: Sequence[LabelledRow], plan: Plan) -> Job:
    identity = group_of((metric.version, metric.preset, metric.encoder_files.identity, rows))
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
        identity=identity,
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
    job = _job(metric, rows, plan)
    run = _Run(metric, job)
    torch.manual_seed(plan.seed)
    scores: dict[str, Floats] = {}
    if rebuild:
        detector, results = train_detector(fitted, sentence_kinds(english), run.encoder, job)
        tagger, start = None, UNFITTED
    else:
        packaged, results = _packaged(metric), []
        detector = ClaimDetector.from_tensors(packaged.tensors("detector"))
        tagger = Tagger.from_tensors(packaged.tensors("tagger"))
        start = packaged.constants["calibration"][metric.preset]
        before = run.checked(metric, aside, detector, tagger)
        scores[PACKAGED] = -before.risks(start)
    tagger = train_tagger(bags_of(fitted, read_rows(fitted, run.reader(detector))), tagger, job)
    checked = run.checked(metric, aside, detector, tagger)
    calibration = {metric.preset: fitted_weights(checked.rows, checked.findings, start)}
    scores = {"new weights": _cross_validated(checked, start), **scores}
    results += findings_of(checked.rows, scores, plan.seed)
    for other in _siblings(metric) if rebuild else ():
        own = run.checked(other, aside, detector, tagger)
        calibration[other.preset] = fitted_weights(own.rows, own.findings, start)
    card = {
        "metric": metric.name,
        "metric_version": metric.version,
        "command": plan.command,
        "seed": plan.seed,
        "options": {name: getattr(metric, name) for name in _RECORDED_OPTIONS},
        "models": {"encoder_model": fingerprint(metric.encoder_files)},
        "corpora": _corpus_entries([*rows, *calibration_rows]),
        "rows": {"tagger": len(fitted), "calibration": len(checked.rows)},
        **job.timings(),
        "results": [one._asdict() for one in results],
        "constants": {"calibration": calibration},
    }
    files = {"detector": detector.state_dict(), "tagger": tagger.state_dict()}
    return save_weights(plan.folder, card, files)

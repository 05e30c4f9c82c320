"""One run of `sayso train`: from corpora to a folder of weights with its card."""

import hashlib
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from sayso.datasets.catalogue import RATED_DIALOGUE_SETS
from sayso.errors import quoted
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.dialogue.ratings_stage import RatingsStageMetric
from sayso.models.hardware import Hardware
from sayso.models.weights import METRIC_FOLDER, Weights, fingerprint, save_weights
from sayso.notices import counted, inform, notice
from sayso.training import recipes
from sayso.training.corpus import Corpus
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.rated_sets import RatedSets
from sayso.training.splits import split

WORK_FOLDER = METRIC_FOLDER.work_folder
_FEWEST_TELLING_CASES = 100


@dataclass(frozen=True)
class Plan:
    folder: Path
    hardware: Hardware
    seed: int
    epochs: int | None
    examples: int | None
    command: str
    """The command line that repeats the run."""


def _recipe(name: str) -> Callable[[LearnedMetric, Job], Trained]:
    found: dict[str, Callable[[LearnedMetric, Job], Trained]] = {}
    for module in pkgutil.iter_modules(recipes.__path__, f"{recipes.__name__}."):
        found |= getattr(importlib.import_module(module.name), "RECIPES", {})
    return found[name]


def _keeps_overlap(metric: LearnedMetric, corpus: Corpus) -> bool:
    """Whether the recipe itself keeps each rated set from the weights that are tested on it."""
    if isinstance(metric, RatingsStageMetric):
        return corpus.name in RATED_DIALOGUE_SETS
    return corpus.is_rated and metric.sets_aside_rated_sets


def _without_rated(corpus: Corpus, rated: RatedSets) -> list[CorpusDialogue]:
    kept = [dialogue for dialogue in corpus.dialogues if not rated.holding(dialogue)]
    removed = len(corpus.dialogues) - len(kept)
    overlap = f", after removing {removed:,} that overlap the rated data sets" if removed else ""
    inform(f"{corpus.name}: {counted(len(kept), 'dialogue')}{overlap}.")
    return kept


def _note_doubts(findings: Sequence[HeldOutResult]) -> None:
    if weak := [
        result.task for result in findings if not result.beats_chance and result.low is None
    ]:
        notice(f"The new weights do no better than chance at {quoted(weak)}.")
    if few := [result.n for result in findings if result.n < _FEWEST_TELLING_CASES]:
        notice(f"With only {counted(min(few), 'case')} to check on, the figures are rough.")


def train_metric(metric: LearnedMetric, corpora: Sequence[Corpus], plan: Plan) -> Weights:
    rated = RatedSets()
    if not rated.names:
        inform("No rated data set is on disk, so the corpus is not checked for overlap with them.")
    kept = [
        corpus.dialogues if _keeps_overlap(metric, corpus) else _without_rated(corpus, rated)
        for corpus in corpora
    ]
    train, validation, held_out = split([dialogue for part in kept for dialogue in part], plan.seed)
    options = {name: getattr(metric, name) for name in metric.trained_options}
    models = {name: files for name, files in metric.models().items() if name in options}
    fingerprints = {name: fingerprint(files) for name, files in models.items()}
    described = repr((metric.name, metric.version, options, fingerprints, plan.examples, kept))
    job = Job(
        train,
        validation,
        held_out,
        plan.hardware,
        plan.seed,
        plan.epochs,
        plan.examples,
        work_folder=plan.folder / WORK_FOLDER,
        identity=hashlib.sha256(described.encode()).hexdigest(),
        rated_sets=rated.holding,
    )
    metric.hardware = plan.hardware
    torch.manual_seed(plan.seed)
    trained = _recipe(metric.name)(metric, job)
    _note_doubts(trained.findings)
    card: dict[str, Any] = {
        "metric": metric.name,
        "metric_version": metric.version,
        "command": plan.command,
        "seed": plan.seed,
        "options": options,
        "models": fingerprints,
        "corpora": [
            {"name": corpus.name, "licence": corpus.licence, "dialogues": len(part)}
            | {"removed": len(corpus.dialogues) - len(part)}
            for corpus, part in zip(corpora, kept, strict=True)
        ],
        "checked_against": rated.names,
        "dialogues": {
            "train": len(train),
            "validation": len(validation),
            "held_out": len(held_out),
        },
        **job.timings(),
        "results": [finding._asdict() for finding in trained.findings],
        "constants": trained.constants,
    }
    return save_weights(plan.folder, card, trained.files)

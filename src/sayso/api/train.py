"""What `sayso train` runs."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sayso.api.result import Result
from sayso.api.session import running
from sayso.errors import InputError, require
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.faithfulness.metric import Faithfulness
from sayso.metrics.rag.checking import ClaimMetric
from sayso.models.weights import METRIC_FOLDER
from sayso.options import FileOptions, Options, flags_of
from sayso.report.pages.training import training_report
from sayso.scoring.selection import choose
from sayso.training.corpus import read_corpora
from sayso.training.faithfulness.corpus import labelled_rows

_TRAINABLE = (LearnedMetric, Faithfulness)
_SYNTHETIC, _TRUE = "synthetic", "true"
"""For faithfulness: packaged and generated rows to train afresh on, and TRUE's to calibrate on."""


def _trainable(spec: str) -> LearnedMetric | Faithfulness:
    metric = choose(spec).metric
    if isinstance(metric, ClaimMetric):
        raise InputError(f"{metric.name} uses the weights of faithfulness. Train that instead.")
    if not isinstance(metric, _TRAINABLE):
        own = (metric for metric in METRICS.all() if not isinstance(metric, ClaimMetric))
        names = sorted(metric.name for metric in own if isinstance(metric, _TRAINABLE))
        raise InputError(f"{metric.name} has nothing to train. These have: {', '.join(names)}.")
    if metric.weights or (isinstance(metric, LearnedMetric) and not metric.uses_weights()):
        raise InputError(f"{spec} names weights to score with. Leave those out to train new ones.")
    require("torch", "transformers", "peft", purpose="sayso train")
    return metric


def run_training(
    spec: str,
    corpora: Sequence[str],
    folder: Path,
    *,
    human: str | None,
    epochs: int | None,
    examples: int | None,
    overwrite: bool,
    options: Options,
) -> Result:
    with running(options) as run:
        metric, folder = _trainable(spec), folder.expanduser()
        METRIC_FOLDER.check_output(folder, overwrite=overwrite)
        for flag, number, least in (("--epochs", epochs, 1), ("--examples", examples, 10)):
            if number is not None and number < least:
                raise InputError(f"{flag} must be at least {least}, not {number}.")
        names = list(dict.fromkeys(corpora))
        flags = [("--corpus", name) for name in names]
        flags += [("--map", f"{field}={column}") for field, column in run.options["map"].items()]
        given: dict[str, object] = {"human": human}
        given |= {name.replace("_", "-"): options.get(name) for name in flags_of(FileOptions)}
        given |= {
            "epochs": epochs,
            "examples": examples,
            "seed": run.options["seed"],
            "output": "DIR",
        }
        flags += [(f"--{flag}", str(value)) for flag, value in given.items() if value is not None]
        command = shlex.join(["sayso", "train", spec, *(word for pair in flags for word in pair)])

        from sayso.training.run import Plan, train_metric

        plan = Plan(folder, run.execution.hardware, run.options["seed"], epochs, examples, command)
        if isinstance(metric, Faithfulness):
            from sayso.training.faithfulness.outside_rows import outside_rows
            from sayso.training.faithfulness.run import train_faithfulness

            files = [name for name in names if name not in (_SYNTHETIC, _TRUE)]
            labelled = [list(labelled_rows(name, run.options, human)) for name in files]
            card = train_faithfulness(
                metric,
                labelled,
                plan,
                rebuild=_SYNTHETIC in names,
                calibration_rows=list(outside_rows()) if _TRUE in names else [],
            ).card
        else:
            card = train_metric(metric, read_corpora(names, run.options, human), plan).card
        content = {
            "results": [{"metric": metric.name, **row} for row in card["results"]],
            "weights": str(folder),
            "corpora": card["corpora"],
        }
        run.inputs.extend(map(Path, names))
        return run.result("train", content, partial(training_report, card, folder))

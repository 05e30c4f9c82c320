"""Training FlowScore's predictor on a frozen language model's states."""

import hashlib
from collections.abc import Sequence
from statistics import fmean

import torch
from safetensors.torch import load_file, save

from sayso.errors import InputError
from sayso.io.atomic import atomic_writer
from sayso.metrics.dialogue.flowscore import FEWEST_TURNS, FlowScore, laid_out
from sayso.models.causal_lm import CausalModel
from sayso.models.heads.flow import FlowPredictor
from sayso.progress import batch_slices
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.trainer import Schedule

_DIALOGUES, _VALIDATION_DIALOGUES, _HELD_OUT_DIALOGUES = 300, 30, 100
_DIALOGUES_AT_ONCE = 100
_TURNS = 12
_INNER_WIDTH = 128
_LEAST_SPREAD = 0.01
_SCHEDULE = Schedule(epochs=20, batch_size=16, learning_rate=2e-3, weight_decay=0.1, patience=3)

Turns = tuple[str, ...]


def _usable(dialogues: Sequence[CorpusDialogue], most: int) -> list[Turns]:
    """Grouped by corpus, so that style alone does not give a neighbour's last turn away."""
    usable = [one for one in dialogues if len(one.turns) >= FEWEST_TURNS][:most]
    if not usable:
        raise InputError(f"flowscore needs more dialogues of {FEWEST_TURNS} turns or more.")
    return [one.turns[:_TURNS] for one in sorted(usable, key=lambda one: one.corpus)]


def _states(model: CausalModel, dialogues: Sequence[Turns], job: Job) -> list[torch.Tensor]:
    """Reading the corpus is the slow part, so each piece is kept for a run that resumes."""
    states: list[torch.Tensor] = []
    for part in batch_slices("Encoding", len(dialogues), _DIALOGUES_AT_ONCE, "dialogues"):
        some = [laid_out(model, one)[0] for one in dialogues[part]]
        name = hashlib.sha256(f"{job.identity} {some}".encode()).hexdigest()[:16]
        path = job.work_folder / f"states-{name}.safetensors"
        if not path.exists():
            with atomic_writer(path) as stream:
                stream.write(save({"states": torch.cat(model.states(some))}))
        states += load_file(path)["states"].clone().split([len(one) for one in some])
    return states


def _squared_error(predictor: FlowPredictor, dialogues: Sequence[torch.Tensor]) -> torch.Tensor:
    states = predictor.standardised(torch.nn.utils.rnn.pad_sequence([*dialogues], batch_first=True))
    errors = (predictor(states[:, :-1]) - states[:, 1:]).square().mean(2)
    return torch.cat(
        [row[: len(one) - 1] for row, one in zip(errors, dialogues, strict=True)]
    ).mean()


@torch.no_grad()
def _findings(model: CausalModel, predictor: FlowPredictor, job: Job) -> list[HeldOutResult]:
    dialogues = _usable(job.held_out, _HELD_OUT_DIALOGUES)
    # Side by side, so that the turns that they share are read once.
    both = [
        (*one[:-1], ending[-1])
        for at, one in enumerate(dialogues)
        for ending in (one, dialogues[at - 1])
    ]
    states = _states(model, both, job)
    last = [float(predictor.similarities(one)[-1]) for one in states]
    wins = fmean((a > b) + (a == b) / 2 for a, b in zip(last[::2], last[1::2], strict=True))
    error = float(_squared_error(predictor, states[::2]))
    guessed = float(predictor.standardised(torch.cat([s[1:] for s in states[::2]])).square().mean())
    return [
        HeldOutResult(
            "forecasting the next state", "squared error", error, guessed, len(dialogues)
        ),
        HeldOutResult(
            "the real last turn against another's", "accuracy", wins, 0.5, len(dialogues)
        ),
    ]


def train(metric: FlowScore, job: Job) -> Trained:
    model = CausalModel.load(metric.files, job.hardware)
    validation = _states(model, _usable(job.validation, _VALIDATION_DIALOGUES), job)
    states = _states(model, _usable(job.dialogues, job.limit(_DIALOGUES)), job)
    torch.manual_seed(job.seed)
    predictor = FlowPredictor(model.width, _INNER_WIDTH)
    spread, centre = torch.std_mean(torch.cat(states), dim=0)
    # Rounded as they will be stored.
    predictor.centre = centre.half().float()
    predictor.spread = spread.clamp(min=_LEAST_SPREAD).half().float()
    predictor.to(job.device)
    job.fit(
        "predictor",
        predictor,
        states,
        lambda batch, _: _squared_error(predictor, batch),
        _SCHEDULE,
        length=len,
        validate=lambda: -float(_squared_error(predictor, validation)),
    )
    return Trained({"predictor": predictor.state_dict()}, _findings(model, predictor, job))


RECIPES = {"flowscore": train}

"""DynaEval learns to rank a conversation above a copy with one turn from elsewhere."""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from sayso.metrics.dialogue.dynaeval import DynaEval
from sayso.training.job import Job, Trained
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import TurnTable, preference, turn_tables

_SCHEDULE = Schedule(
    epochs=4,
    batch_size=64,
    learning_rate=2e-3,
    rates={"turn": 1e-4, "lstm": 3e-4},
    weight_decay=0.01,
    decay=True,
)
_MARGIN = 0.1
_LONGEST_STRETCH = 12


def stretches(table: TurnTable, random: Random) -> list[range]:
    """Runs of two turns or more, about one for every three turns, and each short dialogue whole."""
    found = []
    for dialogue in table.dialogues:
        longest = min(len(dialogue), _LONGEST_STRETCH)
        for length in [
            longest,
            *(random.randint(2, longest) for _ in range(len(dialogue) // 3 - 1)),
        ]:
            start = random.randint(0, len(dialogue) - length)
            found.append(dialogue[start : start + length])
    return found


def with_a_turn_replaced(table: TurnTable, stretch: range, random: Random) -> list[int]:
    replaced = random.choice([place for place in stretch if place in table.reply_numbers])
    return [table.any_other(place, random) if place == replaced else place for place in stretch]


def train(metric: DynaEval, job: Job) -> Trained:
    tables, head = turn_tables(metric, job), metric.new_head().to(job.device)
    head.turn.adapt(tables.train.vectors)

    def pairs(table: TurnTable, real: Sequence[range], random: Random) -> tuple[Tensor, ...]:
        both = [
            *map(list, real),
            *(with_a_turn_replaced(table, stretch, random) for stretch in real),
        ]
        scores: Tensor = head([table.vectors[places] for places in both])
        return scores.chunk(2)

    def loss(batch: list[range], step: Step) -> Tensor:
        real, changed = pairs(tables.train, batch, step.random)
        return torch.relu(_MARGIN - real + changed).mean()

    @torch.no_grad()
    def checked(table: TurnTable) -> tuple[Tensor, ...]:
        return pairs(table, stretches(table, Random(0)), Random(1))

    task = "a stretch of conversation over a copy with one turn replaced"
    job.fit(
        "graph",
        head,
        stretches(tables.train, job.random("stretches")),
        loss,
        _SCHEDULE,
        length=len,
        validate=lambda: preference(task, *checked(tables.validation)).value,
    )
    scores = torch.cat(checked(tables.validation))
    scale = {"mean": float(scores.mean()), "deviation": max(1e-3, float(scores.std()))}
    return Trained(
        {"head": head.state_dict()},
        [preference(task, *checked(tables.held_out))],
        {name: round(value, 5) for name, value in scale.items()},
    )


RECIPES = {"dynaeval": train}

"""MAUDE learns to tell a conversation's next turn from a random one, and from garbled copies."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random

import torch
from torch import Tensor

from sayso.metrics.dialogue.maude import Maude
from sayso.models.heads.maude import MaudeHead
from sayso.training.corruption import shuffled, with_spans_repeated, with_words_dropped
from sayso.training.job import Job, Trained
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import TurnTable, contrast_loss, preference, turn_tables

_SCHEDULE = Schedule(
    epochs=3,
    batch_size=16,
    learning_rate=1e-3,
    rates={"turn": 1e-4},
    weight_decay=0.01,
    decay=True,
)
_DAMAGE: tuple[Callable[[str, Random], str], ...] = (
    partial(with_words_dropped, rate=0.5),
    shuffled,
    with_spans_repeated,
)
# Each garbled copy has to be encoded, where a random turn is already.
_GARBLED_SHARE = 0.25


class _Examples:
    def __init__(self, table: TurnTable, head: MaudeHead, random: Random) -> None:
        self.table, self._head = table, head
        chosen = random.sample(table.replies, max(1, int(_GARBLED_SHARE * len(table.replies))))
        copies = {place: random.choice(_DAMAGE)(table.texts[place], random) for place in chosen}
        copies = {place: text for place, text in copies.items() if text != table.texts[place]}
        self._garbled = {place: len(table.texts) + number for number, place in enumerate(copies)}
        self._vectors = torch.cat([table.vectors, table.encode([*copies.values()])])

    def logits(
        self, dialogues: Sequence[range], random: Random
    ) -> dict[str, tuple[Tensor, Tensor]]:
        """For each kind of wrong reply, the logits of the right replies and of the wrong ones."""
        head, vectors = self._head, self._vectors
        contexts = torch.cat(
            head.contexts([vectors[dialogue.start : dialogue.stop - 1] for dialogue in dialogues])
        )
        replies = [place for dialogue in dialogues for place in dialogue[1:]]
        right = head.judge(contexts, vectors[replies])
        others = [self.table.any_other(place, random) for place in replies]
        found = {"random": (right, head.judge(contexts, vectors[others]))}
        if rows := [row for row, place in enumerate(replies) if place in self._garbled]:
            copies = vectors[[self._garbled[replies[row]] for row in rows]]
            found["garbled"] = right[rows], head.judge(contexts[rows], copies)
        return found

    def loss(self, dialogues: Sequence[range], random: Random) -> Tensor:
        found = self.logits(dialogues, random)
        return contrast_loss(found["random"][0], torch.cat([wrong for _, wrong in found.values()]))


def train(metric: Maude, job: Job) -> Trained:
    tables, head = turn_tables(metric, job), metric.new_head().to(job.device)
    head.turn.adapt(tables.train.vectors)
    taught, checked, held_out = (_Examples(table, head, job.random("damage")) for table in tables)

    def loss(batch: list[range], step: Step) -> Tensor:
        return taught.loss(batch, step.random)

    def validate() -> float:
        return -float(checked.loss(tables.validation.dialogues, Random(0)))

    job.fit("head", head, tables.train.dialogues, loss, _SCHEDULE, validate=validate)
    found = held_out.logits(tables.held_out.dialogues, Random(0)).items()
    findings = [preference(f"the real reply over a {kind} one", *pair) for kind, pair in found]
    return Trained({"head": head.state_dict()}, findings)


RECIPES = {"maude": train}

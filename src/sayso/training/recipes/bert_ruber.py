"""BERT-RUBER tells a turn's reply from a random one. PONE adds edited and similar replies."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from sayso.metrics.dialogue.bert_ruber import BertRuber
from sayso.training.job import Job, Trained
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import (
    TurnTable,
    contrast_loss,
    lowest_cosine,
    preference,
    turn_tables,
)
from sayso.training.word_edits import WordEdits

_SCHEDULE = Schedule(
    epochs=3,
    batch_size=256,
    learning_rate=1e-3,
    rates={"bilinear.matrix": 3e-4},
    weight_decay=0.01,
    clip=10,
    decay=True,
)
_REFINING = replace(_SCHEDULE, epochs=2, learning_rate=1e-4, rates={}, weight_decay=0.0)
_ROUNDS = 2
_EDITED_REPLIES, _COPIES = 800, 5
_SURE = 0.95

Example = tuple[int, int, bool]
"""A reply's place, the place of the vector that stands for it, and whether that one is right."""


def sure_labels(examples: Sequence[Example], beliefs: Sequence[float]) -> list[Example]:
    """Keep the examples that the head is sure of, under its own label."""
    return [
        (place, row, belief >= _SURE)
        for (place, row, _), belief in zip(examples, beliefs, strict=True)
        if max(belief, 1 - belief) >= _SURE
    ]


class _Training:
    def __init__(self, metric: BertRuber, job: Job) -> None:
        self.job, self.tables = job, turn_tables(metric, job)
        self.train = self.tables.train
        self.vectors = self.train.vectors
        self.head = metric.new_head().to(job.device)
        self.head.sphere.adapt(self.vectors)
        self.real = [(place, place, True) for place in self.train.replies]

    def edited_copies(self) -> list[Example]:
        edits, random = WordEdits(self.train.texts), self.job.random("edits")
        chosen = random.sample(self.train.replies, min(_EDITED_REPLIES, len(self.train.replies)))
        places, start = chosen * _COPIES, len(self.vectors)
        copies = self.train.encode(
            [edits.edited(self.train.texts[place], random) for place in places]
        )
        self.vectors = torch.cat([self.vectors, copies])
        return [(place, start + number, True) for number, place in enumerate(places)]

    def _logits(self, examples: Sequence[Example]) -> Tensor:
        queries, replies = zip(*((place - 1, row) for place, row, _ in examples), strict=True)
        logits: Tensor = self.head(self.vectors[list(queries)], self.vectors[list(replies)])
        return logits

    @torch.no_grad()
    def relabelled(self, examples: Sequence[Example]) -> list[Example]:
        return sure_labels(examples, self._logits(examples).sigmoid().tolist())

    def _pairs(self, table: TurnTable, others: list[int]) -> tuple[Tensor, Tensor]:
        queries = table.vectors[[place - 1 for place in table.replies]]
        return self.head(queries, table.vectors[table.replies]), self.head(
            queries, table.vectors[others]
        )

    def fit(self, stage: str, examples: list[Example], schedule: Schedule, *, hard: bool) -> None:
        def loss(batch: list[Example], step: Step) -> Tensor:
            is_hard = hard and step.epoch % 2 == 0
            draw = self.train.similar_other if is_hard else self.train.any_other
            batch = batch + [
                (place, draw(place, step.random), False) for place, _, right in batch if right
            ]
            labels = self.vectors.new_tensor([right for *_, right in batch])
            return torch.nn.functional.binary_cross_entropy_with_logits(self._logits(batch), labels)

        table = self.tables.validation
        draws = [table.any_other, table.similar_other] if hard else [table.any_other]
        checks = [table.fixed_others(draw) for draw in draws]

        def validate() -> float:
            return -sum(float(contrast_loss(*self._pairs(table, others))) for others in checks)

        self.job.fit(stage, self.head, examples, loss, schedule, validate=validate)

    def result(self, *, hard: bool) -> Trained:
        table, checked = self.tables.held_out, self.tables.validation
        draws = {"random": table.any_other} | ({"similar": table.similar_other} if hard else {})
        findings = [
            preference(
                f"the real reply over a {kind} one", *self._pairs(table, table.fixed_others(draw))
            )
            for kind, draw in draws.items()
        ]
        others = checked.fixed_others(checked.any_other)
        scale = lowest_cosine(checked.vectors[checked.replies], checked.vectors[others])
        return Trained({"head": self.head.state_dict()}, findings, scale)


def train_bert_ruber(metric: BertRuber, job: Job) -> Trained:
    training = _Training(metric, job)
    training.fit("head", training.real, _SCHEDULE, hard=False)
    return training.result(hard=False)


def train_pone(metric: BertRuber, job: Job) -> Trained:
    training = _Training(metric, job)
    copies = training.edited_copies()
    training.fit("head", training.real + copies, _SCHEDULE, hard=False)
    # Each relabelling starts a stage, so that a resumed run has the labels of a whole one.
    for number in range(1, _ROUNDS + 1):
        examples = training.real + training.relabelled(copies)
        training.fit(f"refining-{number}", examples, _REFINING, hard=True)
    return training.result(hard=True)


RECIPES = {"bert-ruber": train_bert_ruber, "pone": train_pone}

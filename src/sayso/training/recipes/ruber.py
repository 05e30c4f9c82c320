"""RUBER's GRUs learn to tell a turn's reply from a random one."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sayso.metrics.dialogue.ruber import Ruber
from sayso.training.job import Job, Trained
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import (
    TurnTable,
    contrast_loss,
    lowest_cosine,
    preference,
    turn_tables,
)

_SCHEDULE = Schedule(
    epochs=2, batch_size=128, learning_rate=2e-3, weight_decay=0.01, clip=10, decay=True
)
_TRAINING_TOKENS = 32
_SAMPLED_TOKENS = 30_000
_DRAWS = 4


def train(metric: Ruber, job: Job) -> Trained:
    tables = turn_tables(metric, job)
    words, head = metric.words, metric.new_head().to(job.device)
    tokens = {table: words.tokens(table.texts) for table in tables}
    running_text = torch.cat(tokens[tables.train])
    head.embedding.adapt(words.table[running_text[:: 1 + len(running_text) // _SAMPLED_TOKENS]])
    short = [text[-_TRAINING_TOKENS:] for text in tokens[tables.train]]

    def loss(batch: list[int], step: Step) -> Tensor:
        # The batch's other replies are random ones that cost no second reading.
        read = [*batch, tables.train.any_other(batch[0], step.random)]
        queries = head.read(head.query, [short[place - 1] for place in batch])
        replies = head.read(head.reply, [short[place] for place in read])
        rows: list[int] = []
        others: list[int] = []
        for row, place in enumerate(batch):
            fit = tables.train.wrong_among(place, read)
            others += step.random.choices(fit, k=_DRAWS) if fit else []
            rows += [row] * (len(others) - len(rows))
        right = head.bilinear(queries, replies[:-1])
        return contrast_loss(right, head.bilinear(queries[rows], replies[others]))

    def picked(table: TurnTable, places: Sequence[int]) -> list[Tensor]:
        return [tokens[table][place] for place in places]

    @torch.no_grad()
    def pairs(table: TurnTable) -> tuple[Tensor, Tensor]:
        queries = head.read(head.query, picked(table, [place - 1 for place in table.replies]))
        replies, others = head.read(head.reply, tokens[table]), table.fixed_others(table.any_other)
        return head.bilinear(queries, replies[table.replies]), head.bilinear(
            queries, replies[others]
        )

    checked = tables.validation
    job.fit(
        "grus",
        head,
        tables.train.replies,
        loss,
        _SCHEDULE,
        validate=lambda: -float(contrast_loss(*pairs(checked))),
    )
    sides = checked.replies, checked.fixed_others(checked.any_other)
    return Trained(
        {"head": head.state_dict()},
        [preference("the real reply over a random one", *pairs(tables.held_out))],
        lowest_cosine(*(words.extremes(picked(checked, side)) for side in sides)),
    )


RECIPES = {"ruber": train}

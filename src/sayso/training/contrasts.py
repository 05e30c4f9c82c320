"""Teaching a cross-encoder to score a right input above a wrong one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from random import Random
from typing import NamedTuple

from torch import Tensor

from sayso.errors import InputError
from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
from sayso.records import Record
from sayso.training.adapters import adapter_tensors
from sayso.training.dialogues import CorpusDialogue, CorpusExchange, exchanges
from sayso.training.job import HeldOutResult, Job
from sayso.training.matching import in_passes
from sayso.training.negatives import RandomReplies
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import contrast_loss, preference

CHECKED = 120
"""How many held-out examples a finding is measured on."""
_FEWEST_REPLIES = 5
RANDOM_TASK = "the real reply over a random one from its corpus"
# Gentle with what the matching stage has taught.
AFTER_MATCHING = Schedule(
    epochs=1,
    batch_size=12,
    learning_rate=3e-4,
    rates={"head.matcher.line": 1e-2, "head.matcher": 1e-4, "head.share": 3e-3},
    warmup=0.1,
    decay=True,
    clip=1.0,
)

Read = Callable[[Record], EncodedTurns]


class Contrast(NamedTuple):
    right: EncodedTurns
    wrong: EncodedTurns
    output: int = 0
    """Which of the head's outputs should tell them apart."""


def some_replies(
    dialogues: Sequence[CorpusDialogue], count: int, random: Random, *, with_facts: bool = False
) -> list[Record]:
    """Draw exchanges in equal numbers from each corpus, while each lasts. `system` names it."""
    corpora: dict[str, list[CorpusExchange]] = {}
    for dialogue in dialogues:
        found = (exchange for exchange in exchanges([dialogue]) if exchange.facts or not with_facts)
        corpora.setdefault(dialogue.corpus, []).extend(found)
    drawn = (
        [
            Record(exchange.response, exchange.context, exchange.facts, system=name)
            for exchange in random.sample(every, min(count, len(every)))
        ]
        for name, every in corpora.items()
    )
    return list(islice(filter(None, chain.from_iterable(zip_longest(*drawn))), count))


def by_corpus(records: Sequence[Record]) -> list[list[Record]]:
    """Wrong replies are drawn within these groups, so that style does not give them away.

    A corpus with too few replies to choose among joins the largest.
    """
    corpora: dict[str | None, list[Record]] = {}
    for record in records:
        corpora.setdefault(record.system, []).append(record)
    groups: list[list[Record]] = []
    for group in sorted(corpora.values(), key=len, reverse=True):
        if groups and len({record.response for record in group}) < _FEWEST_REPLIES:
            groups[0] += group
        else:
            groups.append(group)
    return groups


def against(read: Read, records: Sequence[Record], wrong: Iterable[str]) -> list[Contrast]:
    return [
        Contrast(read(record), read(replace(record, response=reply)))
        for record, reply in zip(records, wrong, strict=True)
    ]


def random_rivals(records: Sequence[Record], random: Random) -> list[tuple[Record, Record]]:
    """Pair each record with a copy that has another's reply."""
    found = []
    for group in by_corpus(records):
        others = RandomReplies([record.response for record in group])
        for index, record in enumerate(group):
            found.append(
                (record, replace(record, response=group[others.draw(index, random)].response))
            )
    return found


def against_random(read: Read, records: Sequence[Record], random: Random) -> list[Contrast]:
    return [Contrast(read(right), read(wrong)) for right, wrong in random_rivals(records, random)]


def _sides(
    logits: Callable[[list[EncodedTurns]], Tensor], contrasts: Sequence[Contrast]
) -> tuple[Tensor, Tensor]:
    found = logits(
        [reading for contrast in contrasts for reading in (contrast.right, contrast.wrong)]
    )
    chosen = found[range(len(found)), [contrast.output for contrast in contrasts for _ in range(2)]]
    return chosen[0::2], chosen[1::2]


def teach(
    job: Job,
    stage: str,
    model: CrossEncoder,
    contrasts: Sequence[Contrast],
    loss: Callable[[Tensor, Tensor], Tensor] = contrast_loss,
    schedule: Schedule = AFTER_MATCHING,
) -> None:
    """`loss` takes the logits of the right inputs, and those of the wrong ones."""

    def batch_loss(batch: list[Contrast], _: Step) -> Tensor:
        return loss(*_sides(lambda readings: in_passes(model, readings, model), batch))

    job.fit(stage, model, contrasts, batch_loss, schedule)


def finding(task: str, model: CrossEncoder, contrasts: Sequence[Contrast]) -> HeldOutResult:
    if not contrasts:
        raise InputError(f"No held-out example is left to check {task!r}. Give more dialogues.")
    return preference(task, *_sides(model.logits, contrasts))


def tensors_of(model: CrossEncoder) -> dict[str, Tensor]:
    """What `CrossEncoder.load` reads."""
    return {**adapter_tensors(model.encoder), **model.head.state_dict(prefix="head.")}

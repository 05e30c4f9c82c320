"""DialogRPT learns to prefer a person's reply to a random, a generated or a worse rated one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

import torch
from torch import Tensor

from sayso.errors import InputError
from sayso.metrics.dialogue import dialogrpt
from sayso.metrics.dialogue.dialogrpt import CONTEXT_TURNS, MACHINE, RANDOM, UPDOWN, DialogRpt
from sayso.models.causal_lm import CausalModel
from sayso.models.heads.pairs import RankerHead
from sayso.models.locate import locate
from sayso.notices import notice
from sayso.records import Record
from sayso.training import contrasts
from sayso.training.contrasts import Contrast, Read, some_replies
from sayso.training.job import Job, Trained
from sayso.training.machine_replies import REPLY_TOKENS, machine_replies
from sayso.training.matching import matched_classifier
from sayso.training.rated_replies import RatedReply, rated_replies

_RATES = {**contrasts.AFTER_MATCHING.rates, "head.by_length": 8e-2}
_SCHEDULE = replace(contrasts.AFTER_MATCHING, learning_rate=1e-3, rates=_RATES)
_PAIRS = {RANDOM: 100, MACHINE: 336, UPDOWN: 400}
_CHECKED = {RANDOM: 80, MACHINE: 144, UPDOWN: 200}
_CENTRED, _RATED = 100, 50_000
_TASKS = {
    RANDOM: contrasts.RANDOM_TASK,
    MACHINE: "the real reply over a generated one",
    UPDOWN: "the better rated of two replies in a conversation",
}


def pairwise_loss(right: Tensor, wrong: Tensor) -> Tensor:
    return torch.nn.functional.softplus(wrong - right).mean()


def by_rating(replies: Sequence[RatedReply], random: Random) -> list[tuple[Record, Record]]:
    """Pair the best with the worst, and so on inwards, for one speaker in one conversation.

    That keeps the topic and the rater alike. The widest gaps come first.
    """
    groups: dict[tuple[str, int], list[RatedReply]] = {}
    for one in random.sample(replies, len(replies)):
        groups.setdefault((one.conversation, len(one.context) % 2), []).append(one)
    ranked = (sorted(group, key=lambda one: one.rating) for group in groups.values())
    pairs = [
        (a, b) for one in ranked for b, a in zip(one, one[::-1], strict=True) if a.rating > b.rating
    ]
    pairs.sort(key=lambda pair: pair[1].rating - pair[0].rating)
    return [(Record(a.response, a.context), Record(b.response, b.context)) for a, b in pairs]


def _feedback(job: Job) -> list[list[tuple[Record, Record]]]:
    """The pairs to train on and to report on, or nothing."""
    try:
        taught, _, held_out = rated_replies("dialogrpt", job, _RATED)
    except InputError:
        taught = held_out = []
    pairs = [by_rating(one, job.random("ratings")) for one in (taught, held_out)]
    if all(pairs):
        return pairs
    notice(
        "Too few conversations have replies with different ratings (--human), so dialogrpt gets "
        "no updown ranker, and judges only how human a reply seems."
    )
    return []


def train(metric: DialogRpt, job: Job) -> Trained:
    feedback, random = _feedback(job), job.random("wrong replies")
    names = [RANDOM, MACHINE, UPDOWN] if feedback else [RANDOM, MACHINE]
    generator = CausalModel.load(locate(metric.generator_model), job.hardware)
    model = matched_classifier(metric.files, job, partial(RankerHead, outputs=len(names)))
    # Only the first ranker starts from how well a reply matches its context.
    model.head.get_parameter("share").data[1:] = 0
    read: Read = partial(dialogrpt.read, model)

    def examples(part: int, counts: dict[str, int]) -> dict[str, list[Contrast]]:
        dialogues = (job.dialogues, job.held_out)[part]
        real = some_replies(dialogues, counts[RANDOM], random)
        # No longer than the machine's can be, or length alone would tell them apart.
        answered = [
            one
            for one in some_replies(dialogues, 2 * counts[MACHINE], random)
            if len(generator.tokens(one.response)) <= REPLY_TOKENS
        ][: counts[MACHINE]]
        written = machine_replies(
            generator, [one.context[-CONTEXT_TURNS:] for one in answered], random
        )
        found = {
            RANDOM: contrasts.against_random(read, real, random),
            MACHINE: contrasts.against(read, answered, written),
        }
        if feedback:
            found[UPDOWN] = [
                Contrast(read(a), read(b)) for a, b in feedback[part][: counts[UPDOWN]]
            ]
        return {
            name: [one._replace(output=at) for one in found[name] if not one.wrong.is_blank]
            for at, name in enumerate(names)
        }

    taught = examples(0, {name: job.limit(count) for name, count in _PAIRS.items()})
    every = [one for some in taught.values() for one in some]
    contrasts.teach(job, "rankers", model, every, pairwise_loss, _SCHEDULE)
    # A pairwise loss leaves each ranker's level open. An average real reply is put at one half.
    real = [*map(read, some_replies(job.validation, _CENTRED, random))]
    bias = model.head.get_parameter("judge.2.bias")
    bias.data -= model.logits(real).mean(0).to(bias)
    findings = [
        contrasts.finding(f"{name}: {_TASKS[name]}", model, some)
        for name, some in examples(1, _CHECKED).items()
        if some
    ]
    return Trained({"rankers": contrasts.tensors_of(model)}, findings, {"rankers": names})


RECIPES = {"dialogrpt": train}

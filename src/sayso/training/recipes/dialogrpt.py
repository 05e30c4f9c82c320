"""DialogRPT learns to prefer a person's reply to a random, a generated or a worse received one."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

import torch
from torch import Tensor

from sayso.errors import InputError
from sayso.metrics.dialogue import dialogrpt
from sayso.metrics.dialogue.dialogrpt import (
    CONTEXT_TURNS,
    FEEDBACK,
    MACHINE,
    RANDOM,
    UPDOWN,
    DialogRpt,
)
from sayso.metrics.dialogue.learned import SHIPPED
from sayso.models.causal_lm import CausalModel
from sayso.models.cross_encoder import CrossEncoder
from sayso.models.heads.pairs import RankerHead
from sayso.models.locate import locate
from sayso.models.weights import Weights, fingerprint
from sayso.notices import counted, inform, notice
from sayso.records import Record
from sayso.training import contrasts
from sayso.training.contrasts import Contrast, Read, some_replies
from sayso.training.corpus import RANK, RATING
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.machine_replies import REPLY_TOKENS, machine_replies
from sayso.training.matching import matched_classifier
from sayso.training.ranked_replies import (
    FOLDS,
    Rankings,
    cross_validated,
    fit_ranker,
    rankings,
    share_in_order,
)
from sayso.training.rated_replies import RatedReply, rated_replies

_RATES = {**contrasts.AFTER_MATCHING.rates, "head.by_length": 8e-2}
_SCHEDULE = replace(contrasts.AFTER_MATCHING, learning_rate=1e-3, rates=_RATES)
_PAIRS = {RANDOM: 100, MACHINE: 336, UPDOWN: 400}
_CHECKED = {RANDOM: 80, MACHINE: 144, UPDOWN: 200}
_CENTRED, _RATED, _RANKED = 100, 50_000, 10_000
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
    for reply in random.sample(replies, len(replies)):
        groups.setdefault((reply.conversation, len(reply.context) % 2), []).append(reply)
    ranked = (sorted(group, key=lambda reply: reply.rating) for group in groups.values())
    pairs = [
        (a, b)
        for group in ranked
        for b, a in zip(group, group[::-1], strict=True)
        if a.rating > b.rating
    ]
    pairs.sort(key=lambda pair: pair[1].rating - pair[0].rating)
    return [(Record(a.response, a.context), Record(b.response, b.context)) for a, b in pairs]


def _feedback(job: Job) -> list[list[tuple[Record, Record]]]:
    """The pairs to train on and to report on, or nothing."""
    try:
        taught, _, held_out = rated_replies("dialogrpt", job, _RATED)
    except InputError:
        taught = held_out = []
    pairs = [by_rating(part, job.random("ratings")) for part in (taught, held_out)]
    if all(pairs):
        return pairs
    notice(
        "Too few conversations have replies with different ratings (--human) or ranks (a column "
        f"`{RANK}`), so dialogrpt gets no updown ranker, and judges only how human a reply seems."
    )
    return []


def _train_rankers(
    metric: DialogRpt, job: Job, feedback: list[list[tuple[Record, Record]]]
) -> Trained:
    random = job.random("wrong replies")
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
            record
            for record in some_replies(dialogues, 2 * counts[MACHINE], random)
            if len(generator.tokens(record.response)) <= REPLY_TOKENS
        ][: counts[MACHINE]]
        written = machine_replies(
            generator, [record.context[-CONTEXT_TURNS:] for record in answered], random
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
            name: [
                contrast._replace(output=index)
                for contrast in found[name]
                if not contrast.wrong.is_blank
            ]
            for index, name in enumerate(names)
        }

    taught = examples(0, {name: job.limit(count) for name, count in _PAIRS.items()})
    every = [contrast for some in taught.values() for contrast in some]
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


def _packaged_rankers(metric: DialogRpt) -> Trained | None:
    """They are a start only for the model that they were trained on."""
    packaged = Weights.open(SHIPPED / metric.name)
    if fingerprint(metric.files) != packaged.card["models"]["model"]:
        return None
    inform("With no corpus but the ranked one, all but updown stay as they are packaged.")
    rows = (HeldOutResult(**result) for result in packaged.card["results"])
    constants = {"rankers_command": packaged.card["command"], **packaged.constants}
    findings = [result for result in rows if not result.task.startswith(UPDOWN)]
    return Trained({"rankers": packaged.tensors("rankers")}, findings, constants)


def _with_feedback(trained: Trained, metric: DialogRpt, job: Job, ranked: Rankings) -> Trained:
    """Fit updown on what the finished rankers make of each ranked reply."""
    started, outputs = time.monotonic(), len(trained.constants["rankers"])
    new_head = partial(RankerHead, outputs=outputs)
    tensors = {name: tensor.cpu() for name, tensor in trained.files["rankers"].items()}
    model = CrossEncoder.load(metric.files, job.hardware, new_head, tensors)
    records = [Record(dialogue.turns[-1], dialogue.turns[:-1]) for dialogue in ranked.replies]
    features = dialogrpt.features(model, records).numpy()
    ranker = fit_ranker(features, ranked.pairs, outputs + 1)
    shares = {
        f"cross-validated in {FOLDS} folds": cross_validated(features, ranked, outputs + 1),
        "by length alone": share_in_order(features[:, outputs], ranked.pairs),
    }
    findings = [
        HeldOutResult(
            f"{UPDOWN}: the better ranked of two replies, {how}",
            "pairwise_accuracy",
            share,
            0.5,
            len(ranked.pairs),
        )
        for how, share in shares.items()
    ]
    job.stages[FEEDBACK] = {
        "examples": len(ranked.pairs),
        "parameters": len(ranker.weights),
        "seconds": round(time.monotonic() - started, 1),
    }
    files = {**trained.files, FEEDBACK: {UPDOWN: torch.from_numpy(ranker.packed())}}
    return Trained(files, [*trained.findings, *findings], trained.constants)


def train(metric: DialogRpt, job: Job) -> Trained:
    every = [*job.dialogues, *job.validation, *job.held_out]
    with_ranks = {dialogue.corpus for dialogue in every if RANK in dialogue.ratings}
    if not with_ranks or any(RATING in dialogue.ratings for dialogue in every):
        return _train_rankers(metric, job, _feedback(job))
    ranked = rankings(every, job.limit(_RANKED))
    if len(set(ranked.folds)) < FOLDS:
        notice(
            f"The column `{RANK}` is not used: fewer than {FOLDS} conversations have replies to "
            "one context with different ranks."
        )
        return _train_rankers(metric, job, _feedback(job))
    notice(
        f"dialogrpt takes the column `{RANK}` as people's order of the replies to one context, "
        f"the lowest being the best: {counted(len(ranked.pairs), 'pair')}."
    )
    has_others = any(dialogue.corpus not in with_ranks for dialogue in every)
    packaged = None if has_others else _packaged_rankers(metric)
    return _with_feedback(packaged or _train_rankers(metric, job, []), metric, job, ranked)


RECIPES = {"dialogrpt": train}

"""USR tunes a masked language model on replies, and trains two classifiers of the real reply."""

import math
from collections.abc import Sequence
from functools import partial
from random import Random
from statistics import fmean, pstdev

import torch
from torch import Tensor

from sayso.metrics.dialogue.usr import (
    CLASSIFIERS,
    Usr,
    classified,
    classifier_inputs,
    mean_likelihoods,
    read_masked,
    read_twice,
)
from sayso.models.checkpoint import Checkpoint
from sayso.models.heads.reply_head import ReplyHead
from sayso.models.heads.reply_judge import FEATURES
from sayso.models.masked_lm import AUTO_CLASS, MASK_GAP, Cloze, MaskedModel
from sayso.records import Record
from sayso.training.adapters import adapter_tensors, add_adapter
from sayso.training.contrasts import RANDOM_TASK, random_rivals, some_replies
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.on_encoder import CHECKED, Rivals, fit_head, footing, head_finding, read_once
from sayso.training.retold_facts import with_retold_facts
from sayso.training.trainer import Schedule, Step

_MLM_SCHEDULE = Schedule(
    epochs=1, batch_size=12, learning_rate=1e-3, warmup=0.1, decay=True, clip=1.0
)
_MLM_REPLIES, _MLM_CHECKED, _MLM_SCALED, _MASKED_SHARE = 480, 80, 60, 0.2
_EXCHANGES = 1000
"""Of any kind, and as many again whose fact is retold."""
_LEAST_DEVIATION = 0.05


def _scale(values: Sequence[float]) -> list[float]:
    return [round(fmean(values), 4), round(max(_LEAST_DEVIATION, pstdev(values)), 4)]


def _partly_masked(cloze: Cloze, random: Random) -> Cloze:
    count = math.ceil(_MASKED_SHARE * len(cloze.places))
    return cloze._replace(places=random.sample(cloze.places, count))


def _language_model(metric: Usr, job: Job) -> tuple[dict[str, Tensor], HeldOutResult, list[float]]:
    checkpoint = Checkpoint(metric.models()["mlm_model"], AUTO_CLASS, job.device)
    model, random = MaskedModel(checkpoint, job.hardware), job.random("masks")

    def clozes(dialogues: Sequence[CorpusDialogue], count: int) -> list[Cloze]:
        read = (read_masked(model, record) for record in some_replies(dialogues, count, random))
        return [cloze for cloze in read if cloze.places]

    held_out = [_partly_masked(cloze, random) for cloze in clozes(job.held_out, _MLM_CHECKED)]

    @torch.no_grad()
    def perplexity() -> float:
        return float(model.losses(held_out).mean().exp())

    def loss(batch: list[Cloze], step: Step) -> Tensor:
        return model.losses([_partly_masked(cloze, step.random) for cloze in batch]).mean()

    before = perplexity()
    add_adapter(checkpoint.model, rank=8, top_layers=3)
    examples = clozes(job.dialogues, job.limit(_MLM_REPLIES))
    job.fit("mlm", checkpoint.model, examples, loss, _MLM_SCHEDULE, length=lambda c: len(c.ids))
    masked = sum(len(cloze.places) for cloze in held_out)
    found = HeldOutResult("mlm: guessing masked tokens", "perplexity", perplexity(), before, masked)
    scale = _scale(mean_likelihoods(model, clozes(job.validation, _MLM_SCALED), MASK_GAP))
    return adapter_tensors(checkpoint.model), found, scale


def _rivals(dialogues: Sequence[CorpusDialogue], count: int, job: Job, random: Random) -> Rivals:
    records = some_replies(dialogues, count, random)
    return random_rivals(
        records + with_retold_facts(dialogues, job.dialogues, count, random), random
    )


def train(metric: Usr, job: Job) -> Trained:
    job, encoder, files, constants = footing(metric, job)
    findings, scales, random = [], {}, job.random("facts")
    parts = [_rivals(job.dialogues, job.limit(_EXCHANGES), job, random)]
    parts += [_rivals(part, CHECKED // 2, job, random) for part in (job.validation, job.held_out)]
    read = read_once(lambda some: classifier_inputs(read_twice(encoder, some), some), parts)

    def classify(name: str, head: ReplyHead, records: Sequence[Record]) -> Tensor:
        return classified(name, head, read(records))

    for name in CLASSIFIERS:
        head = ReplyHead(2 * FEATURES)
        logits = partial(classify, name, head)
        fit_head(job, name, head, logits, parts[:2])
        findings.append(head_finding(f"{name}: {RANDOM_TASK}", logits, parts[2]))
        grounded = [pair for pair in parts[2] if pair[0].source]
        if name == "drf" and grounded:
            task = f"{name}: {RANDOM_TASK}, by its facts alone"
            findings.append(head_finding(task, logits, grounded))
        scales[name] = _scale(logits([right for right, _ in parts[1]]).sigmoid().tolist())
        files[name] = head.state_dict()
    files["mlm"], found, scales["mlm"] = _language_model(metric, job)
    return Trained(files, [*findings, found], constants | {"scales": scales, "mask_gap": MASK_GAP})


RECIPES = {"usr": train}

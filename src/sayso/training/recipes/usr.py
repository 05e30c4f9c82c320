"""USR tunes a masked language model on replies, and trains two classifiers of the real reply."""

import math
from collections.abc import Sequence
from functools import partial
from random import Random
from statistics import fmean, pstdev

import torch
from torch import Tensor

from sayso.metrics.dialogue.usr import READERS, Usr, mean_likelihoods, read_masked
from sayso.models.checkpoint import Checkpoint
from sayso.models.heads.pairs import PairHead
from sayso.models.masked_lm import AUTO_CLASS, Cloze, MaskedModel
from sayso.training import contrasts
from sayso.training.adapters import adapter_tensors, add_adapter
from sayso.training.contrasts import CHECKED, some_replies
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.matching import matched_classifier
from sayso.training.trainer import Schedule, Step

_MLM_SCHEDULE = Schedule(
    epochs=1, batch_size=12, learning_rate=1e-3, warmup=0.1, decay=True, clip=1.0
)
_MLM_REPLIES, _MLM_CHECKED, _MLM_SCALED, _MASKED_SHARE = 480, 80, 36, 0.2
_EXCHANGES, _WITH_FACTS = {"drc": 320, "drf": 80}, 240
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
        read = (read_masked(model, one) for one in some_replies(dialogues, count, random))
        return [one for one in read if one.places]

    held_out = [_partly_masked(one, random) for one in clozes(job.held_out, _MLM_CHECKED)]

    @torch.no_grad()
    def perplexity() -> float:
        return float(model.losses(held_out).mean().exp())

    def loss(batch: list[Cloze], step: Step) -> Tensor:
        return model.losses([_partly_masked(one, step.random) for one in batch]).mean()

    before = perplexity()
    add_adapter(checkpoint.model, rank=8, top_layers=3)
    examples = clozes(job.dialogues, job.limit(_MLM_REPLIES))
    job.fit("mlm", checkpoint.model, examples, loss, _MLM_SCHEDULE, length=lambda c: len(c.ids))
    masked = sum(len(one.places) for one in held_out)
    found = HeldOutResult("mlm: guessing masked tokens", "perplexity", perplexity(), before, masked)
    scale = _scale(mean_likelihoods(model, clozes(job.validation, _MLM_SCALED)))
    return adapter_tensors(checkpoint.model), found, scale


def train(metric: Usr, job: Job) -> Trained:
    files, findings, scales, random = {}, [], {}, job.random("facts")
    for name, reader in READERS.items():
        model = matched_classifier(metric.files, job, PairHead)
        read = partial(reader, model)
        taught, held_out = (
            contrasts.against_random(read, grounded, random)
            if name == "drf" and len({one.response for one in grounded}) > 1
            else []
            for grounded in (
                some_replies(job.dialogues, job.limit(_WITH_FACTS), random, with_facts=True),
                some_replies(job.held_out, CHECKED, random, with_facts=True),
            )
        )
        findings.append(contrasts.next_utterance(job, name, model, read, _EXCHANGES[name], taught))
        if held_out:
            task = f"{name}: {contrasts.RANDOM_TASK}, by its facts alone"
            findings.append(contrasts.finding(task, model, held_out))
        real = [*map(read, some_replies(job.validation, CHECKED, random))]
        scales[name] = _scale(model.logits(real)[:, 0].sigmoid().tolist())
        files[name] = contrasts.tensors_of(model)
    files["mlm"], found, scales["mlm"] = _language_model(metric, job)
    return Trained(files, [*findings, found], {"scales": scales})


RECIPES = {"usr": train}

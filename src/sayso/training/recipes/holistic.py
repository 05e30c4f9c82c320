"""Tuning HolisticEval's language model on conversations, and setting the ends of its scales."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch

from sayso.errors import InputError
from sayso.metrics.dialogue.holistic import Holistic, likelihoods
from sayso.models.causal_lm import AUTO_CLASS, CausalModel, joined
from sayso.models.checkpoint import Checkpoint
from sayso.models.prefix_tree import Tokens
from sayso.text.typed import as_typed
from sayso.training.adapters import adapter_tensors, add_adapter
from sayso.training.corruption import shuffled
from sayso.training.dialogues import CorpusDialogue, CorpusExchange, exchanges
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.trainer import Schedule, Step

_PASSAGES = 280
_PASSAGE_TOKENS = 64
_CHECKED_REPLIES = 80
_CHECKED_TURNS = 2
_FLOOR_PERCENTILE = 5
_SCHEDULE = Schedule(epochs=1, batch_size=4, learning_rate=2e-3, warmup=0.05, decay=True, clip=1.0)


def _passages(model: CausalModel, job: Job) -> list[Tokens]:
    """Start at any turn, since fluency reads any reply as the start of a text."""
    starts = [
        (dialogue.turns, index)
        for dialogue in job.dialogues
        for index in range(len(dialogue.turns) - 1)
    ]
    chosen = job.random("passages").sample(starts, min(len(starts), job.limit(_PASSAGES)))
    size = min(_PASSAGE_TOKENS, model.max_tokens - 1)
    return [
        (model.start, *joined(model.line(as_typed(turn)) for turn in turns[first:])[:size])
        for turns, first in chosen
    ]


def _some_exchanges(dialogues: Sequence[CorpusDialogue], job: Job) -> list[CorpusExchange]:
    every = [
        (dialogue.corpus, pair)
        for dialogue in dialogues
        for pair in exchanges([dialogue])
        if pair.response
    ]
    if len(every) < 2:
        raise InputError("holistic has too few replies to check itself on. Give more dialogues.")
    some = job.random("checks").sample(every, min(len(every), _CHECKED_REPLIES))
    # A neighbour's context from another corpus could be told apart by its style alone.
    some.sort(key=lambda tagged: tagged[0])
    return [
        CorpusExchange(exchange.context[-_CHECKED_TURNS:], exchange.response)
        for _, exchange in some
    ]


def _floors(model: CausalModel, job: Job) -> dict[str, float]:
    """The paper takes the percentile of systems' replies, so damaged ones stand in for half."""
    random = job.random("floors")
    mixed = [
        (exchange.context, shuffled(exchange.response, random) if index % 2 else exchange.response)
        for index, exchange in enumerate(_some_exchanges(job.validation, job))
    ]
    found = [likelihood.raw for likelihood in likelihoods(model, mixed) if likelihood.raw]
    return {
        part: round(float(np.percentile([raw[part] for raw in found], _FLOOR_PERCENTILE)), 3)
        for part in found[0]
    }


def _reply_likelihoods(
    model: CausalModel, replies: Sequence[CorpusExchange], *, shift: int = 0
) -> tuple[list[float], float]:
    """Return each reply's log-likelihood after the context `shift` rows up, and the perplexity."""
    found = model.log_likelihoods(
        [
            model.after(
                [model.line(as_typed(turn)) for turn in replies[index - shift].context],
                model.tokens(as_typed(exchange.response)),
            )
            for index, exchange in enumerate(replies)
        ]
    )
    return [float(values.sum()) for values in found], math.exp(-np.concatenate(found).mean())


def train(metric: Holistic, job: Job) -> Trained:
    checkpoint = Checkpoint(metric.files, AUTO_CLASS, job.device)
    model, network = CausalModel(checkpoint, job.hardware), checkpoint.model
    held_out = _some_exchanges(job.held_out, job)
    _, perplexity_before = _reply_likelihoods(model, held_out)
    add_adapter(network, rank=8)

    def loss(batch: list[Tokens], step: Step) -> torch.Tensor:
        inputs = checkpoint.inputs([passage[:-1] for passage in batch])
        states = network.base_model(**inputs, use_cache=False).last_hidden_state
        logits = network.get_output_embeddings()(states[inputs["attention_mask"].bool()])
        targets = torch.tensor(joined(passage[1:] for passage in batch), device=job.device)
        return torch.nn.functional.cross_entropy(logits, targets)

    job.fit("language-model", network, _passages(model, job), loss, _SCHEDULE, length=len)
    own, perplexity = _reply_likelihoods(model, held_out)
    other, _ = _reply_likelihoods(model, held_out, shift=1)
    wins = fmean((a > b) + (a == b) / 2 for a, b in zip(own, other, strict=True))
    findings = [
        HeldOutResult(
            "predicting a reply's tokens", "perplexity", perplexity, perplexity_before, len(own)
        ),
        HeldOutResult("a reply's own context against another", "accuracy", wins, 0.5, len(own)),
    ]
    return Trained({"adapter": adapter_tensors(network)}, findings, {"floors": _floors(model, job)})


RECIPES = {"holistic": train}

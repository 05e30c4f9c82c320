"""BLEURT learns to predict other metrics on altered sentences, and then any ratings it is given."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from sayso.errors import InputError
from sayso.metrics.dialogue.bleurt import SIGNALS, Bleurt, features, new_head, read
from sayso.metrics.dialogue.ratings_stage import RATINGS
from sayso.metrics.embedding.bertscore import BertScore
from sayso.metrics.overlap.rouge import RougeL
from sayso.metrics.overlap.sacre import Bleu
from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
from sayso.records import Record
from sayso.training.contrasts import AFTER_MATCHING, CHECKED, some_replies, tensors_of
from sayso.training.corpus import RATING
from sayso.training.corruption import with_words_dropped
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.matching import in_passes, new_classifier
from sayso.training.rated_replies import agreement, rated_replies
from sayso.training.rating_fits import split_off_rated_sets, with_ratings_stage
from sayso.training.trainer import Schedule, Step
from sayso.training.word_edits import WordEdits

_SCHEDULE = replace(AFTER_MATCHING, learning_rate=1e-3)
_PAIRS, _RATED = 900, 20_000


class _RatedPair(NamedTuple):
    reading: EncodedTurns
    targets: Sequence[float]
    """For the head's first outputs."""


def _spliced(text: str, other: str, random: Random) -> str:
    """Put a run of another text's words in place of a run of this one's."""
    words, others = text.split(), other.split()
    start, end = sorted(random.sample(range(len(words) + 1), 2))
    source = random.randrange(len(others))
    return " ".join([*words[:start], *others[source : source + end - start], *words[end:]])


def _altered(dialogues: Sequence[CorpusDialogue], count: int, random: Random) -> list[Record]:
    """Systems' replies are often far from the reference, so some copies are other turns."""
    records = some_replies(dialogues, count, random)
    edits, pairs = WordEdits(record.response for record in records), []
    for record in records:
        text, other = record.response, random.choice(records).response
        copies = [
            edits.edited(text, random),
            with_words_dropped(text, random, rate=random.random()),
            _spliced(text, other, random),
            record.context[-1],
            other,
        ]
        pairs.append(Record(random.choice(copies), references=[text]))
    return pairs


def _signals(metric: Bleurt, pairs: Sequence[Record]) -> Tensor:
    teachers = Bleu(lowercase=True), RougeL(), BertScore(model=metric.model)
    teachers[-1].hardware, columns = metric.hardware, []
    for teacher in teachers:
        teacher.configure(("response", "references"))
        rows = [
            [score.value, *map(score.parts.get, teacher.parts)] for score in teacher.score(pairs)
        ]
        columns.append(torch.tensor([[float(cell or 0) for cell in row] for row in rows]))
    return torch.cat(columns, 1)


def _standardised(values: Tensor, like: Tensor) -> Tensor:
    return (values - like.mean(0)) / like.std(0, correction=0).clamp(min=1e-3)


def _regress(
    job: Job,
    stage: str,
    model: CrossEncoder,
    parts: Sequence[tuple[Sequence[Record], Tensor]],
    schedule: Schedule,
) -> HeldOutResult:
    """Fit the first part's pairs to their rows of targets, and report on the second's."""
    taught, held_out = (
        [
            _RatedPair(read(model, reference, pair.response), row)
            for pair, row in zip(pairs, targets.tolist(), strict=True)
            for reference in pair.references
        ]
        for pairs, targets in parts
    )

    def loss(batch: list[_RatedPair], _: Step) -> Tensor:
        found = in_passes(model, [example.reading for example in batch], model)
        wanted = found.new_tensor([example.targets for example in batch])
        return torch.nn.functional.mse_loss(found[:, : wanted.shape[1]], wanted)

    job.fit(stage, model, taught, loss, schedule)
    scores = model.logits([example.reading for example in held_out])[:, 0].tolist()
    return agreement(
        f"predicting {stage}", "pearson", scores, [example.targets[0] for example in held_out]
    )


def _rated_pairs(job: Job) -> list[tuple[list[Record], Tensor]]:
    taught, _, held_out = (
        [reply for reply in part if reply.references]
        for part in rated_replies("bleurt", job, _RATED)
    )
    if not taught or not held_out:
        raise InputError("To learn from --human, bleurt needs a reference beside each rated reply.")
    ratings = [torch.tensor([[reply.rating] for reply in part]) for part in (taught, held_out)]
    return [
        (
            [Record(r.response, references=r.references) for r in part],
            _standardised(own, ratings[0]),
        )
        for part, own in zip((taught, held_out), ratings, strict=True)
    ]


def train(metric: Bleurt, job: Job) -> Trained:
    job, rated_sets = split_off_rated_sets(metric.name, job)
    rated = (
        _rated_pairs(job) if any(RATING in dialogue.ratings for dialogue in job.dialogues) else None
    )
    random = job.random("copies")
    pairs = (
        _altered(job.dialogues, job.limit(_PAIRS), random),
        _altered(job.held_out, CHECKED, random),
    )
    signals = [_signals(metric, some) for some in pairs]
    # Until there are ratings to fit, the score is the mean of the signals.
    targets = (_standardised(signal, signals[0]) for signal in signals)
    with_mean = (torch.cat([target.mean(1, keepdim=True), target], 1) for target in targets)
    model = new_classifier(metric.files, job, new_head())
    # From cosines to about the spread of the targets.
    model.head.get_parameter("matcher.line").data.copy_(torch.tensor([0.25, -1.4]))
    findings = [_regress(job, "signals", model, [*zip(pairs, with_mean, strict=True)], _SCHEDULE)]
    if rated:
        findings.append(_regress(job, RATINGS, model, rated, replace(_SCHEDULE, epochs=3)))
    trained = Trained({"regressor": tensors_of(model)}, findings)
    if not rated_sets:
        return trained
    readings = [read(model, reply.references[0], reply.response) for reply in rated_sets.replies]
    found = features(model, readings)
    return with_ratings_stage(trained, job, rated_sets, found, scores=1 + SIGNALS)


RECIPES = {"bleurt": train}

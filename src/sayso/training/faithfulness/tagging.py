"""Training the tagger, from marked words where a row has them and else from its label alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.utils.rnn import pad_sequence

from sayso.metrics.faithfulness.claims import Claim
from sayso.metrics.faithfulness.explanation import CONTRADICTED
from sayso.metrics.faithfulness.reading import Reader, Reading
from sayso.models.heads.tagger import Tagger, TaggerInput
from sayso.progress import batch_slices
from sayso.text.tokens import word_spans
from sayso.training.faithfulness.rows import Error, LabelledRow
from sayso.training.job import Job
from sayso.training.trainer import Schedule

_ROWS_AT_ONCE = 64
SYNTHETIC_WEIGHT = 0.6


class Bag(NamedTuple):
    """Claims of which one at least is unsupported, or a single claim with its label."""

    claims: list[TaggerInput]
    is_unsupported: bool
    words: NDArray[np.float32] | None
    is_contradicted: bool | None
    weight: float


def read_rows(rows: Sequence[LabelledRow], reader: Reader) -> list[list[Reading]]:
    """Read in the order of the sources, so that each is indexed once, and keep half precision."""
    order = sorted(range(len(rows)), key=lambda index: rows[index].group)
    found: dict[int, list[Reading]] = {}
    for part in batch_slices("Reading", len(rows), _ROWS_AT_ONCE):
        some = order[part]
        for index, readings in zip(
            some, reader.read([rows[index].record for index in some]), strict=True
        ):
            found[index] = [
                replace(
                    reading,
                    inputs=TaggerInput(*(part.astype(np.float16) for part in reading.inputs)),
                )
                for reading in readings
                if reading.inputs
            ]
    return [found[index] for index in range(len(rows))]


def errors_by_word(row: LabelledRow, claim: Claim) -> list[list[Error]]:
    places = [
        claim.span if claim.answers_question else claim.text.origin(*span)
        for span in word_spans(claim.text.text)
    ]
    return [
        [error for error in row.errors if error.start < place.end and error.end > place.start]
        if place
        else []
        for place in places
    ]


def _bags(row: LabelledRow, readings: Sequence[Reading]) -> Iterator[tuple[str, Bag]]:
    weight = SYNTHETIC_WEIGHT if row.is_synthetic else 1.0
    inputs = [reading.inputs for reading in readings if reading.inputs]
    if not row.is_supported and not row.errors:
        if inputs:
            yield row.record.response, Bag(inputs, True, None, None, weight)
        return
    for reading, own in zip(readings, inputs, strict=True):
        hits = errors_by_word(row, reading.claim)
        kinds = {error.kind for errors in hits for error in errors}
        words = np.array(list(map(bool, hits)), np.float32)
        is_contradicted = CONTRADICTED in kinds if kinds - {None} else None
        key = f"{reading.claim.is_denied} {reading.claim.text.text}"
        yield key, Bag([own], bool(kinds), words, is_contradicted, weight)


def bags_of(rows: Sequence[LabelledRow], readings: Sequence[Sequence[Reading]]) -> list[Bag]:
    """A claim that several versions of a response share counts once."""
    distinct = {
        (row.group, key, bag.is_unsupported): bag
        for row, own in zip(rows, readings, strict=True)
        for key, bag in _bags(row, own)
    }
    return list(distinct.values())


def _loss(tagger: Tagger, bags: list[Bag]) -> torch.Tensor:
    inputs = [claim for bag in bags for claim in bag.claims]
    tags = tagger(inputs)
    sizes = [len(bag.claims) for bag in bags]
    whole = pad_sequence(list(tags.claims.split(sizes)), batch_first=True, padding_value=-1e4)
    weights = torch.tensor([bag.weight for bag in bags])
    labels = torch.tensor([float(bag.is_unsupported) for bag in bags])
    loss = cross_entropy(whole.logsumexp(1), labels, weights)
    first = np.cumsum([0, *sizes])
    if marked := [(index, bag) for index, bag in enumerate(bags) if bag.words is not None]:
        indices = [index for index, _ in marked]
        truth = pad_sequence([torch.tensor(bag.words) for _, bag in marked], batch_first=True)
        words, mask = (
            tensor[first[indices], : truth.shape[1]] for tensor in (tags.words, tags.mask)
        )
        each = cross_entropy(words, truth, reduction="none") * mask
        loss = loss + (each.sum(1) / mask.sum(1).sqrt() * weights[indices]).sum() / len(bags) / 5
    if known := [index for index, bag in enumerate(bags) if bag.is_contradicted is not None]:
        kinds = torch.tensor([float(bool(bags[index].is_contradicted)) for index in known])
        loss = (
            loss
            + cross_entropy(tags.contradicted[first[known]], kinds, reduction="sum") / len(bags) / 3
        )
    return loss


def train_tagger(bags: Sequence[Bag], start: Tagger | None, job: Job) -> Tagger:
    """From `start`, a few gentle passes adapt a trained tagger without losing what it knew."""
    states, features = bags[0].claims[0]
    tagger = start or Tagger(states.shape[1], features.shape[1])
    schedule = Schedule(
        epochs=4 if start else 7,
        batch_size=16 if start else 64,
        learning_rate=2e-4 if start else 2e-3,
        weight_decay=0.05,
        warmup=0.05,
        decay=True,
        clip=1.0,
    )
    job.fit(
        "tagger",
        tagger,
        bags,
        lambda batch, _: _loss(tagger, batch),
        schedule,
        length=lambda bag: max(len(claim.states) for claim in bag.claims),
    )
    return tagger

"""What has been found out about a claim: first by the tagger, then perhaps by larger models."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from sayso.metrics.faithfulness.reading import Reading
from sayso.models.batching import map_in_batches
from sayso.models.heads.tagger import Tagger
from sayso.models.nli import Judgement

_BATCH_WORDS = 2048
_CERTAIN = 30.0


@dataclass
class Finding:
    reading: Reading
    tagged: float = _CERTAIN
    """The log odds that the claim is unsupported, from the tagger and any verifier together."""
    words: Sequence[float] = ()
    """The same for each word, as a probability."""
    contradicted: float = 0.0
    """The chance that the source says otherwise, if the claim is unsupported."""
    premise: str = ""
    first: Judgement | None = None
    second: Judgement | None = None
    is_cut: bool = False
    """Whether a model had no room for all of the claim and its evidence."""


def tagged(readings: Sequence[Sequence[Reading]], tagger: Tagger) -> list[list[Finding]]:
    findings = [Finding(reading) for own in readings for reading in own]
    inputs = {
        index: finding.reading.inputs
        for index, finding in enumerate(findings)
        if finding.reading.inputs
    }

    def run(batch: list[int]) -> list[int]:
        with torch.inference_mode():
            tags = tagger([inputs[index] for index in batch])
        columns = tags.claims, tags.words.sigmoid(), tags.contradicted.sigmoid()
        for index, claim, words, kind in zip(
            batch, *(column.tolist() for column in columns), strict=True
        ):
            findings[index] = Finding(
                findings[index].reading, claim, words[: len(inputs[index].states)], kind
            )
        return batch

    map_in_batches(
        run, list(inputs), length=lambda index: len(inputs[index].states), budget=_BATCH_WORDS
    )
    remaining = iter(findings)
    return [list(islice(remaining, len(own))) for own in readings]

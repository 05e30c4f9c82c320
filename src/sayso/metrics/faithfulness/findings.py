"""What has been found out about a claim: first by the tagger, then perhaps by NLI models."""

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
    """The tagger's log odds that the claim is unsupported."""
    words: Sequence[float] = ()
    """The same for each word, as a probability."""
    contradicted: float = 0.0
    """The tagger's chance that the source says otherwise, if the claim is unsupported."""
    premise: str = ""
    first: Judgement | None = None
    second: Judgement | None = None


def tagged(readings: Sequence[Sequence[Reading]], tagger: Tagger) -> list[list[Finding]]:
    findings = [Finding(one) for own in readings for one in own]
    inputs = {at: one.reading.inputs for at, one in enumerate(findings) if one.reading.inputs}

    def run(batch: list[int]) -> list[int]:
        with torch.inference_mode():
            tags = tagger([inputs[at] for at in batch])
        columns = tags.claims, tags.words.sigmoid(), tags.contradicted.sigmoid()
        for at, claim, words, kind in zip(batch, *(one.tolist() for one in columns), strict=True):
            findings[at] = Finding(
                findings[at].reading, claim, words[: len(inputs[at].states)], kind
            )
        return batch

    map_in_batches(run, list(inputs), length=lambda at: len(inputs[at].states), budget=_BATCH_WORDS)
    remaining = iter(findings)
    return [list(islice(remaining, len(own))) for own in readings]

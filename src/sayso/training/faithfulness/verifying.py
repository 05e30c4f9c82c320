"""Training the verifier on single claims, passing over most that the tagger finds easy."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from sayso.metrics.faithfulness.explanation import CONTRADICTED
from sayso.metrics.faithfulness.findings import Finding
from sayso.metrics.faithfulness.verifying import verifier_input
from sayso.models.deberta import POSITION_PROJECTIONS
from sayso.models.locate import ModelFiles
from sayso.models.verifier import ClaimWithEvidence, Verifier
from sayso.text.tokens import word_spans
from sayso.training.adapters import adapter_tensors, add_adapter
from sayso.training.faithfulness.rows import LabelledRow
from sayso.training.faithfulness.tagging import SYNTHETIC_WEIGHT, errors_by_word
from sayso.training.job import Job
from sayso.training.trainer import Schedule

_SCHEDULE = Schedule(
    epochs=1,
    batch_size=8,
    accumulate=2,
    learning_rate=6e-4,
    rates={"word": 2e-3},
    warmup=0.04,
    decay=True,
    clip=1.0,
)
_RANK, _ADAPTED_LAYERS = 16, 8
_CLAIMS = 16_000
_SIZE_POWER = 0.7
"""Under 1, so that small corpora get more than their share."""
_SUPPORTED_FOR_EACH_ERROR = 1.5
_EASY = -2.5
"""A supported claim is drawn less often where the tagger's log odds are under this."""


class LabelledClaim(NamedTuple):
    finding: Finding
    is_unsupported: bool
    words: dict[str, bool] | None = None
    """Whether each word is marked, by its lower case. One that is so only in places is left out."""
    is_contradicted: bool | None = None


def _marked(row: LabelledRow, finding: Finding) -> LabelledClaim:
    text, errors = finding.reading.claim.text.text, errors_by_word(row, finding.reading.claim)
    marks: dict[str, set[bool]] = {}
    for (start, end), own in zip(word_spans(text), errors, strict=True):
        marks.setdefault(text[start:end].lower(), set()).add(bool(own))
    words = {word: True in found for word, found in marks.items() if len(found) == 1}
    kinds = {error.kind for own in errors for error in own}
    return LabelledClaim(
        finding, bool(kinds), words, CONTRADICTED in kinds if kinds - {None} else None
    )


def _labelled(
    rows: Sequence[LabelledRow], findings: Sequence[Sequence[Finding]]
) -> Iterator[LabelledClaim]:
    """With no marks, a claim is to blame if all its response's others are in supported ones."""
    known: dict[tuple[str, str], LabelledClaim] = {}
    unmarked = []
    for row, own in zip(rows, findings, strict=True):
        keyed = {(row.group, finding.reading.claim.text.text): finding for finding in own}
        if row.is_supported or row.errors:
            known |= {key: _marked(row, finding) for key, finding in keyed.items()}
        else:
            unmarked.append(keyed)
    yield from known.values()
    for keyed in unmarked:
        suspects = [finding for key, finding in keyed.items() if key not in known]
        if len(suspects) == 1:
            yield LabelledClaim(suspects[0], True)


def chosen_claims(
    rows: Sequence[LabelledRow], findings: Sequence[Sequence[Finding]], job: Job
) -> list[LabelledClaim]:
    """Keep one share of errors in all corpora, so that no style is learned as a sign of them."""
    random, corpora, sizes = job.random("claims to verify"), [], []
    for name in dict.fromkeys(row.corpus for row in rows):
        own = [index for index, row in enumerate(rows) if row.corpus == name]
        claims = _labelled([rows[index] for index in own], [findings[index] for index in own])
        usable = [claim for claim in claims if verifier_input(claim.finding.reading)]
        # A weighted draw without replacement, as by Efraimidis and Spirakis.
        usable.sort(key=lambda claim: random.expovariate(_chance(claim)))
        corpora.append([[c for c in usable if c.is_unsupported == side] for side in (True, False)])
        weight = SYNTHETIC_WEIGHT if rows[own[0]].is_synthetic else 1
        sizes.append(weight * len(corpora[-1][0]) ** _SIZE_POWER)
    errors_wanted = job.limit(_CLAIMS) / (1 + _SUPPORTED_FOR_EACH_ERROR)
    chosen = []
    for (errors, supported), size in zip(corpora, sizes, strict=True):
        taken = errors[: math.ceil(errors_wanted * size / (sum(sizes) or 1))]
        chosen += taken + supported[: math.ceil(_SUPPORTED_FOR_EACH_ERROR * len(taken))]
    return chosen


def _chance(claim: LabelledClaim) -> float:
    return 0.25 if not claim.is_unsupported and claim.finding.tagged < _EASY else 1.0


def _loss(verifier: Verifier, batch: list[tuple[ClaimWithEvidence, LabelledClaim]]) -> torch.Tensor:
    tags = verifier([pair for pair, _ in batch])
    as_tensor = tags.claims.new_tensor
    loss = cross_entropy(tags.claims, as_tensor([claim.is_unsupported for _, claim in batch]))
    for tokens, kind, (pair, claim) in zip(tags.words, tags.contradicted, batch, strict=True):
        marks = {
            position: claim.words[pair.words[owner]]
            for position, owner in enumerate(pair.owners)
            if claim.words and owner >= 0 and pair.words[owner] in claim.words
        }
        if marks:
            each = cross_entropy(tokens[list(marks)], as_tensor(list(marks.values())))
            loss = loss + each * math.sqrt(len(marks)) / len(batch) / 4
        if claim.is_contradicted is not None:
            loss = loss + cross_entropy(kind, as_tensor(claim.is_contradicted)) / len(batch) / 4
    return loss


def train_verifier(
    claims: Sequence[LabelledClaim], files: ModelFiles, job: Job
) -> dict[str, torch.Tensor]:
    torch.manual_seed(job.seed)
    verifier = Verifier(files, job.hardware)
    add_adapter(verifier.nli, rank=_RANK, top_layers=_ADAPTED_LAYERS, skip=POSITION_PROJECTIONS)
    examples = [
        (verifier.read(*pair), claim)
        for claim in claims
        if (pair := verifier_input(claim.finding.reading))
    ]
    job.fit(
        "verifier",
        verifier,
        examples,
        lambda batch, _: _loss(verifier, batch),
        _SCHEDULE,
        length=lambda example: len(example[0].ids),
    )
    return adapter_tensors(verifier.nli) | verifier.head_tensors()

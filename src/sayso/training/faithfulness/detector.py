"""Training the claim detector, on written sentences and on what the corpus shows by itself."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from sayso.metrics.faithfulness.claims import clauses_of, detector_inputs
from sayso.metrics.faithfulness.sentences import Sentence, sentences_of
from sayso.models.heads.tagger import ClaimDetector
from sayso.models.word_states import WordEncoder
from sayso.text.english import content_stems
from sayso.text.mapped import MappedText
from sayso.text.sentences import Span
from sayso.training.faithfulness.rows import LabelledRow
from sayso.training.job import HeldOutResult, Job
from sayso.training.trainer import Schedule, Step

_CORPUS_CLAIMS = 8000
_COMPOSED = 1300
_LEAST_SOURCES_OF_BOILERPLATE = 3
_WRITTEN_WEIGHT = 2.0
_HELD_OUT = 0.1
_WEEDED = -2.0
_SCHEDULE = Schedule(
    epochs=8, batch_size=128, learning_rate=1.5e-3, weight_decay=0.3, warmup=0.05, decay=True
)
_NO_CLAIM_KINDS = ("openers", "framing", "headings", "closers", "refusals", "chat", "citations")


class _Example(NamedTuple):
    sentence: Sentence
    claim: Span | None
    """The part that asserts something."""
    weight: float = 1.0
    knows_clauses: bool = True


def _whole(sentence: Sentence) -> Span:
    return Span(0, len(sentence.text.text))


def _as_written(texts: Sequence[str], kind: str, drawer: random.Random) -> Iterator[_Example]:
    for text in texts:
        bare = text.rstrip(".!:")
        others = (
            [f"## {bare}", f"{bare}:"]
            if kind == "headings"
            else [drawer.choice([bare, text.lower()])]
        )
        if kind == "claims" and len(text) < 50:
            others = [drawer.choice([*others, f"## {bare}", f"- {bare}"])]
        elif kind == "refusals" and drawer.random() < 0.4:
            others = [f"- {text}"]
        if kind == "citations":
            others = [f"Sources:\n- {text.rpartition(': ')[2]}"]
        elif kind == "headings" and drawer.random() < 0.3:
            others = [*others, f"Sources:\n- {text}"]
        elif kind == "claims" and text.endswith(".") and len(text) > 20 and drawer.random() < 0.1:
            others = [*others, f"Source: {text}"]
        for form in others if kind == "citations" and ". " in text else (text, *others):
            is_alone = kind not in ("headings", "citations", "framing") and drawer.random() < 0.5
            sentences = [sentence._replace(is_alone=is_alone) for sentence in sentences_of(form)]
            if kind != "claims":
                yield from (_Example(sentence, None, _WRITTEN_WEIGHT) for sentence in sentences)
            elif len(sentences) == 1:
                yield _Example(sentences[0], _whole(sentences[0]), _WRITTEN_WEIGHT, False)


def _in_corpus(rows: Sequence[LabelledRow], limit: int, drawer: random.Random) -> list[_Example]:
    """A sentence that repeats its source, or was marked wrong, is a claim. One that turns up word
    for word beside unrelated sources is not."""
    claims, sources = [], defaultdict(set)
    for row in drawer.sample(rows, min(len(rows), limit)):
        known = set(content_stems(" ".join(row.record.source)[:20_000]))
        sentences = sentences_of(row.record.response)
        for position, sentence in enumerate(sentences):
            stems, (start, end) = (
                content_stems(sentence.text.text),
                sentence.text.origin() or (0, 0),
            )
            shared = sum(stem in known for stem in stems) / max(1, len(stems))
            is_marked = any(start < error.end and error.start < end for error in row.errors)
            is_statement = (
                not sentence.text.text.endswith((":", "?", "!")) and sentence.kind != "heading"
            )
            # Courtesies and refusals gather at the two ends of a response.
            is_inner = 1 < position < len(sentences) - 2 or sentence.kind == "item"
            is_whole = len(sentences) == 1 and not row.is_supported
            if is_statement and (
                shared >= (0.6 if is_inner or is_whole else 0.8) or (is_marked and is_inner)
            ):
                claims.append(
                    _Example(
                        sentence._replace(is_alone=sentence.is_alone and drawer.random() < 0.3),
                        _whole(sentence),
                    )
                )
            elif not (is_marked or is_inner or row.is_synthetic) and len(sentences) > 1:
                sources[sentence.text.text].add(row.group)
    boilerplate = [
        text for text, own in sources.items() if len(own) >= _LEAST_SOURCES_OF_BOILERPLATE
    ]
    return [
        *drawer.sample(claims, min(len(claims), limit)),
        *(
            _Example(Sentence("paragraph", MappedText.starting_at(text)), None)
            for text in boilerplate
        ),
    ]


def _composed(
    claims: Sequence[str], kinds: dict[str, list[str]], count: int, drawer: random.Random
) -> Iterator[_Example]:
    """Put a clause that claims nothing before or after a claim, or before other such text."""
    for _ in range(count if claims else 0):
        is_claim = drawer.random() < 0.6
        body = drawer.choice(claims if is_claim else kinds[drawer.choice(["refusals", "framing"])])
        if drawer.random() < 0.75:
            start, end = drawer.choice(kinds["lead_ins"]) + " ", ""
            body = (
                body[0].lower() + body[1:] if body[:4] in ("The ", "You ", "It i", "Here") else body
            )
        else:
            start, body, end = "", body.rstrip("."), drawer.choice(kinds["tails"])
        sentence = Sentence("paragraph", MappedText.starting_at(start + body + end))
        yield _Example(sentence, Span(len(start), len(start + body)) if is_claim else None)


def _table(examples: Sequence[_Example], encoder: WordEncoder) -> list[torch.Tensor]:
    """Return inputs, labels and weights, with a row for each sentence and each clause."""
    states = encoder.states([example.sentence.text.text for example in examples])
    inputs, labels, weights = [], [], []
    for sentence, claim, weight, knows_clauses in examples:
        clauses = clauses_of(sentence.text.text)
        inputs.append(detector_inputs(sentence, states[sentence.text.text]))
        labels += [
            bool(claim and span.start < claim.end and span.end > claim.start)
            for span in (_whole(sentence), *clauses)
        ]
        weights += [weight, *[weight * (knows_clauses or len(clauses) == 1) / 2] * len(clauses)]
    return [
        torch.from_numpy(np.concatenate(inputs)),
        torch.tensor(labels).float(),
        torch.tensor(weights),
    ]


def _fitted(
    stage: str, examples: Sequence[_Example], encoder: WordEncoder, job: Job
) -> ClaimDetector:
    inputs, labels, weights = _table(examples, encoder)
    claims, others = (weights * labels).sum(), (weights * (1 - labels)).sum()
    weights = torch.where(labels > 0, weights, weights * claims / others)
    detector = ClaimDetector(inputs.shape[1])

    def loss(batch: list[int], _: Step) -> torch.Tensor:
        return torch.nn.functional.binary_cross_entropy_with_logits(
            detector(inputs[batch]), labels[batch], weights[batch]
        )

    job.fit(stage, detector, range(len(labels)), loss, _SCHEDULE)
    return detector


def _log_odds(
    examples: Sequence[_Example], detector: ClaimDetector, encoder: WordEncoder
) -> list[float]:
    states = encoder.states([example.sentence.text.text for example in examples])
    return [
        detector.log_odds(detector_inputs(example.sentence, states[example.sentence.text.text]))[0]
        for example in examples
    ]


def train_detector(
    rows: Sequence[LabelledRow], kinds: dict[str, list[str]], encoder: WordEncoder, job: Job
) -> tuple[ClaimDetector, list[HeldOutResult]]:
    drawer = job.random("detector")
    written: list[_Example] = []
    held_out: list[_Example] = []
    for kind in (*_NO_CLAIM_KINDS, "claims"):
        texts = drawer.sample(kinds[kind], min(len(kinds[kind]), job.limit(len(kinds[kind]))))
        aside = round(_HELD_OUT * len(texts))
        held_out += _as_written(texts[:aside], kind, drawer)
        written += _as_written(texts[aside:], kind, drawer)
        kinds = {**kinds, kind: texts[aside:]}
    found = _in_corpus(rows, job.limit(_CORPUS_CLAIMS), drawer)
    short = [
        example.sentence.text.text for example in found if example.claim and example.claim.end < 90
    ]
    written += _composed(short, kinds, job.limit(_COMPOSED), drawer)
    # Some of the corpus's sentences are refusals that repeat the question. A draft weeds them out.
    draft = _fitted("draft detector", [*written, *found[::8]], encoder, job)
    odds = _log_odds(found, draft, encoder)
    kept = [
        example
        for example, own in zip(found, odds, strict=True)
        if not example.claim or own > _WEEDED
    ]
    detector = _fitted("detector", [*written, *kept], encoder, job)
    said = np.array(_log_odds(held_out, detector, encoder)) > 0
    truth = np.array([bool(example.claim) for example in held_out])
    balanced = float(said[truth].mean() + 1 - said[~truth].mean()) / 2
    task = "telling claims from small talk, model-labelled"
    return detector, [HeldOutResult(task, "balanced accuracy", balanced, 0.5, len(truth))]

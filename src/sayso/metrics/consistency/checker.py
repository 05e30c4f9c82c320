"""Other people's trained checkers of whether the source supports the response."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

from sayso.errors import InputError, SaysoError
from sayso.metrics.base import Score
from sayso.metrics.consistency.checker_formats import (
    PAIR,
    Format,
    format_of,
    read_template,
    tagger_prompt,
    template_in_labels,
    template_in_name,
)
from sayso.metrics.consistency.prompts import Prompt
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles, locate
from sayso.records import Record, user_turns
from sayso.text.sentences import Span, sentence_spans, splitter_name
from sayso.text.tokens import words

if TYPE_CHECKING:
    from sayso.models.claim_classifier import ClaimClassifier, Classified
    from sayso.models.word_tagger import WordTagger

DEFAULT_MODEL = "KRLabsOrg/lettucedect-base-modernbert-en-v1"
Step = dict[str, Any]


def is_published_checker(files: ModelFiles) -> bool:
    """Tell a checker from an NLI model, which knows contradiction. Only config.json is read."""
    form = format_of(files)
    return form is not None and not any(name.startswith("contradict") for name in form.labels)


def checker_for(files: ModelFiles, hardware: Hardware) -> "Checker":
    """Give the metric for a model that is already located, to hand scoring over to."""
    checker = Checker(model=files.name)
    vars(checker).update(files=files, hardware=hardware)
    checker.configure(())
    return checker


class Checker(NeuralMetric):
    name = "checker"
    description = "A published checker's verdict on the response: LettuceDetect, FactCG, MiniCheck."
    needs = ("response", "source")
    uses = ("context",)
    range = (0.0, 1.0)
    flag_threshold = 0.5
    typical = "At or under 0.5, the model finds a word or a sentence unsupported."
    parts = ("weakest", "supported")
    citation = (
        "Kovács and Recski, LettuceDetect, 2025; Lei et al., FactCG, NAACL 2025; Tang, Laban and "
        "Durrett, MiniCheck, EMNLP 2024"
    )
    fidelity = "adapted"
    fidelity_note = (
        "The published weights and inputs, with sayso's sentences and windows. The weakest word or "
        "sentence decides. Tested on small random models, and not yet run with the real weights."
    )
    licence = "Default model: MIT; it was trained on RAGTruth"
    explains = True

    model: Annotated[
        ModelPath, "A two-label classifier of tokens or of texts: hub id or folder."
    ] = DEFAULT_MODEL
    template: Annotated[
        str | None,
        "For a classifier of texts: factcg, minicheck, pair, or a text with {source} and "
        "{response}. By default, what the model's name says.",
    ] = None

    _named_template: str | None = None

    def configure(self, fields: object) -> None:
        # Settled here, since a worker gets the folder under another name.
        self._named_template = self._named_template or template_in_name(self.model)
        if self.template:
            read_template(self.template)

    @cached_property
    def files(self) -> ModelFiles:
        try:
            return locate(self.model)
        except SaysoError as error:
            if self.model != DEFAULT_MODEL:
                raise
            raise SaysoError(
                f"checker could not get its default model. {error} Or name another, as in "
                "checker:model=DIR, or use faithfulness."
            ) from None

    @cached_property
    def _format(self) -> Format:
        form = format_of(self.files)
        if form is None:
            raise InputError(
                f"checker: {self.files.name} is no classifier with two labels. For a three-way "
                "NLI model, use faithfulness or summac; for a text-to-text model, true-nli."
            )
        if form.tags_words and self.template:
            raise InputError(f"checker: {self.files.name} classifies tokens, so takes no template.")
        return form

    @cached_property
    def _template(self) -> Prompt | None:
        known = self.template or self._named_template
        return read_template(known or template_in_labels(self.files, self._format))

    def signature_details(self) -> Mapping[str, object]:
        details = {**super().signature_details(), "splitter": splitter_name()}
        if self._format.tags_words:
            return details
        return details | {"template": self._template.signature if self._template else PAIR}

    @cached_property
    def _tagger(self) -> "WordTagger":
        from sayso.models.word_tagger import WordTagger

        supported = self._format.supported
        return WordTagger(self.files, self.hardware, tagger_prompt, supported=supported)

    @cached_property
    def _classifier(self) -> "ClaimClassifier":
        from sayso.models.claim_classifier import ClaimClassifier

        fill = self._template.fill if self._template else None
        return ClaimClassifier(self.files, self.hardware, fill, supported=self._format.supported)

    def score(self, records: Sequence[Record]) -> list[Score]:
        if self._format.tags_words:
            rows = [(r.source, "".join(user_turns(r.context)[-1:]), r.response) for r in records]
            return [
                _combined(_sentence_steps(record.response, found.support), found.cut)
                for record, found in zip(records, self._tagger.tag(rows), strict=True)
            ]
        classified = self._classifier.classify(
            [(record.source, record.response) for record in records]
        )
        return [
            _combined(
                [_claim_step(record, claim) for claim in own], any(claim.cut for claim in own)
            )
            for record, own in zip(records, classified, strict=True)
        ]


def _unsupported(response: str, tokens: Sequence[tuple[Span, float]]) -> list[Step]:
    """Join neighbouring tokens that are flagged."""
    found = []
    for is_flagged, run in groupby(tokens, key=lambda token: token[1] <= 0.5):
        spans = [span for span, _ in run]
        start, end = spans[0].start, spans[-1].end
        if is_flagged and (text := response[start:end].lstrip()):
            found.append({"text": text, "start": end - len(text), "end": end})
    return found


def _sentence_steps(response: str, support: Mapping[Span, float]) -> list[Step]:
    sentences = sentence_spans(response) or [Span(0, len(response))]
    ends = [sentence.end for sentence in sentences[:-1]]
    steps = []
    # A list mark or a line break counts with the sentence after it.
    for index, own in groupby(
        support.items(), key=lambda token: bisect_right(ends, token[0].start)
    ):
        tokens = list(own)
        steps.append(
            {"score": min(value for _, value in tokens), **sentences[index]._asdict()}
            | {"evidence": None, "unsupported": _unsupported(response, tokens)}
        )
    return steps


def _claim_step(record: Record, found: "Classified") -> Step:
    said = set(words(found.claim.of(record.response)))
    closest = max(
        found.chunk,
        key=lambda piece: len(said & set(words(piece.span.of(record.source[piece.passage])))),
    )
    evidence = {"passage": closest.passage, **closest.span._asdict()}
    return {"score": found.support, **found.claim._asdict(), "evidence": evidence}


def _combined(steps: Sequence[Step], cut: bool) -> Score:
    if not steps:
        return Score(None, reason="the model finds no text in the response or the source")
    scores = [step["score"] for step in steps]
    parts = {"weakest": min(scores), "supported": fmean(score > 0.5 for score in scores)}
    return Score(min(scores), parts, cut=cut, explanation=steps)

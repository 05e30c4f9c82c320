"""What Q² and QuestEval share: asking about one text, and answering from another."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple

from sayso.metrics.consistency.excerpts import excerpt
from sayso.metrics.consistency.prompts import Prompt, read_prompt
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.models.locate import locate
from sayso.text.english import detokenised
from sayso.text.noun_phrases import LexiconParser, Parser, SpacyParser
from sayso.text.sentences import Span, splitter_name
from sayso.text.tokens import count_words, words_without_punctuation

if TYPE_CHECKING:
    from sayso.models.question_answering import Answerer
    from sayso.models.text_to_text import Generated, Method, TextToTextModel

_FLAN_PROMPT = "{response}\n\nAnswer: {answer}\n\nWhat is the question?"
_SOURCE_WORDS = 240


class Candidate(NamedTuple):
    """A phrase to ask about."""

    span: Span
    text: str
    context: str
    """The sentences around it, from which the question is written."""


class SourceAnswer(NamedTuple):
    """What a text says to a question."""

    text: str | None
    evidence: dict[str, int] | None
    answerability: float
    cut: bool
    likely: Sequence[tuple[str, float]]


def answer_words(text: str, ignored: Collection[str]) -> list[str]:
    return [word for word in words_without_punctuation(detokenised(text)) if word not in ignored]


def answer_f1(expected: str, given: str | None, ignored: Collection[str]) -> float:
    ours, theirs = (Counter(answer_words(text, ignored)) for text in (expected, given or ""))
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0.0


class QuestionMetric(NeuralMetric):
    range = (0.0, 1.0)
    fidelity = "adapted"
    explains = True
    least_batch_characters = 2500
    """Asks the scorer for about eight short rows. Decoding fewer mostly waits for the weights."""
    paper_generator: ClassVar[str]
    paper_prompt: ClassVar[str]

    qg_model: Annotated[
        ModelPath, "A text-to-text model that writes questions: hub id or folder."
    ] = "google/flan-t5-base"
    qa_model: Annotated[ModelPath, "A question-answering model that can find no answer."] = (
        "deepset/roberta-base-squad2"
    )
    prompt: Annotated[
        str | None,
        "flan, paper, or a template with {response} and {answer}. Default: paper for the paper's "
        "qg_model, else flan.",
    ] = None
    candidates: Annotated[
        Literal["lexicon", "spacy"],
        "What finds the phrases to ask about. The paper's is spacy, with en_core_web_sm.",
    ] = "lexicon"

    def signature_details(self) -> Mapping[str, object]:
        return {
            "prompt": self._prompt.signature,
            "candidates": self.parser.name,
            "qg_model": locate(self.qg_model).identity,
            "qa_model": locate(self.qa_model).identity,
            "splitter": splitter_name(),
            "precision": "float32",
        }

    @cached_property
    def parser(self) -> Parser:
        return SpacyParser() if self.candidates == "spacy" else LexiconParser()

    @cached_property
    def _prompt(self) -> Prompt:
        suited = "paper" if self.paper_generator in self.qg_model else "flan"
        presets = {"flan": _FLAN_PROMPT, "paper": self.paper_prompt}
        return read_prompt(self.name, self.prompt or suited, presets, ("response", "answer"))

    @cached_property
    def generator(self) -> "TextToTextModel":
        from sayso.models.text_to_text import TextToTextModel

        return TextToTextModel(locate(self.qg_model), self.hardware)

    @cached_property
    def answerer(self) -> "Answerer":
        from sayso.models.question_answering import answerer_for

        return answerer_for(locate(self.qa_model), self.hardware)

    def candidates_in(self, text: str, piece: Span) -> list[Candidate]:
        """List the distinct phrases of one piece of a text."""
        around, found = piece.of(text), dict[str, Candidate]()
        context = detokenised(around)
        for phrase in self.parser.phrases(around):
            span = Span(piece.start + phrase.start, piece.start + phrase.end)
            said = detokenised(span.of(text))
            found.setdefault(said.lower(), Candidate(span, said, context))
        return list(found.values())

    def ask(
        self, candidates: Sequence[Candidate], method: "Method", seed: int = 0
    ) -> list["Generated"]:
        plain = self.generator.as_text
        prompts = [
            self._prompt.fill(response=plain(candidate.context), answer=plain(candidate.text))
            for candidate in candidates
        ]
        return [
            written._replace(
                texts=[text.removeprefix("question:").strip() for text in written.texts]
            )
            for written in self.generator.generate(prompts, method, seed=seed)
        ]

    def look_up(
        self, requests: Sequence[tuple[str, Candidate, Sequence[str]]]
    ) -> list[SourceAnswer]:
        """Answer each (question, its candidate, passages) from the passages."""
        pairs, excerpts = [], []
        for question, candidate, passages in requests:
            about = f"{question} {candidate.text}"
            excerpts.append(excerpt(passages, about, most=_SOURCE_WORDS, size=count_words))
            pairs.append((question, excerpts[-1].text))
        return [
            SourceAnswer(
                span.text,
                span.span and read.evidence(*span.span),
                span.answerability,
                span.cut,
                span.likely,
            )
            for span, read in zip(self.answerer.answer(pairs), excerpts, strict=True)
        ]

"""QuestEval: questions in both directions, for what the response adds and what it leaves out."""

from collections.abc import Collection, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.consistency.prompts import UNREADABLE
from sayso.metrics.consistency.questions import Candidate, QuestionMetric, SourceAnswer, answer_f1
from sayso.records import Record
from sayso.text.noun_phrases import LexiconParser, Parser, SpacyParser
from sayso.text.sentences import Span, sentence_spans
from sayso.text.tokens import word_runs

if TYPE_CHECKING:
    from sayso.models.text_to_text import Generated

_ARTICLES = frozenset({"a", "an", "the"})
_LONGEST_SENTENCE_WORDS = 80
_NO_QUESTIONS = "a text has no phrase to ask about, so that direction scores 0"


class _Direction(NamedTuple):
    """Phrases of one text, and the passages that are to answer the questions about them."""

    candidates: list[Candidate]
    passages: Sequence[str]


class _Plan(NamedTuple):
    precision: list[_Direction]
    recall: list[_Direction]
    cut: bool


class _AnsweredPhrase(NamedTuple):
    candidate: Candidate
    question: str
    found: SourceAnswer

    @property
    def f1(self) -> float:
        return answer_f1(self.candidate.text, self.found.text, _ARTICLES)

    @property
    def score(self) -> float:
        return (self.f1 + self.found.answerability) / 2


def _sentences(text: str) -> list[tuple[str, Span]]:
    return [
        (text, Span(*run))
        for sentence in sentence_spans(text)
        for run in word_runs(text, *sentence, most=_LONGEST_SENTENCE_WORDS)
    ]


class QuestEval(QuestionMetric):
    name = "questeval"
    version = 3
    description = "Whether the response and its source answer each other's questions."
    needs = ("response", "source")
    uses = ("references",)
    typical = "Near 0 for unrelated texts; 0.3 to 0.6 for a reply drawn from a short source."
    parts = ("precision", "recall")
    citation = "Scialom et al., QuestEval, EMNLP 2021"
    fidelity_note = (
        "The unweighted variant that Yeh et al. (2021) assess, with other models, which read "
        "English: flan-t5-base prompted for questions, and an extractive RoBERTa for answers."
    )
    licence = "Default models: Apache-2.0 and CC BY 4.0"
    paper_generator = "t5-qg_squad1-en"
    paper_prompt = "sv1 </s> {answer} </s> {response}"

    against: Annotated[
        Literal["source", "context", "references", "auto"],
        "What to compare with, beside any references. auto: the first of these that the input has.",
    ] = "auto"
    sentences: Annotated[
        int, "How many sentences to ask about: a source's or reference's first, a context's last."
    ] = 5

    def configure(self, fields: Collection[str]) -> None:
        if self.sentences < 1:
            raise InputError(f"questeval: sentences must be 1 or more, not {self.sentences}.")
        if self.against == "auto":
            self.against = "source"
            if "source" not in fields and "context" in fields:
                self.against = "context"
            elif "source" not in fields and "references" in fields:
                self.against = "references"
        self.needs = ("response", self.against)

    @cached_property
    def parser(self) -> Parser:
        """The paper asks about every noun chunk, and in small talk many are pronouns."""
        if self.candidates == "spacy":
            return SpacyParser(first_person=True)
        return LexiconParser(pronouns=True)

    def _phrases(self, sentences: Sequence[tuple[str, Span]]) -> list[Candidate]:
        return [value for text, span in sentences for value in self.candidates_in(text, span)]

    def _plan(self, record: Record) -> _Plan:
        if not self.generator.can_read(record.response):
            return _Plan([], [], False)
        others: list[Sequence[str]] = [[reference] for reference in record.references]
        if self.against != "references":
            others.insert(0, record.context if self.against == "context" else record.source)
        own = self._phrases(_sentences(record.response))
        recall, cut = [], False
        for passages in others:
            whole = [sentence for text in passages for sentence in _sentences(text)]
            latest = passages is record.context
            asked = whole[-self.sentences :] if latest else whole[: self.sentences]
            recall.append(_Direction(self._phrases(asked), [record.response]))
            cut |= len(asked) < len(whole)
        return _Plan([_Direction(own, passages) for passages in others], recall, cut)

    @cached_property
    def _last_questions(self) -> "dict[Candidate, Generated]":
        return {}

    def _questions(self, candidates: Sequence[Candidate]) -> "list[Generated]":
        """Reuse the last batch's, since rows that share a source or references come together."""
        new = [candidate for candidate in candidates if candidate not in self._last_questions]
        known = self._last_questions | dict(zip(new, self.ask(new, "greedy"), strict=True))
        self._last_questions = {candidate: known[candidate] for candidate in candidates}
        return [known[candidate] for candidate in candidates]

    def score(self, records: Sequence[Record]) -> list[Score]:
        plans = [self._plan(record) for record in records]
        asked = [
            (candidate, direction.passages)
            for plan in plans
            for direction in (*plan.precision, *plan.recall)
            for candidate in direction.candidates
        ]
        written = self._questions([candidate for candidate, _ in asked])
        requests = [
            (request.texts[0], *where) for request, where in zip(written, asked, strict=True)
        ]
        checked = (
            _AnsweredPhrase(candidate, question, found._replace(cut=found.cut or generated.cut))
            for (question, candidate, _), found, generated in zip(
                requests, self.look_up(requests), written, strict=True
            )
        )
        scores = []
        for plan in plans:
            precision, recall = (
                [[next(checked) for _ in direction.candidates] for direction in side]
                for side in (plan.precision, plan.recall)
            )
            scores.append(self._combined(precision, recall, plan.cut))
        return scores

    def _combined(
        self, precision: list[list[_AnsweredPhrase]], recall: list[list[_AnsweredPhrase]], cut: bool
    ) -> Score:
        if not precision:
            return Score(None, reason=UNREADABLE)
        parts = {"precision": self._mean(precision), "recall": self._mean(recall)}
        return Score(
            fmean(parts.values()),
            parts,
            cut=cut or any(phrase.found.cut for side in precision + recall for phrase in side),
            warning=None if all(precision + recall) else _NO_QUESTIONS,
            explanation=[self._step(phrase) for phrase in precision[0]],
        )

    def _mean(self, directions: list[list[_AnsweredPhrase]]) -> float:
        """The references together weigh as much as the source, however many there are."""
        means = [fmean([phrase.score for phrase in checked] or [0.0]) for checked in directions]
        if self.against == "references" or len(means) == 1:
            return fmean(means)
        return (means[0] + fmean(means[1:])) / 2

    def _step(self, checked: _AnsweredPhrase) -> dict[str, Any]:
        return {
            "score": checked.score,
            **checked.candidate.span._asdict(),
            "evidence": checked.found.evidence if self.against == "source" else None,
            "question": checked.question,
            "candidate": checked.candidate.text,
            "answer": checked.found.text,
            "f1": checked.f1,
            "answerability": checked.found.answerability,
        }

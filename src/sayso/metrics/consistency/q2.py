"""Q²: ask questions that the response answers, and see whether the source answers them alike."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.consistency import e2e_nli
from sayso.metrics.consistency.cloze import cloze_questions
from sayso.metrics.consistency.excerpts import pieces
from sayso.metrics.consistency.nli_metric import BASE_NLI_MODEL
from sayso.metrics.consistency.questions import (
    Candidate,
    QuestionMetric,
    SourceAnswer,
    answer_f1,
    answer_words,
)
from sayso.metrics.options import ModelPath
from sayso.models.locate import locate
from sayso.records import Record
from sayso.text.sentences import Span, splitter_name
from sayso.text.tokens import count_words

if TYPE_CHECKING:
    from sayso.models.nli import NliModel

IGNORED_WORDS = frozenset({"a", "an", "the", "in", "our"})
FALLBACK_WARNING = "no question passed the filters, so the score is the whole response's NLI label"
_CONTEXT_WORDS = 60


class CheckedQuestion(NamedTuple):
    """A question about a response that passed the filters, and what the source said to it."""

    text: str
    candidate: str
    answer: str | None
    f1: float
    span: Span = Span(0, 0)
    evidence: Mapping[str, int] | None = None
    cut: bool = False


class Q2(QuestionMetric):
    name = "q2"
    version = 4
    description = "Whether the source gives the response's answers to questions about the response."
    needs = ("response", "source")
    typical = "The share of questions answered alike. Above 0.5 counts as consistent."
    parts = ("no_nli",)
    citation = e2e_nli.CITATION
    fidelity_note = (
        "The published steps with other models, which read English: flan-t5-base and a rule for "
        "questions, RoBERTa for answers, DeBERTa for NLI, and a lexicon in place of spaCy. The "
        "paper's recipe has gen_method=beam, q_per_cand=single, cloze=false and f1=best."
    )
    licence = "Default models: Apache-2.0, CC BY 4.0 and MIT; ANLI, behind one, is CC BY-NC 4.0"
    paper_generator = "t5-base-finetuned-question-generation-ap"
    paper_prompt = "answer: {answer}  context: {response} </s>"

    nli_model: Annotated[ModelPath, "A three-way NLI classifier."] = BASE_NLI_MODEL
    labels: Annotated[str | None, "nli_model's labels in order, if it does not name them."] = None
    gen_method: Annotated[
        Literal["greedy", "beam", "sampling"], "greedy writes one question a phrase, the rest five."
    ] = "greedy"
    q_per_cand: Annotated[
        Literal["single", "multi"], "Keep each phrase's first valid question, or all of them."
    ] = "multi"
    cloze: Annotated[
        bool, 'Also ask for each phrase by putting "what" in its place in the sentence.'
    ] = True
    f1: Annotated[
        Literal["expected", "best"],
        "Unless the source's best answer matches, average F1 over its likely answers, or not.",
    ] = "expected"
    personal: Annotated[
        Literal["keep", "remove"], 'What to do with questions about "I" or "you".'
    ] = "remove"
    seed: Annotated[int, "The seed of gen_method=sampling."] = 0

    def configure(self, fields: Collection[str]) -> None:
        if self.seed < 0:
            raise InputError(f"q2: seed must be 0 or more, not {self.seed}.")

    def signature_details(self) -> Mapping[str, object]:
        return {
            **super().signature_details(),
            "nli_model": locate(self.nli_model).identity,
            "seed": self.seed if self.gen_method == "sampling" else None,
        }

    def rescoring_signature(self) -> str:
        """Name what changes the second stage's scores, when the questions come from a file."""
        settings = {
            "version": self.version,
            "questions": "file",
            "nli_model": locate(self.nli_model).identity,
            "labels": self.labels,
            "splitter": splitter_name(),
            "precision": "float32",
        }
        return "|".join(
            [self.name, *(f"{key}={setting}" for key, setting in settings.items() if setting)]
        )

    @cached_property
    def _nli(self) -> "NliModel":
        from sayso.models.nli import NliModel

        return NliModel(locate(self.nli_model), self.hardware, labels=self.labels)

    def score(self, records: Sequence[Record]) -> list[Score]:
        return self.judge(records, self.question(records))

    def question(self, records: Sequence[Record]) -> list[list[CheckedQuestion]]:
        """The first stage: write and filter questions, and answer them from the source."""
        found = [
            (row, candidate, cloze)
            for row, record in enumerate(records)
            for candidate, cloze in self._phrases(record.response)
        ]
        candidates = [candidate for _, candidate, _ in found]
        written = self.ask(candidates, self.gen_method, self.seed)
        offered = [
            [*generated.texts, cloze] for generated, (*_, cloze) in zip(written, found, strict=True)
        ]
        valid = self._valid(candidates, offered)
        asked = [(index, text) for index, texts in enumerate(valid) for text in texts]
        answers = self.look_up(
            [(text, candidates[index], records[found[index][0]].source) for index, text in asked]
        )
        questions: list[list[CheckedQuestion]] = [[] for _ in records]
        for (index, text), answer in zip(asked, answers, strict=True):
            row, (span, expected, _), _ = found[index]
            f1, cut = self._f1(expected, answer), answer.cut or written[index].cut
            questions[row].append(
                CheckedQuestion(text, expected, answer.text, f1, span, answer.evidence, cut)
            )
        return questions

    def _f1(self, candidate: str, answer: SourceAnswer) -> float:
        """A near miss earns credit: the reader may just prefer no answer, or another of a list."""
        best = answer_f1(candidate, answer.text, IGNORED_WORDS)
        if best == 1 or self.f1 == "best" or not answer.likely:
            return best
        return sum(
            chance * answer_f1(candidate, text, IGNORED_WORDS) for text, chance in answer.likely
        )

    def _phrases(self, response: str) -> list[tuple[Candidate, str | None]]:
        """List what to ask about, each with the question that the rule writes for it."""
        if not self.generator.can_read(response):
            return []
        candidates = [
            candidate
            for piece in pieces(response, most=_CONTEXT_WORDS, size=count_words)
            for candidate in self.candidates_in(response, piece)
            if answer_words(candidate.text, IGNORED_WORDS)
        ]
        clozes = (
            cloze_questions(response, [candidate.span for candidate in candidates])
            if self.cloze
            else []
        )
        return list(zip_longest(candidates, clozes))

    def _valid(
        self, candidates: Sequence[Candidate], written: Sequence[Sequence[str | None]]
    ) -> list[list[str]]:
        """Keep the questions to which the response itself answers with the candidate.

        When one is enough, a candidate's next question is tried only if the last one failed.
        """
        single, keep_personal = self.q_per_cand == "single", self.personal == "keep"
        waiting = [
            [
                text
                for text in (dict.fromkeys(texts) if single else texts)
                if text and (keep_personal or not self.parser.is_personal(text))
            ]
            for texts in written
        ]
        valid: list[list[str]] = [[] for _ in candidates]
        while tried := [
            (index, text)
            for index, texts in enumerate(waiting)
            for text in (texts[:1] if single else texts)
        ]:
            answers = self.answerer.answer(
                [(text, candidates[index].context) for index, text in tried]
            )
            for (index, text), answer in zip(tried, answers, strict=True):
                expected = answer_words(candidates[index].text, IGNORED_WORDS)
                if answer_words(answer.text or "", IGNORED_WORDS) == expected:
                    valid[index].append(text)
            waiting = [
                texts[1:] if single and not kept else []
                for texts, kept in zip(waiting, valid, strict=True)
            ]
        return valid

    def judge(
        self, records: Sequence[Record], questions: Sequence[Sequence[CheckedQuestion]]
    ) -> list[Score]:
        """The second stage: compare differing answers by NLI, and fall back on it."""
        doubtful = [
            question for row in questions for question in row if question.answer and question.f1 < 1
        ]
        pairs = [
            (f"{question.text} {question.answer}.", f"{question.text} {question.candidate}.")
            for question in doubtful
        ]
        judged = iter(self._nli.judge(pairs))
        unasked = [record for record, row in zip(records, questions, strict=True) if not row]
        fallbacks = iter(e2e_nli.end_to_end(self._nli, unasked))
        scores = []
        for record, row in zip(records, questions, strict=True):
            if not row:
                scores.append(_fallback_score(record, next(fallbacks)))
                continue
            verdicts = [
                next(judged) if question.answer and question.f1 < 1 else None for question in row
            ]
            steps = [
                _step(question, e2e_nli.top_label(verdict) if verdict else None)
                for question, verdict in zip(row, verdicts, strict=True)
            ]
            scores.append(
                Score(
                    fmean(step["score"] for step in steps),
                    {"no_nli": fmean(question.f1 for question in row)},
                    cut=any(checked and checked.cut for checked in (*row, *verdicts)),
                    explanation=steps,
                )
            )
        return scores


def _step(question: CheckedQuestion, label: str | None) -> dict[str, Any]:
    return {
        "score": {"entailment": 1.0, "contradiction": 0.0}.get(label or "", question.f1),
        **question.span._asdict(),
        "evidence": question.evidence,
        "question": question.text,
        "candidate": question.candidate,
        "answer": question.answer,
        "f1": question.f1,
        "nli": label,
    }


def _fallback_score(record: Record, whole: Score) -> Score:
    label = next(name for name, value in e2e_nli.LABEL_SCORES.items() if value == whole.value)
    step = {
        "score": whole.value,
        "start": 0,
        "end": len(record.response),
        **dict.fromkeys(("evidence", "question", "candidate", "answer", "f1")),
        "nli": label,
    }
    return Score(
        whole.value,
        {"no_nli": whole.value},
        cut=whole.cut,
        warning=FALLBACK_WARNING,
        explanation=[step],
    )

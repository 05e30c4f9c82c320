"""What `correctness` measures of a response and a reference that its rules leave undecided."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sayso.metrics.faithfulness import yes_no
from sayso.metrics.faithfulness.values import in_the_premises_spelling
from sayso.metrics.rag.answer_match import Match, Terms, readings_of, terms_of
from sayso.metrics.rag.answer_rules import ReadAnswer
from sayso.metrics.rag.stated_values import is_part_of
from sayso.text.english import recased
from sayso.text.tokens import count_words

if TYPE_CHECKING:
    from sayso.models.nli import Judgement
    from sayso.models.word_states import WordEncoder

_MOST_EXCERPT_WORDS = 55
_MOST_QUESTION_WORDS = 40
_LEAST_PROBABILITY = 1e-3


def _logit(probability: float) -> float:
    bounded = min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return math.log(bounded / (1 - bounded))


def _as_statement(text: str) -> str:
    if not terms_of(text).is_short or (text.endswith(".") and count_words(text) > 3):
        return text
    return f"The answer is {text.removesuffix('.')}."


def _excerpt(sentences: Sequence[str], ranked: Sequence[int]) -> str:
    kept: list[int] = []
    room = _MOST_EXCERPT_WORDS
    for index in dict.fromkeys(ranked):
        room -= count_words(sentences[index])
        if room >= 0 or not kept:
            kept.append(index)
    return " ".join(sentences[index] for index in sorted(kept))


@dataclass(frozen=True)
class AnswerPair:
    response: ReadAnswer
    reference: ReadAnswer
    question: str

    def _match(self, wanted: str, said: str) -> Match:
        found = (
            Match(reading, terms_of(said), terms_of(self.question))
            for reading in readings_of(wanted)
        )
        return max(found, key=lambda match: match.share)

    @cached_property
    def key_sentence(self) -> str:
        """Where a long reference answers: its first sentence on the question that adds to it."""
        asked = terms_of(self.question)

        def worth(index: int) -> float:
            own = self._match(sentences[index], "")
            if own.is_in_question or yes_no.polarity(sentences[index]) is not None:
                return -math.inf
            return sum(map(own.wanted.has, asked.words)) / max(len(asked.words), 1) - 0.3 * index

        sentences = self.reference.sentences
        return sentences[max(range(len(sentences)), key=worth)]

    @cached_property
    def match(self) -> Match:
        return self._match(self.key_sentence, self.response.text)

    @cached_property
    def _ranked(self) -> list[int]:
        """The response's sentences, by their share of the answer, and then of the question."""
        asked = terms_of(self.question).words

        def worth(index: int) -> float:
            own = self._match(self.key_sentence, self.response.sentences[index])
            return own.loose_share + 0.1 * sum(map(own.said.has, asked)) / max(len(asked), 1)

        return sorted(range(len(self.response.sentences)), key=lambda index: -worth(index))

    @property
    def closest_sentence(self) -> str:
        return self.response.sentences[self._ranked[0]]

    @cached_property
    def excerpt(self) -> str:
        return _excerpt(self.response.sentences, [self._ranked[0], 0, *self._ranked[1:2]])

    @property
    def encoded_texts(self) -> list[str]:
        return [self.closest_sentence, self.key_sentence]

    @property
    def has_long_reference(self) -> bool:
        return not self.match.wanted.is_short or len(self.reference.sentences) > 1

    @property
    def is_cut(self) -> bool:
        """A response is searched for the answer, but of a long reference only a part is read."""
        is_split = len(self.reference.sentences) > 1
        return is_split and count_words(self.reference.text) > _MOST_EXCERPT_WORDS

    @property
    def is_yes_or_no(self) -> bool:
        """Whether one side is a bare yes or no, and the other says neither."""
        return self.response.is_bare or self.reference.is_bare

    def nli_pairs(self) -> list[tuple[str, str]]:
        """Whether the response implies the reference and, for a long one, the other way round."""
        question = yes_no.question_in(self.question) or self.question
        if self.is_yes_or_no:
            wordy = self.response if self.reference.is_bare else self.reference
            premise = _excerpt(wordy.sentences, range(len(wordy.sentences)))
            return [(premise, yes_no.as_statement(question) or question.rstrip("?") + ".")]
        question = " ".join(question.split()[-_MOST_QUESTION_WORDS:])
        question = question[:1].upper() + question[1:] + "?" * question[-1:].isalnum()
        sides = [(self.excerpt, self.key_sentence)]
        if self.has_long_reference:
            own = self.reference.sentences
            whole = _excerpt(own, [own.index(self.key_sentence), *range(len(own))])
            sides.append((whole, self.closest_sentence))
        return [
            (
                f"{question} {_as_statement(recased(given, claimed))}".strip(),
                _as_statement(in_the_premises_spelling(recased(claimed, given), given)),
            )
            for given, claimed in sides
        ]

    def agreement(self, judgement: "Judgement") -> float:
        """For a bare yes or no: the chance that the other side's words say the same."""
        bare = self.reference if self.reference.is_bare else self.response
        return judgement.entailment if bare.says_yes else judgement.contradiction

    def closeness(self, encoder: "WordEncoder") -> float:
        """A cheap guide to which of several references the response comes nearest."""
        return self.match.loose_share + _word_similarity(self.match, encoder)

    def signals(
        self, encoder: "WordEncoder", judgements: Sequence["Judgement"]
    ) -> dict[str, float]:
        match, near = self.match, self._match(self.key_sentence, self.closest_sentence)
        back = self._match(self.closest_sentence, self.reference.text)
        states = encoder.states(self.encoded_texts)
        ours, theirs = (_unit(states[text]) for text in self.encoded_texts)
        names = [
            found
            for word, found in zip(match.words, match.found_loosely, strict=False)
            if word in match.wanted.names
        ]
        return {
            "entailment": _logit(judgements[0].entailment),
            "entailed": judgements[0].entailment,
            "contradiction": _logit(judgements[0].contradiction),
            "entailment_back": _logit(judgements[-1].entailment),
            "contradiction_back": _logit(judgements[-1].contradiction),
            "either_entailed": max(judgement.entailment for judgement in judgements),
            "either_contradicted": max(judgement.contradiction for judgement in judgements),
            "share": match.share,
            "loose_share": match.loose_share,
            "is_whole": match.is_whole,
            "is_loosely_whole": match.loose_share == 1,
            "shares_nothing": match.loose_share == 0,
            "share_of_reference": self._match(self.reference.text, self.response.text).loose_share,
            "share_back": back.loose_share,
            "adds_nothing": back.loose_share == 1,
            "has_last_word": any(match.found_loosely[: len(match.words)][-1:]),
            "share_of_names": sum(names) / len(names) - 0.5 if names else 0,
            "has_rival_name": _has_rival_name(near, back),
            "is_abbreviated": bool(match.abbreviated.intersection(match.words)),
            "has_all_values": bool(match.values) and all(match.found[len(match.words) :]),
            "lacks_values": bool(match.values) and not any(match.found_loosely[len(match.words) :]),
            "has_other_value": match.has_other_value,
            "has_part_of_date": any(
                is_part_of(said, value) and not match.said.has_value(value)
                for said in match.said.values
                for value in match.values
            ),
            "is_in_question": match.is_in_question,
            "repeats_question": back.is_in_question and not match.is_in_question,
            "is_denied": match.is_denied,
            "has_reservation": near.has_reservation,
            "negation_differs": near.wanted.is_negated != near.said.is_negated,
            "same_yes_or_no": self.response.says_yes is self.reference.says_yes is not None,
            "word_similarity": _word_similarity(match, encoder),
            "state_similarity": float((theirs @ ours.T).max(1).mean()),
            "sentence_similarity": float(_unit(ours.mean(0)) @ _unit(theirs.mean(0))),
            "reference_terms": math.log1p(len(match.found)),
            "response_words": math.log1p(min(count_words(self.response.text), 60)),
            "response_is_short": match.said.is_short,
        }


def _has_rival_name(near: Match, back: Match) -> bool:
    """Whether each side has a name that the other lacks, as "John Smith" and "John Brown" do."""

    def lacks_a_name(match: Match) -> bool:
        pairs = zip(match.words, match.found_loosely, strict=False)
        return any(not found and word in match.wanted.names for word, found in pairs)

    return lacks_a_name(near) and lacks_a_name(back)


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-6))


def _new_words(terms: Terms, question: Terms) -> list[str]:
    return [word for word in terms.words if not question.has(word)] or terms.words


def _word_similarity(match: Match, encoder: "WordEncoder") -> float:
    """How close the response comes to each word of the answer, by the encoder's embedding table."""
    if not match.words or not (said := _new_words(match.said, match.question)):
        return match.loose_share
    return float((encoder.alone(match.words) @ encoder.alone(said).T).max(1).mean())

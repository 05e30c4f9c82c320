"""From records to claims, each with its evidence and the tagger's input."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from sayso.metrics.faithfulness import yes_no
from sayso.metrics.faithfulness.claims import Claim, claims_of, detector_inputs
from sayso.metrics.faithfulness.evidence import Evidence, Found, Vectors
from sayso.metrics.faithfulness.matches import features_of, response_features
from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.metrics.faithfulness.units import Passage, Unit, passages_of, units_of
from sayso.metrics.faithfulness.words import words_of
from sayso.models.heads.tagger import ClaimDetector, TaggerInput
from sayso.models.word_states import WordEncoder
from sayso.records import Record, user_turns

_LEAST_GAIN = 0.15
"""The share of a claim that further units must add, to be worth reading first."""
_LEAST_COVERING_GAIN = 0.03
_LONGEST_TURN_CHARACTERS = 400


@dataclass(frozen=True)
class Reading:
    claim: Claim
    question: str = ""
    closest: Unit | None = None
    """None where there is no evidence at all."""
    premises: tuple[str, ...] = ()
    """Views of the source for an NLI model, the more promising first."""
    inputs: TaggerInput | None = None
    covering: str = ""
    """The verifier's view: just the units that add something, since its time goes by length."""


class Reader:
    def __init__(self, encoder: WordEncoder, detector: ClaimDetector, *, english: bool) -> None:
        self.encoder, self._detector = encoder, detector
        self._english = english
        self._evidence = lru_cache(maxsize=16)(self._indexed)

    def _indexed(self, passages: tuple[Passage, ...]) -> Evidence | None:
        units = [unit for passage in passages for unit in units_of(passage)]
        return Evidence(units, self.encoder.alone, self._english) if units else None

    def claims(self, records: Sequence[Record]) -> list[list[Claim]]:
        split = [sentences_of(record.response) for record in records]
        states = self.encoder.states([sentence.text.text for own in split for sentence in own])
        found = []
        for record, sentences in zip(records, split, strict=True):
            inputs = [
                detector_inputs(sentence, states[sentence.text.text]) for sentence in sentences
            ]
            odds = iter(self._detector.log_odds(np.concatenate(inputs)) if inputs else ())
            by_sentence = [list(islice(odds, len(rows))) for rows in inputs]
            found.append(claims_of(sentences, by_sentence, yes_no.question_in(_last_turn(record))))
        return found

    def _against(
        self, evidence: Evidence, claims: Sequence[Claim], turn: str, states: Mapping[str, Vectors]
    ) -> Iterator[Reading]:
        for claim, place in zip(claims, response_features(claims, evidence), strict=True):
            said = claim.text.text
            found = evidence.search(
                *(words_of(text, self._english) for text in (said, claim.before or turn))
            )
            inputs = TaggerInput(states[said], features_of(claim, evidence, found, turn, place))
            closest, premises = evidence.units[found.ranked[0]], _premises(evidence, found)
            yield Reading(claim, turn, closest, premises, inputs, _covering(evidence, found))

    def read(
        self, records: Sequence[Record], claims: Sequence[Sequence[Claim]] | None = None
    ) -> list[list[Reading]]:
        claims = self.claims(records) if claims is None else claims
        states = self.encoder.states([claim.text.text for own in claims for claim in own])
        readings = []
        for record, own in zip(records, claims, strict=True):
            evidence = self._evidence(passages_of(record)) if own else None
            turn = _last_turn(record)[-_LONGEST_TURN_CHARACTERS:]
            readings.append(
                list(self._against(evidence, own, turn, states) if evidence else map(Reading, own))
            )
        return readings


def _premises(evidence: Evidence, found: Found) -> tuple[str, ...]:
    """Extra sentences cost time and can mislead the model, so they come first only if needed."""
    narrow = evidence.premise(found.ranked[:1], most_words=45)
    wide = evidence.premise(found.ranked[:3], most_words=100)
    views = (wide, narrow) if sum(found.gains[1:3]) >= _LEAST_GAIN else (narrow, wide)
    return tuple(dict.fromkeys(views))


def _covering(evidence: Evidence, found: Found) -> str:
    gains = zip(found.ranked[1:], found.gains[1:], strict=True)
    adding = [unit for unit, gain in gains if gain >= _LEAST_COVERING_GAIN]
    return evidence.premise([found.ranked[0], *adding], most_words=85 if adding else 45)


def _last_turn(record: Record) -> str:
    return "".join(user_turns(record.context)[-1:])

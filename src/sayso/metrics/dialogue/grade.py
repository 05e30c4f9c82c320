"""GRADE: coherence, from the text of an exchange and from a graph of its keywords."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CrossEncodedMetric
from sayso.metrics.dialogue.on_encoder import (
    ENCODER_CORPORA,
    Odds,
    OnReplyEncoder,
    cross_encoded_odds,
    odds_of,
)
from sayso.records import Record
from sayso.text.noun_phrases import LexiconParser

if TYPE_CHECKING:
    from sayso.models.concepts import Concepts
    from sayso.models.cross_encoder import CrossEncoder
    from sayso.models.heads.grade import GradeRanker

_CONTEXT_TURNS = 2
_GRAPH_LAYER = re.compile(r"^head\.(?=node|layers|graph)")


def keywords_of(concepts: "Concepts", record: Record) -> tuple[tuple[str, ...], ...]:
    """The newest context keywords and the first of the reply's share the graph's places."""
    from sayso.models.heads.grade import MOST_NODES

    turns = record.context[-_CONTEXT_TURNS:]
    earlier = [*dict.fromkeys(word for turn in turns for word in concepts.keywords(turn))]
    said = concepts.keywords(record.response)
    kept = said[: max(MOST_NODES // 2, MOST_NODES - len(earlier))]
    return tuple(earlier[len(kept) - MOST_NODES :]), tuple(kept)


class Grade(OnReplyEncoder, CrossEncodedMetric):
    name = "grade"
    description = "How coherently the response follows its context, in wording and in topic."
    range = (0.0, 1.0)
    typical = "Half of the rated sets' replies get 0.3 to 0.55."
    citation = "Huang et al., GRADE, EMNLP 2020"
    fidelity = "adapted"
    fidelity_note = (
        "The paper's two branches, ranking loss and negatives. deb's encoder replaces BERT-base, "
        "its word embeddings replace Numberbatch, and words that answer each other in the corpus, "
        "with WordNet's synonyms, replace ConceptNet."
    )
    licence = f"all-MiniLM-L6-v2: Apache-2.0. The adapter and heads saw {ENCODER_CORPORA}."

    def signature_details(self) -> Mapping[str, object]:
        return {**super().signature_details(), "tagger": LexiconParser().name}

    @cached_property
    def _concepts(self) -> "Concepts":
        from sayso.models.concepts import Concepts

        return Concepts.from_tensors(self.stored.tensors("concepts"))

    @cached_property
    def _ranker(self) -> "GradeRanker":
        from sayso.models.heads.grade import GradeRanker

        ranker = GradeRanker(self._concepts, self.reply_encoder.body.checkpoint)
        ranker.load_state_dict(self.stored.tensors("ranker"))
        return ranker.requires_grad_(False).eval()

    @cached_property
    def _cross_encoder(self) -> "CrossEncoder":
        from sayso.models.checkpoint import load
        from sayso.models.cross_encoder import CrossEncoder
        from sayso.models.heads.grade import GradeHead

        words = load(self.files, "AutoModel", self.hardware.torch_device())
        head = partial(GradeHead, concepts=self._concepts, words=words)
        stored = self.stored.tensors("ranker").items()
        tensors = {_GRAPH_LAYER.sub("head.keywords.", key): tensor for key, tensor in stored}
        return CrossEncoder.load(self.files, self.hardware, head, tensors)

    def _odds(self, records: Sequence[Record]) -> list[Odds]:
        keywords = [keywords_of(self._concepts, record) for record in records]
        if self.has_encoder:
            readings = self.reply_encoder.read_records(records)
            return odds_of(self._ranker.rank(*readings[:2], keywords), readings)
        model = self._cross_encoder
        joined = [
            model.read(record.context, record.response)._replace(keywords=words)
            for record, words in zip(records, keywords, strict=True)
        ]
        return cross_encoded_odds(model, joined)

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        return [odds.checked(Score(odds.probability, cut=odds.cut)) for odds in self._odds(records)]

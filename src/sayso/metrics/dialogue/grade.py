"""GRADE: coherence, from the text of an exchange and from a graph of its keywords."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CrossEncodedMetric, checked
from sayso.records import Record
from sayso.text.noun_phrases import LexiconParser

if TYPE_CHECKING:
    from sayso.models.concepts import Concepts
    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns, NewHead

_CONTEXT_TURNS = 2


def read_with_keywords(
    model: "CrossEncoder", concepts: "Concepts", record: Record
) -> "EncodedTurns":
    """The newest context keywords and the first of the reply's share the graph's places."""
    from sayso.models.heads.grade import MOST_NODES

    turns = record.context[-_CONTEXT_TURNS:]
    earlier = [*dict.fromkeys(word for turn in turns for word in concepts.keywords(turn))]
    said = concepts.keywords(record.response)
    kept = said[: max(MOST_NODES // 2, MOST_NODES - len(earlier))]
    keywords = tuple(earlier[len(kept) - MOST_NODES :]), tuple(kept)
    return model.read(record.context, record.response)._replace(keywords=keywords)


class Grade(CrossEncodedMetric):
    name = "grade"
    description = "How coherently the response follows its context, in wording and in topic."
    range = (0.0, 1.0)
    typical = "Half of the rated sets' replies get 0.5 to 0.9."
    citation = "Huang et al., GRADE, EMNLP 2020"
    fidelity = "adapted"
    fidelity_note = (
        "The paper's two branches, ranking loss and negatives. MiniLM with an adapter replaces "
        "BERT-base, its word embeddings replace Numberbatch, and words that answer each other in "
        "the corpus, with WordNet's synonyms, replace ConceptNet."
    )

    def signature_details(self) -> Mapping[str, object]:
        return {**super().signature_details(), "tagger": LexiconParser().name}

    def new_head(self, concepts: "Concepts") -> "NewHead":
        from sayso.models.checkpoint import load
        from sayso.models.heads.grade import GradeHead

        words = load(self.files, "AutoModel", self.hardware.torch_device())
        return partial(GradeHead, concepts=concepts, words=words)

    @cached_property
    def _networks(self) -> tuple["CrossEncoder", "Concepts"]:
        from sayso.models.concepts import Concepts

        concepts = Concepts.from_tensors(self.stored.tensors("concepts"))
        return self.classifier("ranker", self.new_head(concepts)), concepts

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        model, concepts = self._networks
        readings = [read_with_keywords(model, concepts, one) for one in records]
        values = model.logits(readings)[:, 0].sigmoid().tolist()
        return [checked(Score(v, cut=r.cut), r) for v, r in zip(values, readings, strict=True)]

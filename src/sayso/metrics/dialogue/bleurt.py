"""BLEURT: a regression on a reference and a response that are read together."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Fidelity, Score
from sayso.metrics.dialogue.cross_encoded import CORPORA, CrossEncodedMetric, checked
from sayso.metrics.dialogue.ratings_stage import RATED_SETS_LICENCE, RATINGS, RatingsStageMetric
from sayso.metrics.options import ModelPath
from sayso.records import Record

if TYPE_CHECKING:
    from torch import Tensor

    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns, NewHead
    from sayso.models.published import PairClassifier

SIGNALS = 7
"""BLEU, and the precision, recall and F of ROUGE-L and of BERTScore."""
_TEXT_TOKENS, _PUBLISHED_TOKENS = 254, 512
_PORTS = {f"Elron/bleurt-{size}-512" for size in ("tiny", "base", "large")}


def read(model: "CrossEncoder", reference: str, response: str) -> "EncodedTurns":
    limit = _TEXT_TOKENS
    return model.read([], response, fact=reference, context_tokens=limit, reply_tokens=limit)


def new_head() -> "NewHead":
    """The first output is the score, unless a stage on the rated sets follows."""
    from sayso.models.heads.pairs import PairHead

    return partial(PairHead, outputs=1 + SIGNALS)


def features(model: "CrossEncoder", readings: Sequence["EncodedTurns"]) -> "Tensor":
    """What the stage on the rated sets reads: all the outputs, and the response's vector."""
    import torch

    from sayso.models.pair_features import pair_features

    return torch.cat(pair_features(model, readings), 1)


def _best_of_each(records: Sequence[Record], scores: Iterable[Score]) -> list[Score]:
    remaining, best = iter(scores), []
    for record in records:
        own = list(islice(remaining, len(record.references)))
        values = [score.value for score in own if score.value is not None]
        best.append(Score(max(values), cut=any(score.cut for score in own)) if values else own[0])
    return best


class Bleurt(CrossEncodedMetric, RatingsStageMetric):
    name = "bleurt"
    version = 2
    description = "A learned estimate of how well the response conveys its best reference."
    needs = ("response", "references")
    typical = "Four in five replies of the USR and GRADE sets score -0.3 to 0.4. 0 is average."
    citation = "Sellam et al., BLEURT, ACL 2020"
    fidelity: Fidelity = "adapted"
    fidelity_note = (
        "Both of the paper's stages, on a small encoder with an adapter: other metrics' scores of "
        "altered dialogue turns, and then people's ratings. In the packaged weights those are "
        "USR's and GRADE's ratings of replies, in place of WMT's of translations, and they fit "
        "only a last linear layer."
    )
    licence = (
        f"all-MiniLM-L6-v2: Apache-2.0. The adapter and head saw {CORPORA}, and the last layer "
        f"saw {RATED_SETS_LICENCE}."
    )
    published_options = ("published_model",)
    published_note = "The published method, with a checkpoint that is not known to be BLEURT's."

    published_model: Annotated[
        ModelPath | None, "A port of BLEURT to BERT, in place of our weights: hub id or folder."
    ] = None

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        if self.weights:
            self.typical = "Typical values depend on the weights."
        if self.uses_weights() and RATINGS not in self.stored.card.get("stages", ()):
            self.fidelity = "stand-in"
            self.fidelity_note = (
                "These weights saw no human ratings. They have only the paper's first stage: an "
                "encoder with an adapter predicts BLEU, ROUGE and BERTScore on altered turns."
            )

    def are_the_papers(self, repositories: Sequence[str]) -> bool:
        return repositories[0] in _PORTS

    @cached_property
    def _regressor(self) -> "CrossEncoder":
        return self.classifier("regressor", new_head())

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        model = self._regressor
        readings = [
            read(model, text, record.response) for record in records for text in record.references
        ]
        if self.has_ratings_stage:
            values = self.predicted_ratings(features(model, readings))
        else:
            values = model.logits(readings)[:, 0]
        found = zip(values.tolist(), readings, strict=True)
        scores = (
            checked(Score(value, cut=reading.cut), reading, "reference") for value, reading in found
        )
        return _best_of_each(records, scores)

    @cached_property
    def _published(self) -> "PairClassifier":
        from sayso.models.published import PairClassifier

        return PairClassifier(self.models()["published_model"], self.hardware, outputs=1)

    def score_published(self, records: Sequence[Record]) -> list[Score]:
        pairs = [
            self._published.read(text, record.response, tokens=_PUBLISHED_TOKENS)
            for record in records
            for text in record.references
        ]
        found = zip(self._published.logits(pairs)[:, 0].tolist(), pairs, strict=True)
        return _best_of_each(records, (Score(value, cut=pair.cut) for value, pair in found))

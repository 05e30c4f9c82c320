"""BERTScore: each token takes its most similar token on the other side."""

import csv
import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.metrics.reference import ReferenceMetric
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.encoder import TokenEncoder, TokenVectors


class _Tuning(NamedTuple):
    layer: int
    baseline: tuple[float, ...]
    """Precision, recall and F of unrelated English sentences at that layer, if published."""


class _Weighted(NamedTuple):
    tokens: "TokenVectors"
    weights: NDArray[np.float64]
    """They sum to 1."""
    fell_back: bool
    """Whether IDF had to give way to equal weights."""


@cache
def _tunings() -> dict[str, _Tuning]:
    """Read the figures that BERTScore's authors publish with their package, by bare model name."""
    table = files("sayso.metrics.embedding").joinpath("bertscore_layers.csv").read_text("utf-8")
    _, *rows = csv.reader(table.splitlines())
    return {
        model.rpartition("/")[2]: _Tuning(
            int(layer), tuple(float(figure) for figure in baseline if figure)
        )
        for model, layer, *baseline in rows
    }


class BertScore(ReferenceMetric, NeuralMetric):
    name = "bertscore"
    version = 2
    description = "Similarity of contextual token vectors to a reference's."
    typical = (
        "With the default model, unrelated sentences score about 0.83 and paraphrases above 0.9. "
        "rescale=true moves unrelated ones to about 0."
    )
    parts = ("precision", "recall")
    citation = "Zhang et al., ICLR 2020"
    fidelity = "exact"
    fidelity_note = (
        "Text beyond the model's limit is read in windows, where bert-score cuts it off."
    )
    licence = "roberta-large: MIT"

    model: Annotated[ModelPath, "An encoder: hub id or folder."] = "FacebookAI/roberta-large"
    layer: Annotated[
        int | None, "Default: bert-score's layer for a model that it lists, else the last."
    ] = None
    idf: Annotated[bool, "Weight tokens by their rarity among the input's references."] = False
    rescale: Annotated[bool, "Map the score of unrelated English sentences to 0."] = False
    baseline: Annotated[
        float | None, "Rescale with this score of unrelated sentences, for any model."
    ] = None

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        tuning = _tunings().get(self.model.partition("@")[0].rstrip("/").rpartition("/")[2])
        if self.layer is None and tuning:
            self.layer = tuning.layer
        self._baselines = np.zeros(3)
        if self.baseline is not None:
            if not 0 <= self.baseline < 1:
                raise InputError(f"bertscore: baseline must be from 0 to below 1: {self.baseline}.")
            self.rescale, self._baselines = True, np.full(3, self.baseline)
        elif self.rescale:
            if not tuning or not tuning.baseline or tuning.layer != self.layer:
                raise InputError(
                    f"bertscore: no baseline is published for {self.model} at this layer. Give "
                    "the score of unrelated sentences with baseline=NUMBER."
                )
            self._baselines = np.array(tuning.baseline)
        self.range = (float(0 - self._baselines[2] / (1 - self._baselines[2])), 1.0)

    def prepare(self, records: Iterable[Record]) -> None:
        if self.idf:
            targets = (text for record in records for text in self.targets(record) if text)
            self._corpus = Counter(targets)

    def signature_details(self) -> Mapping[str, object]:
        details = dict(super().signature_details())
        if self.layer is None:
            details["layer"] = "last"
        if self.idf:
            corpus = json.dumps(sorted(self._corpus.items())).encode()
            details["idf_corpus"] = hashlib.sha256(corpus).hexdigest()[:12]
        return details

    @cached_property
    def _encoder(self) -> "TokenEncoder":
        from sayso.models.encoder import TokenEncoder

        return TokenEncoder(self.files, self.hardware, layer=self.layer)

    @cached_property
    def _document_counts(self) -> Counter[int]:
        counts: Counter[int] = Counter()
        for text, copies in self._corpus.items():
            tokens = {token for window in self._encoder.windows(text) for token in window}
            counts.update(dict.fromkeys(tokens, copies))
        return counts

    @cached_property
    def _documents(self) -> int:
        return self._corpus.total()

    def _weighted(self, text: "TokenVectors") -> _Weighted:
        equal = (text.ids[:, None] != self._encoder.boundary_ids).all(axis=1).astype(float)
        weights = equal
        if self.idf:
            counts = np.array([self._document_counts[token] for token in text.ids.tolist()])
            weights = np.log((self._documents + 1) / (counts + 1))
        fell_back = self.idf and not weights.any()
        weights = equal if fell_back else weights
        return _Weighted(text, weights / (weights.sum() or 1), fell_back)

    def score(self, records: Sequence[Record]) -> list[Score]:
        texts = [[record.response, *self.targets(record)] for record in records]
        encoded = self._encoder.encode([text for group in texts for text in group])
        weighted = {text: self._weighted(tokens) for text, tokens in encoded.items()}
        return [self._match(*(weighted[text] for text in group)) for group in texts]

    def _match(self, response: _Weighted, *references: _Weighted) -> Score:
        found = self._encoder.best_similarities(
            response.tokens, [reference.tokens for reference in references]
        )
        figures = []
        for reference, (ours, theirs) in zip(references, found, strict=True):
            precision = ours.clip(0, 1) @ response.weights
            recall = theirs.clip(0, 1) @ reference.weights
            figures.append((precision, recall, 2 * precision * recall / (precision + recall or 1)))
        fell_back = any(text.fell_back for text in (response, *references))
        # As in bert-score, each of the three takes its own best reference.
        precision, recall, f = (np.max(figures, axis=0) - self._baselines) / (1 - self._baselines)
        warning = "a text's IDF weights were all zero, so its tokens were weighted equally"
        parts = {"precision": precision, "recall": recall}
        return Score(f, parts, warning=warning if fell_back else None)

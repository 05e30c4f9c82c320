"""A two-label classifier of a claim and a chunk of the source, as FactCG and MiniCheck are."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles
from sayso.models.text_pairs import Pair, read_pair
from sayso.models.windows import WindowPiece, packed, sentence_pieces, texts_of
from sayso.text.sentences import Span

_CHUNK_TOKENS = 400
"""MiniCheck's, which leaves a sentence room in 512."""

Filling = Callable[..., str]
"""Writes the model's input from `source`, `response` and `eos`."""


class Classified(NamedTuple):
    claim: Span
    support: float
    chunk: Sequence[WindowPiece]
    """The part of the source that supports it best."""
    cut: bool


class ClaimClassifier(InferenceModel):
    """With no `fill`, the chunk and the claim go to the tokenizer as a pair."""

    def __init__(
        self, files: ModelFiles, hardware: Hardware, fill: Filling | None, *, supported: int
    ) -> None:
        super().__init__(files, "AutoModelForSequenceClassification", hardware)
        self._fill, self._supported = fill, supported
        # A word can take a token more beside the template's text than it does alone.
        self._room = max(self.max_tokens - len(self._encode("a", "a").ids) - 2, 4)

    def classify(self, rows: Sequence[tuple[Sequence[str], str]]) -> list[list[Classified]]:
        """Take passages and a response, and judge each sentence against every chunk."""
        trials = [self._trials(*row) for row in rows]
        flat = [pair for own in trials for tried in own.values() for pair in tried]
        found = self._map(self._run, flat)
        support = dict(zip(flat, found, strict=True))

        def best(claim: Span, tried: dict[Pair, list[WindowPiece]]) -> Classified:
            pair = max(tried, key=support.__getitem__)
            return Classified(
                claim, support[pair], tried[pair], any(verdict.cut for verdict in tried)
            )

        return [[best(*each) for each in own.items() if each[1]] for own in trials]

    def _trials(
        self, passages: Sequence[str], response: str
    ) -> dict[Span, dict[Pair, list[WindowPiece]]]:
        @cache
        def chunks(size: int) -> list[list[WindowPiece]]:
            return packed(sentence_pieces(self._tokenizer, passages, size), size)

        return {
            claim.span: {
                self._encode("\n".join(texts_of(chunk, passages)), claim.span.of(response)): chunk
                for chunk in chunks(min(_CHUNK_TOKENS, self._room - claim.tokens))
            }
            for claim in sentence_pieces(self._tokenizer, [response], self._room // 2)
        }

    def _encode(self, chunk: str, claim: str) -> Pair:
        limit, tokenizer = self.max_tokens, self._tokenizer
        if self._fill is None:
            return read_pair(self._checkpoint, chunk, claim, tokens=limit, keep_newest=False)
        eos = tokenizer.eos_token or tokenizer.sep_token or "\n"
        text = self._fill(source=self.as_text(chunk), response=self.as_text(claim), eos=eos)
        ids = tokenizer(text, verbose=False)["input_ids"]
        excess = max(0, len(ids) - limit)
        return Pair((*ids[:1], *ids[1 + excess :]), (), excess > 0)

    def _run(self, batch: list[Pair]) -> list[float]:
        return list(self._forward(batch).logits.softmax(-1)[:, self._supported].tolist())

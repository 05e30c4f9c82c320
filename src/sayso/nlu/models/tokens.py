"""Text as an encoder's token ids, with the characters that each one covers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sayso.nlu.models.encoder import TrainableEncoder

Ids = tuple[int, ...]

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Token(NamedTuple):
    id: int
    start: int
    end: int


class Splitter:
    def __init__(self, encoder: TrainableEncoder, *, lowercase: bool) -> None:
        self._tokenizer, self._lowercase = encoder.tokenizer, lowercase
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self.opening: Ids = tuple(ids[: special.index(0)])
        self.closing: Ids = tuple(ids[len(ids) - special[::-1].index(0) :])
        self.room = encoder.max_tokens - len(self.opening) - len(self.closing)
        self.unknown: int = self._tokenizer.unk_token_id or 0
        self.ids = lru_cache(maxsize=100_000)(self._ids)

    def tidy(self, text: str) -> str:
        """Prepare a text, with each character left in its place."""
        text = _HALF_A_PAIR.sub("\ufffd", text)
        return "".join(letter.lower()[0] for letter in text) if self._lowercase else text

    def tokens(self, text: str) -> list[Token]:
        """A typed `[SEP]` stays text."""
        encoded = self._tokenizer(
            self.tidy(text),
            add_special_tokens=False,
            return_offsets_mapping=True,
            split_special_tokens=True,
            verbose=False,
        )
        pairs = zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
        return [Token(number, start, end) for number, (start, end) in pairs]

    def _ids(self, text: str) -> Ids:
        return tuple(token.id for token in self.tokens(text))

    def wrapped(self, ids: Sequence[int]) -> Ids:
        return (*self.opening, *ids, *self.closing)

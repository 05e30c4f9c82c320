"""A turn as the encoder reads it: [CLS] user [SEP] system [SEP] history, newest first [SEP]."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

from sayso.errors import InputError
from sayso.nlu.state.turns import ObservedTurn

# No value is copied from outside the user's turn, and there a long word is mostly a phone number,
# a postcode or a booking reference.
_PIECES_PER_OTHER_WORD = 2


@dataclass(frozen=True, eq=False)
class EncodedTurn:
    ids: list[int]
    starts: list[int]
    """Where each of the user's words starts, as far as they fit."""
    user_end: int
    """The position of the [SEP] after the user's words."""
    is_cut: bool
    """Whether some of the user's words did not fit."""

    def __len__(self) -> int:
        return len(self.ids)


class Pieces:
    def __init__(self, tokenizer: Any, *, limit: int, history: int) -> None:
        self._tokenizer, self._limit, self._history = tokenizer, limit, history
        marks = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id
        if None in marks:
            raise InputError("State tracking needs an encoder with [CLS], [SEP] and [UNK] tokens.")
        self._start, self._separator, self._unknown = marks
        self._known: dict[str | None, list[int]] = {None: [self._unknown]}

    def _learn(self, turns: Sequence[ObservedTurn]) -> None:
        words = {word for turn in turns for word in (*turn.user, *turn.system)}
        if new := [word for word in words if word not in self._known]:
            # The space is for byte-level tokenizers, to which it marks a word's start.
            spelled = [f" {word}" for word in new]
            found = self._tokenizer(spelled, add_special_tokens=False, verbose=False)["input_ids"]
            self._known |= {
                word: ids or [self._unknown] for word, ids in zip(new, found, strict=True)
            }

    def _shortened(self, words: Sequence[str | None]) -> list[int]:
        return [piece for word in words for piece in self._known[word][:_PIECES_PER_OTHER_WORD]]

    def _row(self, turn: ObservedTurn, earlier: Sequence[ObservedTurn]) -> EncodedTurn:
        words = [self._known[word] for word in turn.user]
        user, system = list(chain.from_iterable(words)), self._shortened(turn.system)
        history = [piece for old in earlier for piece in self._shortened([*old.user, *old.system])]
        room = self._limit - 3
        kept = min(len(user), max(room - len(system), (room + 1) // 2))
        ids = [self._start, *user[:kept], self._separator, *system[: room - kept], self._separator]
        if history := history[: max(0, self._limit - len(ids) - 1)]:
            ids += [*history, self._separator]
        starts = [offset for offset in accumulate(map(len, words), initial=1) if offset <= kept]
        return EncodedTurn(ids, starts, kept + 1, is_cut=kept < len(user))

    def rows(self, turns: Sequence[ObservedTurn]) -> list[EncodedTurn]:
        """Encode one dialogue's turns."""
        self._learn(turns)
        return [
            self._row(turn, turns[max(0, index - self._history) : index][::-1])
            for index, turn in enumerate(turns)
        ]

"""The context-and-reply encoder that `deb`, `grade`, `usl-h`, `usr` and `quality` share.

The transformer reads each turn alone, so that in training one pass over a turn serves for it as a
reply, as a context, and as a wrong reply to the rest of its batch. A judge then relates the turns.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self, cast

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from sayso.models.batching import map_in_batches
from sayso.models.cross_encoder import BLOCKED, CrossEncoder, EncodedTurns, Ids, text_ids
from sayso.models.hardware import Hardware
from sayso.models.heads.reply_judge import CONTEXT_TURNS, ReplyJudge, TurnStates
from sayso.models.locate import ModelFiles
from sayso.records import Record

TURN_TOKENS = 96
_ROW_TOKENS, _PAIRS_HELD, _PAIRS_JUDGED = 48, 2048, 32


class PairReadings(NamedTuple):
    features: Tensor
    logits: Tensor
    """A column for each `ReplyKind`."""
    cut: list[bool]
    unreadable: list[str | None]
    """The field, if any, of which the tokenizer left nothing."""


class _Pair(NamedTuple):
    context: tuple[Ids, ...]
    """The newest turn first."""
    reply: Ids
    cut: bool
    unreadable: str | None


def clipped(ids: Ids, most: int) -> Ids:
    """Keep both ends: the start of a turn answers the last one, and its end prompts the next."""
    return ids if len(ids) <= most else ids[: most // 2] + ids[len(ids) - (most + 1) // 2 :]


def _packed(turns: Sequence[Ids]) -> list[EncodedTurns]:
    """Fill rows of about one width with the turns, longest first, so that little is padding."""
    rows: list[list[Ids]] = []
    with_room: defaultdict[int, list[list[Ids]]] = defaultdict(list)
    for turn in sorted(dict.fromkeys(turns), key=len, reverse=True):
        room = next((size for size in range(len(turn), _ROW_TOKENS) if with_room[size]), None)
        if room is None:
            rows.append([])
        row = rows[-1] if room is None else with_room[room].pop()
        row.append(turn)
        with_room[(room or _ROW_TOKENS) - len(turn)].append(row)
    return [EncodedTurns(tuple(row)) for row in rows]


class ReplyEncoder(nn.Module):
    def __init__(self, body: CrossEncoder) -> None:
        super().__init__()
        self.body, self.device = body, body.checkpoint.device
        self._most_tokens = min(TURN_TOKENS, body.checkpoint.max_tokens - 2)

    @classmethod
    def load(cls, files: ModelFiles, hardware: Hardware, tensors: Mapping[str, Tensor]) -> Self:
        return cls(CrossEncoder.load(files, hardware, ReplyJudge, tensors))

    @property
    def judge(self) -> ReplyJudge:
        return cast(ReplyJudge, self.body.head)

    def marked(self, ids: Ids, most: int = TURN_TOKENS) -> Ids:
        """A text with no tokens gets a stand-in, which keeps its batch whole."""
        return self.body.segment(clipped(ids or (0,), min(most, self._most_tokens)))

    def states(self, turns: Sequence[Ids]) -> dict[Ids, Tensor]:
        """Each turn's token states, as if it had been encoded alone."""

        def run(rows: list[EncodedTurns]) -> Iterator[tuple[Tensor, ...]]:
            found = self.body.states(rows, handicap=BLOCKED)[0]
            for states, row in zip(found.unbind(), rows, strict=True):
                yield states[: row.length].split([*map(len, row.segments)])

        rows = _packed(turns)
        found = map_in_batches(run, rows, length=lambda row: row.length, budget=self.body.budget)
        return dict(zip(chain(*(row.segments for row in rows)), chain(*found), strict=True))

    def table(self, turns: Sequence[Ids], states: Mapping[Ids, Tensor]) -> TurnStates:
        """The first turn gets row 1."""
        padded = pad_sequence([states[turns[0]][:0], *(states[turn] for turn in turns)], True)
        return self.judge.table(self.body.checkpoint.padded([(), *turns], -1), padded)

    def _pair(self, context: Sequence[str], reply: str) -> _Pair:
        heard: list[Ids] = []
        for ids in filter(
            None, (text_ids(self.body.checkpoint, turn) for turn in reversed(context))
        ):
            heard.append(ids)
            if len(heard) > CONTEXT_TURNS:
                break
        said = text_ids(self.body.checkpoint, reply)
        cut = len(heard) > CONTEXT_TURNS or max(map(len, [said, *heard])) > self._most_tokens
        unreadable = "response" if not said else None if heard else "context"
        turns = tuple(map(self.marked, heard[:CONTEXT_TURNS] or [()]))
        return _Pair(turns, self.marked(said), cut, unreadable)

    def _judged(self, pairs: Sequence[_Pair], states: Mapping[Ids, Tensor]) -> Tensor:
        turns = list(dict.fromkeys(turn for pair in pairs for turn in (*pair.context, pair.reply)))
        rows = {turn: row for row, turn in enumerate(turns, 1)}
        contexts = [([*map(rows.get, pair.context)] + [0] * CONTEXT_TURNS) for pair in pairs]
        found = self.judge(
            self.table(turns, states),
            torch.tensor([context[:CONTEXT_TURNS] for context in contexts], device=self.device),
            torch.tensor([rows[pair.reply] for pair in pairs], device=self.device),
        )
        return torch.cat(found, 1).cpu()

    @torch.no_grad()
    def read(self, exchanges: Sequence[tuple[Sequence[str], str]]) -> PairReadings:
        """Judge each reply after its context's newest turns. The results are on the CPU."""
        pairs, found = [self._pair(*exchange) for exchange in exchanges], []
        for start in range(0, len(pairs), _PAIRS_HELD):
            held = pairs[start : start + _PAIRS_HELD]
            states = self.states([turn for pair in held for turn in (*pair.context, pair.reply)])
            starts = range(0, len(held), _PAIRS_JUDGED)
            found += [self._judged(held[start : start + _PAIRS_JUDGED], states) for start in starts]
        features, logits = torch.cat(found).split(self.judge.kinds.weight.shape[::-1], 1)
        cut, unreadable = [pair.cut for pair in pairs], [pair.unreadable for pair in pairs]
        return PairReadings(features, logits, cut, unreadable)

    def read_records(self, records: Sequence[Record]) -> PairReadings:
        return self.read([(record.context, record.response) for record in records])

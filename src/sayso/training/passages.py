"""Stretches of conversation for the reply encoder, and the wrong replies in a batch of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from sayso.models.cross_encoder import Ids
from sayso.models.heads.reply_judge import CONTEXT_TURNS, ReplyKind
from sayso.training.corruption import shuffled, with_spans_repeated, with_words_dropped
from sayso.training.dialogues import CorpusDialogue
from sayso.training.negatives import weighted_words

_MOST_TURNS, _MOST_ALTERNATIVES, _COMPARED_TOGETHER = 12, 2, 3000
_ECHOED, _HALF_ECHOED, _GARBLED = 0.15, 0.04, 0.05
"""The shares of the real replies that get such a wrong one. The last two cost a turn to encode."""
_CONTEXT_SIZES = (1, 2, 2, CONTEXT_TURNS, CONTEXT_TURNS, CONTEXT_TURNS)
_FEWEST_WORDS_TO_DAMAGE = 5
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


class Stretch(NamedTuple):
    corpus: int
    turns: tuple[str, ...]
    alternatives: tuple[str, ...] = ()
    wrong_replies: tuple[str, ...] = ()


def _stretches(dialogue: CorpusDialogue, corpus: int) -> list[Stretch]:
    turns, wrong = dialogue.turns, dialogue.wrong_replies
    if dialogue.alternatives or wrong:
        others = dialogue.alternatives[: len(wrong) or _MOST_ALTERNATIVES]
        return [Stretch(corpus, turns[-CONTEXT_TURNS:], others, wrong)]
    starts = range(0, len(turns) - 1, _MOST_TURNS - 1)
    return [Stretch(corpus, turns[start : start + _MOST_TURNS]) for start in starts]


def passages_of(dialogues: Sequence[CorpusDialogue], most_turns: int) -> list[Stretch]:
    """Cut dialogues into stretches that overlap by a turn, taking alike from each corpus."""
    waiting: dict[str, list[CorpusDialogue]] = {}
    for dialogue in reversed(dialogues):
        waiting.setdefault(dialogue.corpus, []).append(dialogue)
    names = sorted(waiting)
    taken, found = dict.fromkeys(names, 0), dict[Stretch, None]()
    while sum(taken.values()) < most_turns and any(waiting.values()):
        name = min((corpus for corpus in names if waiting[corpus]), key=taken.__getitem__)
        for passage in _stretches(waiting[name].pop(), names.index(name)):
            taken[name] += 0 if passage in found else sum(map(len, passage[1:]))
            found[passage] = None
    return list(found)


def paired_by_topic(passages: Sequence[Stretch]) -> Iterator[tuple[Stretch, ...]]:
    """Pair each with a like one from its corpus, whose turns are its hard wrong replies."""
    for corpus in sorted({passage.corpus for passage in passages}):
        own = [passage for passage in passages if passage.corpus == corpus]
        for start in range(0, len(own), _COMPARED_TOGETHER):
            some = own[start : start + _COMPARED_TOGETHER]
            words = weighted_words([re.findall(r"\w+|$", " ".join(p.turns).lower()) for p in some])
            likeness, free = (words @ words.T).toarray(), np.ones(len(some), bool)
            # Nearly the same words are another copy of the conversation, whose replies are right.
            likeness[likeness > 0.6] = 0
            for index, passage in enumerate(some):
                if free[index]:
                    free[index] = False
                    other = int(np.where(free, likeness[index], -1).argmax())
                    yield (passage, some[other]) if free[other] else (passage,)
                    free[other] = False


def garbled(text: str, random: Random) -> str:
    edits: list[Callable[[], str]] = [
        lambda: shuffled(text, random),
        lambda: with_words_dropped(text, random, rate=random.uniform(0, 0.5)),
        lambda: with_spans_repeated(text, random),
    ]
    return random.choices(edits, (3, 3, 4))[0]()


def _half_echo(turn: str, random: Random) -> str:
    """One sentence of the turn, or the turn less a word or two, perhaps after a stock opening."""
    sentence = random.choice(_SENTENCE_END.split(turn))
    if sentence == turn or len(sentence.split()) < _FEWEST_WORDS_TO_DAMAGE:
        sentence = with_words_dropped(turn, random, rate=0.1)
    return random.choice(("", "", "", "Yes, ", "Oh, ", "Well, ", "So ")) + sentence


class CandidateReply(NamedTuple):
    context: tuple[int, ...]
    """Rows of the batch's turns, the newest first, and 0 where there is none."""
    reply: int
    kind: ReplyKind
    real: int
    """The place, among the batch's real replies, of the one that it competes with."""


@dataclass
class ReplyBatch:
    """Passages' distinct turns, numbered from 1, and right and wrong replies made from them."""

    tokenize: Callable[[str], Ids]
    random: Random
    rows: dict[Ids, int] = field(default_factory=dict)
    real: list[CandidateReply] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    """The passage of each real reply."""
    wrong: list[CandidateReply] = field(default_factory=list)
    _right: list[set[int]] = field(default_factory=list)

    def _row(self, text: str) -> int:
        return self.rows.setdefault(self.tokenize(text), len(self.rows) + 1)

    def is_wrong(self, real: int, row: int) -> bool:
        """Whether a turn is neither a right reply there, nor one of the context's."""
        return row not in self._right[real] and row not in self.real[real].context

    def _against(self, real: int, row: int, kind: ReplyKind) -> None:
        if row not in self._right[real]:
            self.wrong.append(self.real[real]._replace(reply=row, kind=kind))

    def add(self, passage: Stretch) -> None:
        random, owner = self.random, self.owners[-1] + 1 if self.owners else 0
        last, rows = len(passage.turns) - 1, [*map(self._row, passage.turns)]
        for index in range(1, last + 1):
            replies = (passage.turns[index], *(passage.alternatives if index == last else ()))
            for number, reply in enumerate(replies):
                heard = passage.turns[:index][::-1][: random.choice(_CONTEXT_SIZES)]
                context = (*map(self._row, heard), *[0] * (CONTEXT_TURNS - len(heard)))
                real = len(self.real)
                self.real.append(CandidateReply(context, self._row(reply), ReplyKind.REAL, real))
                self.owners.append(owner)
                self._right.append({*map(self._row, replies)})
                if elsewhere := [row for row in rows if self.is_wrong(real, row)]:
                    self._against(real, random.choice(elsewhere), ReplyKind.MISPLACED)
                if index == last and number < len(passage.wrong_replies):
                    row = self._row(passage.wrong_replies[number])
                    self._against(real, row, ReplyKind.ADVERSARIAL)
                self._add_damaged(real, heard, reply)

    def _add_damaged(self, real: int, heard: Sequence[str], reply: str) -> None:
        random = self.random
        echoed = random.choice([heard[0], *heard])
        if random.random() < _ECHOED:
            self._against(real, self._row(echoed), ReplyKind.ECHO)
        if random.random() < _HALF_ECHOED and len(echoed.split()) >= _FEWEST_WORDS_TO_DAMAGE:
            self._against(real, self._row(_half_echo(echoed, random)), ReplyKind.ECHO)
        body = reply.rstrip(".!? ")  # Its last mark would give the damage away.
        if random.random() < _GARBLED and len(body.split()) >= _FEWEST_WORDS_TO_DAMAGE:
            row = self._row(garbled(body, random) + reply[len(body) :])
            self._against(real, row, ReplyKind.GARBLED)

    def add_strangers(self) -> None:
        """Give each real reply two rivals from other passages: any, and one with like words."""
        words = weighted_words(list(self.rows))
        likeness = np.pad((words @ words.T).toarray(), (1, 0))
        replies = np.array([pair.reply for pair in self.real])
        for real, (pair, owner) in enumerate(zip(self.real, self.owners, strict=True)):
            others = replies[np.not_equal(self.owners, owner)].tolist()
            if others := [row for row in others if self.is_wrong(real, row)]:
                self._against(real, self.random.choice(others), ReplyKind.UNRELATED)
                near = likeness[[*pair.context[:2], pair.reply]][:, others].sum(0)
                nearest = np.argsort(-near, kind="stable")[:3].tolist()
                self._against(real, others[self.random.choice(nearest)], ReplyKind.SIMILAR)


def batch_of(
    passages: Sequence[Stretch], tokenize: Callable[[str], Ids], random: Random
) -> ReplyBatch:
    batch = ReplyBatch(cache(tokenize), random)
    for passage in passages:
        batch.add(passage)
    batch.add_strangers()
    return batch

"""Facts for a corpus that marks which turns draw on one, but does not hold their text.

Topical-Chat's reading sets are not distributed with it. But each fact was shown in many
conversations, so another speaker's telling of it can stand in.
"""

from collections.abc import Sequence
from random import Random

from sayso.records import Record
from sayso.training.dialogues import CorpusDialogue
from sayso.training.negatives import weighted_words, words_of

_LEAST_LIKENESS, _COMPARED_AT_ONCE = 0.35, 500


def _citing(dialogues: Sequence[CorpusDialogue]) -> list[tuple[CorpusDialogue, int]]:
    return [(dialogue, index) for dialogue in dialogues for index in dialogue.citing_turns if index]


def with_retold_facts(
    dialogues: Sequence[CorpusDialogue],
    tellers: Sequence[CorpusDialogue],
    count: int,
    random: Random,
) -> list[Record]:
    """Draw exchanges whose reply cites a fact that another of the `tellers` has in like words."""
    wanted, told = _citing(dialogues), _citing(tellers)
    if not wanted or not told:
        return []
    random.shuffle(wanted)
    words = weighted_words(
        [words_of(dialogue.turns[index]) for dialogue, index in (*told, *wanted)]
    )
    tellings, replies, found = words[: len(told)].T, words[len(told) :], list[Record]()
    for start in range(0, len(wanted), _COMPARED_AT_ONCE):
        if len(found) >= count:
            break
        some = slice(start, start + _COMPARED_AT_ONCE)
        for (dialogue, index), likeness in zip(
            wanted[some], (replies[some] @ tellings).toarray(), strict=True
        ):
            alike = (likeness >= _LEAST_LIKENESS).nonzero()[0]
            if others := [other for other in alike if told[other][0] is not dialogue]:
                teller, place = told[max(others, key=likeness.__getitem__)]
                fact = teller.turns[place]
                found.append(
                    Record(
                        dialogue.turns[index],
                        dialogue.turns[:index],
                        [fact],
                        system=dialogue.corpus,
                    )
                )
    return found[:count]

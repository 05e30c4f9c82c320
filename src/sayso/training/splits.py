"""Dividing dialogues into those to train on, to validate on, and to report on."""

import hashlib
from collections.abc import Sequence
from itertools import groupby

from sayso.errors import InputError
from sayso.notices import counted
from sayso.training.conversations import conversation_of
from sayso.training.dialogues import CorpusDialogue

_FEWEST_CONVERSATIONS = 10


def split(
    dialogues: Sequence[CorpusDialogue], seed: int
) -> tuple[list[CorpusDialogue], list[CorpusDialogue], list[CorpusDialogue]]:
    """Set aside a twentieth twice over, or up to a seventh of a small corpus."""

    def rank(dialogue: CorpusDialogue) -> bytes:
        text = f"{seed} {conversation_of(dialogue)}"
        return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()

    ranked = sorted(
        ((rank(dialogue), dialogue) for dialogue in dialogues), key=lambda pair: pair[0]
    )
    groups = [
        [dialogue for _, dialogue in group]
        for _, group in groupby(ranked, key=lambda pair: pair[0])
    ]
    if len(groups) < _FEWEST_CONVERSATIONS:
        raise InputError(
            f"There {'is' if len(groups) == 1 else 'are'} only "
            f"{counted(len(groups), 'different conversation')} to train on. Give at least "
            f"{_FEWEST_CONVERSATIONS}, and thousands for a metric worth having."
        )
    aside = max(len(groups) // 20, min(len(groups) // 7, 150))
    parts = groups[: -2 * aside], groups[-2 * aside : -aside], groups[-aside:]
    train, validation, held_out = (
        [dialogue for group in part for dialogue in group] for part in parts
    )
    return train, validation, held_out

"""Finding a corpus's dialogues in the rated sets, so that no metric is tested on its training."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sayso.datasets import store
from sayso.datasets.catalogue import DATASETS, SAME_DIALOGUES
from sayso.io.columns import map_fields
from sayso.io.entries import RecordReader
from sayso.training.dialogues import Dialogue

_TELLING_LETTERS = 25
"""People say shorter things, such as "How are you today?", in any number of conversations."""


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def marks(context: Sequence[str], replies: Sequence[str]) -> Iterator[str]:
    """Yield what tells a conversation: its long turns, and pairs of short ones in a row."""
    earlier, last = list(map(letters, context)), list(map(letters, replies))
    pairs = [*pairwise(earlier), *((turn, reply) for turn in earlier[-1:] for reply in last)]
    short_pairs = (a + b for a, b in pairs if max(len(a), len(b)) <= _TELLING_LETTERS)
    return (one for one in (*earlier, *last, *short_pairs) if len(one) > _TELLING_LETTERS)


class RatedSets:
    """The rated dialogue sets that are on disk. None is downloaded for this."""

    def __init__(self) -> None:
        known = [DATASETS.get(name) for names in SAME_DIALOGUES for name in names]
        self.names = [one.name for one in known if store.stored_edition(one)]
        self._sets: defaultdict[str, set[str]] = defaultdict(set)
        for name in self.names:
            table = store.load(DATASETS.get(name))
            mapping = map_fields(table, {}, taken=[DATASETS.get(name).human])
            for record in (entry.record for entry in RecordReader(table, mapping, ())):
                for mark in marks(record.context, [record.response, *record.references]):
                    self._sets[mark].add(name)

    def holding(self, dialogue: Dialogue) -> set[str]:
        """Name the sets that share text with a dialogue."""
        found = marks(dialogue.turns[:-1], [dialogue.turns[-1], *dialogue.alternatives])
        return {name for mark in found for name in self._sets.get(mark, ())}

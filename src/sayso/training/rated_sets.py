"""Finding a corpus's dialogues in the rated sets, so that no metric is tested on its training."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sayso.datasets import store
from sayso.datasets.catalogue import DATASETS, RATED_DIALOGUE_SETS
from sayso.io.columns import map_fields
from sayso.io.entries import Entry, RecordReader
from sayso.training.conversations import marks
from sayso.training.dialogues import CorpusDialogue


def entries_of(name: str, fields: Collection[str] = ()) -> Iterable[Entry]:
    """Read a data set's rows as records. Its main rating is never taken for a field."""
    dataset = DATASETS.get(name)
    table = store.load(dataset)
    return RecordReader(table, map_fields(table, {}, taken=[dataset.human]), fields)


class RatedSets:
    """The rated dialogue sets that are on disk. None is downloaded for this."""

    def __init__(self) -> None:
        known = [DATASETS.get(name) for name in RATED_DIALOGUE_SETS]
        self.names = [dataset.name for dataset in known if store.stored_edition(dataset)]
        self._sets: defaultdict[str, set[str]] = defaultdict(set)
        for name in self.names:
            for record in (entry.record for entry in entries_of(name)):
                for mark in marks(record.context, [record.response, *record.references]):
                    self._sets[mark].add(name)

    def holding(self, dialogue: CorpusDialogue) -> set[str]:
        """Name the sets that share text with a dialogue."""
        found = marks(dialogue.turns[:-1], [dialogue.turns[-1], *dialogue.alternatives])
        return {name for mark in set(found) - dialogue.stock for name in self._sets.get(mark, ())}

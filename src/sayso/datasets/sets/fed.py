"""FED's rated turns and rated dialogues, which share a file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sayso.datasets.base import Dataset, Rows
from sayso.datasets.parsing import rating_columns, read_json, split_at_last_reply
from sayso.datasets.pinned import Pinned

_COPY = Pinned("maximedb/full", "c66eba64cca6c434ebb6ddefca5cd518bb2090d4", "data", "fed")


def _load(paths: Sequence[Path], *, turns: bool) -> Rows:
    for entry in read_json(paths[0]):
        if ("response" in entry) == turns:
            yield {
                "system": entry["system"],
                **split_at_last_reply(f"{entry['context']}\n{entry.get('response', '')}"),
                **rating_columns(entry["annotations"]),
            }


DATASETS = [
    Dataset(
        name=name,
        description=description,
        files=[_COPY.file("fed_data.json")],
        load=partial(_load, turns=name == "fed-turn"),
        human="overall",
        whole_dialogues=name == "fed-dialogue",
        citation="Mehri and Eskenazi, Unsupervised Evaluation of Interactive Dialog, SIGDIAL 2020",
    )
    for name, description in (
        ("fed-turn", "375 replies by two bots and people, rated on 9 qualities."),
        ("fed-dialogue", "125 whole dialogues, rated on 11 qualities."),
    )
]

"""Q²'s labelled Wizard of Wikipedia replies. Here `label` is always 1 for consistent."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sayso.datasets.base import Dataset, Rows
from sayso.datasets.parsing import read_csv
from sayso.datasets.pinned import Pinned
from sayso.io.formats.q2_pairs import SYSTEMS, unfolded

COPY = Pinned(
    "orhonovich/q-squared", "cab6027dc9a50cf73d80caf0858da05c2323c433", "third_party/data", "q2"
)
CITATION = "Honovich et al., Q², EMNLP 2021"


def _shared(row: Mapping[str, str]) -> dict[str, Any]:
    return {
        "item": f"{row['episode_idx']}-{row['round']}",
        "topic": row["topic"],
        "context": [row["message"]] if row["message"] else [],
        "source": [row["knowledge"]],
        "references": [row["gold"]],
    }


def _load_responses(paths: Sequence[Path]) -> Rows:
    for path in paths:
        system, verdict = path.stem.split("_")
        for row in read_csv(path):
            label = int(verdict == "consistent")
            yield {**_shared(row), "system": system, "response": row["response"], "label": label}


def _load_cross(paths: Sequence[Path]) -> Rows:
    for row in read_csv(paths[0]):
        for reply in unfolded(row):
            yield _shared(row) | {name: reply[name] for name in ("system", "response", "label")}


DATASETS = [
    Dataset(
        name="q2-responses",
        description="600 grounded replies by two systems, half of them consistent.",
        files=[
            COPY.file(f"{system}_{verdict}.csv")
            for system in SYSTEMS
            for verdict in ("consistent", "inconsistent")
        ],
        load=_load_responses,
        human="label",
        metrics=(
            "q2",
            "overlap",
            "bleu:against=source:lowercase=true:as=bleu",
            "bertscore:against=source:rescale=true:as=bertscore",
            "e2e-nli",
        ),
        threshold=0.5,
        licence="MIT",
        citation=CITATION,
    ),
    Dataset(
        name="q2-cross",
        description="Both systems' replies to 544 contexts, labelled for consistency.",
        files=[COPY.file("cross_annotation.csv")],
        load=_load_cross,
        human="label",
        licence="MIT",
        citation=CITATION,
    ),
]

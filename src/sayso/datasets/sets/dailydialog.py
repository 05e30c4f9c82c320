"""Replies to single DailyDialog turns, rated for PredictiveEngage and for HolisticEval."""

import csv
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sayso.datasets.base import Dataset, Rows
from sayso.datasets.parsing import rating_columns, read_csv
from sayso.datasets.pinned import Pinned

_ENGAGE = Pinned(
    "PlusLabNLP/PredictiveEngagement", "214d3eb20901982d192b05b4d496420dfb273f8e", "data", "engage"
)
_HOLISTIC = Pinned(
    "alexzhou907/dialogue_evaluation", "d7f08e0e1d2ce9cdd422b3a6c6c02adccfbfea27", "", "holistic"
)
_HOLISTIC_CITATION = "Pang et al., Towards Holistic and Automatic Evaluation, ACL 2020"


def _load_engage(paths: Sequence[Path]) -> Rows:
    # A pair's three ratings are far apart, and each query has two replies.
    ratings: dict[tuple[str, str], list[int]] = {}
    for row in read_csv(paths[0]):
        ratings.setdefault((row["query"], row["response"]), []).append(int(row["human_score"]))
    for (query, response), single in sorted(ratings.items(), key=lambda pair: pair[0][0]):
        yield {"context": [query], "response": response, **rating_columns({"overall": single})}


def _load_holistic(paths: Sequence[Path], *, quality: str) -> Rows:
    with paths[0].open(encoding="utf-8", newline="") as stream:
        for cells in csv.reader(stream):
            identifier, *context, response = cells[:-10]
            yield {
                "id": identifier,
                **({"context": context} if context else {}),
                "response": response,
                **rating_columns({quality: map(int, cells[-10:])}),
            }


DATASETS = [
    Dataset(
        name="engage",
        description="600 replies, generated and human, each rated by three people.",
        files=[_ENGAGE.file("Eng_Scores_queries_gen_gtruth_replies.csv")],
        load=_load_engage,
        human="overall",
        licence="MIT",
        citation="Ghazarian et al., Predictive Engagement, AAAI 2020",
    ),
    *(
        Dataset(
            name=name,
            description=f"200 replies, each rated for {quality} by ten people.",
            files=[_HOLISTIC.file(file)],
            load=partial(_load_holistic, quality=quality),
            human=quality,
            citation=_HOLISTIC_CITATION,
        )
        for name, quality, file in (
            ("holistic", "coherence", "context_data_release.csv"),
            ("holistic-fluency", "fluency", "fluency_data_release.csv"),
        )
    ),
]

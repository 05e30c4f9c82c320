"""RAGTruth's test split, a set for each task. `label` is 1 where no span was marked."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sayso.datasets.base import DataFile, Dataset, Rows
from sayso.datasets.parsing import read_json_lines
from sayso.datasets.pinned import Pinned
from sayso.datasets.sets.llm import FAITHFULNESS_METRICS
from sayso.errors import install_line, is_installed
from sayso.notices import notice

_FOLDER = "llm/raw/ragtruth"
_FAITHJUDGE = Pinned(
    "vectara/FaithJudge", "ca35eb45d0d32cffd5ddc2d6513c4e8342cb9f5d", "eval_data", _FOLDER
)
_PREDICTIONS = Pinned(
    "hugoomez/rag-hallucination-detector",
    "5df4bf503fd2fe7896370705f3589870e0522708",
    "results",
    _FOLDER,
).file("unified_predictions.parquet")
_PEERS = {
    "track_b_modernbert": "modernbert-tagger",
    "approach_1_modernbert": "modernbert-classifier",
    "track_a_deberta": "deberta-classifier",
    "baseline_nli": "zero-shot-nli",
}
_SYSTEMS = (
    "gpt-4-0613",
    "gpt-3.5-turbo-0613",
    "mistral-7B-instruct",
    "llama-2-7b-chat",
    "llama-2-13b-chat",
    "llama-2-70b-chat",
)
"""In the order of upstream's file, which is all that ties a stored score to its response."""
_TRAINING_SOURCES = (
    "12219 12233 12244 12262 12306 12325 12331 12340 12354 12357 12362 12374 12383 12388 12389 "
    "12404 12409 12453 14364 14385 14449 14477 15119 15145 15161 15169 15199 15221 15266 15272 "
    "15325 15330 15401 15404 15408 15409 15469 15471 15473 15506 15530 15544 15553 15554 15565 "
    "11350 11354 11365 11396 11416 11428 11430 11773 11800 11803 11871 11884 11885 11890 11891 "
    "15619 15647 15748 15777 15782 15784"
)
"""FaithJudge's files mix these sources of the training split in with the test split."""
_PASSAGE_HEADING = re.compile(r"(?:^|\n\n)passage \d+:")


def _inputs(task: str, source: Any) -> dict[str, list[str]]:
    if task == "QA":
        passages = [passage.strip() for passage in _PASSAGE_HEADING.split(source["passages"])]
        return {"context": [source["question"]], "source": list(filter(None, passages))}
    return {"source": [source if task == "Summary" else json.dumps(source, ensure_ascii=False)]}


def _row(task: str, source_id: str, source: Any, reply: Mapping[str, Any]) -> dict[str, Any]:
    spans = [
        {
            "start": label["start"],
            "end": label["end"],
            "text": label["text"],
            "type": label["label_type"],
        }
        for label in reply["labels"]
    ]
    return {
        "id": f"{source_id}-{reply['model']}",
        "item": source_id,
        "system": reply["model"],
        **_inputs(task, source),
        "response": reply["response"],
        "label": int(not spans),
        "spans": spans,
    }


def _stored_scores(path: Path) -> dict[str, dict[str, float]]:
    """Give each row's id the peers' scores, turned round so that higher is better."""
    if not is_installed("pyarrow"):
        notice(f"RAGTruth's stored scores need pyarrow. Install it with: {install_line('tables')}")
        return {}
    import pyarrow.parquet

    rows = [row for row in pyarrow.parquet.read_table(path).to_pylist() if row["split"] == "test"]
    scores: dict[str, dict[str, float]] = {}
    seen = Counter[tuple[str, int]]()
    for row in sorted(rows, key=lambda row: row["row_index"]):
        system = _SYSTEMS[seen[row["system"], row["source_id"]]]
        seen[row["system"], row["source_id"]] += 1
        own = scores.setdefault(f"{row['source_id']}-{system}", {})
        own[_PEERS[row["system"]]] = 1 - row["y_score"]
    return scores


def _with_peers(rows: Iterable[dict[str, Any]], paths: Sequence[Path]) -> Rows:
    scores = _stored_scores(paths[0]) if paths else {}
    return (row | scores.get(row["id"], {}) for row in rows)


def _load_upstream(task: str, paths: Sequence[Path]) -> Rows:
    sources = {
        str(source["source_id"]): source["source_info"]
        for source in read_json_lines(paths[1])
        if source["task_type"] == task
    }
    rows = (
        _row(task, source_id, sources[source_id], reply)
        for reply in read_json_lines(paths[0])
        if reply["split"] == "test" and (source_id := str(reply["source_id"])) in sources
    )
    return _with_peers(rows, paths[2:])


def _load_copy(task: str, paths: Sequence[Path]) -> Rows:
    training = _TRAINING_SOURCES.split()
    rows = (
        _row(task, source_id, record["source"], reply)
        for record in read_json_lines(paths[0])
        if (source_id := str(record["source_id"])) not in training
        for reply in record["responses"]
    )
    return _with_peers(rows, paths[1:])


def _declare(task: str, description: str, *, excerpt: bool) -> Dataset:
    upstream = Dataset(
        name=f"ragtruth-{task.lower()}",
        description=f"{description} by six LLMs of 2023, with the unsupported spans marked.",
        files=[DataFile(f"{_FOLDER}/response.jsonl"), DataFile(f"{_FOLDER}/source_info.jsonl")],
        load=partial(_load_upstream, task),
        human="label",
        licence="MIT; the sources come from MS MARCO, Yelp and news sites",
        citation="Niu et al., RAGTruth, ACL 2024",
        metrics=FAITHFULNESS_METRICS,
        threshold=0.5,
        checked=False,
        peers=tuple(_PEERS.values()),
        peer_files=[_PREDICTIONS],
        instructions="They are in the dataset folder of https://github.com/ParticleMedia/RAGTruth.",
    )
    copy = replace(
        upstream,
        files=[_FAITHJUDGE.file(f"ragtruth_{task.lower()}.jsonl")],
        load=partial(_load_copy, task),
        excerpt=excerpt,
        checked=True,
    )
    return replace(upstream, fallback=copy)


DATASETS = [
    _declare("QA", "Answers from three passages", excerpt=True),
    _declare("Summary", "News summaries", excerpt=True),
    _declare("Data2txt", "Descriptions of JSON records", excerpt=False),
]

"""Outputs of recent LLMs, with people's labels. `label` is 1 for supported, or for correct."""

import statistics
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sayso.datasets.base import Dataset, Rows
from sayso.datasets.parsing import rating_columns, read_csv, read_json, read_json_lines
from sayso.datasets.pinned import Pinned

FAITHFULNESS_METRICS = ("faithfulness", "overlap.precision")

_MTRAG = Pinned(
    "IBM/mt-rag-benchmark",
    "cc5b1d481b391181b89f7ced860308482e785463",
    "mtrag-human/evaluations",
    "llm/raw/mtrag",
)
_FAITHBENCH = Pinned(
    "vectara/FaithBench",
    "cf89797d82812c23b5d5e5c121f1d9b8983bbbce",
    "data_for_release",
    "llm/raw/faithbench",
)
_AGGREFACT = Pinned(
    "S1s-Z/FaithLens",
    "fda061a6442c5542a4b59f6b921209613cf6d23f",
    "benchmarks/data",
    "llm/raw/llm-aggrefact-clear",
)
_NQ301 = Pinned(
    "ehsk/OpenQA-eval", "8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4", "data", "llm/raw/nq301"
)

_MTRAG_QUALITIES = ("faithfulness", "completeness", "appropriateness", "naturalness")
_MTRAG_PEERS = {"rl_f": "rl-f", "Bert-KPrec": "bert-k-precision"}
_FAITHBENCH_PEERS = {
    "hhem-2.1-english": "hhem-2.1-english",
    "hhem-2.1": "hhem-2.1",
    "hhemv1": "hhem-1",
    "trueteacher": "trueteacher",
    "true_nli": "true-t5-11b",
    "gpt_4o": "gpt-4o",
    "gpt-4-turbo": "gpt-4-turbo",
    "gpt-3.5-turbo": "gpt-3.5-turbo",
}
_WORST_FIRST = ("Unwanted", "Questionable", "Benign")


class _Items(dict[Hashable, str]):
    """Numbers the distinct sources as they come, so that rows which share one are one item."""

    def __missing__(self, source: Hashable) -> str:
        return self.setdefault(source, str(len(self)))


def _load_mtrag(paths: Sequence[Path]) -> Rows:
    content, items = read_json(paths[0]), _Items()
    passages = {document["document_id"]: document["text"] for document in content["documents"]}
    tasks = {task["task_id"]: task for task in content["tasks"]}
    for reply in content["evaluations"]:
        task, notes = tasks[reply["task_id"]], reply["annotations"]
        source = [passages[document["document_id"]] for document in task["contexts"]]
        ratings = {
            quality: [int(rater["value"]) for rater in notes[quality].values()]
            for quality in _MTRAG_QUALITIES
        }
        yield {
            "id": f"{reply['task_id']}-{reply['model_id']}",
            "item": items[frozenset(source) or reply["task_id"]],
            "system": reply["model_id"],
            "context": [{key: turn[key] for key in ("speaker", "text")} for turn in task["input"]],
            "source": source,
            "references": [target["text"] for target in task["targets"]],
            "response": reply["model_response"],
            "label": int(statistics.median(ratings["faithfulness"]) == 4),
            "answerability": ", ".join(task["Answerability"]),
            # In an export, `meta` would take a column named after a metric for that metric.
            **rating_columns({f"rated_{quality}": answers for quality, answers in ratings.items()}),
            **{
                ours: next(iter(notes[key].values()))["value"] for key, ours in _MTRAG_PEERS.items()
            },
        }


def _faithbench_span(mark: Mapping[str, Any]) -> dict[str, Any]:
    place = {"start": mark["summary_start"], "end": mark["summary_end"]}
    return place | {"text": mark["summary_span"], "type": ", ".join(mark["label"])}


def _load_faithbench(paths: Sequence[Path]) -> Rows:
    items = _Items()
    for path in paths:
        for sample in read_json(path)["samples"]:
            marks, about = sample["annotations"], sample["metadata"]
            kinds = {label.partition(".")[0] for mark in marks for label in mark["label"]}
            worst = next((kind for kind in _WORST_FIRST if kind in kinds), "Consistent")
            yield {
                "id": f"{path.stem}-{sample['sample_id']}",
                "item": items[sample["source"]],
                "system": about["summarizer"],
                "source": [sample["source"]],
                "response": sample["summary"],
                "label": int(worst in ("Benign", "Consistent")),
                "worst_label": worst,
                "spans": [_faithbench_span(mark) for mark in marks if mark.get("summary_span")],
                **{ours: about[key] for key, ours in _FAITHBENCH_PEERS.items()},
            }


def _load_aggrefact(paths: Sequence[Path]) -> Rows:
    items = _Items()
    for number, row in enumerate(read_json_lines(paths[0])):
        yield {
            "id": str(number),
            "item": items[tuple(row["reference_documents"])],
            "source": row["reference_documents"],
            "response": row["statement"],
            "label": {"S": 1, "NS": 0}[row["label"]],
            "origin": row["category"],
        }


def _accepted(row: Mapping[str, str] | None) -> int | None:
    return None if row is None else int(row["Acceptable?"] == "Yes")


def _load_nq301(paths: Sequence[Path]) -> Rows:
    people, *peers = (read_csv(path, delimiter="\t") for path in paths)
    bem, gpt = ({(row["Question"], row["Model answer"]): row for row in rows} for rows in peers)
    gold = {question: row["Gold answers"] for (question, _), row in bem.items()}
    for number, row in enumerate(people):
        key = row["Question"], row["Model answer"]
        yield {
            "id": f"{row['id']}-{number}",
            "item": row["id"],
            "context": [row["Question"]],
            "references": gold[row["Question"]].split(" | "),
            "response": row["Model answer"],
            "label": _accepted(row),
            "bem": _accepted(bem.get(key)),
            "gpt-4": _accepted(gpt.get(key)),
        }


DATASETS = [
    Dataset(
        name="mtrag",
        description="477 replies in multi-turn RAG conversations, rated for faithfulness.",
        files=[_MTRAG.file("reference_subset_with_human_evaluations.json")],
        load=_load_mtrag,
        human="label",
        licence="Apache-2.0",
        citation="Katsis et al., MTRAG, 2025",
        metrics=FAITHFULNESS_METRICS,
        peers=tuple(_MTRAG_PEERS.values()),
    ),
    Dataset(
        name="faithbench",
        description="750 summaries by ten LLMs of 2024, on which detectors disagreed.",
        # Upstream releases no batch 13.
        files=[_FAITHBENCH.file(f"batch_{number}.json") for number in range(1, 17) if number != 13],
        load=_load_faithbench,
        human="label",
        licence="CC BY-NC-SA 4.0",
        citation="Bao et al., FaithBench, NAACL 2025",
        metrics=FAITHFULNESS_METRICS,
        threshold=0.5,
        peers=tuple(_FAITHBENCH_PEERS.values()),
    ),
    Dataset(
        name="aggrefact-sample",
        description="982 claims from the eleven parts of LLM-AggreFact, with revised labels.",
        files=[_AGGREFACT.file("aggrefact.jsonl")],
        load=_load_aggrefact,
        human="label",
        licence="not stated; LLM-AggreFact is meant for evaluation only",
        citation="Tang, Laban and Durrett, MiniCheck, EMNLP 2024",
        metrics=FAITHFULNESS_METRICS,
        threshold=0.5,
        excerpt=True,
    ),
    Dataset(
        name="nq301",
        description="1,490 answers to 301 Natural Questions, labelled as acceptable or not.",
        files=[_NQ301.file(f"NQ301_{judge}.tsv") for judge in ("human", "BEM", "gpt-4")],
        load=_load_nq301,
        human="label",
        licence="MIT",
        citation="Kamalloo et al., Evaluating Open-Domain Question Answering, ACL 2023",
        metrics=("token-f1", "token-f1.recall"),
        peers=("gpt-4", "bem"),
    ),
]

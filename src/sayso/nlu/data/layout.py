"""The files of DialoGLUE's folder layout, which its `run.py` and TripPy read."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from sayso.datasets.parsing import read_json
from sayso.nlu.data import benchmark, multiwoz, sources, spans, trees
from sayso.nlu.examples import IntentExample
from sayso.nlu.tasks import Kind, Task

_STEMS = {"train": "train", "few-shot": "train_10", "validation": "val", "test": "test"}


class File(NamedTuple):
    name: str
    """Below the task's folder."""
    text: str
    rows: int | None = None
    """How many examples it holds, if it is a split."""


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _csv(examples: Iterable[IntentExample]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([("text", "category"), *((e.text, e.intent) for e in examples)])
    return text.getvalue()


def _intent_files(task: Task) -> Iterator[File]:
    splits = benchmark.load_splits(task.name)
    named = {stem: splits[split] for split, stem in _STEMS.items()}
    for stem, examples in (named | {"train_5": splits["few-shot"][::2]}).items():
        yield File(f"{stem}.csv", _csv(examples), len(examples))
    categories = sorted({example.intent for example in splits["train"]})
    if task.name == "banking":
        categories = read_json(*sources.obtain(task.name, sources.BANKING.file("categories.json")))
    yield File("categories.json", json.dumps(categories))


def _slot_files(task: Task) -> Iterator[File]:
    splits = benchmark.raw_splits(task.name)
    for split, stem in _STEMS.items():
        yield File(f"{stem}.json", json.dumps(splits[split]), len(splits[split]))
    slots = {span.slot for record in splits["train"] for span in spans.from_record(record).spans}
    tags = ["O", *(f"{mark}-{slot}" for slot in sorted(slots) for mark in "BI")]
    yield File("vocab.txt", json.dumps(tags))
    if task.name == "dstc8":
        [stats] = sources.obtain(task.name, sources.DSTC8.file("stats.csv"))
        yield File("stats.csv", stats.read_text("utf-8"))


def _top_files(task: Task) -> Iterator[File]:
    splits = benchmark.load_splits(task.name)
    for split, stem in (_STEMS | {"validation": "eval"}).items():
        yield File(f"{stem}.txt", _lines(map(trees.to_line, splits[split])), len(splits[split]))
    intents, tags = benchmark.top_labels(splits)
    yield File("vocab.intent", _lines(intents))
    yield File("vocab.slot", _lines(tags))


def _acts(raw: multiwoz.RawDialogues) -> dict[str, Any]:
    return {
        name.removesuffix(".json"): {
            str(number): turn.get("dialog_act") or "No Annotation"
            for number, turn in enumerate(dialogue["log"][1::2], 1)
        }
        for name, dialogue in raw.items()
    }


def _state_files(_: Task) -> Iterator[File]:
    splits, is_real = multiwoz.raw_training()
    others = {"val": splits["validation"], "test": multiwoz.raw_test()}
    about = ["MultiWOZ 2.1 (Eric et al. 2020, arXiv:1907.01669), in TripPy's layout."]
    for folder, split in (("MULTIWOZ2.1", "train"), ("MULTIWOZ2.1_fewshot", "few-shot")):
        acts: dict[str, Any] = {}
        for stem, raw in {"train": splits[split], **others}.items():
            acts |= _acts(raw)
            yield File(f"{folder}/{stem}_dials.json", json.dumps(raw), len(raw))
        yield File(f"{folder}/{multiwoz.ACTS_FILE}", json.dumps(acts))
        yield File(f"{folder}/README.txt", _lines(about + [multiwoz.STAND_IN] * (not is_real)))


_WRITERS: dict[Kind, Callable[[Task], Iterator[File]]] = {
    "intent": _intent_files,
    "slot": _slot_files,
    "top": _top_files,
    "state": _state_files,
}


def files_of(task: Task) -> Iterator[File]:
    return _WRITERS[task.kind](task)


def pooled_file() -> File:
    texts = benchmark.pooled_texts()
    return File("mlm_all.txt", _lines(texts), len(texts))

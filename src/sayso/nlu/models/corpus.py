"""The examples of one training run, from the benchmark or from a team's files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from sayso.errors import InputError, did_you_mean, quoted
from sayso.io.source import Source
from sayso.nlu.data import benchmark, own, trees
from sayso.nlu.data.splits import k_shot
from sayso.nlu.examples import Dialogue
from sayso.nlu.tasks import TASKS, Kind
from sayso.options import FileOptions

POOLED = "pooled"
KINDS = ("intent", "slot", "top", "state")
_FEW_SHOTS = 10


@dataclass(frozen=True, kw_only=True)
class Sources:
    train: str
    """A task's name, or a file."""
    validation: str | None = None
    test: str | None = None
    mlm: str | None = None
    """A file, or `POOLED`."""
    kind: str | None = None
    shots: int | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    columns: own.ColumnMap = field(default_factory=dict)

    @property
    def file_options(self) -> FileOptions:
        """What holds for each of the files. `sheet` is about the training file alone."""
        return FileOptions(
            encoding=self.encoding, header_row=self.header_row, delimiter=self.delimiter
        )


@dataclass(frozen=True)
class NluCorpus:
    kind: Kind
    train: Sequence[Any]
    validation: Sequence[Any]
    test: Sequence[Any]
    mlm_texts: Sequence[str]

    def digest(self) -> str:
        """Hash what training sees."""
        content = ascii((self.train, self.validation, self.mlm_texts))
        return hashlib.sha256(content.encode()).hexdigest()


def _few_of_benchmark(kind: Kind, splits: benchmark.Splits, shots: int) -> list[Any]:
    few = splits["few-shot"]
    if shots == _FEW_SHOTS:
        return few
    if kind != "intent":
        raise InputError("This task has one few-shot split, a tenth of it. Give --shots 10.")
    if shots == _FEW_SHOTS // 2:
        return few[::2]
    return k_shot(few if shots < _FEW_SHOTS else splits["train"], shots)


def _training_splits(sources: Sources) -> tuple[Kind, benchmark.Splits]:
    name, shots = sources.train, sources.shots
    if name in TASKS:
        if not (sources.validation or sources.test or sources.mlm):
            own.refuse_map(sources.columns, name)
        kind, splits = TASKS[name].kind, benchmark.load_splits(name)
        if sources.kind not in (None, kind):
            raise InputError(f"{name} is a task of the kind {kind!r}. Leave --task out.")
        train = _few_of_benchmark(kind, splits, shots) if shots else splits["train"]
        return kind, splits | {"train": train}
    if name.isalnum() and not Path(name).is_file():
        raise InputError(
            f"There is no task or file {name!r}.{did_you_mean(name, TASKS)} "
            f"The tasks are {quoted(TASKS)}."
        )
    wanted = cast(Kind | None, sources.kind)
    options = sources.file_options | FileOptions(sheet=sources.sheet)
    kind, train = own.read_examples(name, wanted, columns=sources.columns, **options)
    if shots and kind != "intent":
        raise InputError(f"--shots counts examples of each intent, and {name} is not of intents.")
    return kind, {"train": k_shot(train, shots) if shots else train, "validation": [], "test": []}


def _mlm_texts(name: str, kind: Kind, sources: Sources) -> list[str]:
    """Read lines of text, a table with a `text` column, or a file in the task's own format."""
    if name == POOLED:
        return benchmark.pooled_texts()
    encoding, columns = sources.encoding, sources.columns
    source = Source(name, encoding=encoding)
    if source.suffix == ".txt":
        with source.text() as stream:
            texts = [line.strip() for line in stream]
        if kind == "top" and texts and trees.SEPARATOR in texts[0]:
            texts = [
                example.text for example in own.read_examples(name, kind, encoding=encoding)[1]
            ]
    elif kind == "state" and name.endswith("_dials.json"):
        dialogues: list[Dialogue] = own.read_examples(name, kind)[1]
        texts = [
            f"{turn.system} {turn.user}" for dialogue in dialogues for turn in dialogue.exchanges
        ]
    else:
        table = own.open_rows(name, columns=columns, **sources.file_options)
        rows = own.utterances(table, own.present_in(table, columns))
        texts = [row.prefix + row.text for row in rows]
    if not any(map(str.strip, texts)):
        raise InputError(f"{name}: there is no text for MLM.")
    return list(filter(str.strip, texts))


def gather(sources: Sources) -> NluCorpus:
    if sources.kind not in (None, *KINDS):
        raise InputError(f"--task must be one of {quoted(KINDS)}, not {sources.kind!r}.")
    if sources.shots is not None and sources.shots < 1:
        raise InputError(f"--shots must be at least 1, not {sources.shots}.")
    kind, splits = _training_splits(sources)
    for split, name in (("validation", sources.validation), ("test", sources.test)):
        if name:
            splits[split] = own.read_examples(
                name, kind, columns=sources.columns, **sources.file_options
            )[1]
    texts = _mlm_texts(sources.mlm, kind, sources) if sources.mlm else []
    return NluCorpus(kind, splits["train"], splits["validation"], splits["test"], texts)

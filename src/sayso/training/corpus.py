"""Reading conversations to train on: from files, folders of them, or public data sets."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sayso.datasets import store
from sayso.datasets.catalogue import DATASETS
from sayso.errors import InputError, SaysoError
from sayso.io.columns import map_fields
from sayso.io.entries import RecordReader
from sayso.io.numbers import is_missing, is_word, parse_column
from sayso.io.source import Source
from sayso.io.table import Row, Table, cell_at, normal_name
from sayso.notices import counted, inform, notice
from sayso.options import ReadOptions
from sayso.records import alternating
from sayso.scoring.rows import open_input
from sayso.text.typed import as_typed
from sayso.training.conversations import linked
from sayso.training.dialogues import CorpusDialogue
from sayso.training.public_corpora import recognise

RATING = "human"
"""The key, in `Dialogue.ratings`, of the column that `--human` names."""
RANK = "rank"
"""The column that orders the replies to one context, the lowest being the best."""
ASPECTS = {
    "relevance": ("relevance", "relevant", "maintains_context", "coherence"),
    "engagement": ("engagement", "engaging"),
}
"""The names of the columns that rate each of `quality`'s parts."""
_OTHER_RATINGS = {"label", RANK, *ASPECTS["relevance"], *ASPECTS["engagement"]}
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".gz")
_START_CHARACTERS = 8192


class _Part(NamedTuple):
    """One file of a corpus."""

    licence: str
    dialogues: list[CorpusDialogue]
    lacks_ratings: InputError | None = None


@dataclass(frozen=True)
class Corpus:
    name: str
    licence: str
    dialogues: list[CorpusDialogue]

    @property
    def is_rated(self) -> bool:
        return _is_rated(self.dialogues)


def read_corpora(names: Sequence[str], options: ReadOptions, human: str | None) -> list[Corpus]:
    """Read several, of which only some need have the column of ratings."""
    read = [(name, _parts(name, options, human)) for name in names]
    every = [part for _, parts in read for part in parts]
    errors = [part.lacks_ratings for part in every if part.lacks_ratings]
    if errors and not any(_is_rated(part.dialogues) for part in every if not part.lacks_ratings):
        raise errors[0]
    for name, parts in read:
        if lacking := [part for part in parts if part.lacks_ratings]:
            which = name if len(lacking) == len(parts) else f"Part of {name}"
            has_own = _is_rated(lacking[0].dialogues)
            reading = "with its main rating" if has_own else "as unrated conversations"
            notice(f"{which} has no column {human!r}, so it is read {reading}.")
    return [_joined(name, parts) for name, parts in read]


def read_corpus(name: str, options: ReadOptions, human: str | None = None) -> Corpus:
    return read_corpora([name], options, human)[0]


def _is_rated(dialogues: Iterable[CorpusDialogue]) -> bool:
    return any(RATING in dialogue.ratings for dialogue in dialogues)


def _parts(name: str, options: ReadOptions, human: str | None) -> list[_Part]:
    path = Path(name).expanduser()
    if name in DATASETS and not path.exists():
        dataset = DATASETS.get(name)
        part = _from_table(store.load(dataset), {}, human, main_rating=dataset.human)
        return [part._replace(licence=dataset.licence)]
    files = map(str, _files_in(path)) if path.is_dir() else [name]
    return [_from_file(file, options, human) for file in files]


def _joined(name: str, parts: Sequence[_Part]) -> Corpus:
    read = [replace(dialogue, corpus=name) for part in parts for dialogue in part.dialogues]
    usable = [dialogue for dialogue in read if len(dialogue.turns) > 1]
    if not usable:
        raise InputError(
            f"{name} holds no conversation of two turns or more. Give chat logs, or rows with a "
            "context and a response."
        )
    if short := len(read) - len(usable):
        notice(f"{name}: left out {counted(short, 'conversation')} with no reply to a turn.")
    return Corpus(name, "; ".join(dict.fromkeys(part.licence for part in parts)), usable)


def _start(source: Source) -> str:
    if source.head(4) in (b"PK\x03\x04", b"PAR1"):
        return ""
    with suppress(SaysoError), source.text() as stream:  # The table reader explains such faults.
        return stream.read(_START_CHARACTERS)
    return ""


def _files_in(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.iterdir()):
        if file.is_file() and not file.name.startswith(".") and ".sayso." not in file.name:
            is_about = file.stem.lower() == "readme"
            if file.suffix in _TABLES or (not is_about and recognise(_start(Source(file)))):
                yield file
            else:
                inform(f"Passed over {file}, which is no table or known corpus.")


def _from_file(name: str, options: ReadOptions, human: str | None) -> _Part:
    # Standard input and pipes can be opened only once.
    source = (
        Source(name, encoding=options.get("encoding"))
        if Path(name).expanduser().is_file()
        else None
    )
    public = recognise(_start(source)) if source and not options.get("map") else None
    if source is None or public is None:
        return _from_table(open_input(name, options, [human]), options, human)
    try:
        with source.text(newline="") as stream:
            return _Part(public.licence, [_tidied(dialogue) for dialogue in public.read(stream)])
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError, csv.Error) as error:
        raise InputError(
            f"{name} starts like a file of {public.name}, but does not go on like one "
            f"({type(error).__name__}: {error}). For a table of your own, name a column with --map."
        ) from None


def _ratings(table: Table, rows: Sequence[Row], rated: str | None) -> list[dict[str, float]]:
    """Read the column `rated`, and any of the other ratings that recipes know by name."""
    columns = {
        normal_name(column): column
        for column in table.columns
        if normal_name(column) in _OTHER_RATINGS
    }
    found: list[dict[str, float]] = [{} for _ in rows]
    for name, column in (({RATING: rated} if rated else {}) | columns).items():
        cells = [cell_at(row.cells, column) for row in rows]
        try:
            numbers = list(parse_column(table, column, cells, lambda index: rows[index].place))
        except InputError as error:
            if name == RATING:
                raise
            if not all(is_word(cell) or is_missing(cell) for cell in cells):
                notice(f"{error} Until then, the column is not used.")
            continue
        for ratings, number in zip(found, numbers, strict=True):
            ratings |= {} if math.isnan(number) else {name: number}
    return found


def _from_table(
    table: Table, options: ReadOptions, human: str | None, main_rating: str | None = None
) -> _Part:
    rated, lacks_ratings = main_rating, None
    try:
        rated = table.require(human, "--human") if human else rated
    except InputError as error:
        lacks_ratings = error
    taken = [rated] if rated else []
    mapping = map_fields(table, options.get("map", {}), taken=taken)
    if "response" not in mapping.fields and (reply := table.find("reply")):
        mapping = map_fields(table, {"response": reply, **options.get("map", {})}, taken=taken)
    mapping.require(("response", "context"), "training")
    mapping.check_unambiguous(("context", "response"))
    entries = list(RecordReader(table, mapping, {"context", "response"}))
    given, dialogues = _ratings(table, [entry.row for entry in entries], rated), []
    for record, ratings in zip((entry.record for entry in entries), given, strict=True):
        turns = (*alternating(record.context), record.response) if record.response else ()
        facts, others = tuple(record.source), tuple(record.references)
        dialogues.append(_tidied(CorpusDialogue(turns, "", facts, others, ratings=ratings)))
    return _Part("not stated", linked(dialogues), lacks_ratings)


def _tidied(dialogue: CorpusDialogue) -> CorpusDialogue:
    def tidy(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(as_typed, texts)))

    return replace(
        dialogue,
        turns=tidy(dialogue.turns),
        facts=tidy(dialogue.facts),
        alternatives=tidy(dialogue.alternatives),
        wrong_replies=tidy(dialogue.wrong_replies),
    )

"""Reading tables of predicted and true labels, and pairing their rows."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from sayso.errors import InputError, excerpt, quoted
from sayso.io.cells import as_text, as_texts, is_blank
from sayso.io.entries import Entry
from sayso.io.table import Row, Table, cell_at
from sayso.nlu.data import own, trees
from sayso.nlu.data.spans import as_spans
from sayso.nlu.examples import SlotExample, TopExample
from sayso.notices import counted, notice
from sayso.records import Record
from sayso.scoring.layout import Layout, survey

_LABELS = ("intent", "label", "category", "slots", "labels", "tree")
_PREDICTED = (
    *(f"{word}_{name}" for word in ("predicted", "pred") for name in _LABELS),
    *("predicted", "prediction", "pred", "y_pred"),
)
_TRUE = (
    *(f"{word}_{name}" for word in ("true", "gold", "expected") for name in _LABELS),
    *("true", "gold", "expected", "actual", "truth", "y_true"),
)
_WRITTEN_BY_PREDICT = ("intent", "slots")
KNOWN_COLUMNS = (*_PREDICTED, *_TRUE, *own.KNOWN_COLUMNS)

Shape = Literal["intent", "slot", "top"]


@dataclass(frozen=True)
class Predictions:
    """Rows of one or more models. A label is an intent, a set of spans, or a `TopExample`."""

    shape: Shape
    true: list[Any]
    by_system: dict[str, list[Any]]
    texts: list[str]
    """Empty strings if the table has no text."""
    places: list[str]
    mappings: list[dict[str, Any]]
    clusters: list[int]
    """Each row's independent item."""
    items_from: str | None

    def only(self, rows: Sequence[int]) -> "Predictions":
        def kept(values: list[Any]) -> list[Any]:
            return [values[row] for row in rows]

        return replace(
            self,
            true=kept(self.true),
            by_system={name: kept(labels) for name, labels in self.by_system.items()},
            texts=kept(self.texts),
            places=kept(self.places),
            clusters=kept(self.clusters),
        )


def _one_column(table: Table, flag: str, taken: Sequence[str], *groups: Sequence[str]) -> str:
    """Take the only candidate of the first group of names that has any."""
    what = f"the {flag.removeprefix('--')} labels"
    for names in groups:
        found = [column for column in map(table.find, names) if column and column not in taken]
        if len(found) > 1:
            raise InputError(f"{table.name}: {what} could be {quoted(found)}. Choose with {flag}.")
        if found:
            return found[0]
    raise InputError(
        f"{table.name}: no column for {what}. Name it with {flag} COLUMN. "
        f"The columns are {quoted(table.columns)}."
    )


def _may_judge(true: str, predicted: str) -> bool:
    """A table may hold both intents and slots. Neither is the truth for the other."""
    return {true.rpartition("_")[2], predicted.rpartition("_")[2]} != {"intent", "slots"}


def _columns(table: Table, true: str | None, predicted: Sequence[str]) -> tuple[str, list[str]]:
    truth = [table.require(true, "--true")] if true else []
    models = list(dict.fromkeys(table.require(name, "--predicted") for name in predicted))
    if not models:
        models = [_one_column(table, "--predicted", truth, _PREDICTED, _WRITTEN_BY_PREDICT)]
    groups = ([name for name in names if _may_judge(name, models[0])] for names in (_TRUE, _LABELS))
    truth = truth or [_one_column(table, "--true", models, *groups)]
    if truth[0] in models:
        raise InputError(f"{table.name}: {truth[0]!r} cannot be both true and predicted.")
    return truth[0], models


def _shape(values: Sequence[Any]) -> Shape:
    for value in values:
        text = value.strip() if isinstance(value, str) else ""
        if trees.is_parse(text):
            return "top"
        if isinstance(value, list | tuple) or text.replace(" ", "").startswith(("[]", "[{")):
            return "slot"
    return "intent"


def _parse(value: Any, text: str | None, tags: Any) -> TopExample | str:
    """Read a tree, or what `predict` writes: the root intent, and a tag for each word."""
    if is_blank(value):
        return ""
    if trees.is_parse(as_text(value)) or tags is None or text is None:
        return trees.read_parse(as_text(value))
    return TopExample(tuple(text.split()), tuple(as_texts(tags)), as_text(value))


def _label(shape: Shape, value: Any, text: str | None, tags: Any) -> Any:
    if shape == "intent":
        return own.as_label(value)
    if shape == "top":
        return _parse(value, text, tags)
    spans = as_spans(value, text)
    return frozenset(spans if text is None else SlotExample(text, spans).trimmed_spans)


def _read(
    table: Table, true: str | None, predicted: Sequence[str], text: str | None
) -> Predictions:
    truth, models = _columns(table, true, predicted)
    text = table.require(text, "--text") if text else own.first_column(table, own.TEXT_COLUMNS)
    rows = list(table)
    cells = {name: [cell_at(row.cells, name) for row in rows] for name in (truth, *models)}
    texts = (
        [utterance.text for utterance in own.utterances(table, {"text": text})]
        if text
        else [""] * len(rows)
    )
    shape = _shape([value for values in cells.values() for value in values])
    labels: dict[str, list[Any]] = {name: [] for name in cells}
    for name, values in cells.items():
        tags = name.removesuffix("intent") + "tags"
        for row, value, utterance in zip(rows, values, texts, strict=True):
            with own.reading(table.name, f"{row.place}, column {name!r}"):
                given = utterance if text else None
                labels[name].append(_label(shape, value, given, row.cells.get(tags)))
    mapping = {"name": table.name, "true": truth, "predicted": models, "text": text}
    places = [row.place for row in rows]
    layout = _layout(table, taken=[truth, *models])
    items = layout.clusters.tolist(), layout.items_from
    return Predictions(shape, labels.pop(truth), labels, texts, places, [mapping], *items)


def _layout(table: Table, taken: Sequence[str]) -> Layout:
    """Group rows by `item` or `id` alone, since different people do send the same short text."""
    found = {field: table.find(field) for field in ("item", "id")}
    columns = {field: name for field, name in found.items() if name and name not in taken}

    def entry(row: Row) -> Entry:
        keys: dict[str, Any] = {
            field: None if is_blank(value := cell_at(row.cells, name)) else str(value)
            for field, name in columns.items()
        }
        return Entry(row, Record("", **keys))

    return survey(map(entry, table), table.name, columns, expect_responses=False)


def _ids(table: Table) -> list[Hashable] | None:
    if not (column := table.find("id")):
        return None
    ids: list[Hashable] = [own.as_label(cell_at(row.cells, column)) for row in table]
    return ids if all(ids) and len(set(ids)) == len(ids) else None


def _numbered(keys: Sequence[Hashable]) -> list[Hashable]:
    """Tell repeats apart, so that the second of one file pairs with the second of another."""
    seen: Counter[Hashable] = Counter()
    numbered: list[Hashable] = []
    for key in keys:
        seen[key] += 1
        numbered.append((key, seen[key]))
    return numbered


def _keys(tables: Sequence[Table], read: Sequence[Predictions]) -> tuple[str, list[list[Hashable]]]:
    ids = [found for table in tables if (found := _ids(table))]
    if len(ids) == len(tables):
        return "id", ids
    if all(any(predictions.texts) for predictions in read):
        texts = (
            zip(map(as_text, predictions.texts), predictions.true, strict=True)
            for predictions in read
        )
        return "text and true label", [_numbered(list(pairs)) for pairs in texts]
    if len({table.size for table in tables}) > 1:
        sizes = ", ".join(f"{table.name} has {counted(table.size, 'row')}" for table in tables)
        raise InputError(f"{sizes}. To pair them, give each an `id` or a `text` column (--text).")
    return "position", [list(range(table.size)) for table in tables]


def _names(tables: Sequence[Table]) -> list[str]:
    stems = [Path(table.name).name.partition(".")[0] for table in tables]
    for names in (stems, [table.name for table in tables]):
        if len(set(names)) == len(names):
            return names
    return [f"{table.name} ({number})" for number, table in enumerate(tables, 1)]


def _paired(tables: Sequence[Table], read: Sequence[Predictions]) -> Predictions:
    by, keys = _keys(tables, read)
    positions = [{key: row for row, key in enumerate(listed)} for listed in keys]
    shared = [key for key in keys[0] if all(key in rows for rows in positions)]
    if not shared:
        raise InputError(
            f"{quoted(table.name for table in tables)} have no row in common, by {by}."
        )
    sides = [
        predictions.only([rows[key] for key in shared])
        for predictions, rows in zip(read, positions, strict=True)
    ]
    first, by_system = sides[0], {}
    for table, name, side in zip(tables, _names(tables), sides, strict=True):
        for row, (wanted, found) in enumerate(zip(first.true, side.true, strict=True)):
            if wanted != found:
                raise InputError(
                    f"{tables[0].name}, {first.places[row]}, and {table.name}, {side.places[row]}, "
                    f"pair by {by}, but their true labels differ. Use one test set for both."
                )
        if unpaired := table.size - len(shared):
            notice(f"{table.name}: left out {counted(unpaired, 'row')} with no pair, by {by}.")
        for column, labels in side.by_system.items():
            by_system[name if len(side.by_system) == 1 else f"{name}: {column}"] = labels
    mappings = [side.mappings[0] | {"paired_by": by} for side in sides]
    return replace(first, by_system=by_system, mappings=mappings)


def _note_odd_intents(found: Predictions) -> None:
    own.note_lookalikes(set(found.true).union(*found.by_system.values()))
    for name, labels in found.by_system.items():
        if not set(labels) & set(found.true):
            notice(f"{name}: no predicted intent is among the true ones. Check the columns.")


def _check_words(found: Predictions) -> None:
    for name, parses in found.by_system.items():
        for place, parse, true in zip(found.places, parses, found.true, strict=True):
            if parse and parse.words != true.words:
                raise InputError(
                    f"{name}, {place}: the words {excerpt(parse.text)} are not the true tree's, "
                    f"{excerpt(true.text)}. Split the text into words as the tree does."
                )


def read_predictions(
    tables: Sequence[Table], true: str | None, predicted: Sequence[str], text: str | None
) -> Predictions:
    read = [_read(table, true, predicted, text) for table in tables]
    found = _paired(tables, read) if len(read) > 1 else read[0]
    labelled = [row for row, label in enumerate(found.true) if label != ""]
    if not labelled or not any(found.true):
        raise InputError(f"{tables[0].name}: {found.mappings[0]['true']!r} holds no true labels.")
    if unlabelled := len(found.true) - len(labelled):
        notice(f"Left out {counted(unlabelled, 'row')} with no true label.")
        found = found.only(labelled)
    for name, labels in found.by_system.items():
        if blank := labels.count(""):
            notice(f"{name}: no prediction in {counted(blank, 'row')}. That counts as wrong.")
    if found.shape == "intent":
        _note_odd_intents(found)
    elif found.shape == "top":
        _check_words(found)
    return found

"""`sayso nlu predict` and `sayso nlu submit`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

from sayso.errors import InputError, quoted
from sayso.io.atomic import check_output, write_text
from sayso.io.table import Row, Table
from sayso.io.writers import write_table, writer_for
from sayso.models.hardware import Hardware
from sayso.nlu.data import benchmark, multiwoz, own
from sayso.nlu.models.base import Model
from sayso.nlu.models.folder import CARD, load_model, read_card
from sayso.nlu.models.intents import IntentClassifier
from sayso.nlu.models.tagging import OUTSIDE
from sayso.nlu.state.model import StateTracker
from sayso.nlu.tasks import FEW_SHOT_RUNS, TASKS
from sayso.notices import counted, inform, notice
from sayso.options import FileOptions

_ROWS_AT_ONCE = 5000


def _free_name(table: Table, name: str) -> str:
    """Keep an input column of the same name, which is likely to hold the true labels."""
    if table.find(name) is None:
        return name
    other = f"predicted_{name}"
    if table.find(other) is not None:
        raise InputError(f"{table.name} has both {name!r} and {other!r}. Rename one of them.")
    notice(f"{table.name} has a column {name!r}, so the model's is {other!r}.")
    return other


def _predict_states(folder: Path, data: str, output: Path, hardware: Hardware) -> None:
    """A state tracker reads dialogues in place of a table. Write a row for each user turn."""
    path = Path(data).expanduser()
    check_output(output, [path, path.parent / multiwoz.ACTS_FILE, folder / CARD])
    _, dialogues = own.read_examples(path, "state")
    if not any(dialogue.exchanges for dialogue in dialogues):
        raise InputError(f"{path}: no dialogue has a turn.")
    rows = cast(StateTracker, load_model(folder, hardware)).predictions(dialogues)
    write_table(output, Table.of(str(path), rows))
    inform(f"Wrote {output}: the state after each of {counted(len(rows), 'user turn')}.")


def predict(
    folder: Path,
    data: str,
    output: Path,
    hardware: Hardware,
    *,
    examples: str | None = None,
    columns: own.ColumnMap = own.UNMAPPED,
    **options: Unpack[FileOptions],
) -> None:
    """Write each row with its prediction. `examples` are more labelled intents to go by."""
    folder, output = folder.expanduser(), output.expanduser()
    writer_for(output)
    kind = read_card(folder)["kind"]
    if examples and kind != "intent":
        raise InputError(f"--examples is for intents, and {folder} is for {kind!r}.")
    if kind == "state":
        own.refuse_map(columns, "dialogues")
        _predict_states(folder, data, output, hardware)
        return
    table = own.open_rows(data, columns=columns, **options)
    check_output(output, [*table.paths, folder / CARD, *([Path(examples)] if examples else [])])
    utterances = own.utterances(table, columns)
    model = load_model(folder, hardware)
    names = {name: _free_name(table, name) for name in model.columns([])}
    if isinstance(model, IntentClassifier):
        model.pooler.note_cuts([utterance.text for utterance in utterances])
        if not model.scope:
            notice(
                f"{folder} has no threshold, so there is no out_of_scope column. To get one, train "
                "again with --overwrite, and with --val_data_path if you fine-tune."
            )
        if examples:
            more = own.open_rows(examples, encoding=options.get("encoding"), columns=columns)
            its_own = own.present_in(more, columns)
            model.add(own.read_examples(more, "intent", columns=its_own)[1])
    added: dict[str, list[Any]] = {name: [] for name in names.values()}
    for start in range(0, table.size, _ROWS_AT_ONCE):
        if start:
            inform(f"Predicting: {start:,} of {table.size:,} rows")
        for name, values in model.columns(utterances[start : start + _ROWS_AT_ONCE]).items():
            added[names[name]] += values
    if blank := sum(not utterance.text.strip() for utterance in utterances):
        notice(f"{table.name}: {counted(blank, 'row')} with no text got no prediction.")

    def rows() -> Iterator[Row]:
        for index, (place, cells) in enumerate(table):
            yield Row(place, {**cells, **{name: values[index] for name, values in added.items()}})

    write_table(output, replace(table, columns=(*table.columns, *added), read=rows))
    inform(f"Wrote {output}: {counted(table.size, 'row')}, with {quoted(added)}.")


def _runs(entries: Sequence[str], *, few: bool) -> dict[str, list[Path]]:
    """Read `DIR` and `TASK=DIR`. A folder of model folders stands for those."""
    runs: dict[str, list[Path]] = defaultdict(list)
    for entry in entries:
        named, equals, rest = entry.partition("=")
        is_named = bool(equals) and named in TASKS
        given = Path(rest if is_named else entry).expanduser()
        inner = [card.parent for card in sorted(given.glob(f"*/{CARD}"))]
        for folder in [given] if (given / CARD).exists() or not inner else inner:
            card = read_card(folder)
            task, shots = card["training"].get("task"), card["training"].get("shots")
            if task and is_named and task != named:
                raise InputError(f"{folder} was trained on {task}, not on {named}.")
            if task and few and not (shots and shots <= 10):
                raise InputError(
                    f"{folder} saw more than the few-shot split. Train with --shots 10."
                )
            task = named if is_named else task
            if task not in TASKS:
                raise InputError(f"{folder} was trained on a file. Name its task: TASK={folder}.")
            if card["kind"] != TASKS[task].kind:
                raise InputError(f"{folder} is for {card['kind']!r}, which {task} is not.")
            if any(folder.samefile(other) for other in runs[task]):
                raise InputError(f"{folder} is given twice.")
            runs[task].append(folder)
    for task, folders in runs.items():
        if len(folders) != (FEW_SHOT_RUNS if few else 1):
            raise InputError(
                f"{task} has {counted(len(folders), 'model')}. A submission takes one, or with "
                f"--few {FEW_SHOT_RUNS}, which `sayso nlu train --shots 10 --repeat 5` makes."
            )
    return runs


def _check_labels(model: Model[Any], test: Sequence[Any], fault: str) -> None:
    wanted = model.labels_of(test)
    for key in ("intents", "tags", "slots"):
        if key in wanted and set(wanted[key]).intersection(model.labels[key]) <= {OUTSIDE}:
            raise InputError(f"{fault}: it knows none of that task's {key}.")


def submit(entries: Sequence[str], output: Path, hardware: Hardware, *, few: bool = False) -> None:
    runs = _runs(entries, few=few)
    check_output(output, [folder / CARD for folders in runs.values() for folder in folders])
    submission = {}
    for task, folders in runs.items():
        test, predictions = benchmark.load_split(task, "test"), []
        for folder in folders:
            inform(f"{task}: predicting {len(test):,} examples with {folder}")
            model = load_model(folder, hardware)
            _check_labels(model, test, f"{folder} is not a model of {task}")
            predictions.append(model.submission(test))
        submission[task] = predictions if few else predictions[0]
    if absent := [task for task in TASKS if task not in runs]:
        notice(f"The leaderboard wants all seven tasks, and this lacks {quoted(absent)}.")
    write_text(output, json.dumps(submission) + "\n")
    inform(f"Wrote {output}. Score it with `sayso nlu evaluate{' --few' * few} {output}`.")

"""Reading a DialoGLUE submission."""

import json
import re
from collections.abc import Mapping
from typing import Any

from sayso.errors import InputError, did_you_mean, excerpt, quoted
from sayso.io.limits import check_held_whole
from sayso.io.source import Source
from sayso.nlu.tasks import FEW_SHOT_RUNS, TASKS, Task
from sayso.notices import notice

Runs = list[list[Any]]
"""One task's predictions: a list for each run."""

_TASK_KEYS = {*TASKS, *(task.folder for task in TASKS.values())}
_OPENING = re.compile(r'\s*\{\s*"(\w+)"\s*:\s*\[')
_SPAN = re.compile(r".+:\d{1,9}-\d{1,9}", re.ASCII)


def read_submission(source: Source) -> dict[str, Any] | None:
    """Return None if the file is no JSON object with a task for a key, and so may be a table."""
    if b"{" not in source.head(256) or source.head(4) in (b"PK\x03\x04", b"PAR1"):
        return None
    check_held_whole(source.name, source.size)
    with source.text() as stream:
        text = stream.read()
    try:
        content = json.loads(text, object_pairs_hook=lambda pairs: _object(source.name, pairs))
    except json.JSONDecodeError as error:
        if (opening := _OPENING.match(text)) and opening[1] in _TASK_KEYS:
            raise InputError(
                f"{source.name}, line {error.lineno}, column {error.colno}: "
                f"this is not valid JSON ({error.msg})."
            ) from None
        return None
    except (RecursionError, ValueError):  # The table reader explains these.
        return None
    is_submission = isinstance(content, dict) and _TASK_KEYS & {key.lower() for key in content}
    return content if is_submission else None


def _object(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        keys = [key for key, _ in pairs]
        if twice := [key for key in TASKS if keys.count(key) > 1]:
            raise InputError(f"{name}: {quoted(twice)} is given twice. Keep one.")
    return content


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def check_entry(task: Task, entry: Any) -> None:
    """An entry of the wrong shape is a ValueError. MultiWOZ's records are checked as read."""
    if task.kind == "intent":
        fits, shape = isinstance(entry, str), "an intent's name"
    elif task.kind == "slot":
        fits = _is_texts(entry) and all(map(_SPAN.fullmatch, entry))
        shape = 'a list of spans like ["time:1-2"]'
    else:
        fits = isinstance(entry, list) and len(entry) == 2
        fits = fits and isinstance(entry[0], str) and _is_texts(entry[1])
        shape = "[intent, [a tag for each WordPiece]]"
    if not fits:
        raise ValueError(f"expected {shape}, found {excerpt(json.dumps(entry))}")


def _runs(place: str, value: Any, *, few: bool) -> Runs:
    if not isinstance(value, list):
        raise InputError(f"{place}: expected a list of predictions, found {excerpt(value)}.")
    # No list of predictions is this short, and also made of lists this long.
    holds_runs = len(value) < 100 and all(isinstance(run, list) for run in value)
    if not few:
        if holds_runs and any(len(run) > 20 for run in value):
            raise InputError(
                f"{place}: this is a list of runs. For a few-shot submission, add --few."
            )
        return [value]
    if not holds_runs:
        raise InputError(
            f"{place}: with --few, each task has a list of {FEW_SHOT_RUNS} runs, and each run is "
            "a list of predictions. For a single run, leave out --few."
        )
    if len(value) < FEW_SHOT_RUNS:
        raise InputError(f"{place}: --few needs {FEW_SHOT_RUNS} runs, and there are {len(value)}.")
    if len(value) > FEW_SHOT_RUNS:
        notice(f"{place}: of {len(value)} runs, the leaderboard takes the first {FEW_SHOT_RUNS}.")
    return value[:FEW_SHOT_RUNS]


def runs_by_task(name: str, submission: Mapping[str, Any], *, few: bool) -> dict[Task, Runs]:
    for key in submission:
        if key not in TASKS:
            raise InputError(
                f"{name}: {excerpt(key)} is not a task.{did_you_mean(key, TASKS)} "
                f"A submission's keys are {quoted(TASKS)}."
            )
    given = dict(submission)
    if given.get("multiwoz") == [] and len(given) > 1:  # As in the leaderboard's own gold.
        del given["multiwoz"]
    if absent := [key for key in TASKS if key not in given]:
        notice(f"{name} has nothing for {', '.join(absent)}, so there is no average.")
    return {
        task: _runs(f"{name}, {key}", given[key], few=few)
        for key, task in TASKS.items()
        if key in given
    }

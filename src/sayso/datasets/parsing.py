"""Small readers that the data sets' loaders share."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from sayso.datasets.store import UnavailableError
from sayso.errors import install_line, is_installed
from sayso.io.formats.delimited import allow_long_cells
from sayso.io.table import normal_name


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")


def read_json_lines(path: Path) -> Iterator[Any]:
    return (json.loads(line) for line in read_lines(path) if line.strip())


def read_csv(path: Path, **dialect: Any) -> list[dict[str, str]]:
    """Read rows by header, without the unnamed index column that pandas writes."""
    allow_long_cells()
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = csv.DictReader(stream, **dialect)
        return [{key: value for key, value in row.items() if key} for row in rows]


def read_workbook(path: Path) -> Iterator[dict[str, Any]]:
    """Read the rows of every sheet, by that sheet's header."""
    if not is_installed("openpyxl"):
        raise UnavailableError(f"{path.name} needs openpyxl: {install_line('tables')}")
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as workbook:
        for sheet in workbook:
            header, *rows = sheet.values
            yield from (dict(zip(map(str, header), row, strict=False)) for row in rows)


def rating_columns(ratings: Mapping[str, Iterable[Any]]) -> dict[str, Any]:
    """Give each quality its mean and its single ratings. Answers in words are left out."""
    columns: dict[str, Any] = {}
    for quality, answers in ratings.items():
        numbers = [answer for answer in answers if isinstance(answer, int | float)]
        columns[normal_name(quality)] = sum(numbers) / len(numbers) if numbers else None
        columns[f"{normal_name(quality)}_raters"] = numbers
    return columns


def by_quality(raters: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    ratings: dict[str, list[Any]] = {}
    for rater in raters:
        for quality, answer in rater.items():
            ratings.setdefault(quality, []).append(answer)
    return ratings


def split_at_last_reply(transcript: str) -> dict[str, Any]:
    """Take the last system turn of a "User: ... System: ..." transcript as the response.

    A line with neither prefix continues the turn before it. Empty turns are dropped.
    """
    turns: list[dict[str, str]] = []
    for line in transcript.split("\n"):
        speaker, colon, text = line.partition(":")
        if colon and speaker in ("User", "System"):
            turns.append({"speaker": speaker.lower(), "text": text.strip()})
        elif turns:
            turns[-1]["text"] = f"{turns[-1]['text']}\n{line}".strip()
    turns = [turn for turn in turns if turn["text"]]
    replies = [index for index, turn in enumerate(turns) if turn["speaker"] == "system"]
    if not replies:
        return {"context": turns, "response": ""}
    return {"context": turns[: replies[-1]], "response": turns[replies[-1]]["text"]}

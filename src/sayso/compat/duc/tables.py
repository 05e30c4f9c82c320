"""Reading the score tables of the reference-subset study (Shapira et al., EMNLP 2018)."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from sayso.compat.duc.files import HumanScores
from sayso.errors import InputError, excerpt, quoted
from sayso.io.numbers import parse_number
from sayso.io.source import Source
from sayso.io.table import normal_name
from sayso.notices import notice

METRICS = ("R1", "R2", "R3", "R4", "RSU", "RL", "RW", "RS")
MEASURES = ("recall", "precision", "f1")
_COLUMN = re.compile(r"([0-9]{1,9})(?:[.,]0+)?(?:_([rpf]))?")

RougeScores = dict[tuple[str, str, str, int], float]
"""By system, metric, measure and length. NaN is a missing score."""
Column = tuple[int, str | None]
Key = TypeVar("Key")


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each row with its place. The header's first cell tells the separator."""
    lines = list(Source(path).lines(newline=""))
    header = next((index for index, line in enumerate(lines) if _label_in(line)), len(lines))
    separator = max(",;\t|", key="".join(lines[header : header + 1]).count)
    reader = csv.reader(lines[header:], delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield f"{path}, line {header + reader.line_num}", [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {header + reader.line_num}: {error}.") from None


def _label_in(line: str) -> bool:
    names = {normal_name(cell.strip(' "')) for cell in re.split(r"[,;\t|]", line.strip())}
    return bool(names & {"system_name", "rouge_type"})


def _labelled_rows(path: Path, label: str) -> Iterator[tuple[str, str, dict[Column, float]]]:
    """Yield each row's place, its cell under `label`, and its numbers by length and letter."""
    rows = _rows(path)
    place, header = next(rows, ("", []))
    names = [normal_name(cell) for cell in header]
    if label.lower() not in names:
        raise InputError(f"{path}: expected a header with {label} and the summary lengths.")
    label_at, columns = names.index(label.lower()), dict[int, Column]()
    for column, cell in enumerate(header):
        match = _COLUMN.fullmatch(names[column])
        if match and bool(match[2]) == (label == "ROUGE_type"):
            columns[column] = (int(match[1]), match[2])
        elif re.search(r"\d", cell):
            example = "050_r" if label == "ROUGE_type" else "050"
            raise InputError(f"{place}: {excerpt(cell)} is not a length, such as {example}.")
    if others := [
        cell for column, cell in enumerate(header) if cell and column not in (label_at, *columns)
    ]:
        notice(f"{path}: skipped columns that name no length: {quoted(others)}.")
    if len(set(columns.values())) < len(columns):
        raise InputError(f"{place}: two columns have the same name.")
    for place, cells in rows:
        stray = any(
            cell for column, cell in enumerate(cells) if not any(header[column : column + 1])
        )
        only_label = not any(cell for column, cell in enumerate(cells) if column in columns)
        if stray or len(cells) <= (label_at if only_label else max([label_at, *columns])):
            raise InputError(f"{place}: the cells do not line up with the header's.")
        if not cells[label_at]:
            raise InputError(f"{place}: there is nothing under {label}.")
        # No score has thousands, so a comma is a decimal mark. A spreadsheet makes system 7 "7.0".
        name = re.sub(r"^([0-9]+)[.,]0+$", r"\1", cells[label_at])
        try:
            texts = (
                {}
                if only_label
                else {column: cells[column_index] for column_index, column in columns.items()}
            )
            numbers = {key: parse_number(text.replace(",", ".")) for key, text in texts.items()}
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
        yield place, name, numbers


def _add(scores: dict[Key, float], new: dict[Key, float], place: str, what: str) -> None:
    if scores.keys() & new.keys():
        raise InputError(f"{place}: {what} appears for a second time.")
    scores |= new


def read_human_scores(path: Path) -> HumanScores:
    scores: HumanScores = {}
    for place, system, numbers in _labelled_rows(path, "system_name"):
        new = {(system, length): value for (length, _), value in numbers.items()}
        _add(scores, new, place, f"system {excerpt(system)}")
    return {key: value for key, value in scores.items() if not math.isnan(value)}


def read_rouge_scores(path: Path) -> RougeScores:
    scores: RougeScores = {}
    measure_of: dict[str | None, str] = {measure[0]: measure for measure in MEASURES}
    system = None
    for place, name, numbers in _labelled_rows(path, "ROUGE_type"):
        metric = name.upper()
        if not numbers and metric not in METRICS:
            system = name
        elif system is None or metric not in METRICS:
            raise InputError(
                f"{place}: expected a system's name alone, and below it rows for "
                f"{', '.join(METRICS)}; found {excerpt(name)}."
            )
        else:
            new = {
                (system, metric, measure_of[letter], length): value
                for (length, letter), value in numbers.items()
            }
            _add(scores, new, place, f"{metric} of system {excerpt(system)}")
    return scores

"""The Document Understanding Conferences' folders of summaries, and their tables of judgements."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from sayso.errors import InputError
from sayso.io.numbers import parse_number
from sayso.io.source import Source
from sayso.notices import counted, notice

_FILE_NAME = re.compile(r"([^.]+)\.M\.([0-9]{3})(?<!000)\.([^.]+)\.(\w[\w-]*)(?:\.(?i:html?|txt))?")
_SINGLE_DOCUMENT = re.compile(r"[^.]+\.P\.")
_FIELDS_2002, _FIRST_UNIT_2001 = 33, 17

HumanScores = dict[tuple[str, int], float]
"""By system and length."""


class Summary(NamedTuple):
    path: Path
    topic: str
    length: int
    author: str


def files_in(folder: Path) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: cannot be listed ({error.strerror or error}).") from None
    return sorted(filter(Path.is_file, visible), key=lambda path: path.name)


def list_summaries(folder: Path) -> list[Summary]:
    """List the multi-document summaries, in the order of their file names."""
    found: dict[tuple[str, ...], Summary] = {}
    strays = []
    for path in files_in(folder):
        if match := _FILE_NAME.fullmatch(path.name):
            if twin := found.get(match.groups()):
                raise InputError(f"{twin.path} and {path} are the same summary. Keep one.")
            found[match.groups()] = Summary(path, match[1], int(match[2]), match[4])
        elif not _SINGLE_DOCUMENT.match(path.name):
            strays.append(path.name)
    pattern = "TOPIC.M.LENGTH.SELECTOR.AUTHOR.html, such as D070.M.050.G.19.html"
    if not found:
        raise InputError(f"{folder}: no file is named {pattern}.")
    if strays:
        skipped = f"{counted(len(strays), 'file')} (first {strays[0]})"
        notice(f"{folder}: skipped {skipped} not named {pattern}.")
    return list(found.values())


def _judgement(text: str, most: int) -> float:
    value = parse_number(text)
    if not 0 <= value <= most:
        raise ValueError(f"{text!r} is not a rating from 0 to {most}")
    return value


def _coverage_2001(fields: Sequence[str]) -> tuple[str, float]:
    units = int(fields[14]) if len(fields) > _FIRST_UNIT_2001 and fields[14].isdecimal() else 0
    if not units or len(fields) != _FIRST_UNIT_2001 + 3 * units:
        raise ValueError("expected 17 fields, then three for each unit that the 15th counts")
    return fields[7], fmean(_judgement(text, 4) for text in fields[_FIRST_UNIT_2001 + 1 :: 3])


def _coverage_2002(fields: Sequence[str]) -> tuple[str, float]:
    if len(fields) != _FIELDS_2002:
        raise ValueError(f"expected {_FIELDS_2002} fields, not {len(fields)}")
    return fields[8], _judgement(fields[27], 1)


def read_judgements(path: Path, year: int) -> HumanScores:
    """Average each system's coverage over the topics judged, at each length."""
    lines = [(number, line.split()) for number, line in enumerate(Source(path).lines(), 1)]
    first = next((fields for _, fields in lines if fields), [])
    if year == 2002 and not (len(first) == _FIELDS_2002 and first[1] in ("M", "P")):
        # A legend comes first, and ends at a blank line.
        lines = lines[next((index for index, (_, fields) in enumerate(lines) if not fields), 0) :]
    by_topic: defaultdict[tuple[str, int], dict[str, float]] = defaultdict(dict)
    repeats = []
    for number, fields in lines:
        if fields[1:2] == ["M"]:
            try:
                system, score = (_coverage_2001 if year == 2001 else _coverage_2002)(fields)
                topics = by_topic[system, int(fields[3])]
            except ValueError as error:
                raise InputError(
                    f"{path}, line {number}: {error}. Is this the table of DUC {year}?"
                ) from None
            repeats += [number] if fields[0] in topics else []
            topics[fields[0]] = score
    if not by_topic:
        raise InputError(f"{path}: no line has M as its second field, between blanks.")
    if repeats:
        notice(
            f"{path}: {counted(len(repeats), 'repeated judgement')} (first on line {repeats[0]}). "
            "As in the study, the last one counts."
        )
    return {key: fmean(topics.values()) for key, topics in by_topic.items()}

"""What the judge is asked to grade, read from TOML."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal

from sayso.errors import InputError, did_you_mean
from sayso.records import Record

SHOWN_FIELDS = ("instructions", "context", "source", "references", "tool_calls")
_EXAMPLE_TEXTS = ("response", "context", "source", "references")
_MOST_GRADES = 101


@dataclass(frozen=True)
class Example:
    record: Record
    score: int
    reason: str


@dataclass(frozen=True)
class Rubric:
    criterion: str
    scale: tuple[int, int] = (1, 5)
    levels: Mapping[int, str] = field(default_factory=dict)
    examples: tuple[Example, ...] = ()
    needs: tuple[str, ...] = ()
    uses: tuple[str, ...] = SHOWN_FIELDS
    level: Literal["turn", "dialogue"] = "turn"
    threshold: float = 0.5

    @property
    def grades(self) -> range:
        return range(self.scale[0], self.scale[1] + 1)

    def share(self, grade: float) -> float:
        return (grade - self.scale[0]) / (self.scale[1] - self.scale[0])


@cache
def built_in_rubrics() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("rubrics.toml").read_text("utf-8"))


def _is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list | tuple) and all(type(item) is kind for item in value)


def _expect(holds: object, message: str) -> None:
    if not holds:
        raise ValueError(message)


def _known_keys(table: Mapping[str, Any], known: list[str]) -> None:
    for key in table:
        hint = did_you_mean(key, known) or f" The keys are {', '.join(known)}."
        _expect(key in known, f"unknown key {key!r}.{hint}".removesuffix("."))


def _example(table: Mapping[str, Any], grades: range) -> Example:
    _known_keys(table, [*_EXAMPLE_TEXTS, "score", "reason"])
    texts = {key: table[key] for key in _EXAMPLE_TEXTS if key in table}
    _expect(
        isinstance(table.get("response"), str)
        and all(isinstance(text, str) or _is_list_of(text, str) for text in texts.values())
        and type(table.get("score")) is int
        and table["score"] in grades,
        "each example needs a response, texts in quotes, and a score on the scale",
    )
    return Example(Record(**texts), table["score"], str(table.get("reason", "...")))


def _checked(table: Mapping[str, Any]) -> Rubric:
    _known_keys(table, [key.name for key in fields(Rubric)])
    given = vars(Rubric("")) | dict(table)
    criterion, scale, levels = given["criterion"], given["scale"], given["levels"]
    _expect(isinstance(criterion, str) and criterion.strip(), 'it needs criterion = "..."')
    _expect(
        _is_list_of(scale, int) and len(scale) == 2 and 0 < scale[1] - scale[0] < _MOST_GRADES,
        "scale must be two whole numbers, the worst grade and then the best, as in [1, 5]",
    )
    grades = range(scale[0], scale[1] + 1)
    _expect(
        isinstance(levels, dict) and levels.keys() <= set(map(str, grades)),
        'levels must be a table of grades on the scale, as in levels.1 = "..."',
    )
    _expect(_is_list_of(given["examples"], dict), "write each example under [[examples]]")
    for key in ("needs", "uses"):
        _expect(
            _is_list_of(given[key], str), f'{key} must list fields or columns, as in ["source"]'
        )
    _expect(given["level"] in ("turn", "dialogue"), 'level must be "turn" or "dialogue"')
    _expect(
        type(given["threshold"]) in (int, float) and 0 <= given["threshold"] <= 1,
        "threshold must be from 0 to 1",
    )
    given |= {key: tuple(given[key]) for key in ("scale", "needs", "uses")}
    given["levels"] = {grade: str(levels[str(grade)]) for grade in grades if str(grade) in levels}
    given["examples"] = tuple(_example(example, grades) for example in given["examples"])
    return Rubric(**given)


def load_rubric(name: str) -> Rubric:
    """Take a built-in's name, or a file's path."""
    if name in built_in_rubrics():
        return _checked(built_in_rubrics()[name])
    try:
        return _checked(tomllib.loads(Path(name).expanduser().read_text("utf-8-sig")))
    except OSError as error:
        hint = did_you_mean(name, built_in_rubrics())
        raise InputError(
            f"The rubric {name!r} is not built in, and cannot be read as a file "
            f"({error.strerror}).{hint} The built-in ones are {', '.join(built_in_rubrics())}."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"The rubric {name} is not UTF-8, as TOML must be. Save it so.") from None
    except ValueError as error:
        raise InputError(f"The rubric {name}: {error}.".replace("?.", "?")) from None

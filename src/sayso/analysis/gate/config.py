"""The gate's TOML file. Every mistake in it names the key and the remedy."""

import math
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

from sayso.errors import InputError, did_you_mean, excerpt
from sayso.io.source import Source
from sayso.options import Options, PairBy, flags_of, with_defaults


class _Kind(NamedTuple):
    fits: Callable[[Any], bool]
    wanted: str
    example: str


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _is_text(value: Any) -> bool:
    return isinstance(value, str | PathLike) and bool(str(value).strip())


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _texts(wanted: str, example: str) -> _Kind:
    return _Kind(
        lambda value: value != [] and all(map(_is_text, _as_list(value))),
        f"{wanted} in quotes, or a list of them",
        example,
    )


def _one_of(*choices: str) -> _Kind:
    return _Kind(choices.__contains__, f"one of {', '.join(choices)}", f'"{choices[0]}"')


_NUMBER = _Kind(_is_number, "a number without quotes", "0.8")
_SHARE = _Kind(lambda value: _is_number(value) and 0 <= value <= 1, "a share from 0 to 1", "0.1")
_SWITCH = _Kind(lambda value: isinstance(value, bool), "true or false, without quotes", "true")
_COLUMN = _Kind(_is_text, "a column's name in quotes", '"COLUMN"')
_TOP_KEYS = {
    "new": _Kind(_is_text, "one file's name in quotes", '"new.jsonl"'),
    "old": _texts("a file's name", '"old.jsonl"'),
    "max_missing": _SHARE,
    "by": _one_of(*get_args(PairBy)),
}
_RULE_KEYS = {
    "metric": _Kind(_is_text, "one metric or column in quotes", '"faithfulness"'),
    "min": _NUMBER,
    "max": _NUMBER,
    "max_flagged": _SHARE,
    "max_unscored": _SHARE,
    "use_interval": _SWITCH,
    "threshold": _NUMBER,
    "lower_is_better": _SWITCH,
    "margin": _Kind(lambda value: _is_number(value) and value >= 0, "a number from 0 up", "0.02"),
    "loss_in": _one_of("mean", "flagged"),
    "slice": _texts("a column's name", '"language"'),
    "min_items": _Kind(lambda value: type(value) is int and value > 0, "a whole number", "30"),
    "must_pass": _COLUMN,
    "human": _COLUMN,
    "labels": _texts("a file's name", '"labels.csv"'),
    "on": _texts("a column's name", '"id"'),
    "positive": _Kind(lambda value: isinstance(value, str | int), "the good label", '"good"'),
}
_LIMITS = ("min", "max", "max_flagged")
# A key on the left does nothing without one of those on the right.
_NEEDS = {
    "use_interval": _LIMITS,
    "human": _LIMITS,
    "labels": ("human",),
    "positive": ("human",),
    "on": ("labels",),
    "min_items": ("slice",),
}
_OPTION_TYPES = {bool: _SWITCH, str: _Kind(_is_text, "text in quotes", '"..."')}


@dataclass(frozen=True, kw_only=True)
class Rule:
    number: int
    place: str
    """Such as "sayso.toml, rule 2"."""
    metric: str
    """As typed, so it may hold a secret. Results use the metric's label."""
    min: float | None = None
    max: float | None = None
    max_flagged: float | None = None
    max_unscored: float | None = None
    use_interval: bool = False
    threshold: float | None = None
    lower_is_better: bool | None = None
    margin: float | None = None
    loss_in: str | None = None
    slice: Sequence[str] = ()
    min_items: int = 1
    must_pass: str | None = None
    human: str | None = None
    labels: Sequence[Path] = ()
    on: Sequence[str] = ()
    positive: object = None

    @property
    def needs_flags(self) -> bool:
        counts_flags = self.max_flagged is not None and not self.human
        return counts_flags or bool(self.must_pass) or self.loss_in == "flagged"


@dataclass(frozen=True)
class GateConfig:
    name: str
    versions: Sequence[Any]
    """Files or rows, oldest first. The last is NEW, and the one before it OLD."""
    rules: Sequence[Rule]
    max_missing: float
    by: PairBy
    options: Mapping[str, Any]
    folder: Path
    """What its paths are relative to."""


def _check_value(place: str, key: str, value: Any, kind: _Kind) -> None:
    if not kind.fits(value):
        raise InputError(
            f"{place}: {key} must be {kind.wanted}, not {excerpt(value)}. Write it as in "
            f"{key} = {kind.example}."
        )


def _unknown(place: str, key: str, known: Sequence[str], remedy: str) -> InputError:
    remedy = remedy or f"{did_you_mean(key, known)} The keys are {', '.join(known)}."
    return InputError(f"{place}: there is no key {key!r} here. {remedy.strip()}")


def _rule(given: Mapping[str, Any], number: int, name: str, folder: Path, has_old: bool) -> Rule:
    place, keys = f"{name}, rule {number}", dict(given)
    for key, value in keys.items():
        if key not in _RULE_KEYS:
            is_general = key in _TOP_KEYS or key in flags_of(Options)
            remedy = "Move it above the first [[rule]]." * is_general
            raise _unknown(place, key, list(_RULE_KEYS), remedy)
        _check_value(place, key, value, _RULE_KEYS[key])
    if "metric" not in keys:
        raise InputError(f'{place}: the key metric is missing. Add metric = "NAME".')
    for key, needed in _NEEDS.items():
        if key in keys and not keys.keys() & set(needed):
            raise InputError(f"{place}: {key} does nothing alone. Add {' or '.join(needed)}.")
    if keys.get("min", -math.inf) > keys.get("max", math.inf):
        raise InputError(f"{place}: min is above max, so nothing could pass. Swap them.")
    if not has_old and not keys.keys() & {*_LIMITS, "must_pass", "max_unscored"}:
        raise InputError(
            f"{place} has nothing to test. Add min, max, max_flagged or must_pass, or name an "
            'earlier version at the top: old = "FILE".'
        )
    keys |= {key: _as_list(keys[key]) for key in ("slice", "on", "labels") if key in keys}
    keys["labels"] = [_path(folder, path) for path in keys.get("labels", ())]
    return Rule(number=number, place=place, **keys)


def _path(folder: Path, name: str) -> Path:
    return folder / Path(name).expanduser()


def _parsed(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(
            f'{path}: no such file. Write it with new = "FILE", then [[rule]], metric = "NAME" and '
            "min = 0.8, each on a line."
        )
    with Source(str(path)).text() as stream:
        text = stream.read()
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = str(error).partition("(at line ")[2].partition(",")[0]
        line = text.split("\n")[int(number) - 1 if number else -1]
        key = f", at {excerpt(line.partition('=')[0].strip())}" if line.strip() else ""
        raise InputError(
            f"{path} is not valid TOML{key}: {error}. Put text in straight quotes (single ones "
            "around a Windows path), write 10% as 0.1, give each key once, and start each rule "
            "with [[rule]]."
        ) from None


def _options(given: Mapping[str, Any], name: str) -> dict[str, Any]:
    declared = {key: declared for key, declared in flags_of(Options).items() if key != "sample"}
    options = {key: value for key, value in given.items() if key not in (*_TOP_KEYS, "rule")}
    for key, value in options.items():
        if key not in declared:
            remedy = "Move it under a [[rule]]." * (key in _RULE_KEYS)
            raise _unknown(name, key, [*_TOP_KEYS, "rule", *declared], remedy)
        kind, flag = declared[key]
        if key == "unit":
            _check_value(name, key, value, _one_of(*get_args(kind)))
        elif flag.metavar == "N":
            _check_value(name, key, value, _Kind(lambda v: type(v) is int, "a whole number", "2"))
        elif simple := _OPTION_TYPES.get(str if kind == str | None else kind):
            _check_value(name, key, value, simple)
    try:
        with_defaults(options)
    except InputError as error:
        raise InputError(f"{name}: {str(error).replace('--', '')}") from None
    return options


def read_config(config: Any, new: Any = None, old: Any = None) -> GateConfig:
    """Read a file or a dict of its keys. `new` and `old` replace the ones that it names."""
    if isinstance(config, Mapping):
        name, folder, given = "the config", Path(), config
    else:
        path = Path(config).expanduser()
        name, folder, given = str(config), path.parent, _parsed(path)
    options = _options(given, name)
    for key in _TOP_KEYS.keys() & given.keys():
        _check_value(name, key, given[key], _TOP_KEYS[key])
    tables = given.get("rule")
    if not (isinstance(tables, list) and tables and all(isinstance(t, Mapping) for t in tables)):
        raise InputError(
            f"{name}: there is no list of rules under the key rule. Start each rule with "
            "[[rule]], in double brackets."
        )
    if old is None:
        earlier = [_path(folder, path) for path in _as_list(given.get("old", []))]
    else:
        are_files = isinstance(old, list | tuple) and all(map(_is_text, old))
        earlier = list(old) if are_files else [old]
    rules = [
        _rule(table, number, name, folder, bool(earlier)) for number, table in enumerate(tables, 1)
    ]
    if new is None and "new" not in given:
        raise InputError(f'{name}: the key new is missing. Add new = "FILE" at the top.')
    versions = [*earlier, _path(folder, given["new"]) if new is None else new]
    for number, version in enumerate(versions, 1):
        key = "new" if number == len(versions) else "old"
        if (new if key == "new" else old) is None and not version.exists():
            raise InputError(
                f"{name}: {key} names {version}, and there is no such file. Give a path that is "
                f"relative to the folder of {name}."
            )
    missing, by = given.get("max_missing", 0.0), given.get("by", "auto")
    return GateConfig(name, versions, rules, missing, by, options, folder)

"""Every data set and suite that can be named."""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import PurePath

from sayso.datasets import sets
from sayso.datasets.base import Dataset
from sayso.errors import InputError, excerpt
from sayso.registry import Registry

_RESERVED = """
    dstc6 dstc9 engage fed-dialogue fed-turn grade-convai2 grade-dailydialog grade-empathetic
    holistic holistic-fluency q2-cross q2-responses realsumm summeval true-begin true-dialfact
    true-fever true-frank true-mnbm true-paws true-q2 true-qags-cnndm true-qags-xsum true-summeval
    true-vitaminc usr-personachat usr-topicalchat
"""
_SUITE_MEMBERS = {
    "dialogue": "usr-topicalchat usr-personachat grade-convai2 grade-dailydialog grade-empathetic "
    "dstc6 dstc9 engage holistic fed-turn fed-dialogue",
    "true": "true-frank true-summeval true-mnbm true-qags-cnndm true-qags-xsum true-begin true-q2 "
    "true-dialfact true-paws true-fever true-vitaminc",
    "summaries": "summeval realsumm",
    "llm": "ragtruth-qa ragtruth-summary ragtruth-data2txt mtrag faithbench aggrefact-sample",
}
SUITES = {name: members.split() for name, members in _SUITE_MEMBERS.items()}
SAME_DIALOGUES = (
    ("usr-topicalchat",),
    ("usr-personachat", "grade-convai2"),
    ("grade-dailydialog", "engage", "holistic", "holistic-fluency"),
    ("grade-empathetic",),
    ("fed-turn", "fed-dialogue"),
    ("dstc6",),
    ("dstc9",),
)
"""The rated dialogue sets, with sisters together: those whose contexts come from one corpus."""
RATED_DIALOGUE_SETS = tuple(name for sisters in SAME_DIALOGUES for name in sisters)


def _built_in() -> Iterator[Dataset]:
    for found in pkgutil.iter_modules(sets.__path__, f"{sets.__name__}."):
        yield from importlib.import_module(found.name).DATASETS


def _checked(value: object) -> Dataset:
    if not isinstance(value, Dataset):
        raise InputError(f"Expected a sayso.Dataset, found {excerpt(value)}.")
    if value.name.lower() in ("dialogue", "summaries", "true"):  # Newer suites give way.
        raise InputError(f"{value.name!r} is the name of a suite. Choose another.")
    for file in (
        file for edition in value.editions() for file in (*edition.files, *edition.peer_files)
    ):
        if PurePath(file.path).is_absolute() or ".." in PurePath(file.path).parts:
            raise InputError(f"{value.name}: the path {file.path} must stay in the data folder.")
    return value


DATASETS: Registry[Dataset] = Registry(
    kind="data set",
    listing_command="sayso data list",
    entry_point_group="sayso.datasets",
    built_in=_built_in,
    convert=_checked,
    reserved=_RESERVED.split(),
)


def one_set(name: str) -> Dataset:
    if name.lower() in SUITES and name not in DATASETS:
        raise InputError(f"{name} is a suite. Name one of {', '.join(SUITES[name.lower()])}.")
    return DATASETS.get(name)


def members(name: str) -> list[Dataset]:
    """Return a suite's data sets, or the one named."""
    members = [name] if name in DATASETS else SUITES.get(name.lower(), [name])
    return list(map(DATASETS.get, members))

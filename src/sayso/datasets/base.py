"""What a data set declares."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Rows = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class DataFile:
    path: str
    """Where the file lies below the data folder."""
    url: str | None = None
    """None for a file that users must obtain themselves."""
    sha256: str | None = None


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    files: Sequence[DataFile]
    load: Callable[[Sequence[Path]], Rows]
    """Turns the files, in their declared order, into rows with the usual column names."""
    human: str
    """The column of the main rating."""
    description: str = ""
    licence: str = "not stated"
    citation: str = ""
    metrics: Sequence[str] = ()
    """What `bench` runs when no metric is named. By default, whatever suits the fields."""
    threshold: float | None = None
    """Where the set's paper cuts scores from 0 to 1 into two labels. By default it is tuned."""
    whole_dialogues: bool = False
    """Whether a rating is of the whole conversation, and not of its last reply."""
    excerpt: bool = False
    """Whether this is only part of the set that papers report on."""
    checked: bool = True
    """Whether `load` has been run on the real files."""
    instructions: str = ""
    """How to obtain the files that have no address."""
    fallback: "Dataset | None" = None
    """The same rows, or an excerpt of them, from other files, for when these cannot be had."""
    peers: Sequence[str] = ()
    """Columns of other tools' scores, which `bench` shows beside its own. Higher is better."""
    peer_files: Sequence[DataFile] = ()
    """Files that hold only such scores. `load` gets them after `files`, if all can be had."""

    def editions(self) -> "list[Dataset]":
        return [self, *(self.fallback.editions() if self.fallback else [])]

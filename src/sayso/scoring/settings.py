"""The options that mean the same in every command."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sayso.errors import InputError
from sayso.io.columns import ColumnMap
from sayso.io.entries import Unit
from sayso.io.readers import open_table
from sayso.io.table import Table
from sayso.models.hardware import Hardware
from sayso.scoring.runner import Progress
from sayso.scoring.selection import as_sequence
from sayso.scoring.workers.pool import Pool
from sayso.stats.arrays import Codes
from sayso.stats.resampling import Resampling


def no_progress(label: str, done: float, total: int) -> None:
    """Show nothing."""


def _is_columns(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(name, str) for name in value)
    return isinstance(value, str | None)


@dataclass(frozen=True, kw_only=True)
class Settings:
    map: ColumnMap = field(default_factory=dict)
    unit: Unit = "last"
    keep_reasoning: bool = False
    sheet: str | int | None = None
    encoding: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    sample: int | None = None
    device: str = "auto"
    batch_tokens: int | None = None
    workers: int = 1
    scheduler: str | None = None
    cache: bool = True
    seed: int = 0
    resamples: int = 1000
    explain: bool = False
    progress: Progress = no_progress
    pool: Pool = field(default_factory=Pool)

    def __post_init__(self) -> None:
        for name, least in (("sample", 1), ("seed", 0), ("resamples", 2), ("workers", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | np.integer) and value >= least):
                raise InputError(f"--{name} must be a whole number from {least} up, not {value!r}.")
        if not isinstance(self.map, Mapping) or not all(map(_is_columns, self.map.values())):
            raise InputError(f'map must be like {{"response": "reply"}}, not {self.map!r}.')
        if self.scheduler is not None:
            if not isinstance(self.scheduler, str) or not self.scheduler.strip():
                raise InputError(f"--scheduler must be like tcp://HOST:PORT: {self.scheduler!r}.")
            if self.workers > 1:
                raise InputError("Give --workers or --scheduler, not both: a cluster has its own.")
        Hardware(self.device, self.batch_tokens)

    @property
    def hardware(self) -> Hardware:
        return Hardware(self.device, self.batch_tokens)

    @property
    def resampling(self) -> Resampling:
        return Resampling(self.seed, self.resamples)

    def open(self, data: Any, expected: Iterable[object] = ()) -> Table:
        mapped = [name for value in self.map.values() for name in as_sequence(value)]
        wanted = [name for name in (*expected, *mapped) if isinstance(name, str)]
        names = [part for name in wanted for part in (name, *name.split(","))]
        sheet = None if self.sheet is None else str(self.sheet)
        return open_table(
            data,
            expected=names,
            responses=[str(name) for name in as_sequence(self.map.get("response")) if name],
            sheet=sheet,
            encoding=self.encoding,
            header_row=self.header_row,
            delimiter=self.delimiter,
        )

    def sampled(self, size: int) -> Codes:
        """Return the rows that `sample` picks. The seed is fixed, so that figures compare."""
        if self.sample is None:
            return np.arange(size)
        return np.sort(np.random.RandomState(0).permutation(size)[: self.sample])

"""The options that mean the same in every command."""

from collections.abc import Iterable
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
from sayso.stats.arrays import Codes
from sayso.stats.resampling import Resampling


def no_progress(label: str, done: float, total: int) -> None:
    """Show nothing."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    map: ColumnMap = field(default_factory=dict)
    unit: Unit = "last"
    sheet: str | None = None
    encoding: str | None = None
    sample: int | None = None
    device: str = "auto"
    batch_tokens: int | None = None
    cache: bool = True
    seed: int = 0
    resamples: int = 1000
    explain: bool = False
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        for name, least in (("sample", 1), ("seed", 0), ("resamples", 2)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | np.integer) and value >= least):
                raise InputError(f"--{name} must be a whole number from {least} up, not {value!r}.")
        Hardware(self.device, self.batch_tokens)

    @property
    def hardware(self) -> Hardware:
        return Hardware(self.device, self.batch_tokens)

    @property
    def resampling(self) -> Resampling:
        return Resampling(self.seed, self.resamples)

    def open(self, data: Any, expected: Iterable[object] = ()) -> Table:
        wanted = (*expected, *self.map.values())
        names = [part for name in wanted if isinstance(name, str) for part in name.split(",")]
        return open_table(data, expected=names, sheet=self.sheet, encoding=self.encoding)

    def sampled(self, size: int) -> Codes:
        """Return the rows that `sample` picks. The seed is fixed, so that figures compare."""
        if self.sample is None:
            return np.arange(size)
        return np.sort(np.random.RandomState(0).permutation(size)[: self.sample])

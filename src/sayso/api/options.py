"""The keyword options that `score`, `meta`, `compare` and `bench` share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, TypedDict

from sayso.errors import did_you_mean
from sayso.notices import collecting, notice
from sayso.report.progress import showing_progress
from sayso.scoring.selection import MetricLike
from sayso.scoring.settings import Settings
from sayso.scoring.workers.pool import open_pool

FilePath = str | PathLike[str]
Metrics = MetricLike | Iterable[MetricLike] | None
Names = str | Iterable[str] | None
_FEWEST_TRUSTED_RESAMPLES = 200


class RunOptions(TypedDict, total=False):
    sample: int | None
    device: str
    batch_tokens: int | None
    workers: int
    scheduler: str | None
    cache: bool
    seed: int
    resamples: int


class Options(RunOptions, total=False):
    map: Mapping[str, str | Sequence[str] | None]
    unit: Literal["last", "turns", "dialogue"]
    keep_reasoning: bool
    sheet: str | int | None
    encoding: str | None
    header_row: int | None
    delimiter: str | None


@contextmanager
def running(
    options: Mapping[str, Any], accepted: Any = Options
) -> Iterator[tuple[Settings, list[str]]]:
    """Yield the settings, and the list that the run's notices will fill."""
    for name in options.keys() - accepted.__optional_keys__:
        hint = did_you_mean(name, accepted.__optional_keys__)
        raise TypeError(f"Unexpected keyword argument {name!r}.{hint}")
    given = {name: value for name, value in options.items() if value is not None}
    with collecting() as notices, showing_progress() as progress:
        settings = Settings(**given, progress=progress)
        if settings.resamples < _FEWEST_TRUSTED_RESAMPLES:
            notice(f"With only {settings.resamples} resamples, intervals and p-values are rough.")
        with closing(open_pool(settings.workers, settings.scheduler)) as pool:
            yield replace(settings, pool=pool), notices


def names_in(given: Names, *, whole: Iterable[str] = ()) -> list[str]:
    """Accept a name, several, or comma lists. A name in `whole` may itself hold a comma."""
    kept = set(whole)
    texts = [given] if isinstance(given, str) else list(given or ())
    parts = (part for text in texts for part in ([text] if text in kept else text.split(",")))
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))

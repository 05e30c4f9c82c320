"""Scoring a stream of entries with several metrics."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sayso.io.entries import Entry
from sayso.metrics.base import Score
from sayso.metrics.neural import NeuralMetric
from sayso.models.hardware import Hardware
from sayso.notices import counted, notice
from sayso.records import Record
from sayso.scoring.cache import ScoreCache
from sayso.scoring.checks import checked_score, dialogue_score, settled_score
from sayso.scoring.clusters import ClusterFinder, numbered
from sayso.scoring.column import ScoreColumn
from sayso.scoring.explanation import spelled_out
from sayso.scoring.scorer import Scorer, blaming
from sayso.scoring.selection import Choice

_CHUNK_ROWS = 2048


class Progress(Protocol):
    def __call__(self, label: str, done: float, total: int) -> None: ...


@dataclass(frozen=True)
class Layout:
    """Which system, item and cluster each row belongs to, as numbers from 0."""

    system_names: list[str | None]
    systems: NDArray[np.intp]
    items: NDArray[np.intp]
    clusters: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.systems)


def survey(entries: Iterable[Entry], name: str, *, expect_responses: bool) -> Layout:
    """Read every row once, so that a bad one stops the run before any costly work."""
    names: dict[str | None, int] = {}
    systems, items, finder = array("q"), array("q"), ClusterFinder()
    empty, first_empty = 0, ""
    unanswered, first_unanswered = 0, ""
    for entry in entries:
        systems.append(names.setdefault(entry.record.system, len(names)))
        items.append(hash(entry.item or entry.row.place))
        finder.add(entry)
        if expect_responses and not entry.record.response:
            empty, first_empty = empty + 1, first_empty or entry.row.place
        if entry.unanswered:
            unanswered, first_unanswered = unanswered + 1, first_unanswered or entry.row.place
    if empty:
        notice(f"{counted(empty, 'empty response')} (first on {first_empty}), kept and counted.")
    if unanswered:
        notice(
            f"{name}: in {counted(unanswered, 'chat log')} (first on {first_unanswered}) the last "
            "user turn has no reply, so scoring ends at the reply before it. To count a failed "
            "reply, end the log with an empty assistant message."
        )
    codes = np.array(systems, np.intp)
    clusters = finder.clusters(codes, name)
    return Layout(list(names), codes, numbered(np.asarray(items), clusters), clusters)


def run_metrics(
    choices: Sequence[Choice],
    entries: Iterable[Entry],
    *,
    size: int,
    corpus: Iterable[Entry],
    hardware: Hardware,
    cache_folder: Path | None,
    progress: Progress,
    explain: bool = False,
) -> list[ScoreColumn]:
    """Score `entries`, which may be a selection from `corpus`, the whole input."""
    if not choices:
        return []
    with closing(ScoreCache(cache_folder)) as cache:
        jobs = [_Job(choice, corpus, hardware, cache, explain) for choice in choices]
        stream, done = iter(entries), 0
        while chunk := list(islice(stream, _CHUNK_ROWS)):
            for job in jobs:
                job.add(chunk, progress, done, size)
            done += len(chunk)
    return [job.finish() for job in jobs]


class _Job:
    def __init__(
        self,
        choice: Choice,
        corpus: Iterable[Entry],
        hardware: Hardware,
        cache: ScoreCache,
        explain: bool,
    ) -> None:
        self._metric = metric = choice.metric
        if isinstance(metric, NeuralMetric):
            metric.hardware = hardware
        with blaming(metric):
            metric.prepare(entry.record for entry in corpus)
            self._scorer = Scorer(metric, cache)
        self._column = ScoreColumn(choice.label, metric, self._scorer.signature, explain=explain)
        self._by_system: defaultdict[str | None, list[Record]] = defaultdict(list)

    def add(self, chunk: Sequence[Entry], progress: Progress, done: int, size: int) -> None:
        def report(share: float) -> None:
            progress(self._column.label, done + share * len(chunk), size)

        report(0)
        groups = [
            entry.replies if entry.replies and self._metric.level != "dialogue" else [entry.record]
            for entry in chunk
        ]
        if self._metric.level == "system":
            for entry, group in zip(chunk, groups, strict=True):
                self._hold(entry.record.system, group)
        else:
            scores = iter(self._scorer.score([one for group in groups for one in group], report))
            for group in groups:
                turns = [next(scores) for _ in group]
                self._column.append(dialogue_score(turns))
                if self._column.explanations is not None:
                    self._column.explanations.append(spelled_out(group, turns))
        report(1)

    def _hold(self, system: str | None, records: Sequence[Record]) -> None:
        """Keep records for a system-level metric. The column notes only which rows took part."""
        settled = [settled_score(self._metric, record) for record in records]
        usable = [one for one, score in zip(records, settled, strict=True) if score is None]
        self._by_system[system] += [record.only(self._scorer.fields) for record in usable]
        reason = (settled[-1] and settled[-1].reason) or "empty response"
        self._column.append(Score(0.0) if usable else Score(None, reason=reason))

    def finish(self) -> ScoreColumn:
        for system, records in self._by_system.items():
            with blaming(self._metric):
                score = self._metric.score_system(records) if records else None
            self._column.by_system[system] = checked_score(self._metric, score)
        for warning, rows in self._column.warnings.items():
            notice(f"{self._column.label}, {counted(rows, 'row')}: {warning}.")
        return self._column

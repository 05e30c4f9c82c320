"""Scoring a stream of entries with several metrics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sayso.io.entries import Entry
from sayso.metrics.base import Metric, Score
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.remote import first_stage_of
from sayso.models.hardware import Hardware
from sayso.progress import Progress
from sayso.records import Record, characters_in
from sayso.scoring.cache import ScoreCache
from sayso.scoring.checks import checked_score, dialogue_score, settled_score
from sayso.scoring.column import ScoreColumn
from sayso.scoring.compute import attribute_errors_to
from sayso.scoring.explanation import spelled_out
from sayso.scoring.scorer import Round, Scorer, View, in_order
from sayso.scoring.selection import Choice
from sayso.scoring.spool import RecordSpool
from sayso.scoring.workers.pool import Pool

_CHUNK_ROWS = 2048
_CHUNK_CHARACTERS = 16_000_000

_Groups = Sequence[Sequence[Record]]
"""For each row, the records whose scores make its own."""


@dataclass(frozen=True)
class Execution:
    """Where metrics run, and where their scores and their progress go."""

    hardware: Hardware
    pool: Pool
    cache_folder: Path | None
    progress: Progress

    def equip(self, metric: Metric) -> None:
        """Hand the hardware to a metric that runs a model, or to the local one of its cascade."""
        stage = first_stage_of(metric)
        if isinstance(local := stage.metric if stage else metric, NeuralMetric):
            local.hardware = self.hardware

    def run(
        self,
        choices: Sequence[Choice],
        entries: Iterable[Entry],
        size: int,
        corpus: Iterable[Entry],
        *,
        explain: bool = False,
    ) -> list[ScoreColumn]:
        """Score `entries`, which may be a selection from `corpus`, the whole input."""
        if not choices:
            return []
        self.pool.begin_run()
        with closing(ScoreCache(self.cache_folder)) as cache:
            jobs = []
            for choice in choices:
                self.equip(metric := choice.metric)
                with attribute_errors_to(metric):
                    metric.prepare(entry.record for entry in corpus)
                    # A system-level metric takes all its rows at once, so it runs here.
                    scorer = Scorer(
                        metric, cache, Pool() if metric.level == "system" else self.pool
                    )
                column = ScoreColumn(
                    choice.label, metric, scorer.signature, explain=explain, spent=scorer.spent
                )
                jobs.append(_Job(scorer, column, self.progress, size))
            for (job, groups), scores in in_order(_rounds(jobs, entries, size)):
                job.add(groups, scores)
        return [job.finish() for job in jobs]


def _chunks(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Group rows, fewer of them where they are long."""
    chunk, characters = [], 0
    for entry in entries:
        chunk.append(entry)
        characters += characters_in(entry.record)
        if len(chunk) >= _CHUNK_ROWS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _rounds(
    jobs: Sequence["_Job"], entries: Iterable[Entry], size: int
) -> Iterator[tuple[tuple["_Job", _Groups], Round]]:
    for chunk in _chunks(entries):
        size -= len(chunk)
        by_turn = [entry.replies or (entry.record,) for entry in chunk]
        views: dict[object, View] = {}
        for job in jobs:
            level, fields = job.scorer.metric.level, job.scorer.fields
            groups = [(entry.record,) for entry in chunk] if level == "dialogue" else by_turn
            report = partial(job.advance, len(chunk))
            report(0)
            if level == "system":
                for entry, group in zip(chunk, groups, strict=True):
                    job.hold(entry.record.system, group)
                report(1)
                continue
            if (level, fields) not in views:
                views[level, fields] = View(
                    [record for group in groups for record in group], fields
                )
            yield (job, groups), Round(job.scorer, views[level, fields], report, size / len(chunk))


class _Job:
    def __init__(self, scorer: Scorer, column: ScoreColumn, progress: Progress, size: int) -> None:
        self.scorer, self._metric, self._column = scorer, scorer.metric, column
        self._progress, self._done, self._size = progress, 0.0, size
        self._by_system: defaultdict[str | None, RecordSpool] = defaultdict(RecordSpool)

    def advance(self, rows: int, share: float) -> None:
        self._done += rows * share
        self._progress(self._column.label, round(self._done, 6), self._size)

    def add(self, groups: _Groups, scores: Sequence[Score]) -> None:
        if len(groups) == len(scores) and self._column.explanations is None:
            self._column.extend(scores)
            return
        start = 0
        for group in groups:
            turns = scores[start : start + len(group)]
            start += len(group)
            self._column.append(dialogue_score(turns))
            if self._column.explanations is not None:
                self._column.explanations.append(spelled_out(group, turns))

    def hold(self, system: str | None, records: Sequence[Record]) -> None:
        """Keep records for a system-level metric. The column notes only which rows took part."""
        settled = [settled_score(self._metric, record) for record in records]
        usable = [record for record, score in zip(records, settled, strict=True) if score is None]
        held = self._by_system[system]
        for record in usable:
            held.append(record.only(self.scorer.fields))
        reason = (settled[-1] and settled[-1].reason) or "empty response"
        self._column.append(Score(0.0) if usable else Score(None, reason=reason))

    def finish(self) -> ScoreColumn:
        for system, records in self._by_system.items():
            with attribute_errors_to(self._metric):
                score = self._metric.score_system(records) if records else None
            checked = self._column.by_system[system] = checked_score(self._metric, score)
            self._column.cut += checked.cut
        self._column.announce()
        return self._column

"""The study's ROUGE runs: systems against references, and references against each other."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, product
from pathlib import Path
from statistics import fmean

from sayso.compat.duc.choices import ReferenceChoice, by_topic
from sayso.compat.duc.files import Summary
from sayso.compat.duc.tables import MEASURES, METRICS, RougeScores
from sayso.compat.rouge.scoring import Averaging, SummaryReader, averaged
from sayso.errors import InputError
from sayso.metrics.overlap.rouge_counts import DECIMALS, Batch, Counts, Variant, pooled
from sayso.notices import counted, notice
from sayso.progress import Progress
from sayso.text.perl_tokens import Text, Tokeniser

_NAMES = {"RSU": "SU*", "RW": "W-1.2", "RS": "S*"}
_VARIANTS = [Variant.named(_NAMES.get(metric, metric[1:])) for metric in METRICS]
TOTAL = "TOTAL"

Pair = tuple[tuple[Path, int], tuple[Path, int]]
"""A summary and a reference, each with its limit in words."""
Cell = dict[tuple[str, str], float]
"""By metric and measure."""
AuthorScores = dict[tuple[str, str, str, int, int], float]
"""By author, metric, measure, the checked length and the references' length."""

_MISSING: Cell = dict.fromkeys(product(METRICS, MEASURES), math.nan)


class Runs:
    """Scores sets of summaries. Each summary meets each reference once, whatever the sets."""

    def __init__(self, tokeniser: Tokeniser, progress: Progress) -> None:
        self.progress = progress
        self._tokeniser, self._reader = tokeniser, SummaryReader()
        self._texts: dict[tuple[Path, int], Text] = {}
        self._pairs: dict[Pair, Sequence[Counts]] = {}
        self._unjudged: list[Path] = []

    def _text(self, path: Path, limit: int) -> Text:
        if (path, limit) not in self._texts:
            tokeniser = self._tokeniser._replace(word_limit=limit)
            self._texts[path, limit] = self._reader.read(path, tokeniser)
        return self._texts[path, limit]

    def _count(self, pairs: Iterable[Pair]) -> None:
        if new := [pair for pair in pairs if pair not in self._pairs]:
            summaries = [self._text(*summary) for summary, _ in new]
            batch = Batch(summaries, [[self._text(*reference)] for _, reference in new])
            self._pairs.update(
                zip(new, zip(*map(batch.counts, _VARIANTS), strict=True), strict=True)
            )

    def cell(
        self, judged: Sequence[tuple[Summary, Sequence[Summary]]], limits: tuple[int, int] = (0, 0)
    ) -> Cell:
        """Average over summaries, each with its references. `limits` cut the one and the other."""
        lacking = [summary.path for summary, references in judged if not references]
        if lacking or not judged:
            self._unjudged += lacking[:1]
            return _MISSING
        topics = [
            [((summary.path, limits[0]), (reference.path, limits[1])) for reference in references]
            for summary, references in judged
        ]
        self._count(chain.from_iterable(topics))
        counts = {
            f"{number}.1": list(map(pooled, zip(*map(self._pairs.__getitem__, own), strict=True)))
            for number, own in enumerate(topics, 1)
        }
        return {
            (metric, measure): round(average.value, DECIMALS)
            for metric, scores in zip(
                METRICS, averaged(_VARIANTS, counts, Averaging()), strict=True
            )
            for measure, average in zip(MEASURES, scores.averages, strict=True)
        }

    def finish(self) -> None:
        if not self._pairs:
            example = f", as for {self._unjudged[0]}" if self._unjudged else ""
            raise InputError(f"Nothing could be scored, for want of matching references{example}.")
        self._reader.warn()
        if self._unjudged:
            notice(
                f"{counted(len(self._unjudged), 'average')} left blank, since a summary has no "
                f"reference of the kind asked for (first {self._unjudged[0]}). One over fewer "
                "topics would not compare."
            )


def _by_author_and_length(summaries: Sequence[Summary]) -> dict[tuple[str, int], list[Summary]]:
    """Include every author at every length."""
    authors, lengths = (
        {summary.author for summary in summaries},
        {summary.length for summary in summaries},
    )
    groups: dict[tuple[str, int], list[Summary]] = {
        key: [] for key in product(sorted(authors), sorted(lengths))
    }
    for summary in summaries:
        groups[summary.author, summary.length].append(summary)
    return groups


def system_scores(
    summaries: Sequence[Summary], comparison: ReferenceChoice, runs: Runs, *, cut_references: bool
) -> RougeScores:
    topics, groups = by_topic(comparison.references), _by_author_and_length(summaries)
    scores: RougeScores = {}
    for done, ((system, length), own) in enumerate(groups.items(), 1):
        wanted = comparison.lengths_for(length)
        judged = [
            (
                summary,
                [
                    reference
                    for reference in topics.get(summary.topic, ())
                    if reference.length in wanted
                ],
            )
            for summary in (own if wanted else ())
        ]
        cell = runs.cell(judged, (length, length if cut_references else 0))
        scores |= {(system, *key, length): value for key, value in cell.items()}
        runs.progress(comparison.name, done, len(groups))
    return scores


_JUDGES: dict[str, Callable[[str, str], bool]] = {
    "same": lambda author, judge: author == judge,
    "other": lambda author, judge: author != judge,
    "all": lambda author, judge: True,
}


def author_scores(references: Sequence[Summary], authors: str, runs: Runs) -> AuthorScores:
    """Score each author's summaries, uncut, against the same topic's by `authors`."""
    topics, groups = by_topic(references), _by_author_and_length(references)
    lengths = sorted({reference.length for reference in references})
    scores: AuthorScores = {}
    for done, ((author, checked), own) in enumerate(groups.items(), 1):
        for length in lengths:
            judges = {
                topic: [
                    r for r in held if r.length == length and _JUDGES[authors](author, r.author)
                ]
                for topic, held in topics.items()
            }
            cell = runs.cell([(summary, judges[summary.topic]) for summary in own])
            scores |= {(author, *key, checked, length): value for key, value in cell.items()}
        runs.progress("authors", done, len(groups))
    return scores


def totals(scores: AuthorScores) -> AuthorScores:
    """Average over authors and, as the study does, scale up where the reference is longer."""
    gathered: defaultdict[tuple[str, str, int, int], list[float]] = defaultdict(list)
    for key, value in scores.items():
        gathered[key[1:]] += [] if math.isnan(value) else [value]
    return {
        (TOTAL, *key): fmean(values) * max(key[3] // key[2], 1) if values else math.nan
        for key, values in gathered.items()
    }

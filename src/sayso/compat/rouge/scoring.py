"""Scoring files of summaries and averaging the scores, as ROUGE-1.5.5 does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sayso.compat.rouge.bootstrap import average_of, resampled_sums
from sayso.compat.rouge.config import Evaluation
from sayso.compat.rouge.summary_files import read_summary
from sayso.errors import InputError, quoted
from sayso.metrics.overlap.rouge_counts import Batch, Counts, Variant
from sayso.notices import counted, notice
from sayso.stats.arrays import Floats, ratio
from sayso.stats.resampling import Estimate
from sayso.text.perl_tokens import Text, Tokeniser, loses_letters

_EVALUATIONS_AT_ONCE = 1000


@dataclass(frozen=True, kw_only=True)
class Averaging:
    alpha: float = 0.5
    resamples: int = 1000
    confidence: float = 95
    pool_counts: bool = False
    """Whether to add up counts over summaries (-t 1), in place of averaging their scores."""


class VariantScores(NamedTuple):
    variant: Variant
    items: dict[str, Sequence[float]]
    """Each summary's recall, precision and F or, if pooled, its reference size, size and hits."""
    averages: list[Estimate]
    """Of recall, precision and F."""


def _tokenised(sentences: tuple[bytes, ...], tokeniser: Tokeniser) -> tuple[Text, bool]:
    """Also say whether letters are lost. A byte that is not UTF-8 is taken for a letter."""
    decoded = b" ".join(sentences).decode("utf-8", "replace").replace("\ufffd", "é")
    return tokeniser.read(sentences), loses_letters(decoded)


class SummaryReader:
    """Reads files, and keeps track of those whose scores may mislead."""

    def __init__(self) -> None:
        self._empty: dict[Path, None] = {}
        self._lossy: dict[Path, None] = {}
        self._tokenised = lru_cache(maxsize=1 << 14)(_tokenised)

    def read(self, path: Path, tokeniser: Tokeniser, file_format: str | None = None) -> Text:
        text, lossy = self._tokenised(tuple(read_summary(path, file_format)), tokeniser)
        if not any(text.sentences):
            self._empty[path] = None
        if lossy:
            self._lossy[path] = None
        return text

    def warn(self) -> None:
        for paths, problem in (
            (self._empty, "no words that count, which may mean the wrong format"),
            (self._lossy, "letters outside ASCII, which ROUGE-1.5.5 drops"),
        ):
            if paths:
                notice(f"{counted(len(paths), 'file')} with {problem} (first {next(iter(paths))}).")


def _ratios(sums: Floats, alpha: float) -> Floats:
    recall, precision = (np.nan_to_num(ratio(sums[..., 2], sums[..., column])) for column in (0, 1))
    f = np.nan_to_num(ratio(recall * precision, (1 - alpha) * precision + alpha * recall))
    return np.stack([recall, precision, f], axis=-1)


def averaged(
    variants: Sequence[Variant], counts: Mapping[str, Sequence[Counts]], averaging: Averaging
) -> list[VariantScores]:
    """Average one system. `counts` has, under "EVALUATION.SYSTEM", the counts of each variant."""

    def item(variant: Variant, counts: Counts) -> Sequence[float]:
        if averaging.pool_counts:
            return counts.reference, counts.summary, counts.hits
        return variant.figures(counts, averaging.alpha)

    keys = sorted(counts)
    items = [list(map(item, variants, counts[key])) for key in keys]
    sums = resampled_sums(np.array(items), averaging.resamples)
    replicates = _ratios(sums, averaging.alpha) if averaging.pool_counts else sums / len(keys)
    return [
        VariantScores(
            variant,
            {key: row[index] for key, row in zip(keys, items, strict=True)},
            [average_of(column, averaging.confidence) for column in replicates[:, index].T],
        )
        for index, variant in enumerate(variants)
    ]


def count_files(
    evaluations: Sequence[Evaluation],
    system: str | None,
    variants: Sequence[Variant],
    tokeniser: Tokeniser,
    *,
    best: bool,
) -> dict[str, dict[str, list[Counts]]]:
    """Count for one system, or for all. Each file is read once for all the variants."""
    present = sorted({name for evaluation in evaluations for name in evaluation.summaries})
    if system is not None and system not in present:
        raise InputError(f"There is no system {system!r}. The systems are {quoted(present)}.")
    counts: dict[str, dict[str, list[Counts]]] = {
        name: {} for name in present if system in (None, name)
    }
    reader = SummaryReader()
    for start in range(0, len(evaluations), _EVALUATIONS_AT_ONCE):
        places, summaries, references = [], [], []
        for evaluation in evaluations[start : start + _EVALUATIONS_AT_ONCE]:
            if names := [name for name in evaluation.summaries if name in counts]:
                texts = [
                    reader.read(path, tokeniser, evaluation.file_format)
                    for path in evaluation.references
                ]
                for name in names:
                    places.append((name, f"{evaluation.id}.{name}"))
                    summaries.append(
                        reader.read(evaluation.summaries[name], tokeniser, evaluation.file_format)
                    )
                    references.append(texts)
        batch = Batch(summaries, references)
        found = [batch.counts(variant, best=best) for variant in variants]
        for (name, key), *row in zip(places, *found, strict=True):
            counts[name][key] = row
    reader.warn()
    for name, own in counts.items():
        if len(own) < len(evaluations):
            notice(f"System {name} is in only {len(own)} of the {len(evaluations)} evaluations.")
    return counts

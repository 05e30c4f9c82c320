"""How new weights do on rows that they were not fitted on, beside word overlap."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sayso.notices import notice
from sayso.stats.arrays import Floats
from sayso.stats.correlation import WeightedSample
from sayso.stats.resampling import Clusters, Resampling, estimate
from sayso.text.english import content_stems
from sayso.training.faithfulness.rows import LabelledRow
from sayso.training.job import HeldOutResult

PACKAGED = "packaged weights"


def _word_overlap(row: LabelledRow) -> float:
    said, known = (
        content_stems(row.record.response),
        set(content_stems(" ".join(row.record.source))),
    )
    return sum(stem in known for stem in said) / max(1, len(said))


def _of_corpus(
    name: str, rows: Sequence[LabelledRow], scores: Mapping[str, Floats], seed: int
) -> Iterator[HeldOutResult]:
    labels = np.array([row.is_supported for row in rows], float)
    clusters = Clusters(
        np.unique([row.group for row in rows], return_inverse=True)[1], Resampling(seed)
    )
    samples = [WeightedSample(own, labels) for own in scores.values()]
    values, draws = clusters.bootstrap_rows(
        lambda weights: np.concatenate([sample.compute(["roc_auc"], weights) for sample in samples])
    )
    for position, how in enumerate(scores):
        value, low, high, *_ = estimate(values[position], draws[position], clusters.count)
        yield HeldOutResult(f"{name}, {how}", "roc_auc", value, 0.5, len(rows), low, high)
        if (
            how == PACKAGED
            and not estimate(
                values[0] - values[position], draws[0] - draws[position], clusters.count
            ).low
            > 0
        ):
            notice(f"On {name}, the refit does not rank clearly better than the packaged weights.")


def findings_of(
    rows: Sequence[LabelledRow], scores: Mapping[str, Floats], seed: int
) -> Iterator[HeldOutResult]:
    """The first of the `scores` are those of the new weights."""
    scores = {**scores, "word overlap": np.array(list(map(_word_overlap, rows)))}
    for name in dict.fromkeys(row.corpus for row in rows):
        own = [index for index, row in enumerate(rows) if row.corpus == name]
        if len({rows[index].is_supported for index in own}) == 2:
            subsets = {how: values[own] for how, values in scores.items()}
            yield from _of_corpus(name, [rows[index] for index in own], subsets, seed)

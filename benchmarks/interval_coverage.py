"""Do 95% intervals cover the truth, and do tests keep to 5% false alarms, on clustered rows?

    python benchmarks/interval_coverage.py [STUDY...] [--repeats N] [--save]

Every repeat is one call of `sayso.compare`, or of all that `sayso.meta` does once it has read its
file, with the default resamples. item_studies.py adds rare failures, repeated ids and power. The
true values come from SciPy, scikit-learn and the definitions, on a very large draw. `--save`
replaces the studies that were run in results/coverage.json.
"""

import argparse
import json
import logging
import sys
import time
import zlib
from collections import defaultdict
from functools import partial
from pathlib import Path

import item_studies
import numpy as np
from matrices import study_of, table
from scipy import stats
from sklearn import metrics

import sayso
from sayso.analysis.agreement import agreement_in

RESULTS = Path(__file__).parent / "results" / "coverage.json"
REPEATS = 2000
POPULATION_ITEMS = 200_000
THRESHOLD = 0.3
LEAST_COVERAGE = 0.92
POWER_TARGET = (0.75, 0.90)
MOST_FALSE_ALARMS = 0.065


def clustered(rng, items, rows, shared=0.5):
    """Standard normal values, a line per item, with this share of the variance common to it."""
    common, own = rng.normal(size=(items, 1)), rng.normal(size=(items, rows))
    return np.sqrt(shared) * common + np.sqrt(1 - shared) * own


def noisy(rng, quality, correlation, shared=0.5):
    noise = clustered(rng, *quality.shape, shared)
    return correlation * quality + np.sqrt(1 - correlation**2) * noise


def likert(values):
    return np.clip(np.round(3 + 1.2 * values), 1, 5)


def graded(rng, items=50):
    """50 items of 4 rows, rated 1 to 5."""
    quality = clustered(rng, items, 4)
    return noisy(rng, quality, 0.6), likert(quality)


def ragged(rng, items=60):
    """60 items of 2 to 8 rows, a weak skewed metric that is often 0, and 10% of scores blank."""
    quality = clustered(rng, items, 8)
    scores = np.maximum(noisy(rng, quality, 0.35) + 0.5, 0) ** 1.5
    scores[rng.random(scores.shape) < 0.1] = np.nan
    ratings = likert(quality)
    ratings[np.arange(8) >= rng.integers(2, 9, size=(items, 1))] = np.nan
    return scores, ratings


def labels(rng, items=60):
    """60 items of 4 rows, a third of them positive, at a given threshold."""
    quality = clustered(rng, items, 4)
    return noisy(rng, quality, 0.6), (quality > 0.43).astype(float)


def meta(ratings, seed, *, systems=False, threshold=THRESHOLD, **scores):
    study, measures = study_of(ratings, scores, seed=seed, systems=systems)
    return agreement_in(study, measures, "spearman", dict.fromkeys(scores, threshold))


def true_within_items(scores, ratings):
    gone = np.isnan(scores + ratings)
    x, y = (np.where(gone, np.nan, side) for side in (scores, ratings))
    gaps = [np.nan_to_num(side[:, :, None] - side[:, None, :]) for side in (x, y)]
    signs = [np.sign(gap) for gap in gaps]
    # A row's signs add up to twice its mid-rank, less a constant.
    ranks = [sign.sum(axis=2, keepdims=True) for sign in signs]

    def dot(one, other):
        return (one * other).sum(axis=(1, 2))

    with np.errstate(invalid="ignore"):
        by_item = {
            name: dot(one, other) / np.sqrt(dot(one, one) * dot(other, other))
            for name, (one, other) in {"pearson": gaps, "spearman": ranks, "kendall": signs}.items()
        }
        accuracy = (1 + dot(*signs) / dot(signs[1], signs[1])) / 2
    by_item |= {"pairwise_accuracy": accuracy, "roc_auc": accuracy}
    return {name: np.nanmean(values) for name, values in by_item.items()}


def true_at_threshold(actual, said, weights=None):
    figures = metrics.precision_recall_fscore_support(actual, said, sample_weight=weights)
    return {
        "accuracy": np.average(np.equal(actual, said), weights=weights),
        "balanced_accuracy": figures[1].mean(),
    } | {
        prefix + name: both[label]
        for label, prefix in enumerate(("negative_", ""))
        for name, both in zip(("precision", "recall", "f1"), figures, strict=False)
    }


def true_pooled(scores, ratings):
    kept = ~np.isnan(scores + ratings)
    x, y = scores[kept], ratings[kept]
    if len(np.unique(y)) == 2:
        return true_at_threshold(y, x > THRESHOLD) | {
            "roc_auc": metrics.roc_auc_score(y, x),
            "average_precision": metrics.average_precision_score(y, x),
        }
    # Pairwise accuracy is the AUC between each two ratings, weighted by their pairs.
    groups = [x[y == rating] for rating in np.unique(y)]
    pairs = [(high, low) for at, high in enumerate(groups) for low in groups[:at]]
    right = sum(stats.mannwhitneyu(high, low).statistic for high, low in pairs)
    return {
        "pearson": stats.pearsonr(x, y).statistic,
        "spearman": stats.spearmanr(x, y).statistic,
        "kendall": stats.kendalltau(x, y).statistic,
        "pairwise_accuracy": right / sum(len(high) * len(low) for high, low in pairs),
    }


def covers(row, truth):
    return row["low"] is not None and row["low"] <= truth <= row["high"]


def meta_coverage(draw, rng, repeats):
    population = draw(rng, POPULATION_ITEMS)
    truth = {"row": true_pooled(*population), "item": true_within_items(*population)}
    for seed in range(repeats):
        scores, ratings = draw(rng)
        for row in meta(ratings, seed, score=scores).results:
            level, statistic = row["level"], row["statistic"]
            yield f"coverage {level} {statistic}", covers(row, truth[level][statistic])


def tuned(rng, repeats):
    """As `labels`, with a tuned threshold. The truth is how that threshold does on new rows."""
    scores, positive = (side.ravel() for side in labels(rng, POPULATION_ITEMS))
    by_class = [np.sort(scores[positive == label]) for label in (0, 1)]
    for seed in range(repeats):
        scores, ratings = labels(rng)
        rows = [
            r for r in meta(ratings, seed, threshold=None, score=scores).results if "threshold" in r
        ]
        below = [np.searchsorted(side, rows[0]["threshold"], "right") for side in by_class]
        above = [len(side) - count for side, count in zip(by_class, below, strict=True)]
        truth = true_at_threshold([0, 1, 0, 1], [0, 0, 1, 1], weights=below + above)
        for row in rows:
            yield f"coverage row {row['statistic']}", covers(row, truth[row["statistic"]])


def equal_metrics(rng, repeats):
    """Two equally good metrics on 50 items of 4 rows. One errs by the item, one by the row."""
    for seed in range(repeats):
        quality = clustered(rng, 50, 4)
        one, other = (noisy(rng, quality, 0.5, shared) for shared in (0.8, 0.1))
        found = meta(likert(quality), seed, one=one, other=np.exp(other))
        [gap] = [row for row in found.comparisons if row["level"] == "row"]
        yield "coverage row gap", covers(gap, 0)
        yield "alarms row gap", gap["p"] < 0.05
        yield "beside: alarms of Williams' test", gap["williams_p"] < 0.05


def useless_metric(rng, repeats):
    """A metric that is unrelated to the ratings, on 50 items of 4 rows."""
    for seed in range(repeats):
        scores, quality = (clustered(rng, 50, 4, 0.7) for _ in range(2))
        for row in meta(likert(quality), seed, score=scores).results:
            if row["statistic"] == "spearman":
                yield f"alarms {row['level']} spearman", row["p"] < 0.05
                if row["level"] == "row":
                    yield "beside: alarms of p_independent", row["p_independent"] < 0.05


def systems(rng, repeats, count=10, correlation=0.7):
    """10 systems, drawn anew each time, on 50 items. A quarter of the repeats."""
    tau = 2 / np.pi * np.arcsin(correlation)
    truth = {"pearson": correlation, "spearman": 6 / np.pi * np.arcsin(correlation / 2)}
    truth |= {"kendall": tau, "pairwise_accuracy": (1 + tau) / 2}
    for seed in range(repeats // 4):
        skill, quality = rng.normal(size=(1, count)), clustered(rng, 50, count)
        scores = noisy(rng, skill, correlation, 0) + noisy(rng, quality, 0.5)
        for row in meta(skill + quality, seed, systems=True, score=scores).results:
            if row["level"] == "system":
                statistic = row["statistic"]
                yield f"beside: coverage system {statistic}", covers(row, truth[statistic])


def turns(rng):
    """50 conversations of 4 turns. A system's luck is shared by the turns of a conversation."""
    difficulty = clustered(rng, 50, 4)
    return [table(score=difficulty + clustered(rng, 50, 4)) for _ in range(2)]


def passes(rng):
    """Pass or fail, 85% passing, on 50 items of 3 rows, with 5% of the rows unscored."""
    difficulty = clustered(rng, 50, 3)
    sides = [(noisy(rng, difficulty, 0.6) > -1.04).astype(float) for _ in range(2)]
    return [table(score=np.where(rng.random((50, 3)) < 0.05, np.nan, side)) for side in sides]


def unlike(rng):
    """Equal means on 50 items of 2 rows, but one system is steady and the other skewed."""
    skewed = stats.beta(2, 6).ppf(stats.norm.cdf(clustered(rng, 50, 2)))
    return [table(score=0.25 + 0.05 * clustered(rng, 50, 2)), table(score=skewed)]


def corpus_bleu(rng):
    """Corpus BLEU on 50 items of 2 rows: each system spoils words of the reference at random."""
    words = rng.integers(40, size=(50, 2, 10)).astype(str)

    def texts(tokens):
        return np.array([[" ".join(row) for row in item] for item in tokens])

    spoiled = [rng.random(words.shape) < rng.uniform(0, 0.6, (50, 1, 1)) for _ in range(2)]
    return [table(response=texts(np.where(s, "x", words)), reference=texts(words)) for s in spoiled]


def compare_alarms(draw, rng, repeats):
    metric = "bleu" if draw is corpus_bleu else "score"
    for seed in range(repeats):
        found = sayso.compare(
            *draw(rng), metric, by="id", fail_if_worse=True, seed=seed, cache=False
        )
        [row] = found.results
        yield "alarms verdict", row["verdict"] != "unclear"
        yield "alarms gate", found.failed
        yield "coverage difference", covers(row, 0)


STUDIES = {
    **{
        one.__name__: (one.__doc__, partial(meta_coverage, one)) for one in (graded, ragged, labels)
    },
    **{one.__name__: (one.__doc__, one) for one in (tuned, equal_metrics, useless_metric, systems)},
    **{
        one.__name__: (one.__doc__, partial(compare_alarms, one))
        for one in (turns, passes, unlike, corpus_bleu)
    },
    **item_studies.STUDIES,
}


def misses_target(name, rate):
    """Figures marked "beside" have no target."""
    if name.startswith("coverage"):
        return rate < LEAST_COVERAGE
    if name == "power":
        return not POWER_TARGET[0] <= rate <= POWER_TARGET[1]
    return name.startswith("alarms") and rate > MOST_FALSE_ALARMS


def run_study(name, repeats):
    design, simulate = STUDIES[name]
    started, outcomes = time.process_time(), defaultdict(list)
    for figure, happened in simulate(np.random.default_rng(zlib.crc32(name.encode())), repeats):
        outcomes[figure].append(happened)
    return {
        "design": design,
        "repeats": max(map(len, outcomes.values())),
        "cpu_seconds": round(time.process_time() - started),
        "rates": {figure: float(np.mean(found)) for figure, found in outcomes.items()},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--repeats", type=int, default=REPEATS)
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - STUDIES.keys():
        parser.error(f"no such study: {', '.join(sorted(unknown))}")
    logging.getLogger("sayso").setLevel(logging.ERROR)
    missed = False
    for name in arguments.studies or STUDIES:
        study = run_study(name, arguments.repeats)
        print(f"{name}: {study['design']} ({study['repeats']} repeats, {study['cpu_seconds']} s)")
        for figure, rate in study["rates"].items():
            missed |= (miss := misses_target(figure, rate))
            print(f"  {figure:44}{rate:7.1%}{'  MISSED' * miss}", flush=True)
        if arguments.save:
            saved = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
            RESULTS.write_text(json.dumps(saved | {name: study}, indent=2) + "\n")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

"""The coverage studies of rare failures and of rows that are not independent.

The items come from reading the table's columns as the commands do, once for each study. Every
repeat then runs what `score`, `compare` or `meta` does with the scores.
"""

from functools import partial

import numpy as np
from scipy import stats

from sayso.analysis.agreement import agreement_in
from sayso.analysis.difference import Paired, paired_difference
from sayso.analysis.levels.base import Study
from sayso.analysis.levels.row import RowLevel
from sayso.analysis.ratings import Rating
from sayso.analysis.summary import summarise
from sayso.io.columns import map_fields
from sayso.io.entries import RecordReader
from sayso.scoring.measure import Measure
from sayso.scoring.rows import InputRows, open_input
from sayso.scoring.scored import Scored
from sayso.stats.raters import Singles
from sayso.stats.resampling import Resampling


def layout_of(**columns):
    table = open_input({name: values.tolist() for name, values in columns.items()}, {})
    return InputRows(RecordReader(table, map_fields(table, {}), {"system", "item"})).layout


def covers(row, truth):
    return row["low"] <= truth <= row["high"]


def scores_and_losses(layout, draw, mean, rng, repeats):
    """`draw(rng, loss)` gives an old system's scores, and a new one's that are `loss` worse."""
    rows = np.arange(len(layout))

    def compare(sides, resampling):
        old, new = (Paired(Measure("m", 1.0 * side.ravel(), True), rows) for side in sides)
        return paired_difference(old, new, layout.clusters, resampling)

    for seed in range(repeats):
        sides, resampling = draw(rng, 0), Resampling(seed)
        measure = Measure("m", 1.0 * sides[0].ravel(), True)
        [row] = summarise(Scored(None, layout, [measure]), resampling)
        yield "coverage score", covers(row, mean)
        same = compare(sides, resampling)
        yield "alarms verdict", same["p"] < 0.05
        yield "coverage of no difference", covers(same, 0)
        worse = compare(draw(rng, same["detectable"]), resampling)
        yield "coverage of a loss", covers(worse, -same["detectable"])
        yield "power", worse["p"] < 0.05 and worse["difference"] < 0


def rare_failures(rate, size, rng, repeats):
    def draw(rng, loss):
        return rng.random(size) >= rate, rng.random(size) >= rate + loss

    return scores_and_losses(layout_of(id=np.arange(size)), draw, 1 - rate, rng, repeats)


def repeated_ids(rng, repeats):
    """Graded scores on 40 ids of 5 rows. A system's luck is mostly shared by an id's rows."""

    def draw(rng, loss):
        luck = rng.normal(size=(2, 40, 1)) + rng.normal(size=(2, 40, 5)) / 2
        old, new = rng.normal(size=(40, 1)) + luck
        return old, new - loss

    return scores_and_losses(layout_of(id=np.arange(40).repeat(5)), draw, 0, rng, repeats)


def repeated_failures(rng, repeats):
    """100 ids of 3 rows that pass or fail together, with 2% failing."""

    def draw(rng, loss):
        return [(rng.random(100) >= rate).repeat(3) for rate in (0.02, 0.02 + loss)]

    return scores_and_losses(layout_of(id=np.arange(100).repeat(3)), draw, 0.98, rng, repeats)


def samples(items, rate, rng, repeats):
    def draw(rng, loss):
        passing = 1 - rng.beta(2 * rate, 2 * (1 - rate), size=(items, 1))
        old, new = rng.random((2, items, 5))
        return old < passing, new < passing * (1 - loss / (1 - rate))

    return scores_and_losses(layout_of(id=np.arange(items).repeat(5)), draw, 1 - rate, rng, repeats)


def few_gold_labels(rng, repeats):
    """200 rows with ids, whose references are 4 labels. 80 to 98% are right, by the label."""
    labels = np.arange(200) % 4
    right = np.array([0.8, 0.9, 0.92, 0.98])[labels]

    def draw(rng, loss):
        return rng.random(200) < right, rng.random(200) < right * (1 - loss / 0.9)

    layout = layout_of(id=np.arange(200), reference=labels)
    return scores_and_losses(layout, draw, 0.9, rng, repeats)


def study_of(layout, ratings, seed):
    rating = Rating("rating", ratings, Singles(ratings, np.arange(len(ratings))))
    return Study(rating, layout, Resampling(seed))


def repeated_ids_in_meta(rng, repeats):
    """A metric that is unrelated to the ratings, on 40 ids that 4 systems each answer."""
    layout = layout_of(id=np.arange(40).repeat(4), system=np.tile(np.arange(4), 40))
    for seed in range(repeats):
        shared, own = rng.normal(size=(2, 40, 1)), rng.normal(size=(2, 40, 4))
        scores, ratings = (shared + own / 2).reshape(2, -1)
        measure = Measure("m", scores, True)
        level = RowLevel(study_of(layout, ratings.round(), seed), [measure])
        level.statistics = ["spearman"]
        [row] = level.results(measure)
        yield "alarms row spearman", row["p"] < 0.05
        yield "coverage row spearman", covers(row, 0)


def rare_class(rng, repeats, rate=0.05, gap=2.5, threshold=1.0):
    """`meta` on 100 rows with 5% bad labels, for a graded judge and one that says yes or no."""
    layout = layout_of(id=np.arange(100))
    recall, caught = stats.norm.cdf([gap - threshold, threshold])
    hits, alarms = (1 - rate) * recall, (1 - rate) * (1 - recall)
    truth = {
        ("graded", "roc_auc"): stats.norm.cdf(gap / np.sqrt(2)),
        ("binary", "roc_auc"): (recall + caught) / 2,
        ("binary", "balanced_accuracy"): (recall + caught) / 2,
        ("binary", "accuracy"): hits + rate * caught,
        ("binary", "recall"): recall,
        ("binary", "precision"): hits / (hits + rate * (1 - caught)),
        ("binary", "negative_recall"): caught,
        ("binary", "negative_f1"): 2 * rate * caught / (rate + rate * caught + alarms),
    }
    for seed in range(repeats):
        labels = 1.0 * (rng.random(100) >= rate)
        scores = rng.normal(gap * labels)
        for name, values in {"graded": scores, "binary": 1.0 * (scores > threshold)}.items():
            study, measure = study_of(layout, labels, seed), Measure(name, values, True)
            if name == "graded":
                rows = RowLevel(study, [measure]).results(measure)
            else:
                rows = agreement_in(study, [measure], "spearman", {name: 0.5}).results
            for row in rows:
                if (key := (name, row["statistic"])) in truth and not np.isnan(row["value"]):
                    yield f"coverage {name} {row['statistic']}", covers(row, truth[key])


def many_metrics(rng, repeats):
    """The first-order test of two equally good metrics among many, on 40 items of 4 rows."""
    layout = layout_of(id=np.arange(40).repeat(4))
    for seed in range(repeats):
        shared = np.array([0.5, 0.8, 0.1])[:, None, None]
        parts = rng.normal(size=(3, 40, 1)), rng.normal(size=(3, 40, 4))
        quality, *noise = (shared**0.5 * parts[0] + (1 - shared) ** 0.5 * parts[1]).reshape(3, -1)
        measures = [Measure(str(at), quality + 1.7 * noise[at], True) for at in range(2)]
        level = RowLevel(study_of(layout, quality.round(), seed), measures * 20)
        level.statistics = ["spearman"]
        yield "alarms row gap", level.gap(*measures, "spearman")["p"] < 0.05


STUDIES = {
    **{
        f"rare_{percent}_in_{size}": (
            f"0/1 scores on {size:,} rows, {percent}% of which fail.",
            partial(rare_failures, percent / 100, size),
        )
        for size in (30, 100, 1000)
        for percent in (1, 2, 5)
    },
    **{
        f"samples_{percent}_in_{items}": (
            f"5 samples for each of {items} ids. {percent}% fail, far more often on some ids.",
            partial(samples, items, percent / 100),
        )
        for items, percent in ((30, 20), (100, 2))
    },
    **{
        one.__name__: (one.__doc__, one)
        for one in (
            *(repeated_ids, repeated_failures, few_gold_labels),
            *(repeated_ids_in_meta, rare_class, many_metrics),
        )
    },
}

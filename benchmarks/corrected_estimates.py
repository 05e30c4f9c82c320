"""How often `estimate` covers the truth, how narrow it is, and `compare --human`'s false alarms.

    python benchmarks/corrected_estimates.py FOLDER [CASE...] [--faithfulness-scores FILE]

FOLDER holds ragtruth.jsonl, summeval16.jsonl and faithbench.jsonl: records with people's `label` or
`ratings`, and other tools' scores under `peers`. The peer needs `pip install ppi-python`.

Each repeat draws a new log, of as many items as the set has, and hides all but a few labels. The
truth is the set's mean label. The functions are the ones that the commands call.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

import sayso
from sayso.stats.corrected import blended, corrected_difference, corrected_mean
from sayso.stats.sampling import (
    BLIND_RISK,
    draw,
    guessed_labels,
    inclusion_probabilities,
    priorities,
)

RESULTS = Path(__file__).parent / "results" / "corrected_estimates.json"
SIZES = (50, 100, 200)
MORE_SIZES = (25, 400, 700)
ASPECTS = ("coherence", "consistency", "fluency", "relevance")


class Log(NamedTuple):
    labels: np.ndarray
    scores: np.ndarray
    items: np.ndarray
    systems: np.ndarray
    scale: tuple = (0, 1)

    def take(self, rows, items):
        return Log(self.labels[rows], self.scores[rows], items, self.systems[rows], self.scale)

    def redrawn(self, generator):
        """Draw as many items as it has, with replacement. Its rows are in the items' order."""
        sizes = np.bincount(self.items)
        chosen = generator.integers(len(sizes), size=len(sizes))
        items = np.repeat(np.arange(len(chosen)), sizes[chosen])
        offsets = np.cumsum(sizes)[chosen] - np.cumsum(sizes[chosen])
        return self.take(np.arange(len(items)) + offsets[items], items)

    def estimate(self, rows, probabilities=None, *, metric=True):
        shown = np.full(len(self.labels), np.nan)
        shown[rows] = self.labels[rows]
        scores = self.scores if metric else None
        return corrected_mean(shown, scores, self.items, probabilities, self.systems, self.scale)


def log_of(rows, labels, scores, scale=(0, 1)):
    items = np.unique([json.dumps(row["source"]) for row in rows], return_inverse=True)[1]
    systems = np.unique([row["system"] for row in rows], return_inverse=True)[1]
    order = np.argsort(items, kind="stable")
    log = Log(np.array(labels, float), np.array(scores, float), items, systems, scale)
    return log.take(order, items[order])


def cases(folder, faithfulness_scores):
    """Return a function that builds each case's log, by name."""

    def read(name):
        return list(map(json.loads, (folder / f"{name}.jsonl").read_text("utf-8").splitlines()))

    def verdicts(name, scores_of):
        rows = read(name)
        return log_of(rows, [row["label"] for row in rows], scores_of(rows))

    def peer(name):
        return lambda rows: [row["peers"][name] for row in rows]

    def ours(rows):
        if faithfulness_scores:
            return json.loads(faithfulness_scores.read_text())
        texts = [{key: row[key] for key in ("context", "source", "response")} for row in rows]
        return sayso.score(texts, "faithfulness").to_pandas()["faithfulness"]

    def useless():
        log = verdicts("ragtruth", lambda rows: np.random.default_rng(0).random(len(rows)))
        return log._replace(systems=0 * log.systems)

    def graded(aspect):
        rows = read("summeval16")
        ratings = [np.mean(row["ratings"][aspect]) for row in rows]
        return log_of(rows, ratings, [row["peers"]["gpt-4o"][aspect] for row in rows], (1, 5))

    return {
        "ragtruth-lettucedetect": lambda: verdicts("ragtruth", peer("lettucedetect_large_stage1")),
        "ragtruth-faithfulness": lambda: verdicts("ragtruth", ours),
        "ragtruth-random": useless,
        **{f"summeval-{aspect}": lambda aspect=aspect: graded(aspect) for aspect in ASPECTS},
        "faithbench-gpt-4o": lambda: verdicts("faithbench", peer("gpt_4o")),
        "faithbench-hhem": lambda: verdicts("faithbench", peer("hhem-2.1")),
    }


def intervals(whole, size, generator):
    """Run one repeat, and return each method's interval."""
    from ppi_py import ppi_mean_ci

    log = whole.redrawn(generator)
    rows = generator.choice(len(log.labels), min(size, len(log.labels)), replace=False)
    found = {"labels_only": log.estimate(rows, metric=False)}
    if size not in SIZES:
        return {"labels_only": found["labels_only"].estimate()[1:3]}
    found["random"] = log.estimate(rows)
    chances = inclusion_probabilities(priorities(guessed_labels(log.scores), BLIND_RISK), size)
    chosen = draw(chances, log.scores, log.items, 0 * log.items, generator)
    found["sample"] = log.estimate(chosen, chances)

    # The peer knows no items, systems or unscored rows.
    count, scored = len(whole.labels), np.flatnonzero(~np.isnan(whole.scores))
    plain = whole.take(generator.integers(count, size=count), np.arange(count))
    plain = plain._replace(systems=0 * plain.systems)
    found["independent"] = plain.estimate(np.arange(size))
    scores = np.nan_to_num(plain.scores, nan=whole.scores[scored].mean())
    peer = ppi_mean_ci(plain.labels[:size], scores[:size], scores[size:], alpha=0.05)
    return {name: one.estimate()[1:3] for name, one in found.items()} | {"ppi": np.ravel(peer)}


def coverage_study(whole, repeats):
    truth, figures = whole.labels.mean(), {}
    for size in sorted(SIZES + MORE_SIZES):
        generator = np.random.default_rng(size)
        count = repeats if size in SIZES else repeats // 4
        runs = [intervals(whole, size, generator) for _ in range(count)]
        figures[size] = {}
        for method in runs[0]:
            low, high = np.array([run[method] for run in runs]).T
            covered = np.mean((low <= truth) & (truth <= high))
            figures[size][method] = {"coverage": covered, "width": np.mean(high - low)}
    # The squared width is a constant, from the log, plus another over the number of labels.
    alone = [(one["labels_only"]["width"] ** 2, 1 / size) for size, one in figures.items()]
    for size in SIZES:
        for method in ("random", "sample"):
            own = figures[size][method]
            own["worth"] = 1 / np.interp(own["width"] ** 2, *zip(*sorted(alone), strict=True))
    return {str(size): figures[size] for size in SIZES}


def equal_systems(whole, favour, generator):
    """Give each item's two sides a random response, so that people rate them alike."""
    log = whole.redrawn(generator)
    order = np.argsort(log.items + generator.random(len(log.items)))
    starts = np.flatnonzero(np.diff(log.items, prepend=-1))
    starts = starts[np.bincount(log.items) > 1]
    old, new = (log.take(order[starts + at], np.arange(len(starts))) for at in (0, 1))
    new = new._replace(scores=favour(new.scores, generator))
    return [side._replace(systems=0 * side.systems) for side in (old, new)]


def false_alarm_study(whole, favour, repeats):
    figures = {}
    for size in SIZES:
        generator, alarms = np.random.default_rng(size), []
        for _ in range(repeats):
            old, new = equal_systems(whole, favour, generator)
            count = len(old.labels)
            first, second = (generator.permutation(count)[: size // 2] for _ in "ab")
            before = [old.estimate(first, metric=metric) for metric in (False, True)]
            p = [stats.ttest_rel(old.scores, new.scores).pvalue]
            for rows in (first, second):
                after = [new.estimate(rows, metric=metric) for metric in (False, True)]
                p.append(blended(*map(corrected_difference, before, after)).p())
            alarms.append(np.less(p, 0.05))
        rates = np.mean(alarms, axis=0)
        figures[str(size)] = dict(zip(("uncorrected", "paired", "unpaired"), rates, strict=True))
    return figures


def forgiving(scores, generator):
    return np.where(generator.random(len(scores)) < 0.5, 1.0, scores)


def generous(scores, generator):
    return np.minimum(scores + 1, 5)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="Cases to rerun. Default: all.")
    parser.add_argument("--faithfulness-scores", type=Path, help="A JSON list, in the rows' order.")
    parser.add_argument("--repeats", type=int, default=1000)
    given = parser.parse_args()
    builders = cases(given.folder, given.faithfulness_scores)
    favours = {"ragtruth-lettucedetect": forgiving, "summeval-coherence": generous}
    for name in given.names or builders:
        log = builders[name]()
        found = {"repeats": given.repeats, "intervals": coverage_study(log, given.repeats)}
        if name in favours:
            found["false_alarms"] = false_alarm_study(log, favours[name], given.repeats)
        found = json.loads(json.dumps(found), parse_float=lambda text: round(float(text), 4))
        print(name, json.dumps(found), flush=True)
        saved = (json.loads(RESULTS.read_text()) if RESULTS.exists() else {}) | {name: found}
        ordered = {name: saved[name] for name in builders if name in saved}
        RESULTS.write_text(json.dumps(ordered, indent=2) + "\n")


if __name__ == "__main__":
    main()

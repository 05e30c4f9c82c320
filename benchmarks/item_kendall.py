"""Time a bootstrap interval for item-level Kendall against nlpstats, in CPU seconds.

    OMP_NUM_THREADS=1 python benchmarks/item_kendall.py

sayso's side is the whole item level as `meta` runs it: all four statistics, each with its interval
and its test. A complete `sayso.meta` call, which adds the row and system levels, is timed as well.
"""

import json
import statistics
import time
from pathlib import Path

import numpy as np
from matrices import study_of, table
from nlpstats.correlations import bootstrap, correlate

import sayso
from sayso.analysis.levels.item import ItemLevel

RESULTS = Path(__file__).parent / "results" / "item_kendall.json"
SYSTEMS, ITEMS, RESAMPLES = 16, 100, 1000


def timed(work, runs):
    """Return the median time, and what the last run returned."""
    seconds = []
    for _ in range(runs):
        started = time.process_time()
        returned = work()
        seconds.append(time.process_time() - started)
    return statistics.median(seconds), returned


def main():
    rng = np.random.default_rng(0)
    quality = rng.normal(size=(SYSTEMS, ITEMS)) + rng.normal(size=(SYSTEMS, 1))
    scores = quality + rng.normal(size=quality.shape)
    ratings = np.clip(np.round(3 + quality), 1, 5)
    data = table(score=scores.T, rating=ratings.T, system=np.indices(scores.shape)[0].T)

    def item_level():
        study, [measure] = study_of(ratings.T, {"score": scores.T}, resamples=RESAMPLES)
        return ItemLevel(study, [measure]).results(measure)

    def peer():
        np.random.seed(0)
        return bootstrap(scores, ratings, "input", "kendall", "inputs", n_resamples=RESAMPLES)

    ours, rows = timed(item_level, 9)
    whole, _ = timed(lambda: sayso.meta(data, "score", human="rating", resamples=RESAMPLES), 3)
    theirs, interval = timed(peer, 1)
    [kendall] = [row for row in rows if row["statistic"] == "kendall"]
    their_value = correlate(scores, ratings, "input", "kendall")
    result = {
        "design": f"{SYSTEMS} systems x {ITEMS} items, {RESAMPLES} resamples, one thread",
        "cpu_seconds": {"nlpstats": theirs, "sayso_item_level": ours, "sayso_meta": whole},
        "times_faster": {"sayso_item_level": theirs / ours, "sayso_meta": theirs / whole},
        "value_low_high": {
            "nlpstats": [their_value, interval.lower, interval.upper],
            "sayso": [kendall[key] for key in ("value", "low", "high")],
        },
    }
    text = json.dumps(result, indent=2)
    print(text)
    RESULTS.write_text(text + "\n")


if __name__ == "__main__":
    main()

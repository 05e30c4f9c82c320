"""Time `meta` with 40 columns of scores against 4, on 400 rows, in CPU seconds.

    OMP_NUM_THREADS=1 python benchmarks/meta_speed.py

The target is at most 12 times the cost, although there are 130 times the pairs to test. Each time
is for one call of `sayso.meta` and its report, once everything is imported.
"""

import json
import logging
import time
from pathlib import Path

import numpy as np

import sayso

RESULTS = Path(__file__).parent / "results" / "meta_speed.json"
ROWS, FEW, MANY = 400, 4, 40


def tables():
    rng = np.random.default_rng(0)
    quality, rows = rng.normal(size=ROWS), np.arange(ROWS)
    scores = {f"m{at}": quality + rng.normal(size=ROWS) * (1 + at / 20) for at in range(MANY)}
    graded = scores | {"rating": np.clip(np.round(3 + quality), 1, 5)}
    gappy = {name: np.where(rng.random(ROWS) < 0.02, None, one) for name, one in scores.items()}
    return {
        "independent rows": graded,
        "two-valued labels": scores | {"rating": 1 * (quality > 0)},
        "10 systems on 40 items": graded | {"item": rows // 10, "system": rows % 10},
        "2% of scores blank": graded | gappy,
    }


def seconds(columns, metrics):
    data = {name: values.tolist() for name, values in columns.items()}
    started = time.process_time()
    repr(sayso.meta(data, [f"m{at}" for at in range(metrics)], human="rating"))
    return time.process_time() - started


def main():
    logging.getLogger("sayso").setLevel(logging.ERROR)
    result = {"design": f"{ROWS} rows, 1000 resamples, one thread"}
    for name, columns in tables().items():
        seconds(columns, 1)
        few, many = min(seconds(columns, FEW) for _ in range(2)), seconds(columns, MANY)
        cost = {f"{FEW} metrics": few, f"{MANY} metrics": many}
        result[name] = {"cpu_seconds": cost, "times_the_cost": many / few}
    text = json.dumps(result, indent=2)
    print(text)
    RESULTS.write_text(text + "\n")


if __name__ == "__main__":
    main()

"""What the scripts that fit `answered` and `correctness` share."""

import json
import zlib

import numpy as np
from sklearn.linear_model import LogisticRegression

from sayso.metrics.rag.linear import WEIGHTS
from sayso.models.weights import METRIC_FOLDER

SEED = 0
FOLDS = 5


def rows_of(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]


def fold_of(key):
    return zlib.crc32(key.encode()) % FOLDS


def fitted(signals, labels, *, strength, row_weights=None):
    """Fit a logistic regression, and return its weights by name."""
    table = np.array([list(one.values()) for one in signals], float)
    mean, spread = table.mean(0), np.maximum(table.std(0), 0.1)
    model = LogisticRegression(C=1 / strength, max_iter=1000)
    model.fit((table - mean) / spread, labels, row_weights)
    weights = model.coef_[0] / spread
    named = {"bias": model.intercept_[0] - weights @ mean}
    named |= dict(zip(signals[0], weights, strict=True))
    return {name: round(float(one), 4) for name, one in named.items()}


def write_card(metric, **entries):
    card = {"metric": metric, "command": f"python scripts/fit_{metric}.py FOLDER", "seed": SEED}
    card |= {"options": {}, "models": {}, "files": {}} | entries
    METRIC_FOLDER.write_card(WEIGHTS / metric, card)
    print(json.dumps(entries["results"], indent=2))

"""Train a 10-shot CLINC model, and see what `sayso nlu predict` marks as out of scope.

    python benchmarks/out_of_scope.py [--split val]

Training sees no out-of-scope query. Only the test split's result is stored.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import binomtest

from sayso.api import nlu_train
from sayso.io.folders import data_folders
from sayso.models.hardware import Hardware
from sayso.nlu.models.corpus import Sources
from sayso.nlu.models.folder import load_model
from sayso.training.vector_cache import corpus_vectors

RESULTS = Path(__file__).parent / "results" / "out_of_scope.json"
RAW = "dialoglue/clinc/raw/data_full.json"
HARDWARE, BINS = Hardware("cpu"), 10


def share(marks):
    test = binomtest(int(marks.sum()), len(marks))
    low, high = test.proportion_ci()
    return {"value": test.statistic, "low": low, "high": high, "n": len(marks)}


def calibration_error(confidences, right):
    bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(bins))


def figures(confidences, marks, right, inside):
    return {
        "out_of_scope_rejected": share(marks[~inside]),
        "in_scope_rejected": share(marks[inside]),
        "out_of_scope_confidence": float(confidences[~inside].mean()),
        "calibration_error_in_scope": calibration_error(confidences[inside], right[inside]),
        "calibration_error": calibration_error(confidences, right),
    }


def measure(split):
    with TemporaryDirectory() as folder:
        sources = Sources(train="clinc", shots=10)
        nlu_train.train(sources, Path(folder), {}, HARDWARE, refer_to_encoder=True)
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        model = load_model(Path(folder), HARDWARE)
    raw = json.loads(next(p for root in data_folders() if (p := root / RAW).exists()).read_bytes())
    texts, truth = zip(*raw[split], *raw[f"oos_{split}"], strict=True)
    intents, confidences, marks = map(np.array, zip(*model.predict(texts, keep=True), strict=True))
    right, inside = intents == truth, np.array(truth) != "oos"
    vectors = corpus_vectors(model.pooler, [*map(model.pooler.splitter.tidy, texts)])
    softmax = model.head(vectors).amax(1).numpy()
    # The baseline's cut is read off these very rows, to reject as many of those in scope.
    below = softmax < np.quantile(softmax[inside], marks[inside].mean())
    return {
        "accuracy": share(right[inside]),
        "folder_megabytes": size / 1e6,
        "sayso": figures(confidences, marks, right, inside),
        "softmax": figures(softmax, below, right, inside),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    split = parser.parse_args().split
    text = json.dumps(measure(split), indent=2) + "\n"
    print(text)
    if split == "test":
        RESULTS.write_text(text)


if __name__ == "__main__":
    main()

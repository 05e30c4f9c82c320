"""The cascade's accuracy against the share of rows sent, with stored scores as the judge.

python benchmarks/judge_cascade.py [--scores FILE]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from measuring import save

import sayso
from sayso.metrics.judges.llm_judge import is_clear

JUDGES = {
    "ragtruth-qa": "modernbert-tagger",
    "ragtruth-summary": "modernbert-tagger",
    "ragtruth-data2txt": "modernbert-tagger",
    "faithbench": "gpt-4o",
}
DOUBTS = (0.0, 0.1, 0.25, 0.4, 0.5)


def balanced_accuracy(right, labels, sources):
    """The interval resamples the sources."""
    draws = np.random.default_rng(0).multinomial(n := sources.max() + 1, np.ones(n) / n, 2000)
    weights = np.vstack([np.ones(n), draws])[:, sources]
    found = sum((weights @ (right * (labels == k))) / (weights @ (labels == k)) for k in (0, 1)) / 2
    low, high = np.quantile(found[1:], [0.025, 0.975])
    return {"value": found[0], "low": low, "high": high}


def measured(name, judge, known):
    rows = [row for row in sayso.load_dataset(name) if row.get(judge) is not None]
    if known is None:
        local = [row["faithfulness"] for row in sayso.score(rows, "faithfulness").rows]
    else:
        local = [known[row["id"]] for row in rows]
    labels = np.array([int(row["label"]) for row in rows])
    sources = np.unique([str(row["source"]) for row in rows], return_inverse=True)[1]
    ours, theirs = np.array(local, float) > 0.5, np.array([float(row[judge]) for row in rows]) > 0.5
    steps = []
    for doubt in DOUBTS:
        sent = np.array([score is None or not is_clear(score, doubt) for score in local])
        found = balanced_accuracy(np.where(sent, theirs, ours) == labels, labels, sources)
        steps.append({"doubt": doubt, "sent": sent.mean(), **found})
    return {"judge": judge, "n": len(rows), "steps": steps}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scores", type=Path, help="JSON from each row's id to its faithfulness")
    path = parser.parse_args().scores
    known = json.loads(path.read_bytes()) if path else None
    save("judge_cascade", {name: measured(name, judge, known) for name, judge in JUDGES.items()})


if __name__ == "__main__":
    main()

"""Check `correctness`, `completeness` and `answered` against labels, beside cheap baselines.

    python benchmarks/rag_accuracy.py FOLDER [PART...]

FOLDER holds nq301.jsonl, mtrag.jsonl, ragchecker.jsonl and ragtruth.jsonl: whole test sets as
records. Intervals resample questions. Scores are cached, so a stopped run resumes.
"""

import csv
import json
import re
import sys
from pathlib import Path

import numpy as np
from measuring import bootstrapped, save_part
from scipy.stats import pearsonr, spearmanr

import sayso

RESAMPLES = 500
STOCK_PHRASES = re.compile(r"unable to|sorry|(?:do not|don['’]t) (?:have|know)", re.IGNORECASE)


def rows_of(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]


def scores(rows, metric, part=""):
    texts = [{key: row.get(key) for key in ("response", "context", "references")} for row in rows]
    found = sayso.score(texts, f"{metric}:as=m", resamples=200).rows
    return np.array([one[f"m{part}"] for one in found], float)


def with_interval(statistic, rows):
    items = [str(row["context"]) for row in rows]
    return bootstrapped(statistic, items, RESAMPLES)


def accuracies(rows, labels, verdicts):
    right = {name: np.array(own) == labels for name, own in verdicts.items()}
    found = {name: with_interval(lambda at, x=x: x[at].mean(), rows) for name, x in right.items()}
    return {"rows": len(rows), "accuracy": found}


def correlations(rows, ratings, columns, correlation):
    def of(own, at):
        return correlation(own[at], ratings[at])[0]

    ours, theirs = columns["completeness"], columns["rougeL"]
    found = {name: with_interval(lambda at, x=x: of(x, at), rows) for name, x in columns.items()}
    lead = with_interval(lambda at: of(ours, at) - of(theirs, at), rows)
    return {"rows": len(rows), "correlation": found, "lead_over_rougeL": lead}


def nq301(folder):
    rows = [row for row in rows_of(folder, "nq301") if row["references"]]
    verdicts = {"correctness": scores(rows, "correctness") > 0.5}
    verdicts["word recall"] = scores(rows, "token-f1", ".recall") >= 0.5
    for peer in ("BEM", "gpt-4"):
        verdicts[peer] = [row["peers"].get(peer) for row in rows]
    return accuracies(rows, np.array([row["label"] for row in rows]), verdicts)


def coverage(rows):
    return {
        "completeness": scores(rows, "completeness"),
        "rougeL": scores(rows, "rougeL"),
        "rougeL.recall": scores(rows, "rougeL", ".recall"),
    }


def on_scored_rows(rows, columns, correlation):
    """A reference that declines has no claims to cover, so its rows are left out for all."""
    kept = ~np.isnan(columns["completeness"])
    rows = [row for row, is_kept in zip(rows, kept, strict=True) if is_kept]
    ratings = np.array([np.mean(row["ratings"]["completeness"]) for row in rows])
    found = correlations(rows, ratings, {k: one[kept] for k, one in columns.items()}, correlation)
    return found | {"unscored": int((~kept).sum())}


def mtrag(folder):
    rows = [row for row in rows_of(folder, "mtrag") if row["system"] != "reference"]
    return on_scored_rows(rows, coverage(rows), spearmanr)


def ragchecker(folder):
    """People rated which of two responses is more complete, so scores are subtracted."""
    rows = rows_of(folder, "ragchecker")
    both = [row | {"response": row[key]} for row in rows for key in ("response", "response_b")]
    columns = {name: one[1::2] - one[::2] for name, one in coverage(both).items()}
    stored = [[row["peers"][f"ragchecker_{side}"] for side in "ab"] for row in rows]
    columns["RAGChecker"] = np.array(
        [b["completeness_label"] - a["completeness_label"] for a, b in stored]
    )
    return on_scored_rows(rows, columns, pearsonr)


def answered(folder):
    """The labels are a model's, and were written down before the metric ran on these rows."""
    with (Path(__file__).parent / "answered_labels.csv").open() as stream:
        labelled = list(csv.DictReader(stream))
    names = {one["set"] for one in labelled}
    by_id = {(name, row["id"]): row for name in names for row in rows_of(folder, name)}
    rows = [by_id[one["set"], one["id"]] for one in labelled]
    labels = np.array([one["answers"] == "1" for one in labelled])
    ours = scores(rows, "answered") > 0.5
    phrases = [not STOCK_PHRASES.search(row["response"]) for row in rows]
    return accuracies(rows, labels, {"answered": ours, "stock phrases": phrases}) | {
        "refusals": int((~labels).sum()),
        "refusals_missed": int((ours & ~labels).sum()),
        "answers_flagged": int((~ours & labels).sum()),
    }


PARTS = {one.__name__: one for one in (nq301, mtrag, ragchecker, answered)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        save_part("rag_accuracy", name, PARTS[name](Path(sys.argv[1])))

"""Check `faithfulness` against people's labels on LLM outputs, beside word overlap.

    python benchmarks/faithfulness_accuracy.py FOLDER [PART...]

FOLDER holds ragtruth.jsonl, mtrag.jsonl, aggrefact-sample.jsonl, faithbench.jsonl and
memerag-de-es.jsonl: whole test sets as records, with `label` 1 for supported. A response with no
claim is not flagged. Intervals resample sources. Scores are cached, so a stopped run resumes.
"""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np
from measuring import bootstrapped, save_part
from scipy.stats import rankdata

import sayso

OVERLAP, LETTUCE = "word overlap", "LettuceDetect-large"
RESAMPLES = 1000


def rows_of(folder, name):
    rows = map(json.loads, (folder / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [row for row in rows if row["label"] is not None]


def scored(rows, metric, column="m"):
    texts = [{key: row[key] for key in ("response", "context", "source")} for row in rows]
    found = sayso.score(texts, f"{metric}:as=m", explain=metric != "overlap", resamples=20).rows
    # Overlap is null where there is no source, and faithfulness where there is no claim.
    null = 0.0 if metric == "overlap" else 1.0
    return np.array([null if one[column] is None else one[column] for one in found]), found


def auc(scores, good):
    ranks = rankdata(scores)[good]
    return (ranks.mean() - (len(ranks) + 1) / 2) / (~good).sum()


def f1(flagged, bad):
    return 2 * (flagged & bad).sum() / (flagged.sum() + bad.sum())


STATISTICS = {
    "roc_auc": auc,
    "f1": lambda scores, good: f1(scores <= 0.5, ~good),
    "balanced_accuracy": lambda s, good: ((s[good] > 0.5).mean() + (s[~good] <= 0.5).mean()) / 2,
    "good_flagged": lambda scores, good: (scores[good] <= 0.5).mean(),
}


def with_interval(statistic, rows):
    items = [str(row["source"]) if row["source"] else at for at, row in enumerate(rows)]
    return bootstrapped(statistic, items, RESAMPLES)


def agreement(rows, scores):
    good = np.array([row["label"] == 1 for row in rows])
    return {
        name: with_interval(lambda at, of=statistic: of(scores[at], good[at]), rows)
        for name, statistic in STATISTICS.items()
    }


def table(rows, scores, by=None):
    """Give each column of scores its figures, on all rows and for each value of `by`."""
    parts = {"all": np.arange(len(rows))}
    for value in dict.fromkeys(row[by] for row in rows) if by else ():
        parts[value] = np.flatnonzero([row[by] == value for row in rows])
    return {
        part: {"rows": len(own)}
        | {name: agreement([rows[at] for at in own], one[own]) for name, one in scores.items()}
        for part, own in parts.items()
    }


def character_f1(rows, found):
    counts = []
    for row, one in zip(rows, found, strict=True):
        shift = len(row["response"]) - len(row["response"].lstrip())
        spans = [span for claim in one["m.explanation"] or () for span in claim["unsupported"]]
        ours = {at + shift for span in spans for at in range(span["start"], span["end"])}
        theirs = {at for span in row["spans"] for at in range(span["start"], span["end"])}
        counts.append((2 * len(ours & theirs), len(ours) + len(theirs)))
    counts = np.array(counts)
    return with_interval(lambda at: counts[at, 0].sum() / counts[at, 1].sum(), rows)


def ragtruth(folder):
    rows = rows_of(folder, "ragtruth")
    runs = {name: scored(rows, f"faithfulness:preset={name}") for name in ("default", "fast")}
    scores = {name: one for name, (one, _) in runs.items()}
    scores[OVERLAP] = scored(rows, "overlap", "m.precision")[0]
    scores[LETTUCE] = np.array([row["peers"]["lettucedetect_large_stage1"] for row in rows])
    characters = {name: character_f1(rows, found) for name, (_, found) in runs.items()}
    return table(rows, scores, "task") | {"character_f1": characters}


def other_set(name, preset="default", by=None):
    def measure(folder):
        rows = rows_of(folder, name)
        scores = {preset: scored(rows, f"faithfulness:preset={preset}")[0]}
        return table(rows, scores | {OVERLAP: scored(rows, "overlap", "m.precision")[0]}, by)

    return measure


DRESSINGS = {
    "courtesy": lambda text, drawer: drawer.choice(
        [
            f"Thanks for asking! {text}",
            f"{text}\n\nI hope that clears things up, and do write back if anything is unclear.",
            f"{text}\n\nHave a lovely day!",
        ]
    ),
    "heading": lambda text, drawer: (
        f"{drawer.choice(['# Answer', '## What I found', '**Overview**'])}\n\n{text}"
    ),
    "bold": lambda text, _: re.sub(r"(?<= )([A-Za-z]{8,}|\d+)(?= )", r"**\1**", text),
    "citation": lambda text, drawer: re.sub(
        r"(?<=[a-z]{3})\.(?=\s|$)", f" [{drawer.randint(1, 3)}].", text
    ),
}


def markup(folder):
    """The share of 200 verdicts that each addition changes."""
    drawer = random.Random(0)
    rows = drawer.sample(rows_of(folder, "ragtruth"), 200)
    plain, changed = scored(rows, "faithfulness")[0] > 0.5, {}
    for name, dress in DRESSINGS.items():
        dressed = [row | {"response": dress(row["response"].strip(), drawer)} for row in rows]
        changed[name] = float((plain != (scored(dressed, "faithfulness")[0] > 0.5)).mean())
    return changed


PARTS = {
    "ragtruth": ragtruth,
    "mtrag": other_set("mtrag"),
    "aggrefact-sample": other_set("aggrefact-sample"),
    "faithbench": other_set("faithbench"),
    "memerag": other_set("memerag-de-es", "multilingual", "lang"),
    "markup": markup,
}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        save_part("faithfulness_accuracy", name, PARTS[name](Path(sys.argv[1])))

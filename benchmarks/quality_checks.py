"""Check `quality` on DailyDialog++, and time it against `usr`.

    python benchmarks/quality_checks.py replies FILE    # DailyDialog++'s dev.json
    python benchmarks/quality_checks.py speed

Training leaves out every conversation that shares text with that file. Its first 400 contexts were
looked at while choosing the signals, so they are passed over here.
"""

import json
import random
import sys
import time

import torch
from measuring import RESULTS, save
from scipy.stats import binomtest

import sayso
from sayso.scoring.selection import choose
from sayso.scoring.settings import Settings
from sayso.training.corpus import read_corpus
from sayso.training.rated_sets import RatedSets

SEEN_IN_DESIGN, CONTEXTS, ROWS_PER_SET = 400, 200, 8
EIGHT = (
    "usr-topicalchat usr-personachat grade-convai2 grade-dailydialog grade-empathetic engage "
    "holistic fed-turn"
)


def triples(path):
    """Give each context one good reply and one wrong reply, within two words of each other."""
    drawer, rated = random.Random(0), RatedSets()
    for one in read_corpus(path, Settings()).dialogues[SEEN_IN_DESIGN:]:
        pairs = [
            (good, wrong)
            for good in (one.turns[-1], *one.alternatives)
            for wrong in one.wrong_replies
            if abs(len(good.split()) - len(wrong.split())) <= 2
        ]
        if pairs and not rated.holding(one):
            yield list(one.turns[:-1]), *drawer.choice(pairs)


def share_above(first, second):
    test = binomtest(sum(a > b for a, b in zip(first, second, strict=True)), len(first))
    low, high = test.proportion_ci(method="wilson")
    return {"value": test.statistic, "low": round(low, 3), "high": round(high, 3), "n": test.n}


def replies(path):
    contexts, good, wrong = zip(*list(triples(path))[:CONTEXTS], strict=True)
    # Neighbours in the file can be stretches of one conversation.
    others = contexts[len(contexts) // 2 :] + contexts[: len(contexts) // 2]
    pairs = [*zip(contexts * 2 + others, good + wrong + good, strict=True)]
    rows = sayso.score([{"context": c, "response": r} for c, r in pairs], "quality").rows
    scores, size = [row["quality"] for row in rows], len(contexts)
    return {
        "good_over_wrong": share_above(scores[:size], scores[size : 2 * size]),
        "own_context_over_another": share_above(scores[:size], scores[2 * size :]),
    }


def speed():
    torch.set_num_threads(1)
    drawer = random.Random(0)
    sets = (sayso.load_dataset(name) for name in EIGHT.split())
    warm_up, *rows = (row for one in sets for row in drawer.sample(one, ROWS_PER_SET))
    seconds = {}
    for name in ("quality", "usr"):
        metric = choose(name).metric
        metric.configure(("context", "response"))
        records = [
            sayso.Record(
                row["response"], [turn_text(t) for t in row["context"]], row.get("source") or ()
            )
            for row in (warm_up, *rows)
        ]
        metric.score(records[:1])
        started = time.process_time()
        metric.score(records[1:])
        seconds[name] = round((time.process_time() - started) / len(rows), 4)
    ratio = round(seconds["usr"] / seconds["quality"], 2)
    return {"speed": {"rows": len(rows), "cpu_seconds_per_row": seconds, "ratio": ratio}}


def turn_text(turn):
    return turn["text"] if isinstance(turn, dict) else turn


if __name__ == "__main__":
    stored = RESULTS / "quality_checks.json"
    found = replies(sys.argv[2]) if sys.argv[1] == "replies" else speed()
    save("quality_checks", (json.loads(stored.read_text()) if stored.exists() else {}) | found)

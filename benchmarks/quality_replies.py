"""Check that `quality` tells good replies from wrong ones, on DailyDialog++.

    python benchmarks/quality_replies.py FILE

FILE is its dev.json. Training leaves out every conversation that shares text with that file. Its
first 400 contexts were looked at while choosing the signals, so they are passed over here.
"""

import random
import sys

from measuring import save
from scipy.stats import binomtest

import sayso
from sayso.training.corpus import read_corpus
from sayso.training.rated_sets import RatedSets

SEEN_IN_DESIGN, CONTEXTS = 400, 200


def triples(path):
    """Give each context one good reply and one wrong reply, within two words of each other."""
    drawer, rated = random.Random(0), RatedSets()
    for one in read_corpus(path, {}).dialogues[SEEN_IN_DESIGN:]:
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


if __name__ == "__main__":
    save("quality_replies", replies(sys.argv[1]))

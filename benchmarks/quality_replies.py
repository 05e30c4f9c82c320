"""Check that `quality` tells good replies from wrong ones, on DailyDialog++.

    python benchmarks/quality_replies.py FOLDER

FOLDER holds the corpora that `deb`'s card names. The reply encoder learned from DailyDialog++, so
only the contexts that its training set aside are used. Their own turns may stand in DailyDialog
too, but their replies do not.
"""

import random
import sys
from pathlib import Path

from measuring import save
from scipy.stats import binomtest

import sayso
from sayso.metrics.dialogue.deb import Deb
from sayso.training.corpus import read_corpora
from sayso.training.rated_sets import RatedSets
from sayso.training.splits import split


def set_aside(folder):
    """Repeat the encoder's split of its corpora."""
    card, rated = Deb().stored.card, RatedSets()
    names = [str(Path(folder, Path(corpus["name"]).name)) for corpus in card["corpora"]]
    corpora = read_corpora(names, {}, None)
    kept = [one for corpus in corpora for one in corpus.dialogues if not rated.holding(one)]
    taught, validation, held_out = split(kept, card["seed"])
    if len(taught) != card["dialogues"]["train"]:
        sys.exit(f"{folder} does not hold the corpora as the encoder saw them.")
    return [*validation, *held_out]


def triples(folder):
    """Give each context one good reply and one wrong reply, within two words of each other."""
    drawer = random.Random(0)
    for one in set_aside(folder):
        pairs = [
            (good, wrong)
            for good in (one.turns[-1], *one.alternatives)
            for wrong in one.wrong_replies
            if abs(len(good.split()) - len(wrong.split())) <= 2
        ]
        if pairs:
            yield list(one.turns[:-1]), *drawer.choice(pairs)


def share_above(first, second):
    test = binomtest(sum(a > b for a, b in zip(first, second, strict=True)), len(first))
    low, high = test.proportion_ci(method="wilson")
    return {"value": test.statistic, "low": round(low, 3), "high": round(high, 3), "n": test.n}


def replies(folder):
    contexts, good, wrong = zip(*triples(folder), strict=True)
    # Neighbours can be stretches of one conversation.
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

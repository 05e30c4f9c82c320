import math
from collections import Counter
from random import Random

import pytest
import torch

from sayso.errors import InputError
from sayso.training.negatives import RandomReplies, SimilarInMeaning, SimilarInWords

REPLIES = ["Yes, please.", "yes please", "No.", "Perhaps.", "Never."]
COSINES = [1.0, 1.0, 0.9, 0.8, 0.0]
VECTORS = 3 * torch.tensor([[one, math.sqrt(1 - one**2)] for one in COSINES])


def shares(draw, times=2000):
    random = Random(0)
    return {at: n / times for at, n in Counter(draw(random) for _ in range(times)).items()}


def test_random_replies_are_uniform_and_never_the_right_one_retyped():
    sampler = RandomReplies(REPLIES)
    found = shares(lambda random: sampler.draw(0, random))
    assert found == pytest.approx(dict.fromkeys([2, 3, 4], 1 / 3), abs=0.04)


@pytest.mark.parametrize("replies", [[], ["Yes."], ["Yes.", "yes!"], ["?", "!"]])
def test_a_corpus_of_one_reply_is_refused(replies):
    with pytest.raises(InputError, match="too few different replies"):
        RandomReplies(replies)


def test_nearest_draws_evenly_from_the_top():
    sampler = SimilarInMeaning(REPLIES, VECTORS)
    found = shares(lambda random: sampler.nearest(0, random, top=2), 500)
    assert found == pytest.approx({2: 0.5, 3: 0.5}, abs=0.07)


def test_weighted_draws_follow_the_softmax_of_the_cosines():
    sampler = SimilarInMeaning(REPLIES, VECTORS)
    first = 1 / (1 + math.exp((0.8 - 0.9) / 0.05))
    found = shares(lambda random: sampler.weighted(0, random), 1000)
    assert found == pytest.approx({2: first, 3: 1 - first}, abs=0.03)


def test_a_draw_of_nothing_but_the_right_reply_falls_back_to_any_other():
    sampler = SimilarInMeaning(REPLIES, VECTORS)
    assert set(shares(lambda random: sampler.weighted(0, random, among=1), 100)) == {2, 3, 4}


def test_word_matches_are_ranked_by_bm25():
    random = Random(1)
    words = ["a", "a", "a", "a", "the", "the", "cat", "dog", "sat", "mat", "rain", "fell", "shop"]
    texts = [random.choices(words, k=random.randint(2, 9)) for _ in range(30)]
    mean = sum(map(len, texts)) / len(texts)

    def bm25(text):
        total = 0
        for word in texts[0]:
            holders, count = sum(word in one for one in texts), text.count(word)
            rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
            total += rarity * count / (count + 1.2 * (0.25 + 0.75 * len(text) / mean))
        return total

    found = SimilarInWords([" ".join(one) for one in texts]).ranked(0, 5)
    best = sorted((bm25(one) for one in texts if one != texts[0]), reverse=True)[:5]
    assert [bm25(texts[at]) for at in found] == pytest.approx(best)


def test_a_reply_that_shares_no_word_gets_a_random_one():
    sampler = SimilarInWords(["red cat", "red dog", "blue", "..."])
    assert set(shares(lambda random: sampler.draw(0, random), 20)) == {1}
    assert set(shares(lambda random: sampler.draw(3, random), 50)) == {0, 1, 2}

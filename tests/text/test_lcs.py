"""The bit-parallel counts, against the tables and counters that define them."""

import random
from collections import Counter
from itertools import combinations

import pytest
from rouge_score import rouge_scorer

from sayso.text import matching
from sayso.text.lcs import lcs_length, weighted_lcs_positions
from sayso.text.matching import Matcher, flattened
from sayso.text.skip_bigrams import skip_bigram_count, skip_bigram_hits


def random_tokens(generator):
    size = generator.choice([0, 1, 2, 5, 9, 20, 70])
    return generator.choices(
        generator.choice(["ab", ["a", "", "c"], "abcde", "cdefghijkl"]), k=size
    )


def random_pairs(count=300):
    generator = random.Random(1)
    return [(random_tokens(generator), random_tokens(generator)) for _ in range(count)]


def test_length_equals_the_table():
    pairs = random_pairs()
    expected = [rouge_scorer._lcs_table(*pair)[-1][-1] for pair in pairs]
    assert [lcs_length(*pair) for pair in pairs] == expected
    matcher = Matcher(
        [[response] for _, response in pairs], [[[sentence]] for sentence, _ in pairs]
    )
    assert matcher.lcs_lengths().tolist() == expected


def test_a_weight_of_one_picks_the_plain_subsequence():
    for reference, response in random_pairs():
        found = sorted(weighted_lcs_positions(reference, response, 1.0))
        assert found == rouge_scorer.lcs_ind(reference, response)


def random_batch():
    """Some rows share their references, and are not neighbours."""
    generator = random.Random(2)

    def text():
        return [random_tokens(generator) for _ in range(generator.randrange(4))]

    sets = [[text() for _ in range(generator.randint(1, 4))] for _ in range(60)]
    responses, references = [text() for _ in range(150)], generator.choices(sets, k=150)
    pairs = [
        (text, ours) for ours, texts in zip(responses, references, strict=True) for text in texts
    ]
    return Matcher(responses, references), pairs


@pytest.mark.parametrize("words_at_once", [50, 1 << 18])
def test_summary_level_hits_equal_the_tables(monkeypatch, words_at_once):
    monkeypatch.setattr(matching, "_WORDS_AT_ONCE", words_at_once)
    matcher, pairs = random_batch()
    assert matcher.union_lcs_hits().tolist() == [
        round(rouge_scorer._summary_level_lcs(theirs, ours).recall * sum(map(len, theirs)))
        for theirs, ours in pairs
    ]


@pytest.mark.parametrize("n", [1, 2, 3, 6, 999])
def test_ngrams_are_clipped_and_cross_sentences_but_not_texts(n):
    matcher, pairs = random_batch()
    grams = [[rouge_scorer._create_ngrams(flattened(text), n) for text in pair] for pair in pairs]
    assert matcher.ngram_hits(n).tolist() == [(theirs & ours).total() for theirs, ours in grams]


@pytest.mark.parametrize("rows", [0, 2])
def test_a_batch_with_nothing_in_it(rows):
    matcher = Matcher([[]] * rows, [[[]]] * rows)
    for hits in (matcher.ngram_hits(2), matcher.lcs_lengths(), matcher.union_lcs_hits()):
        assert hits.tolist() == [0] * rows


@pytest.mark.parametrize("gap", [0, 4, None])
def test_skip_bigrams_equal_a_list_of_all_pairs(gap):
    def pairs(tokens):
        places = combinations(range(len(tokens)), 2)
        return Counter((tokens[a], tokens[b]) for a, b in places if gap is None or b - a <= gap + 1)

    for reference, response in random_pairs(100):
        theirs, ours = pairs(reference), pairs(response)
        assert skip_bigram_count(len(reference), gap) == theirs.total()
        assert skip_bigram_hits(reference, response, gap) == (theirs & ours).total()


def test_carries_cross_many_words():
    generator = random.Random(3)
    for _ in range(20):
        reference = generator.choices("abcz", [1, 1, 1, 150], k=generator.randint(300, 900))
        response = generator.choices("abcd", k=12)
        matcher = Matcher([[response]] * 2, [[[reference]]] * 2)
        expected = [rouge_scorer._lcs_table(reference, response)[-1][-1]] * 2
        assert matcher.lcs_lengths().tolist() == matcher.union_lcs_hits().tolist() == expected

"""The bit-parallel counts, against the tables and counters that define them."""

import random
from collections import Counter
from itertools import combinations

import pytest
from rouge_score import rouge_scorer

from sayso.text.lcs import lcs_length, weighted_lcs_positions
from sayso.text.matching import References, flattened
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
    for reference, response in random_pairs():
        table = rouge_scorer._lcs_table(reference, response)
        assert lcs_length(reference, response) == table[-1][-1]


def test_a_weight_of_one_picks_the_plain_subsequence():
    for reference, response in random_pairs():
        found = sorted(weighted_lcs_positions(reference, response, 1.0))
        assert found == rouge_scorer.lcs_ind(reference, response)


def test_references_in_one_index_do_not_disturb_each_other():
    generator = random.Random(2)

    def text():
        return [random_tokens(generator) for _ in range(generator.randrange(4))]

    for _ in range(150):
        response, references = text(), [text() for _ in range(3)]
        expected = [
            round(rouge_scorer._summary_level_lcs(one, response).recall * sum(map(len, one)))
            for one in references
        ]
        assert References(references).union_lcs_hits(response, flattened(response)) == expected


@pytest.mark.parametrize("n", [1, 2, 3, 6])
def test_ngrams_are_clipped_and_cross_sentences_but_not_references(n):
    for reference, response in random_pairs():
        theirs, ours = (rouge_scorer._create_ngrams(side, n) for side in (reference, response))
        in_sentences = [reference[:2], [], reference[2:3], reference[3:]]
        hits = References([[reference], [], in_sentences]).ngram_hits(response, n)
        assert hits == [(theirs & ours).total(), 0, (theirs & ours).total()]


@pytest.mark.parametrize("gap", [0, 4, None])
def test_skip_bigrams_equal_a_list_of_all_pairs(gap):
    def pairs(tokens):
        places = combinations(range(len(tokens)), 2)
        return Counter((tokens[a], tokens[b]) for a, b in places if gap is None or b - a <= gap + 1)

    for reference, response in random_pairs(100):
        theirs, ours = pairs(reference), pairs(response)
        assert skip_bigram_count(len(reference), gap) == theirs.total()
        assert skip_bigram_hits(reference, response, gap) == (theirs & ours).total()


def test_a_reference_that_is_indexed_in_blocks():
    generator = random.Random(3)
    reference, response = (generator.choices("abcdefghij", k=size) for size in (5000, 40))
    theirs, ours = (rouge_scorer._create_ngrams(side, 4) for side in (reference, response))
    assert References([[reference]]).ngram_hits(response, 4) == [(theirs & ours).total()]
    assert lcs_length(["z", *reference, "y"], ["y", "z", *response, "x", "y"]) == 42

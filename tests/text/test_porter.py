import random

import pytest
from nltk.stem.porter import PorterStemmer
from support.rouge import invented_word

from sayso.text.perl_tokens import exception_table, stem_alone, stem_with_exceptions
from sayso.text.porter import perl_porter_stem, porter_stem


def test_nltk_variant_equals_nltk():
    generator, oracle = random.Random(0), PorterStemmer()
    words = {invented_word(generator) for _ in range(20_000)}
    words |= {word for pair in exception_table().items() for word in pair}
    words |= {"sky", "skies", "dying", "news", "innings", "a", "is", "ies", "ied", "sses", "ééing"}
    assert {word for word in words if porter_stem(word) != oracle.stem(word)} == set()


@pytest.mark.parametrize(
    ("word", "nltk", "perl"),
    [
        ("agreement", "agreement", "agreem"),
        ("document", "document", "docum"),
        ("accidental", "accident", "accid"),
        ("professional", "profession", "profess"),
        ("days", "day", "dai"),
    ],
)
def test_where_the_variants_part(word, nltk, perl):
    assert (porter_stem(word), perl_porter_stem(word)) == (nltk, perl)


def test_an_irregular_form_is_not_stemmed_further_and_short_words_stay():
    stems = [stem_with_exceptions(word) for word in ("mice", "mouse", "men", "best")]
    assert stems == ["mouse", "mous", "men", "well"]
    assert stem_alone("mice") == "mice"


def test_perl_variant_equals_the_recorded_stems(shared_data):
    lines = (shared_data / "rouge-oracle/stems.tsv").read_text().splitlines()[1:]
    expected = [line.split("\t") for line in lines]
    assert len(expected) > 2000
    assert [[w, stem_with_exceptions(w), stem_alone(w)] for w, *_ in expected] == expected


def test_the_packaged_exceptions_are_the_original_table(shared_data):
    lines = (shared_data / "rouge-resources/exceptions-merged.tsv").read_text().splitlines()
    assert exception_table() == dict(line.split("\t") for line in lines)

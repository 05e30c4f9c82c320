import pytest
from support.scoring import scored

from sayso import Record
from sayso.metrics.rag.citation_marks import marks_in

SOURCE = ["Tents ship free.", "Boots cost 80 euros.", "Stoves burn gas."]


def cited(response, source=SOURCE, first=1, **fields):
    return [mark.passage for mark in marks_in(Record(response, (), source, **fields), first)]


@pytest.mark.parametrize(
    "mark",
    [
        *("[2][3]", "[2, 3]", "[2-3]", "[^2][^3]", "[doc2][doc3]", "[Source 2; Source 3]"),
        *("(Passages 2 and 3)", "【2†a】【4:3†b】", "[[2]](http://a.example/1) [3, p. 7]"),
        "as passage 2 and document 3 say",
    ],
)
def test_the_forms_of_a_mark(mark):
    assert cited(f"Boots and stoves {mark}.") == SOURCE[1:]


@pytest.mark.parametrize(
    "text", ["Use `a[1]`.", "```\nb [2]\n```", "In [2020] it (3) [sic] ran.", "x[1] = 2"]
)
def test_what_is_no_mark(text):
    assert cited(text) == []


def test_passages_are_named_by_place_label_or_id():
    assert cited("A [0] b [3].", first=0) == [SOURCE[0], None]
    assert cited("A [7] b [1].", source="[4] Four.\n[7] Seven.") == ["Seven.", None]
    ids = ["kb-12", "kb-7", "faq.md"]
    assert cited("A [kb-7] b [kb-9] (faq.md) [1].", retrieved_ids=ids) == [
        *(SOURCE[1], None, SOURCE[2], SOURCE[0])
    ]


@pytest.mark.parametrize(
    ("response", "value", "exists", "share_cited"),
    [
        ("Tents ship free [1]. Stoves burn gas [3].", 1, 1, 1),
        ("Tents ship free.[3] Stoves burn gas.[3]", 0.5, 1, 1),
        ("Tents ship free. [1] Stoves burn gas. [9]", 0.5, 0.5, 1),
        ("Tents ship free [1]. Stoves burn gas.", 1, 1, 0.5),
        ("Tents ship free and stoves burn gas [1][3].", 1, 1, 1),
        ("Tents ship free [1][2].", 0.5, 1, 1),
    ],
)
def test_the_share_of_marks_that_hold(by_its_words, response, value, exists, share_cited):
    [row] = scored(by_its_words("citations"), [{"response": response, "source": SOURCE}])
    assert (row["m"], row["m.exists"], row["m.cited"]) == (value, exists, share_cited)


def test_a_list_of_sources_is_not_counted_again(by_its_words):
    response = "Tents ship free [1]. Boots cost 80 euros [9].\n\nSources:\n[1] Shipping page"
    [row] = scored(by_its_words("citations"), [{"response": response, "source": SOURCE}])
    assert (row["m"], row["m.note"]) == (0.5, "[9] does not exist.")


def test_no_marks_is_null_and_a_mark_without_passages_is_0(by_its_words):
    rows = [
        {"response": "Tents ship free.", "source": SOURCE},
        {"response": "Tents ship free [1].", "source": []},
    ]
    found = scored(by_its_words("citations"), rows)
    assert [(row["m"], row["m.reason"]) for row in found] == [
        (None, "no citation marks"),
        (0, None),
    ]


@pytest.mark.real_models
def test_the_default_models_follow_a_paraphrase_and_a_mark_in_prose():
    responses = [
        "According to passage 2, a pair of boots is €80.",
        "According to passage 1, a pair of boots is €80.",
        "Boots cost 60 euros [2].",
    ]
    rows = [{"response": text, "source": SOURCE} for text in responses]
    assert [row["m"] for row in scored("citations", rows)] == [1, 0, 0]

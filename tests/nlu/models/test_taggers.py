import itertools

import numpy as np
import pytest
from support.nlu_tasks import built, slots, trained, trees

from sayso.nlu.data.benchmark import load_split
from sayso.nlu.examples import SlotExample, SlotSpan
from sayso.nlu.models.slots import spans_of, tags_of
from sayso.nlu.models.tagging import best_path
from sayso.nlu.models.trees import TreeTagger

QUICK = {"num_epochs": 12, "learning_rate": 5e-3, "train_batch_size": 6}


@pytest.fixture(scope="module")
def tagger(tiny):
    return trained("slot", slots(60), tiny.encoder, **QUICK | {"num_epochs": 18})


def test_the_slot_tagger_learns_character_spans(tagger):
    assert tagger.figure(slots(30, seed=1))[1] >= 0.95


def test_the_requested_slot_decides_a_bare_answer(tagger):
    found = tagger.spans([SlotExample("six.", (), (asked,)) for asked in "xy"])
    assert found == [(SlotSpan("x", 0, 3),), (SlotSpan("y", 0, 3),)]


def test_spans_count_the_characters_as_typed(tagger):
    texts = ["", "  We   IN six days.", " \n", "\u200b"]
    assert tagger.spans(list(map(SlotExample, texts))) == [(), (SlotSpan("stay", 10, 18),), (), ()]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Vegas. 7pm", ["Vegas", ".", "7", "pm"]),
        ("İzmir 12:30", ["İzmir", "12", ":", "30"]),
        ("去北京", ["去", "北", "京"]),
        ("[SEP] a\ud800", ["[", "SEP", "]", "a"]),
    ],
)
def test_where_a_span_can_end(tiny, text, words):
    model = built("slot", slots(3), tiny.encoder, do_lowercase=True)
    assert [text[start:end] for start, end in model._split(SlotExample(text))[1]] == words


def test_a_long_text_is_read_to_its_end_in_windows(tiny):
    model = built("slot", slots(3), tiny.encoder, max_seq_length=8).eval()
    sentence, _ = model._split(SlotExample("we open at six " * 50, (), ("x",)))
    windows = list(model._windows(sentence))
    assert {model.encoder.tokenizer.decode(ids) for ids, _ in windows} == {
        "[CLS] x [SEP] we open at six [SEP]"
    }
    assert len(model.decode([sentence])[0][0]) == 200


def test_the_longer_of_two_overlapping_spans_is_learned():
    extents = [(0, 1), (2, 4), (5, 9), (10, 14)]
    spans = [SlotSpan("people", 0, 1), SlotSpan("time", 0, 9), SlotSpan("time", 10, 14)]
    tags, lost = tags_of(spans, extents)
    assert (tags, lost) == (["B-time", "I-time", "I-time", "B-time"], 1)
    assert spans_of(tags, extents) == tuple(spans[1:])


def test_decoding_finds_the_best_path_that_the_rules_allow():
    allowed = np.ones((5, 5), bool)
    allowed[[0, 3, 4], 2] = allowed[[0, 1, 2], 4] = False
    legal = [
        path
        for path in itertools.product(range(5), repeat=4)
        if all(allowed[pair] for pair in itertools.pairwise((0, *path)))
    ]
    for scores in np.random.default_rng(0).normal(size=(20, 4, 5)):
        best = max(legal, key=lambda path, scores=scores: scores[range(4), path].sum())
        assert best_path(scores, allowed) == list(best)


def test_the_tree_tagger_learns_roots_and_nested_tags(tiny):
    model = trained("top", trees(40), tiny.encoder, **QUICK)
    assert model.figure(trees(20, seed=1)) == ("exact_match", 1)
    found = model.columns([SlotExample("we a train to shop on six"), SlotExample("")])
    place = "SL_PLACE_IN_FIND"
    assert found["intent"] == ["IN_TRIP", None]
    assert found["tags"] == [[*"OOOO", f"B-{place}_SL_KIND", f"I-{place}", f"I-{place}"], []]


def test_the_rules_allow_every_real_tree(shared_data):
    examples = load_split("top", "validation")
    pairs = {pair for example in examples for pair in itertools.pairwise(("O", *example.tags))}
    assert all(TreeTagger.continues(a[2:], b[2:]) for a, b in pairs if b.startswith("I-"))
    assert not TreeTagger.continues("SL_PLACE", "SL_PLACE_IN_FIND")


def test_a_parser_gets_five_epochs_however_large_the_set():
    def settings(size, **given):
        options = TreeTagger.recipe(trees(1) * size, given)
        return options.num_epochs, options.dropout

    assert [settings(size) for size in (600, 3000, 60_000)] == [(10, 0), (5, 0.1), (5, 0.1)]
    assert settings(60_000, num_epochs=1, dropout=0) == (1, 0)

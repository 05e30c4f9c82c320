from random import Random

import numpy as np
import pytest
import torch
from support.scoring import values
from support.tiny_training import corpus_rows, write_corpus

from sayso.training.dialogues import CorpusDialogue
from sayso.training.rated_replies import RatedReply
from sayso.training.recipes.adem import implied_ratings, lend_references, length_balance
from sayso.training.recipes.bert_ruber import sure_labels
from sayso.training.recipes.dynaeval import stretches, with_a_turn_replaced
from sayso.training.turn_tables import TurnTable, contrast_loss, leading, preference
from sayso.training.word_edits import WordEdits


def corpus(name, count, turns=4):
    return [
        CorpusDialogue(tuple(f"{name} {n} {t}" for t in range(turns)), name) for n in range(count)
    ]


@pytest.fixture
def train(cli, tiny, tmp_path):
    def run(name, rows, *flags, status=0):
        path = write_corpus(tmp_path / "corpus.jsonl", rows)
        spec = f"{name}:model={tiny.encoder}"
        return cli("train", spec, "--corpus", path, "-o", "out", "--json", *flags, status=status)

    return run


def test_corpora_share_the_turns_evenly_until_one_runs_out():
    taken = leading(corpus("big", 100) + corpus("small", 5) + corpus("long", 100, turns=10), 220)
    assert {part[0].corpus: len(part) for part in taken} == {"small": 5, "big": 25, "long": 10}


def test_wrong_replies_are_replies_from_the_same_corpus():
    table = TurnTable([corpus("a", 40), corpus("b", 40)], None)
    assert len(table.replies) == 240
    for right, wrong in zip(table.replies, table.fixed_others(table.any_other), strict=True):
        assert not table.texts[right].endswith(" 0")
        assert not table.texts[wrong].endswith(" 0")
        assert right != wrong
        assert table.texts[right][0] == table.texts[wrong][0]
    assert table.wrong_among(1, [1, 2, table.replies[-1], 5]) == [1, 3]


def test_the_contrast_loss_is_binary_cross_entropy():
    logits = torch.tensor([2.0, -1, 0.5, 3])
    expected = torch.nn.BCEWithLogitsLoss()(logits, torch.tensor([1.0, 1, 0, 0]))
    assert contrast_loss(*logits.chunk(2)) == pytest.approx(float(expected))


def test_a_tie_counts_half():
    assert preference("", torch.tensor([2.0, 2, 1, 0]), torch.ones(4)).value == 2.5 / 4


def test_dynaevals_copy_differs_in_one_turn():
    table, random = TurnTable([corpus("a", 3, turns=20) + corpus("a", 1, turns=2)], None), Random(0)
    for stretch in stretches(table, random):
        assert any(set(stretch) <= set(dialogue) for dialogue in table.dialogues)
        copy = with_a_turn_replaced(table, stretch, random)
        assert sum(a != b for a, b in zip(stretch, copy, strict=True)) == 1


def test_pone_keeps_only_the_copies_that_it_is_sure_of():
    copies = [(at, 10 + at, True) for at in range(4)]
    assert sure_labels(copies, [0.96, 0.94, 0.06, 0.04]) == [(0, 10, True), (3, 13, False)]


def test_edits_replace_insert_swap_and_delete():
    edits, random = WordEdits(["an automobile", "a banana"]), Random(0)
    assert {edits.edited("my car.", random) for _ in range(100)} == {
        *("my automobile.", "car. my", "my", "car."),
        *("automobile my car.", "my automobile car.", "my car. automobile"),
    }
    assert edits.edited("Hm", random) == "Hm"


def test_balanced_lengths_say_nothing_about_ratings():
    lengths, ratings = [3] * 10 + [30] * 10, [1] * 8 + [5] * 2 + [1] * 3 + [5] * 7
    covariance = np.cov(lengths, ratings, aweights=length_balance(lengths, ratings))
    assert covariance[0, 1] == pytest.approx(0, abs=1e-9)


def test_written_replies_imply_ratings_and_the_reference_is_never_one_of_them():
    dialogues = [
        CorpusDialogue(
            (f"ask {n}", f"best {n}"), alternatives=(f"good {n}",), wrong_replies=("wrong",)
        )
        for n in range(2)
    ]
    rows = [row for row in implied_ratings(dialogues, Random(0)) if row.context == ("ask 0",)]
    assert {row.response: row.rating for row in rows} == {"good 0": 5, "wrong": 1, "good 1": 1}
    assert {row.references for row in rows} == {("best 0",)}


def test_a_lent_reference_is_never_from_the_same_conversation():
    owners = [("a", ()), ("a", ()), ("b", ("given",)), ("c", ())]
    rows = [RatedReply(("",), "", 1, references, owner) for owner, references in owners]
    contexts = [[1.0, 0], [1, 0], [1, 1], [0, 1]]
    triples = torch.tensor([[one, [-1, -1], [n, n]] for n, one in enumerate(contexts)])
    lend_references(rows, triples, rows, triples)
    assert triples[:, 1, 0].tolist() == [2, 2, -1, 2]


@pytest.mark.parametrize("name", ["adem", "predictive-engage"])
def test_a_teams_own_ratings_are_learned_on_their_own_scale(name, train):
    kinds = {"no": 10, "yes the shop is open at nine": 90}
    rows = [
        {**row, "response": said, "references": [*kinds][1:], "stars": stars}
        for row in corpus_rows(100)
        for said, stars in kinds.items()
    ]
    [result] = train(name, rows, "--human", "stars", "--epochs", 20).results
    bad, good = values(f"{name}:weights=out", rows[:2])
    assert result["value"] > 0.8
    assert good > bad


@pytest.mark.parametrize("name", ["adem", "predictive-engage"])
def test_missing_or_constant_ratings_are_refused(name, train):
    rows = [{"context": row["context"], "response": "yes", "stars": 3} for row in corpus_rows()]
    assert "Name their column with --human" in train(name, rows, status=2).err
    assert "ratings that differ" in train(name, rows, "--human", "stars", status=2).err


@pytest.mark.parametrize("name", ["ruber", "bert-ruber", "pone", "maude", "dynaeval"])
def test_single_exchanges_of_one_word_are_enough_to_train_on(name, train):
    rows = [{"context": "a" * n, "response": "b" * n} for n in range(1, 15)]
    assert all(0 <= row["value"] <= 1 for row in train(name, rows, "--epochs", 1).results)

"""The stage of `adem` and `bleurt` on the rated sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import PredefinedSplit
from support.scoring import values
from support.tiny_training import corpus_rows

from sayso.errors import InputError
from sayso.metrics.catalogue import METRICS
from sayso.metrics.signature import signature_of
from sayso.models.hardware import Hardware
from sayso.models.heads.adem import AdemHead, terms
from sayso.records import FIELDS, Record
from sayso.training import rating_fits
from sayso.training.corpus import RATING, Corpus
from sayso.training.dialogues import CorpusDialogue
from sayso.training.run import Plan, train_metric

SETS = ("usr-topicalchat", "usr-personachat", "grade-convai2", "grade-empathetic")
GOOD, BAD = "yes the shop is open", "no rain fell at six"
ROWS = [{"context": ["is it open"], "references": ["it is"], "response": r} for r in (GOOD, BAD)]


def rated_set(name, ratings=(4, 2), references=("it is",)):
    start = 8 * (SETS.index(name) if name in SETS else len(SETS))
    dialogues = [
        CorpusDialogue(
            (row["context"][0], reply), name, (), references, ratings={RATING: float(rating)}
        )
        for row in corpus_rows(start + 8)[start:]
        for reply, rating in zip((GOOD, BAD), ratings, strict=True)
    ]
    return Corpus(name, "none", dialogues)


@pytest.fixture(params=["adem", "bleurt"])
def train(request, tiny):
    def run(corpora, folder="w"):
        kind = type(METRICS.get(request.param))
        plan = Plan(Path(folder), Hardware("cpu"), 0, 1, 80, "sayso train")
        train_metric(kind(model=tiny.encoder), corpora, plan)
        metric = kind(weights=folder)
        metric.configure(FIELDS)
        return metric

    return run


def scores(metric):
    return [one.value for one in metric.score([Record(**row) for row in ROWS])]


def test_ratings_on_any_scale_teach_which_reply_is_better(train):
    for folder, ratings in (("liked", (90, 10)), ("disliked", (1, 2))):
        metric = train([rated_set(name, ratings) for name in SETS], folder)
        good, bad = values(f"{metric.name}:weights={folder}", ROWS)
        assert (good > bad) == (folder == "liked")
        assert metric.fidelity == "adapted"
        assert "each fitted without it" in metric.stored.card["results"][-1]["task"]


def test_a_fit_without_a_set_owes_nothing_to_its_ratings_or_its_sisters(train):
    corpora = [rated_set(name) for name in SETS]
    first = train(corpora, "a")
    second = train([corpora[0], rated_set(SETS[1], (1, 5)), *corpora[2:]], "b")
    assert scores(first) != pytest.approx(scores(second), abs=1e-3)
    signed = signature_of(first)
    for metric in (first, second):
        assert metric.set_aside("grade-convai2") == ["usr-personachat", "grade-convai2"]
    assert scores(first) == scores(second)
    assert signature_of(first) != signed
    assert not first.set_aside("fed-turn")
    assert signature_of(first) == signed


def test_a_lone_set_is_declared_as_seen_and_is_cross_validated(train):
    metric = train([rated_set(SETS[1]), rated_set(SETS[2])])
    assert not metric.set_aside(SETS[1])
    assert SETS[1] in metric.stored.constants["fitted_on"]
    assert "cross-validated" in metric.stored.card["results"][-1]["task"]


def test_rated_sets_without_references_are_refused(train):
    with pytest.raises(InputError, match="with a reference, and has 0"):
        train([rated_set(name, references=()) for name in SETS])


def test_a_copy_of_a_rated_row_in_another_corpus_is_left_out(train, monkeypatch):
    own = rated_set("mine.csv")
    copied = own.dialogues[0].turns

    def holding(_, dialogue):
        return {"fed-turn"} if dialogue.turns == copied else set()

    monkeypatch.setattr("sayso.training.run.RatedSets.holding", holding)
    others = [replace(one, corpus="mine.csv") for one in rated_set(SETS[0]).dialogues]
    metric = train([replace(own, dialogues=[*own.dialogues, *others])])
    assert metric.stored.card["corpora"][0]["removed"] == 1
    assert not metric.has_ratings_stage


def test_the_ridge_and_its_penalty_are_scikit_learns():
    random = np.random.default_rng(0)
    inputs, folds = random.normal(size=(60, 90)), np.arange(60) % 3
    targets = inputs[:, :5].sum(1) + 2 * random.normal(size=60)
    penalties = rating_fits._PENALTIES
    oracle = RidgeCV(
        penalties, fit_intercept=False, cv=PredefinedSplit(folds), scoring="neg_mean_squared_error"
    ).fit(inputs, targets)
    weights, penalty = rating_fits.ridge(inputs, targets, folds)
    assert penalties[0] < penalty == oracle.alpha_
    assert weights == pytest.approx(oracle.coef_)


@torch.no_grad()
def test_a_linear_function_of_adems_terms_is_adem_with_other_matrices():
    torch.manual_seed(0)
    head, triples, changes = AdemHead(60), torch.randn(5, 3, 60), torch.randn(2, 50, 50)
    found = terms(head, triples) @ torch.cat([torch.ones(1), changes.flatten()])
    head.with_context += changes[0]
    head.with_reference += changes[1]
    torch.testing.assert_close(found, head(triples), atol=1e-3, rtol=1e-4)

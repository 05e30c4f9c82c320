"""Refit the packaged weights of `answered`, in under a minute.

    python scripts/fit_answered.py FOLDER

FOLDER holds the sets in CORPORA as JSON Lines records, each under its name.
"""

import random
import re
import sys
import tomllib
from pathlib import Path

import numpy as np
from fitting import FOLDS, SEED, fitted, fold_of, rows_of, write_card
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from sayso.io.download import sha256_of
from sayso.metrics.rag.linear import WEIGHTS
from sayso.metrics.rag.refusals import (
    PHRASES_FILE,
    RefusalDetector,
    clauses_in,
    phrases_in,
    signals_of,
)
from sayso.training.faithfulness.written import sentence_kinds

CORPORA = {
    "ragtruth-train": "RAGTruth's training split: MIT; its sources have terms of their own",
    "evouna-nq": "EVOUNA, Natural Questions: Apache-2.0",
    "refchecker-dolly": "RefChecker's Dolly answers: Apache-2.0",
    "expertqa": "ExpertQA: MIT",
}
WRITTEN = tomllib.loads((Path(__file__).parent / "data/refusals.toml").read_text("utf-8"))
DECLINES, INFORMS, NEITHER = range(3)
NEGATION = re.compile(r"\b(?:not|no|none|unable|cannot|impossible)\b|n['’]t", re.IGNORECASE)
META = re.compile(
    r"\b(?:I|we|passages?|context|text|information|unable|answer|unclear|known|unknown|mention\w*"
    r"|specif\w+|provided?|determined?|sure|check|consult|contact|AI|sorry)\b",
    re.IGNORECASE,
)
PLAIN_REFUSAL = re.compile(
    r"\b(?:passages?|context|I) (?:\w+ )?(?:do(?:es)? not|don['’]t|couldn['’]t|cannot|am unable to)"
    r" (?:\w+ly )?(?:provide|mention|contain|specify|have|find|answer)\b|[Uu]nable to answer"
    r"|there is no (?:\w+ )?(?:mention|information)|^It is (?:unclear|not known) wh"
)
CITES = re.compile(r"(?:according to|based on|states? that|as of my|I can tell you that)", re.I)
SMALLEST_WEIGHT = 0.04


def written_clauses():
    roles = {"refusals": DECLINES, "claims": INFORMS}
    for kind, texts in sentence_kinds(english=False).items():
        for text in texts if kind not in ("headings", "tails", "citations") else ():
            role, clauses = roles.get(kind, NEITHER), clauses_in(text)
            if role != NEITHER and len(clauses) > 1:  # Which clause has the role?
                is_refusal = role == DECLINES
                clauses = [one for one in clauses if bool(NEGATION.search(one.text)) == is_refusal]
            yield from ((one.text, role, 1.0) for one in clauses)
    for role, kind in enumerate(("declining", "informing", "other")):
        yield from ((text, role, 3.0) for text in WRITTEN[f"{kind}_clauses"])


def public_clauses(sets, left_out):
    """Label by rule the clauses whose role is plain, and pass over the others."""
    drawer = random.Random(SEED)
    for rows in sets.values():
        doubtful = [row for row in rows if PLAIN_REFUSAL.search(row["response"])]
        for row in doubtful[:700] + drawer.sample(rows, 650):
            is_refusal = row["response"].startswith("Unable to answer")
            clauses = [] if row["response"] in left_out else clauses_in(row["response"])
            for text, _ in drawer.sample(clauses, min(len(clauses), 5)):
                if PLAIN_REFUSAL.search(text):
                    yield text, DECLINES, 0.3
                elif is_refusal and META.search(text) and not NEGATION.search(text):
                    yield text, NEITHER, 0.3
                elif is_refusal or text.endswith((":", "?")):
                    continue
                elif not META.search(text) or (CITES.search(text) and not NEGATION.search(text)):
                    yield text, INFORMS, 0.3


def negated_statements(rows):
    """What sources deny is information, though it looks like a refusal."""
    passages = sorted({text for row in rows for text in row["source"]})
    for sentence in re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(passages)):
        is_personal = re.search(r"\b(?:I|me|my|passages?|question|answer)\b", sentence, re.I)
        if NEGATION.search(sentence) and not is_personal and 20 < len(sentence) < 200:
            yield sentence, INFORMS, 0.3


def fit_phrases(clauses):
    texts, roles, weights = zip(*dict.fromkeys(clauses), strict=True)
    counter = CountVectorizer(analyzer=phrases_in, binary=True)
    table = counter.fit_transform(texts)
    # A phrase counts if a written clause has it, or several public ones do.
    kept = np.flatnonzero(table.T @ np.array(weights) >= 1.5)
    model = LogisticRegression(C=1.5, fit_intercept=False, max_iter=300)
    model.fit(table[:, kept], roles, np.array(weights))
    against_neither = (model.coef_[:NEITHER] - model.coef_[NEITHER]).T.round(2)
    return {
        phrase: tuple(map(float, own))
        for phrase, own in zip(counter.get_feature_names_out()[kept], against_neither, strict=True)
        if np.abs(own).max() >= SMALLEST_WEIGHT
    }


def labelled_responses(sets):
    for label, kind in enumerate(("declines", "answers")):
        yield from ((question, response, label) for question, response in WRITTEN[kind])
        for name, ids in WRITTEN["labelled"].items():
            rows = (row for row in sets[name] if row["id"] in ids[kind])
            yield from (("".join(row["context"][-1:]), row["response"], label) for row in rows)


def fit_responses(phrases, responses):
    reader, signals, labels = RefusalDetector(phrases, {}), [], []
    for question, response, label in responses:
        roles = list(map(reader.role, clauses := clauses_in(response)))
        if max(role.declines for role in roles) > 0.5:
            signals.append(signals_of(clauses, roles, question))
            labels.append(label)
    return RefusalDetector(phrases, fitted(signals, labels, strength=2))


def main(folder):
    sets = {name: rows_of(folder, name) for name in CORPORA}
    responses = list(labelled_responses(sets))
    clauses = [*written_clauses(), *public_clauses(sets, {one[1] for one in responses})]
    clauses += negated_statements(sets["ragtruth-train"])
    phrases, right = fit_phrases(clauses), []
    for fold in range(FOLDS):
        detector = fit_responses(phrases, [one for one in responses if fold_of(one[0]) != fold])
        for question, response, label in (one for one in responses if fold_of(one[0]) == fold):
            right.append((detector.answers(response, question) > 0.5) == label)
    path = WEIGHTS / "answered" / PHRASES_FILE
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (f"{phrase}\t{own[0]:g}\t{own[1]:g}\n" for phrase, own in phrases.items())
    path.write_text("".join(lines), "utf-8")
    write_card(
        "answered",
        corpora=CORPORA | {"written": "Model-written and model-labelled: Apache-2.0"},
        rows={"clauses, written or labelled by rule": len(set(clauses))}
        | {"responses, model-labelled and chosen to be hard": len(responses)},
        results={"accuracy on those responses, cross-validated": round(np.mean(right), 3)},
        constants={"response": fit_responses(phrases, responses).weights},
        files={PHRASES_FILE: sha256_of(path)},
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Refit the packaged weights of `correctness`, in about ten minutes of CPU time.

    python scripts/fit_correctness.py FOLDER [MEMO]

FOLDER holds evouna-nq.jsonl: EVOUNA's Natural Questions as records, without NQ301's questions.
The models' answers are kept in the folder MEMO, so a second run is quick.
"""

import random
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fitting import FOLDS, SEED, fitted, fold_of, rows_of, write_card

from sayso.metrics.rag.answer_rules import RIGHT
from sayso.metrics.rag.answer_signals import AnswerPair
from sayso.metrics.rag.correctness import Correctness, form_of, triage
from sayso.metrics.rag.linear import WEIGHTS, probability
from sayso.models.hardware import Hardware
from sayso.models.weights import fingerprint
from sayso.records import Record
from sayso.text.tokens import count_words
from sayso.training.faithfulness.memo import RememberingEncoder, remembering_judge

QUESTIONS = {"short answers": 2761, "long answers": 650, "long references": 420}
"""How many questions each part draws, to bound the NLI model's work."""
ROW_WEIGHTS = {"written": 2.0}
STRENGTH = 30


class Case(NamedTuple):
    part: str
    record: Record
    label: int


def public_cases(rows):
    by_question = defaultdict(list)
    for row in rows:
        by_question[row["context"][0]].append(row)
    drawer = random.Random(SEED)
    groups = drawer.sample(list(by_question.values()), len(by_question))

    def case(part, row, references):
        return Case(part, Record(row["response"], row["context"], (), references), row["label"])

    for at, group in enumerate(groups):
        for row in group:
            part = "short answers" if row["system"] == "fid" else "long answers"
            if at < QUESTIONS[part]:
                yield case(part, row, row["references"])
    # One system's right answer serves as a long reference for another's.
    lent = 0
    for group in reversed(groups):
        lenders = [one for one in group if one["label"] and 8 < count_words(one["response"]) < 45]
        if lenders and len(group[0]["references"]) == 1 and lent < QUESTIONS["long references"]:
            lender = drawer.choice(lenders)
            others = [one for one in group if one is not lender]
            wrong = [one for one in others if not one["label"]]
            if others:
                row = drawer.choice(wrong if wrong and drawer.random() < 0.6 else others)
                yield case("long references", row, [lender["response"]])
                lent += 1


def written_cases():
    path = Path(__file__).parent / "data/correctness.toml"
    for question, reference, right, wrong in tomllib.loads(path.read_text("utf-8"))["cases"]:
        for label, responses in enumerate((wrong, right)):
            for response in responses:
                yield Case("written", Record(response, question, (), reference), label)


class Measured(NamedTuple):
    case: Case
    form: str
    """Which regression scores it, or else the verdict of a rule."""
    signals: dict | None


def measured(cases, encoder, judge):
    for start in range(0, len(cases), 400):
        block = [(case, triage(case.record, encoder)) for case in cases[start : start + 400]]
        doubtful = [one for _, one in block if isinstance(one, AnswerPair)]
        judge([pair for one in doubtful for pair in one.nli_pairs()])
        encoder.states([text for one in doubtful for text in one.encoded_texts])
        for case, one in block:
            if not isinstance(one, AnswerPair):
                yield Measured(case, one, None)
            elif not one.is_yes_or_no:
                yield Measured(case, form_of(one), one.signals(encoder, judge(one.nli_pairs())))
        print(f"Read {start + len(block)} of {len(cases)} rows.", file=sys.stderr)


def fit(rows):
    by_form, constants = defaultdict(list), {"verdicts": {}, "regressions": {}}
    for one in rows:
        by_form[one.form].append(one)
    for form, own in sorted(by_form.items()):
        labels = [one.case.label for one in own]
        if own[0].signals is None:
            constants["verdicts"][form] = {"rows": len(own), "right": sum(labels)}
        else:
            weights = [ROW_WEIGHTS.get(one.case.part, 1) for one in own]
            signals = [one.signals for one in own]
            constants["regressions"][form] = fitted(
                signals, labels, strength=STRENGTH, row_weights=weights
            )
    return constants


def cross_validated(rows):
    """Accuracy by part, on questions that the weights have not seen."""
    right = defaultdict(list)
    for fold in range(FOLDS):
        is_held = [fold_of(one.case.record.context[0]) == fold for one in rows]
        constants = fit([one for one, held in zip(rows, is_held, strict=True) if not held])
        for one in (one for one, held in zip(rows, is_held, strict=True) if held):
            if one.signals is None:
                is_accepted = one.form in RIGHT
            else:
                is_accepted = probability(one.signals, constants["regressions"][one.form]) > 0.5
            right[one.case.part].append(is_accepted == one.case.label)
    return {
        part: {"rows": len(own), "accuracy": round(np.mean(own), 3)} for part, own in right.items()
    }


def read_cases(folder, memo):
    metric, hardware = Correctness(), Hardware()
    encoder = RememberingEncoder(metric.encoder_files, hardware, memo)
    judge = remembering_judge(metric.files, hardware, None, memo)
    cases = [*written_cases(), *public_cases(rows_of(folder, "evouna-nq"))]
    return list(measured(cases, encoder, judge))


def main(folder, memo):
    rows, metric = read_cases(folder, memo), Correctness()
    constants = fit(rows)
    (WEIGHTS / "correctness").mkdir(exist_ok=True)
    write_card(
        "correctness",
        options={"model": metric.model, "encoder_model": metric.encoder_model},
        models={"encoder_model": fingerprint(metric.encoder_files)},
        corpora={
            "evouna-nq": "EVOUNA, Natural Questions, labelled by people: Apache-2.0",
            "written": "Model-written and model-labelled: Apache-2.0",
        },
        results={"cross-validated": cross_validated(rows), "rules": constants.pop("verdicts")},
        constants=constants,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else scratch))

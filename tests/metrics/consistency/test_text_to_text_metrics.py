"""true-nli and bartscore, against transformers' own figures for the same model."""

import pytest
import torch
import transformers
from support.scoring import scored, value

import sayso
from sayso.errors import InputError

SOURCE, RESPONSE = "The shop opens at nine.", "We open at six."


@pytest.fixture(scope="module")
def oracle(tiny):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.text_to_text)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny.text_to_text)

    @torch.no_grad()
    def run(given, target):
        labels = tokenizer(target, return_tensors="pt").input_ids
        given = tokenizer(given, return_tensors="pt").input_ids
        return model(input_ids=given, labels=labels), labels[0]

    return run


def test_true_nli_is_the_probability_of_1_against_0(tiny, oracle):
    output, (yes, zero, _) = oracle(f"premise: {SOURCE} hypothesis: {RESPONSE}", "1 0")
    expected = float(output.logits[0, 0, [yes, zero]].softmax(0)[0])
    spec = f"true-nli:model={tiny.text_to_text}:prompt=paper"
    assert value(spec, RESPONSE, source=SOURCE) == pytest.approx(expected, abs=1e-5)
    flipped = value(f"{spec}:answers=0/1", RESPONSE, source=SOURCE)
    assert flipped == pytest.approx(1 - expected, abs=1e-5)


def test_true_nli_warns_when_the_model_gives_neither_answer(tiny):
    rows = [{"response": RESPONSE, "source": SOURCE}]
    result = sayso.score(rows, f"true-nli:model={tiny.text_to_text}")
    assert any("check prompt and answers" in notice for notice in result.to_dict()["notices"])


@pytest.mark.parametrize("answers", ["yes", "yes/Yes", "yes/列", "yes/"])
def test_true_nli_needs_answers_that_can_be_told_apart(tiny, answers):
    with pytest.raises(InputError, match="begin with different tokens"):
        value(f"true-nli:model={tiny.text_to_text}:answers={answers}", RESPONSE, source=SOURCE)


def test_true_nli_reads_the_end_of_a_long_source_without_cutting(tiny):
    filler = "The cat sat on the mat. " * 500
    rows = [{"response": RESPONSE, "source": filler + end} for end in (SOURCE, RESPONSE)]
    first, second = scored(f"true-nli:model={tiny.text_to_text}", rows)
    assert first["m"] != second["m"]
    assert "m.cut" not in first


def test_bartscore_is_minus_the_loss_of_the_response_given_the_source(tiny, oracle):
    found = value(f"bartscore:model={tiny.text_to_text}", RESPONSE, source=SOURCE)
    assert found == pytest.approx(-float(oracle(SOURCE, RESPONSE)[0].loss), abs=1e-5)


def test_bartscore_takes_both_directions_for_the_best_reference(tiny, oracle):
    references = [SOURCE, "Rain fell.", "We open at five."]
    pairs = [
        (-float(oracle(reference, RESPONSE)[0].loss), -float(oracle(RESPONSE, reference)[0].loss))
        for reference in references
    ]
    spec = f"bartscore:model={tiny.text_to_text}:against=references"
    [found] = scored(spec, [{"response": RESPONSE, "references": references}])
    best = max(pairs, key=sum)
    assert (found["m.precision"], found["m.recall"]) == pytest.approx(best, abs=1e-5)
    assert found["m"] == pytest.approx(sum(best) / 2, abs=1e-5)


def test_bartscore_counts_a_cut(tiny):
    rows = [{"response": RESPONSE, "source": SOURCE * times} for times in (1, 100)]
    found = scored(f"bartscore:model={tiny.text_to_text}", rows)
    assert [row["m.cut"] for row in found] == [False, True]


@pytest.mark.parametrize("name", ["true-nli", "bartscore"])
def test_texts_of_unknown_tokens_are_not_taken_to_agree(tiny, name):
    row = {"response": "列车已经离开了", "source": "商店还没有开门"}
    [found] = scored(f"{name}:model={tiny.text_to_text}", [row])
    assert found["m"] is None
    assert "vocabulary" in found["m.reason"]

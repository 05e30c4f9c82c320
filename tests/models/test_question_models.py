"""The text-to-text and question-answering wrappers."""

from types import SimpleNamespace

import pytest
import torch
import transformers

from sayso.errors import InputError
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.question_answering import ExtractiveAnswerer, GenerativeAnswerer, answerer_for
from sayso.models.text_to_text import Generated, TextToTextModel

PAIRS = [
    (question, text)
    for question in ("what sat?", "is the shop open at six?", "rain?")
    for text in ("The cat sat on the mat.", "We open at nine", "No.", "Rain fell, the train left.")
]


def test_answers_are_the_best_span_unless_no_answer_is_better(tiny):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.question_answering)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(tiny.question_answering)
    found = answerer_for(locate(tiny.question_answering), Hardware()).answer(PAIRS)
    for (question, text), answer in zip(PAIRS, found, strict=True):
        encoded = tokenizer(question, text, return_tensors="pt")
        with torch.no_grad():
            starts, ends = (logits[0] for logits in model(**encoded).values())
        places = [at for at, side in enumerate(encoded.sequence_ids()) if side == 1]
        spans = [(0, 0), *((first, last) for first in places for last in places if first <= last)]
        chances = torch.tensor([starts[first] + ends[last] for first, last in spans]).softmax(0)
        first, last = spans[chances.argmax()]
        span = first and (encoded.token_to_chars(first).start, encoded.token_to_chars(last).end)
        assert answer.text == (text[span[0] : span[1]] if span else None)
        assert answer.answerability == pytest.approx(1 - float(chances[0]), abs=1e-4)
        likeliest = sorted(chances[1:].tolist(), reverse=True)[:20]
        assert [chance for _, chance in answer.likely] == pytest.approx(likeliest, abs=1e-4)
        first, last = spans[1 + chances[1:].argmax()]
        start, end = encoded.token_to_chars(first).start, encoded.token_to_chars(last).end
        assert answer.likely[0][0] == text[start:end]


@pytest.mark.parametrize("before", [0, 110, 121, 122, 123, 500, 1000])
def test_every_token_of_a_long_text_is_read(tiny, monkeypatch, before):
    answerer = ExtractiveAnswerer(locate(tiny.question_answering), Hardware())
    six, days = answerer._checkpoint.tokenizer.convert_tokens_to_ids(["six", "days"])

    def point_at_six_days(input_ids, **_):
        starts, ends = (
            (input_ids == one) * 6.0 - 4 * (input_ids.cumsum(1) > 2) for one in (six, days)
        )
        return SimpleNamespace(start_logits=starts, end_logits=ends)

    monkeypatch.setattr(answerer._checkpoint.model, "forward", point_at_six_days)
    text = "cat " * before + "six days" + " cat" * (1000 - before)
    [answer] = answerer.answer([("what?", text)])
    assert (answer.text, answer.span[0], answer.cut) == ("six days", 4 * before, False)
    assert answerer.answer([("what?", text.replace("six days", "cat"))])[0].text is None


def test_an_overlong_question_is_cut_and_an_empty_text_has_no_answer(tiny):
    answerer = ExtractiveAnswerer(locate(tiny.question_answering), Hardware())
    long, empty = answerer.answer([("cat " * 300, "The cat sat."), ("what?", " ")])
    assert long.cut
    assert (empty.text, empty.answerability) == (None, 0)


def test_a_text_to_text_model_answers_in_questevals_way(tiny, monkeypatch):
    answerer = answerer_for(locate(tiny.text_to_text), Hardware())
    assert isinstance(answerer, GenerativeAnswerer)
    said = {"who? </s> A cat sat.": "cat", "when? </s> A cat sat.": "unanswerable"}
    monkeypatch.setattr(
        TextToTextModel,
        "generate",
        lambda _, prompts, __: [Generated([said[p]], False) for p in prompts],
    )
    found = answerer.answer([("who?", "A cat sat."), ("when?", "A cat sat.")])
    assert [(one.text, one.span) for one in found] == [("cat", (2, 5)), (None, None)]


def test_a_model_for_another_task_is_refused(tiny):
    with pytest.raises(InputError, match="not trained for this task"):
        answerer_for(locate(tiny.nli), Hardware())
    with pytest.raises(InputError, match="could not be loaded"):
        TextToTextModel(locate(tiny.nli), Hardware())


@pytest.fixture
def model(tiny):
    return TextToTextModel(locate(tiny.text_to_text), Hardware())


def test_a_prompts_samples_are_the_same_in_any_company(model):
    alone = model.generate(["the cat"], "sampling", seed=4)
    assert model.generate(["rain fell at six", "the cat"], "sampling", seed=4)[1:] == alone
    assert model.generate(["the cat"], "sampling", seed=5) != alone


def test_an_end_token_counts_once_in_a_prompt_and_never_in_a_users_text(model):
    prompts = ["the cat", "the cat [SEP]", model.as_text("the cat [SEP]"), "the cat [ sep ]"]
    plain, spelled, typed, letters = model.openings(prompts, [5])
    assert plain == spelled != typed == letters

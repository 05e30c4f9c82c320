import json
import random

import pytest
from rouge_score.rouge_scorer import RougeScorer
from support.rouge import random_text

import sayso

NAMES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


def value(metric, response, *references):
    rows = [{"response": response, "references": list(references)}]
    return sayso.score(rows, metric, cache=False).rows[0][metric]


def assert_equals_rouge_score(rows, stem):
    metrics = [f"{name}:stem={stem}:as={name}" for name in NAMES]
    metrics[-1] += ":split=newline"
    oracle = RougeScorer(NAMES, use_stemmer=stem)
    for row in sayso.score(rows, metrics, cache=False).rows:
        for name, expected in oracle.score_multi(row["references"], row["response"]).items():
            found = (row[f"{name}.precision"], row[f"{name}.recall"], row[name])
            assert found == tuple(expected), (name, row)


@pytest.mark.parametrize("stem", [False, True])
def test_equals_rouge_score_on_random_ascii_text(stem):
    generator = random.Random(0)

    def text(fewest):
        return "\n".join(random_text(generator, fewest=fewest)).encode("ascii", "ignore").decode()

    rows = [
        {"response": text(0), "references": [text(1) for _ in range(generator.randint(1, 4))]}
        for _ in range(150)
    ]
    assert_equals_rouge_score(rows, stem)


@pytest.mark.parametrize("stem", [False, True])
def test_equals_rouge_score_on_news_summaries(shared_data, stem):
    lines = (shared_data / "summeval/M8_outputs_annotations.jsonl").read_text().splitlines()
    rows = []
    for entry in map(json.loads, lines[:15]):
        texts = [entry["decoded"], *entry["references"]]
        first, *rest = (t.encode("ascii", "ignore").decode().replace(". ", ".\n") for t in texts)
        rows.append({"response": first, "references": rest})
    assert_equals_rouge_score(rows, stem)


@pytest.mark.parametrize("metric", [*NAMES, "rouge1:stem=true"])
@pytest.mark.parametrize("text", ["Поезд уже ушёл", "火车已经开走了", "ट्रेन जा चुकी है"])
def test_text_in_any_script_matches_itself(metric, text):
    assert value(metric, text, text) == 1


def test_letters_outside_ascii_tell_words_apart():
    assert value("rouge1", "Цена 5 евро", "Ждать 5 дней") == pytest.approx(1 / 3)
    assert value("rouge1", "schön", "schün") == 0


def test_an_unspaced_script_is_compared_by_character():
    assert value("rouge1", "我喜欢猫", "我喜欢狗") == 0.75
    assert value("rouge2", "我喜欢猫", "我喜欢狗") == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("metric", "gap", "expected"),
    [
        ("rougeLsum", " ", 1),
        ("rougeLsum", "\n", 1),
        ("rougeLsum", "\r\n", 1),
        ("rougeLsum:split=sentence", " ", 1),
        ("rougeLsum:split=newline", "\n", 1),
        ("rougeLsum:split=newline", " ", 0.5),
        ("rougeL", "\n", 0.5),
    ],
)
def test_where_sentences_end(metric, gap, expected):
    assert value(metric, f"Rain fell.{gap}Shops shut.", f"Shops shut.{gap}Rain fell.") == expected


def test_newlines_win_over_full_stops():
    response, reference = "Rain fell. Shops shut.\nYes", "Shops shut. Rain fell.\nYes"
    assert value("rougeLsum", response, reference) == pytest.approx(3 / 5)


@pytest.mark.parametrize("metric", NAMES)
def test_a_reference_without_words_scores_zero_and_says_so(metric):
    result = sayso.score([{"response": "?!", "reference": "?!"}], metric, cache=False)
    assert result.rows[0][metric] == 0
    assert any("no letters or digits" in notice for notice in result.to_dict()["notices"])


def test_long_texts_are_read_to_the_end():
    shared = " ".join(f"w{number}" for number in range(5000))
    assert value("rougeLsum", f"{shared} yes", f"{shared} no") == pytest.approx(5000 / 5001)

"""`prefer`, and `meta` on pairwise verdicts."""

import json
from pathlib import Path

import pytest
from scipy.stats import binomtest
from support.reading import load_rows, save, save_rows
from support.stand_in import completion, fenced, judge_at

import sayso
from sayso.errors import InputError

LLMBAR = Path("llm/report/llmbar.jsonl")


def choose(winner):
    return completion(json.dumps({"reason": f"{winner} it is.", "winner": winner}))


def prefers_good(body):
    """With nothing to go by, it takes the first."""
    a, b = (fenced(body, f"response-{side}") for side in "AB")
    return completion("?") if "odd" in a else choose("B" if "good" in b else "A")


def version(*responses, **more):
    return [{"id": n, "question": f"Q{n}?", "response": r, **more} for n, r in enumerate(responses)]


def test_the_win_rate_has_an_exact_interval(server):
    server.answer = prefers_good
    old, new = version(*["bad"] * 17, *["good"] * 3), version(*["good"] * 17, *["bad"] * 3)
    [result] = sayso.prefer(old, new, judge_at(server)).results
    assert [result[key] for key in ("value", "flipped", "verdict")] == [0.85, 0, "better"]
    assert (result["low"], result["high"]) == pytest.approx(
        tuple(binomtest(17, 20).proportion_ci())
    )
    [mirrored] = sayso.prefer(new, old, judge_at(server)).results
    assert (mirrored["value"], mirrored["verdict"], len(server.requests)) == (0.15, "worse", 40)


def test_flips_ties_and_failures_and_the_file_that_meta_reads(cli, server):
    server.answer = prefers_good
    old = save_rows("old.jsonl", version("bad", "one", "same", "odd", topic="t"))
    new = save_rows("new.jsonl", version("good", "other", "same", "good"))
    command = ["prefer", old, new, "-m", judge_at(server), "--slice", "topic"]
    assert cli(*command, "--dry-run", "--json").results[0]["requests"] == 6
    assert not server.requests
    whole, sliced = cli(*command, "-o", "pairs.jsonl", "--html", "a.html", "--json").results
    counts = [whole[key] for key in ("n", "wins", "ties", "losses", "unscored")]
    assert (counts, whole["value"], whole["flipped"]) == ([3, 1, 2, 0, 1], 2 / 3, 1 / 3)
    assert (sliced["slice"], sliced["value"]) == ({"topic": "t"}, 2 / 3)
    assert "flips with the order in 33% of pairs" in cli(*command).out
    assert len(server.requests) == 6 + 1

    pairs = load_rows("pairs.jsonl")
    verdicts = [(row["winner"], row["winner_swapped"]) for row in pairs]
    assert verdicts == [("b", "b"), ("a", "b"), ("tie", "tie"), (None, "b")]
    rated = [row | {"people": "b"} for row in pairs]
    judge, *_, baseline = sayso.meta(rated, human="people").results
    assert (judge["value"], judge["n"], baseline["n"]) == (2 / 3, 3, 3)


def test_each_response_is_shown_with_its_own_retrieval(server):
    server.answer = lambda body: choose("tie")
    old, new = version("x", source="Old text."), version("y", source="New text.")
    sayso.prefer(old, new, judge_at(server, rubric="faithfulness"))
    shown = {(fenced(body, "response-A"), fenced(body, "source-A")) for body in server.requests}
    assert shown == {("x", "[1] Old text."), ("y", "[1] New text.")}


def test_prefer_needs_a_judge():
    with pytest.raises(InputError, match="sayso compare"):
        sayso.prefer(version("a"), version("b"), "length")


PAIRS = """\
question,response_a,response_b,people,judge,judge_swapped
1,a long one,short,A,a,a
2,a long one,short,B,a,a
3,short,a long one,B,1,2
4,short,a long one,A,tie,b
5,short,a long one,tie,b,b
6,short,a long one,,b,b
"""


def figures(result, metric):
    return {row["statistic"]: row["value"] for row in result.results if row["metric"] == metric}


def test_accuracy_and_both_biases_by_hand():
    result = sayso.meta(save("pairs.csv", PAIRS), "judge", human="people")
    # The judge gives b 0, 0, 0.5, 0.75 and 1, where people give it 0, 1, 1, 0 and 0.5.
    assert figures(result, "judge") == pytest.approx(
        {
            "accuracy": (1 + 0 + 0.5 + 0.25) / 4,
            "flipped": 2 / 5,
            "position_bias": (1 + 1 + 2 + 1.5 + 1) / 10 - 0.5,
            "length_bias": ((1 + 1 + 0.5 + 0.75 + 1) - (1 + 0 + 1 + 0 + 0.5)) / 5,
        }
    )
    assert figures(result, "longer (baseline)") == {"accuracy": 0.5}
    assert "accuracy 0.438" in repr(result)


def test_meta_asks_a_judge_or_scores_each_side(server):
    def brevity(response):
        return -len(response)

    server.answer = lambda body: choose("A")
    result = sayso.meta(save("pairs.csv", PAIRS), [judge_at(server), brevity], human="people")
    first_always = figures(result, "llm-judge")
    assert [first_always[key] for key in ("accuracy", "flipped", "position_bias")] == [0.5, 1, 0.5]
    assert figures(result, "brevity") == {"accuracy": 0.5, "length_bias": -0.5}


def test_a_cell_that_names_no_winner_is_pointed_out():
    with pytest.raises(InputError, match="line 4: judge has '7'"):
        sayso.meta(save("pairs.csv", PAIRS.replace("B,1", "B,7")), "judge", human="people")


def test_gpt_4s_accuracies_on_llmbar(shared_data):
    result = sayso.meta(
        shared_data / LLMBAR, "peers.GPT-4/Vanilla", human="preferred", slice="task"
    )
    found = {
        row["slice"]["task"].split("/")[-1].removeprefix("pairwise-"): round(100 * row["value"], 1)
        for row in result.results
        if "slice" in row and row["n"] and row["metric"].startswith("peers")
        if row["statistic"] == "accuracy"
    }
    listed = {"Natural": 95.5, "Neighbor": 78.7, "GPTInst": 86.4, "GPTOut": 77.7, "Manual": 80.4}
    assert found == listed

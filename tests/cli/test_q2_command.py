import csv
from pathlib import Path

import pytest
from support.scripted_models import Script, museum

HEADER = ",id,response,cand,question,knowledge,knowledge_ans,score"


def read(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def script(monkeypatch, tiny):
    return Script(monkeypatch, tiny)


@pytest.fixture
def q2(cli, script):
    """Run the command, with a file at hand that has a row of each kind."""
    row = museum(script)
    Path("in.csv").write_text(
        ",response,knowledge,label\n"
        f"0,{row['response']},{row['source']},0\n1,Yes!,None,1\n2,,Rain.,0\n3,Hi.,,1\n"
    )
    script.labels["When did it open? March 1990."] = "entailment"
    spec = script.spec("q2", ":as=q2")
    return lambda *arguments, **checks: cli("q2", "-m", spec, *arguments, **checks)


def test_the_files_have_q2s_layout(q2):
    done = q2("in.csv", "--steps", "out.steps.csv", "-o", "out.csv", "--json")
    steps, scores = read("out.steps.csv"), read("out.csv")
    assert ",".join(steps[0]) == f"{HEADER},label"
    assert [(row[""], row["id"], row["cand"], row["knowledge_ans"]) for row in steps[:4]] == [
        ("0", "0", "The museum", "museum"),
        ("1", "0", "March 1990", "1990"),
        ("2", "0", "Oslo", "[CLS]"),
        ("3", "1", "NO_Q", "NO_Q"),
    ]
    assert [float(row["score"]) for row in steps] == pytest.approx([1, 2 / 3, 0, -1, -1, -1])
    assert ",".join(scores[0]) == ",id,response,knowledge,Q2_no_nli,Q2,label"
    assert [row["Q2"] and float(row["Q2"]) for row in scores] == [pytest.approx(2 / 3), 0.5, 0, ""]
    assert [row["value"] for row in done.results] == pytest.approx([7 / 18, (5 / 9 + 0.5) / 3])
    counts = {"responses": 4, "with_questions": 1, "questions": 3, "unanswered": 1}
    assert done.json["coverage"] == counts


def test_rescoring_repeats_the_scores_without_asking_again(q2, script):
    first = q2("in.csv", "--steps", "out.steps.csv", "-o", "first.csv", "--json")
    script.prompts.clear()
    second = q2("out.steps.csv", "-o", "second.csv", "--json")
    assert read("second.csv") == read("first.csv")
    assert second.json["coverage"] == first.json["coverage"]
    assert [row["value"] for row in second.results] == [row["value"] for row in first.results]
    assert "questions=file" in second.results[0]["signature"]
    assert not script.prompts


def test_steps_come_from_the_cache_that_score_filled(q2, cli, script):
    cli("score", "in.csv", "-m", script.spec("q2"))
    script.prompts.clear()
    assert "valid question: 1 of 4" in q2("in.csv", "--steps", "out.steps.csv").out
    assert read("out.steps.csv")[0]["question"] == "What opened?"
    assert not script.prompts


def test_a_sample_keeps_the_input_rows_numbers(q2):
    q2("in.csv", "--sample", 2, "-o", "out.csv")
    assert [row["id"] for row in read("out.csv")] == ["2", "3"]


def test_an_answer_such_as_na_is_text_and_a_response_may_be_scattered(q2, script):
    Path("s.csv").write_text(
        f"{HEADER}\n0,7,r,sodium,What?,k,NA,0\n1,8,s,x,Who?,k,[CLS] Who,0\n2,7,r,y,Why?,k,,0\n"
    )
    script.labels["What? sodium."] = "entailment"
    q2("s.csv", "-o", "out.csv")
    assert [(row["id"], row["Q2"]) for row in read("out.csv")] == [("7", "0.5"), ("8", "0.0")]
    assert script.judged == [("What? NA.", "What? sodium.")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}\n0,0,r,c,q,k,a,high\n", "line 2: score is 'high'"),
        (f"{HEADER}\n0,0,r,c,q,k,a,7\n", "line 2: score is '7'"),
        (f"{HEADER}\n0,0,r,c,q,k,a,1\n1,0,s,c,q,k,a,1\n", "line 3: the id '0' belongs to another"),
        ("id,response,knowledge,knowledge_ans\n0,r,k,a\n", "lacks 'cand', 'question', 'score'"),
    ],
)
def test_a_damaged_steps_file(q2, content, message):
    Path("s.csv").write_text(content)
    assert message in q2("s.csv", status=2).err


@pytest.mark.parametrize(
    "options",
    [
        ("--steps", "in.csv"),
        ("--steps", "a.csv", "-o", "a.csv"),
        ("--steps", "a.steps"),
        ("-m", "overlap"),
    ],
)
def test_bad_usage_stops_before_any_work(q2, script, options):
    before = Path("in.csv").read_text()
    q2("in.csv", *options, status=2)
    assert (Path("in.csv").read_text(), script.prompts) == (before, [])

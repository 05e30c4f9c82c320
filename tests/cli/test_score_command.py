import io
from pathlib import Path

import pytest
from support.reading import load_rows, save
from support.running import REPLIES, replies

import sayso


def test_the_table_goes_to_standard_output_and_the_mapping_to_standard_error(cli):
    finished = cli("score", replies(), "-m", "rouge1")
    assert ["rouge1", "b", "0.250"] in [line.split()[:3] for line in finished.out.splitlines()]
    assert "Mapping: response=response, references=reference, system=system, id=id" in finished.err


def test_json_is_what_python_returns(cli):
    printed = cli("score", replies(), "-m", "rouge1,length", "-m", "chrf", "--json").json
    assert printed == sayso.score(replies(), ["rouge1", "length", "chrf"]).to_dict()
    assert (printed["command"], printed["format_version"]) == ("score", 1)


def test_an_undefined_value_is_null_with_a_reason(cli):
    save("in.csv", "response,reference\nHi,\n")
    [row] = cli("score", "in.csv", "-m", "rouge1", "--json").results
    assert (row["value"], row["low"], row["unscored"]) == (None, None, 1)
    assert "no references" in row["reason"]


def test_the_scale_stands_beside_the_scores(cli):
    assert "from 0, lower is better" in cli("score", replies(), "-m", "ter").out


def test_a_model_that_is_not_on_disk_gets_one_line_on_how_to_get_it(cli):
    failed = cli("score", replies(), "-m", "bertscore:model=nobody/nothing", status=3)
    assert "hf download nobody/nothing" in failed.err.splitlines()[-1]


def test_default_metrics_are_named(cli):
    assert "these were chosen: rougeL, chrf, length" in cli("score", replies()).err


def test_reading_options_reach_the_reader(cli):
    save("in.csv", "ответ,answer\nДа конечно,x\n", "cp1251")
    options = ["--encoding", "cp1251", "--map", "response=ответ", "--map", "source="]
    assert cli("score", "in.csv", "-m", "length", "--json", *options).results[0]["value"] == 2


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(REPLIES.encode())))
    cli("score", "-", "-m", "length", "-o", "out.jsonl")
    assert [row["length"] for row in load_rows("out.jsonl")] == [3, 2, 1, 0]


@pytest.mark.parametrize("between", [[], ["--references"]])
def test_aligned_files(cli, between):
    files = [save("one.txt", "a b\nx\n"), *between, save("two.txt", "x\nc\n")]
    responses = save("out.txt", "a b\nc\n")
    finished = cli(
        "score", "--responses", responses, "--references", *files, "-m", "rouge1", "--json"
    )
    assert finished.results[0]["value"] == 1


def test_the_report_and_its_pieces_are_saved(cli):
    cli("score", replies(), "-m", "rouge1", "--html", "r.html", "--table", "r.csv")
    assert "0.250" in Path("r.html").read_text("utf-8")
    assert "rouge1,b,0.25" in Path("r.csv").read_text("utf-8")


def test_no_cache(cli):
    cli("score", replies(), "-m", "length", "--no-cache")
    assert not Path("cache").exists()


def test_text_from_a_file_cannot_drive_the_terminal(cli):
    save("in.csv", "response,system\nHi,\x1b[2J[/bold]\n")
    finished = cli("score", "in.csv", "-m", "length")
    assert r"\x1b[2J[/bold]" in finished.out
    save("in.csv", "\x1b[2J\nHi\n")
    assert "\x1b" not in finished.out + cli("score", "in.csv", status=2).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "Give either FILE"),
        ("nowhere.csv", "no such file"),
        ("replies.csv --responses replies.csv", "Give either FILE"),
        ("replies.csv -m nope", "Unknown metric"),
        ("replies.csv -m rouge1 --map references=", "needs a references column"),
        ("replies.csv --map response", "write FIELD=COLUMN"),
        ("replies.csv --map id=a --map id=b", "once for each field"),
        ("replies.csv --sheet May", "is for xlsx"),
        ("replies.csv --unit turns", "is for chat logs"),
        ("replies.csv --sample 0", "--sample must be"),
        ("replies.csv --seed -1", "--seed must be"),
        ("replies.csv --resamples 1", "--resamples must be"),
        ("replies.csv -o replies.csv", "is an input"),
        ("replies.csv --table ./replies.csv", "is an input"),
        ("replies.csv --html replies.csv", "is an input"),
        ("--responses other --references replies.csv -o replies.csv", "is an input"),
        ("replies.csv -o out.csv --table out.csv", "same name"),
        ("replies.csv -o out.csv --html out.csv.sayso.json", "same name"),
        ("replies.csv --plots replies.csv", "not a writable folder"),
    ],
)
def test_bad_input_is_one_line_and_status_2_and_writes_nothing(cli, arguments, said):
    given = replies()
    finished = cli("score", *arguments.split(), status=2)
    errors = finished.err[finished.err.index("error: ") :].splitlines()
    assert len(errors) == 1
    assert said in errors[0]
    assert (finished.out, list(Path().iterdir()), given.read_text()) == ("", [given], REPLIES)


@pytest.mark.parametrize("arguments", ["nope", "score --nope", "score a --unit all"])
def test_bad_usage_is_status_2(cli, arguments):
    assert "Usage" in cli(*arguments.split(), status=2).err


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (MemoryError("out of it"), 3, "Memory ran out on a single input"),
        (SystemExit(1), 3, "SystemExit"),
    ],
)
def test_no_other_failure_looks_like_a_failed_gate(cli, monkeypatch, error, status, said):
    def fail(*arguments):
        raise error

    monkeypatch.setattr("sayso.metrics.overlap.length.Length.score", fail)
    assert said in cli("score", replies(), "-m", "length", "-o", "out.csv", status=status).err
    assert not Path("out.csv").exists()

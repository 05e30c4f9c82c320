"""The loaders on the real files. Counts are those that the sets' makers and TRUE give."""

import json
from collections import Counter
from itertools import groupby
from statistics import mean

import pytest

import sayso

pytestmark = pytest.mark.usefixtures("shared_data")

# Rows, systems and rated qualities.
RATED = {
    "usr-topicalchat": (300, 5, 6),
    "usr-personachat": (240, 4, 6),
    "grade-convai2": (600, 4, 1),
    "grade-dailydialog": (300, 2, 1),
    "grade-empathetic": (300, 2, 1),
    "dstc9": (2200, 11, 11),
    "engage": (600, 1, 1),
    "holistic": (200, 1, 1),
    "holistic-fluency": (200, 1, 1),
    "fed-turn": (375, 3, 9),
    "fed-dialogue": (125, 3, 11),
    "summeval": (1200, 12, 8),
    "realsumm": (2500, 25, 0),
}
# Rows, and consistent rows.
LABELLED = {
    "true-begin": (836, 282),
    "true-dialfact": (8689, 3341),
    "true-frank": (671, 223),
    "true-mnbm": (2495, 250),
    "true-paws": (8000, 3539),
    "true-q2": (1088, 628),
    "true-qags-cnndm": (235, 113),
    "true-qags-xsum": (239, 116),
    "true-summeval": (1600, 1306),
    "q2-cross": (1088, 628),
    "q2-responses": (600, 300),
    "ragtruth-qa": (552, 392),
    "ragtruth-summary": (774, 576),
    "ragtruth-data2txt": (900, 321),
    "mtrag": (477, 319),
    "faithbench": (750, 239),
    "aggrefact-sample": (982, 568),
    "nq301": (1490, 816),
}


def test_every_set_that_claims_to_be_checked_is_checked_here():
    checked = {entry["name"] for entry in sayso.list_datasets() if entry["checked"]}
    assert checked == {*RATED, *LABELLED}


@pytest.mark.parametrize("name", RATED)
def test_rated_sets(name):
    rows = sayso.load_dataset(name)
    [main] = [entry["human"] for entry in sayso.list_datasets() if entry["name"] == name]
    qualities = [key.removesuffix("_raters") for key in rows[0] if key.endswith("_raters")]
    assert (len(rows), len({row.get("system") for row in rows}), len(qualities)) == RATED[name]
    assert all(row["response"] and row[main] is not None for row in rows)
    if main in qualities:  # GRADE's means and single ratings come from separate files.
        assert max(abs(row[main] - mean(row[f"{main}_raters"])) for row in rows) < 0.051


@pytest.mark.parametrize("name", LABELLED)
def test_labelled_sets(name):
    rows = sayso.load_dataset(name)
    assert (len(rows), sum(row["label"] for row in rows)) == LABELLED[name]
    assert all(row["response"] for row in rows)
    without_source = {"mtrag": 27, "nq301": 1490}.get(name, 0)
    assert sum(not row.get("source") for row in rows) == without_source


def test_usr_ratings_equal_unievals_copy(shared_data):
    copy = json.loads(
        (shared_data / "published-scores/unieval/topical_chat_result.json").read_bytes()
    )
    theirs = [row["scores"]["overall"] for row in copy if "Ground Truth" not in row["system_id"]]
    assert [row["overall"] for row in sayso.load_dataset("usr-topicalchat")] == pytest.approx(
        theirs
    )


def test_p2_p3_fed_dialogues(shared_data):
    entries = json.loads((shared_data / "fed/fed_data.json").read_bytes())
    transcripts = [entry["context"].split("\n") for entry in entries if "response" not in entry]
    rows = sayso.load_dataset("fed-dialogue")
    for row, lines in zip(rows, transcripts, strict=True):
        assert row["response"] == lines[-2].removeprefix("System:").strip()
        assert len(row["context"]) == len(lines) - 2
    assert sum(row["error_recovery"] is None for row in rows) == 1


def test_p4_engage_has_three_ratings_for_each_pair():
    rows = sayso.load_dataset("engage")
    assert {len(row["overall_raters"]) for row in rows} == {3}
    assert len({row["context"][0] for row in rows}) == 299


def test_p5_p6_dstc9_is_in_a_fixed_order_and_judges_system_turns(shared_data):
    rows = sayso.load_dataset("dstc9")
    assert [row["system"] for row in rows[::200]] == [f"chatbot{n}" for n in range(1, 12)]
    assert sum(len(row["overall_raters"]) for row in rows) == 6473
    files = (shared_data / f"dstc9/chatbot{number}.json" for number in range(1, 12))
    raters = (rater["context"] for path in files for rater in json.loads(path.read_bytes()))
    endings = Counter()
    for row, (text, _) in zip(rows, groupby(raters), strict=True):
        lines = [line.strip() for line in text.split("\n")]
        lines = [line for line in lines if line not in ("", "User:", "System:")]
        ending = next(
            (prefix for prefix in ("User:", "System:") if lines[-1].startswith(prefix)), "bare"
        )
        endings[ending] += 1
        replies = [line for line in lines if not line.startswith("User:")]
        assert row["response"] == replies[-1].removeprefix("System:").strip()
    assert (endings["User:"], endings["bare"]) == (49, 128)


@pytest.mark.parametrize(
    ("name", "file"),
    [("fed-turn", "out.csv"), ("usr-personachat", "out.xlsx"), ("true-q2", "o.jsonl")],
)
def test_an_export_gives_the_same_figures_as_the_set(cli, name, file):
    cli("data", "export", name, "-o", file)
    options = ("-m", "length" if name == "fed-turn" else "token-f1", "--resamples", 20, "--json")
    direct = cli("bench", name, *options).results
    exported = cli("meta", file, "--human", direct[0]["human"], *options).results
    for key in ("value", "low", "n"):
        assert [row[key] for row in exported] == pytest.approx([row[key] for row in direct])

"""The study's runs, on a small set shaped like DUC's."""

import random
import re
from itertools import product
from pathlib import Path

import pytest
from support.rouge import installed_perl

from sayso.compat.duc.tables import read_human_scores, read_rouge_scores
from sayso.compat.rouge.summary_files import see_page

TOPICS, LENGTHS = ("D01", "D02", "D03"), (4, 8, 12, 20)
WORDS = [
    "the",
    "storm",
    "storms",
    "hit",
    "coast",
    "town",
    "towns",
    "flooded",
    "people",
    "left",
    "of",
    "a",
    "children",
    "child",
]
PERL_NAMES = {"SU*": "RSU", "S*": "RS", "W-1.2": "RW"}


@pytest.fixture(autouse=True)
def folders(isolated):
    generator = random.Random(0)
    for folder, authors in (("systems", ["2", "12", "3", "A"]), ("models", "ABC")):
        Path(folder).mkdir()
        for topic, length, author in product(TOPICS, LENGTHS, authors):
            lines = [" ".join(generator.choices(WORDS, k=length // 2 + 1)).encode() for _ in "12"]
            Path(f"{folder}/{topic}.M.{length:03}.G.{author}.html").write_bytes(see_page("", lines))


def score(cli, *options, status=0):
    return cli("refsets", "score", "systems", "models", "-o", "out", *options, status=status)


def perl_scores(perl, summary, references, *flags):
    """Run the study's command on the files that two patterns name, {} being the topic."""
    lines = (
        " ".join([summary.format(topic), *map(str, sorted(Path().glob(references.format(topic))))])
        for topic in TOPICS
    )
    Path("list").write_text("\n".join(lines))
    output = perl.run(
        *["-n", "4", "-w", "1.2", "-2", "-1", "-U", "-m", "-z", "SEE"], *flags, "list", 1
    )
    found = re.findall(r"ROUGE-(\S+) Average_(.): (\S+)", output)
    measures = {"R": "recall", "P": "precision", "F": "f1"}
    assert len(found) == 24
    return {(PERL_NAMES.get(name, f"R{name}"), measures[m]): float(v) for name, m, v in found}


def test_every_comparison_equals_perl(cli, tmp_path, missing):
    perl = installed_perl(tmp_path / "perl", missing)
    finished = score(cli)
    assert "References are cut" in finished.err
    assert "Not scored, since they wrote references: 'A'" in finished.err
    reference_lengths = {"sameLen": "008", "diffLens": "*", "toOneShorter": "004"}
    reference_lengths |= {"toOneLonger": "012"} | {f"to{n:03}": f"{n:03}" for n in LENGTHS}
    for name, length in reference_lengths.items():
        ours = read_rouge_scores(Path(f"out/{name}.csv"))
        expected = perl_scores(
            perl, "systems/{}.M.008.G.2.html", f"models/{{}}.M.{length}.*", "-l8"
        )
        assert {key: ours["2", *key, 8] for key in expected} == expected, name
        assert {key[0] for key in ours} == {"2", "12", "3"}


def test_stop_words_removed_equals_perl(cli, tmp_path, missing, shared_data):
    perl = installed_perl(tmp_path / "perl", missing)
    score(cli, "--comparison", "same-length", "--remove-stop-words")
    ours = read_rouge_scores(Path("out/sameLen_noStopWords.csv"))
    expected = perl_scores(perl, "systems/{}.M.020.G.3.html", "models/{}.M.020.*", "-l20", "-s")
    assert {key: ours["3", *key, 20] for key in expected} == expected


@pytest.mark.parametrize(("authors", "judges"), [("same", "A"), ("other", "[BC]"), ("all", "?")])
def test_references_against_references_equal_perl(cli, tmp_path, missing, authors, judges):
    perl = installed_perl(tmp_path / "perl", missing)
    rows = cli("refsets", "between", "models", "--authors", authors, "-o", "out", "--json").results
    rows = [row for row in rows if (row["length"], row["reference_length"]) == (8, 20)]
    ours = {(row["metric"], row["measure"]): row["value"] for row in rows if row["author"] == "A"}
    assert ours == perl_scores(perl, "models/{}.M.008.G.A.html", f"models/{{}}.M.020.G.{judges}.*")
    *each, total = (r["value"] for r in rows if (r["metric"], r["measure"]) == ("R1", "recall"))
    assert total == pytest.approx(sum(each) / 3 * 2)
    assert len(list(Path(f"out/{authors}Authors").iterdir())) == 4 * 3


def test_whole_references_are_not_cut(cli):
    for path in Path("systems").iterdir():
        path.write_text("a b c d x y")
    for path in Path("models").iterdir():
        path.write_text("a b c d e f x y")
    for options, mode, recall in (([], "cut", 1), (["--whole-references"], "whole", 0.5)):
        row = score(cli, "--comparison", "largest", "--json", *options).results[0]
        assert (row["metric"], row["measure"], row["length"]) == ("R1", "recall", 4)
        assert (row["references"], row["value"]) == (mode, recall)
    assert {path.name for path in Path("out").iterdir()} == {"to020.csv", "to020_wholeRefs.csv"}


def test_subsets_are_seeded_and_listed(cli):
    def listed(seed, name):
        score(cli, "--comparison", "one-per-author,one-per-length", "--seed", seed)
        return [line.split(".") for line in Path(f"out/{name}.references.txt").read_text().split()]

    per_length, per_author = listed(0, "diffLensSingle"), listed(0, "diffLensSingle_3")
    assert [(fields[0], int(fields[2])) for fields in per_length] == list(product(TOPICS, LENGTHS))
    assert sorted((fields[0], fields[4]) for fields in per_author) == list(product(TOPICS, "ABC"))
    assert len({(fields[0], fields[2]) for fields in per_author}) == len(
        {(o[0], o[4]) for o in per_length}
    )
    assert listed(1, "diffLensSingle") != per_length == listed(0, "diffLensSingle")
    subset = Path("out/diffLensSingle.csv").read_text()
    for path in Path("models").iterdir():
        if path.name.split(".") not in per_length:
            path.unlink()
    score(cli, "--comparison", "all-lengths")
    assert Path("out/diffLens.csv").read_text() == subset


def test_a_missing_reference_blanks_the_cell_and_says_so(cli):
    for path in Path("models").glob("D02.M.008.*"):
        path.unlink()
    finished = score(cli, "--comparison", "one-larger", "--json")
    assert {row["length"] for row in finished.results if row["value"] is None} == {4, 20}
    assert "3 averages left blank" in finished.err


def test_stray_and_bad_files(cli):
    Path("models/D01.P.100.G.A.AP88-1.html").write_text("single document")
    Path("models/notes.txt").write_text("stray")
    assert "skipped 1 file (first notes.txt)" in score(cli, "--comparison", "smallest").err
    assert "Did you mean 'largest'" in score(cli, "--comparison", "larges", status=2).err
    for author in "DE":
        Path(f"models/D01.M.004.G.{author}.html").write_text("storm")
    assert "5 authors and 4 lengths" in score(cli, "--comparison", "one-per-author", status=2).err
    Path("models/D01.M.004.G.A.txt").write_text("twin")
    assert "the same summary" in score(cli, status=2).err
    assert "no file is named" in cli("refsets", "between", ".", "-o", "x", status=2).err


def test_see_to_text_and_back(cli):
    Path("text").mkdir()
    Path("text/a.txt").write_bytes(b"Rain fell,\r\n\r\nso 3 < 4 & caf\xe9s shut. We left.\r\n")
    assert "[ stands for it" in cli("refsets", "convert", "text", "--to", "see", "-o", "see").err
    assert (
        b'<a name="1">[1]</a> <a href="#1" id=1>Rain fell,</a>\n' in Path("see/a.txt").read_bytes()
    )
    for options, expected in (
        ([], b"Rain fell,\nso 3 [ 4 & caf\xe9s shut. We left.\n"),
        (["--resplit"], b"Rain fell, so 3 [ 4 & caf\xe9s shut.\nWe left.\n"),
    ):
        cli("refsets", "convert", "see", "--to", "text", "-o", "back", *options)
        assert Path("back/a.txt").read_bytes() == expected
    assert (
        "is an input" in cli("refsets", "convert", "see", "--to", "text", "-o", "see", status=2).err
    )


def row_2001(topic, kind, system, *ratings):
    units = " ".join(f"1 {rating} -" for rating in ratings)
    return f"{topic} {kind} --- 50 G A B {system} 1 2 3 4 5 6 {len(ratings)} 0 0 {units}\n"


def row_2002(topic, kind, system, coverage):
    return f"{topic} {kind} -- 010 9 G A B {system} {'0 ' * 18}{coverage} 0 0 0.99 0 0\n"


@pytest.mark.parametrize(
    ("year", "lines", "expected"),
    [
        (
            2001,
            [
                row_2001("D1", "M", "L", 0),
                row_2001("D1", "M", "L", 4, 1),
                row_2001("D2", "M", "L", 1, 0, 2),
                row_2001("D3", "P", "L", 4),
            ],
            {("L", 50): 1.75},
        ),
        (
            2002,
            [
                "Type M means multi-document\n\n",
                *(row_2002(topic, "M", 16, value) for topic, value in ((1, 1), (1, 0.2), (2, 0.5))),
                row_2002(3, "P", 16, 0.9),
            ],
            {("16", 10): 0.35},
        ),
    ],
)
def test_human_tables(cli, year, lines, expected):
    Path("table").write_text("".join(lines))
    finished = cli("refsets", "humans", "table", "--year", year, "-o", "human.csv")
    assert read_human_scores(Path("human.csv")) == expected
    assert "1 repeated judgement" in finished.err
    wrong = cli("refsets", "humans", "table", "--year", 4003 - year, "-o", "other.csv", status=2)
    assert "Is this the table of DUC" in wrong.err

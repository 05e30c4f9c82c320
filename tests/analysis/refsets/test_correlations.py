from itertools import combinations
from pathlib import Path

import pytest
from scipy import stats

HUMAN = {"1": 0.2, "10": 0.5, "2": 0.3, "B": 0.9, "C": 0.5, "D": 0.1}
STANDARD = {"1": 0.31, "10": 0.42, "2": 0.29, "B": 0.55, "C": 0.47, "D": 0.35}
OTHER = {"1": 0.4, "10": 0.22, "2": 0.39, "B": 0.45, "C": 0.17, "D": 0.33}
HUMAN |= {"E": 0.45, "F": 0.7, "G": 0.35, "H": 0.6}
STANDARD |= {"E": 0.3, "F": 0.41, "G": 0.44, "H": 0.52}
OTHER |= {"E": 0.28, "F": 0.5, "G": 0.21, "H": 0.3}
ORACLES = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}


@pytest.fixture(autouse=True)
def tables(isolated):
    rows = "".join(f"{system},{value},{value}\n" for system, value in HUMAN.items())
    Path("human.csv").write_text(f"system_name,050,100\n{rows}")
    for name, scores, second in (("standard", STANDARD, STANDARD), ("other", OTHER, {})):
        blocks = (f"{s}\nR1,{value},{second.get(s, '-')}\n\n" for s, value in scores.items())
        Path(f"{name}.csv").write_text(f"ROUGE_type,050_r,100_r\n\n{''.join(blocks)}")


def run(cli, *options, status=0):
    arguments = ["human.csv", "other.csv", "--standard", "standard.csv", "--json", *options]
    return cli("refsets", "correlate", *arguments, status=status)


def pick(rows, **wanted):
    wanted = {"measure": "recall", "statistic": "pearson", "metric": "R1", "length": 50} | wanted
    [row] = [row for row in rows if wanted.items() <= row.items()]
    return row


@pytest.mark.parametrize("pairwise", [False, True])
def test_correlations_equal_scipy(cli, pairwise):
    sides = [list(STANDARD.values()), list(HUMAN.values())]
    if pairwise:
        sides = [[first - second for first, second in combinations(side, 2)] for side in sides]
    results = run(cli, *["--pairwise"] * pairwise).results
    for name, oracle in ORACLES.items():
        row = pick(results, comparison="standard", statistic=name)
        assert (row["value"], row["n"]) == (pytest.approx(oracle(*sides).statistic), 10)


def test_a_missing_length_is_null_but_counts_as_zero_in_the_mean(cli):
    found = run(cli, "-o", "out").json
    other, standard = (
        round(stats.pearsonr(list(side.values()), list(HUMAN.values())).statistic, 2)
        for side in (OTHER, STANDARD)
    )
    gaps = found["differences"]
    assert pick(gaps)["difference"] == pytest.approx(other - standard)
    assert pick(gaps, length=None)["difference"] == pytest.approx((other - standard) / 2)
    assert pick(gaps, length=100)["difference"] is None
    assert "too few" in pick(found["results"], comparison="other", length=100)["reason"]
    table = Path("out/correlation_differences/deltas/deltas_recall_pearson.csv").read_text()
    assert f"other_R1,{other - standard:.2f},-999," in table


def test_intervals_are_seeded_paired_and_saved(cli):
    found = run(cli, "--intervals", "-o", "out", "--html", "page.html").json
    assert found == run(cli, "--intervals").json
    assert found["results"] != run(cli, "--intervals", "--seed", 1).results
    row = pick(found["results"], comparison="standard")
    assert -1 <= row["low"] < row["value"] < row["high"] <= 1
    saved = Path("out/correlations/standard_correlations/intervals_correlations_recall_pearson.csv")
    assert f'R1,"[{row["low"]:.3f}, {row["high"]:.3f}]"' in saved.read_text()
    Path("other.csv").write_text(Path("standard.csv").read_text())
    gap = pick(run(cli, "--intervals").json["differences"])
    assert (gap["difference"], gap["low"], gap["high"]) == (0, 0, 0)


def test_a_column_of_remarks_is_skipped(cli):
    expected = run(cli).results
    Path("human.csv").write_text(Path("human.csv").read_text().replace("\n", ",remark\n"))
    finished = run(cli)
    assert finished.results == expected
    assert "name no length: 'remark'" in finished.err


def test_tables_as_a_spreadsheet_saves_them(cli):
    expected = run(cli).results
    for name in ("human.csv", "other.csv"):
        text = Path(name).read_text().replace(",", ";").replace(".", ",").replace(";050;", ";50;")
        lines = [line + ";" * (2 - line.count(";")) for line in text.upper().splitlines()]
        Path(name).write_text("\r\n".join(["sep=;", "DUC scores", "", *lines]), "utf-16")
    assert run(cli).results == expected


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("human.csv", "system_name", "who", "human.csv: expected a header"),
        ("human.csv", "B,0.9", "B,good", "line 5: 'good' is not a finite number"),
        ("human.csv", "B,0.9", "B,0,9", "line 5: the cells do not line up"),
        ("human.csv", "C,", "B,", "line 6: system 'B' appears for a second time"),
        ("human.csv", "\n", "\nx", "same year"),
        ("other.csv", "100_r", "050_r", "two columns have the same name"),
        ("other.csv", "100_r", "100_x", "'100_x' is not a length"),
        ("other.csv", "R1,0.4,", "R9,0.4,", "line 4: expected a system's name"),
    ],
)
def test_a_bad_table_is_refused(cli, name, old, new, message):
    Path(name).write_text(Path(name).read_text().replace(old, new))
    assert message in run(cli, status=2).err

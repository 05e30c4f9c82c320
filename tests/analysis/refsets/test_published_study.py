"""The study's published tables, rebuilt from its score files."""

import csv
import math
from itertools import product
from pathlib import Path

import pytest

from sayso.compat.duc.output import author_tables, human_table, rouge_table
from sayso.compat.duc.scores import totals
from sayso.compat.duc.tables import MEASURES, read_human_scores, read_rouge_scores

MODES = ["stop_words_remaining", "stop_words_removed"]


@pytest.fixture
def study(shared_data):
    return shared_data / "duc-results"


def texts_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize(("mode", "year"), list(product(MODES, [2001, 2002])))
def test_correlations_and_differences_are_identical(cli, study, mode, year):
    """Four runs of 81 and 18 files make the 324 and the 72."""
    scores = sorted((study / mode / "scores_ROUGE").glob(f"{year}_*.csv"))
    [standard] = [path for path in scores if "sameLen" in path.name]
    human = study / f"scores_human/{year}_human.csv"
    cli("refsets", "correlate", human, *scores, "--standard", standard, "-o", "out")
    identical = 0
    for folder in Path("out/correlations").iterdir():
        name = folder.name.replace(f"{year}_sameLen", f"{year}_STANDARD_sameLen")
        assert texts_in(folder) == texts_in(study / mode / "correlations" / name)
        identical += len(texts_in(folder))
    [published] = (study / mode / "correlation_differences").glob(f"*{year}")
    assert texts_in(Path(f"out/correlation_differences/deltas{year}")) == texts_in(published)
    assert (identical, len(texts_in(published))) == (81, 18)


def test_score_tables_are_written_as_they_were_read(study):
    for path in (study / "scores_human").iterdir():
        assert human_table(read_human_scores(path)) == path.read_text()
    for path in (study / MODES[0] / "scores_ROUGE").iterdir():
        assert rouge_table(read_rouge_scores(path)).rstrip() == path.read_text().rstrip()


def read_author_scores(folder):
    scores = {}
    for path in folder.iterdir():
        author, measure = path.stem.split("_")
        for label, *cells in list(filter(None, csv.reader(path.read_text().splitlines())))[1:]:
            if label.startswith("R"):
                metric, lengths = label, list(map(int, cells))
                continue
            for length, cell in zip(lengths, cells, strict=True):
                value = math.nan if cell == "-" else float(cell)
                scores[author, metric, measure, int(label), length] = value
    return scores


def test_totals_over_authors(study):
    folders = list(study.glob("*/scores_ROUGE_modelComparison/*"))
    assert len(folders) * len(MEASURES) == 24
    for folder in folders:
        published = read_author_scores(folder)
        own = {key: value for key, value in published.items() if key[0] != "TOTAL"}
        assert own | totals(own) == pytest.approx(published, abs=1e-9, nan_ok=True)
        assert author_tables(own)["B_f1.csv"] == (folder / "B_f1.csv").read_text()

import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr


@pytest.fixture
def described(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return importlib.import_module("tables.dialogue_table")


def cell(value, rows, of):
    facts = {"fidelity": "adapted", "level": "turn", "published": {"row_spearman": 0.5}}
    return facts | {"row_spearman": value, "rows": rows, "of": of}


def test_a_cell_with_too_few_rows_shows_no_figure_and_nor_does_its_mean(described):
    whole = {"holistic": cell(0.111, 200, 200)}
    metrics = {
        "a": whole | {"engage": cell(0.777, 599, 600), "dstc9": cell(0.777, 549, 2200)},
        "b": whole | {"engage": cell(0.333, 600, 600), "dstc9": cell(0.666, 550, 2200)},
        "questeval": {"engage": cell(0.555, 150, 600)},
    }
    text = "\n".join(described.section({"metrics": metrics}))
    assert "0.777" not in text
    assert "|`a`|?/0.500|0.111/0.500|?/0.500|" in text
    assert "|`a`|adapted|–|2|?|0.500|" in text
    assert all(shown in text for shown in ("0.222 [", "0.666/", "0.555/"))


def test_a_system_level_metric_has_no_mean_over_rows(described):
    facts = {"fidelity": "exact", "level": "system", "published": {}, "rows": 9, "of": 9}
    assert described.summary_row("fbd", {"engage": facts})[-2:] == ["–", "–"]


def test_a_means_interval_covers_the_truth_on_independent_rows(described):
    random, pearson = np.random.default_rng(0), 0.4
    truth, covered = 6 / np.pi * np.arcsin(pearson / 2), []
    for _ in range(400):
        sets = random.multivariate_normal([0, 0], [[1, pearson], [pearson, 1]], (2, 200))
        found = (cell(spearmanr(rows).statistic, 200, 200) for rows in sets)
        mean = described.mean_of("m", dict(zip(("engage", "holistic"), found, strict=True)))
        covered.append(mean.low < truth < mean.high)
    assert 0.92 < np.mean(covered) < 0.98

"""The weights that come with the package, and their cards."""

import math
import shlex
from pathlib import Path

import pytest
from support.scoring import scored

from sayso.datasets.catalogue import SAME_DIALOGUES
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue.learned import SHIPPED, LearnedMetric
from sayso.metrics.dialogue.on_encoder import OnReplyEncoder

LEARNED = [metric for metric in METRICS.all() if isinstance(metric, LearnedMetric)]
ROW = {
    "context": ["Hi, how was your weekend?", "Good, I went hiking.", "Nice! How was the weather?"],
    "response": "It was sunny all day.",
    "reference": "Warm and clear, luckily.",
}


@pytest.fixture(params=LEARNED, ids=lambda metric: metric.name)
def metric(request):
    return type(request.param)()


def test_the_sizes_are_within_the_limits():
    sizes = [path.stat().st_size for path in SHIPPED.glob("*/*.safetensors")]
    assert max(sizes) <= 6_000_000
    assert sum(sizes) <= 40_000_000
    assert {path.name for path in SHIPPED.iterdir()} == {metric.name for metric in LEARNED}


def test_the_reply_encoder_ships_once():
    built_on_it = [one for one in LEARNED if isinstance(one, OnReplyEncoder)]
    assert (
        len({type(one)().stored.card["files"]["encoder.safetensors"] for one in built_on_it}) == 1
    )
    holders = [
        one.name for one in built_on_it if (SHIPPED / one.name / "encoder.safetensors").exists()
    ]
    assert holders == ["deb"]


def test_the_card_is_whole_and_fits_the_metrics_defaults(metric):
    card = metric.stored.card
    assert card["metric_version"] == metric.version
    assert card["options"] == {name: getattr(metric, name) for name in metric.trained_options}
    assert card["command"].replace(":", " ").split()[:3] == ["sayso", "train", metric.name]
    assert not any(Path(word).is_absolute() for word in shlex.split(card["command"]))
    assert all(metric.stored.tensors(Path(name).stem) for name in card["files"])
    assert set(card["checked_against"]) >= {n for names in SAME_DIALOGUES for n in names} - {
        "dstc6"
    }


def test_each_result_on_the_card_beats_chance_by_two_standard_errors(metric):
    for result in metric.stored.card["results"]:
        # The most that a share can vary, and about what a correlation near zero does.
        error = (1 if result["statistic"] in ("spearman", "pearson") else 0.5) / math.sqrt(
            result["n"]
        )
        if result["statistic"] in ("perplexity", "squared error"):
            assert result["value"] < 0.9 * result["chance"], result
        else:
            assert result["value"] - result["chance"] > 2 * error, result
    assert metric.stored.card["results"]


def test_weights_that_saw_daily_dialog_say_so(metric):
    saw_it = any("NC" in corpus["licence"] for corpus in metric.stored.card["corpora"])
    notice = (Path(__file__).parents[3] / "NOTICE").read_text()
    listed = notice.partition("saw DailyDialog")[2].partition("\n\n")[0].replace(",", " ").split()
    assert "DailyDialog" in metric.licence or not saw_it
    assert metric.name in listed or not saw_it


@pytest.mark.real_models
def test_it_scores_straight_after_install(metric):
    [row] = scored(metric.name, [ROW])
    assert metric.range[0] <= row["m"] <= metric.range[1]

import math
from pathlib import Path
from statistics import fmean

import pytest
import torch
from support.plain_lm import PlainModel
from support.scoring import scored
from support.tiny_training import corpus_rows, write_corpus

from sayso.models.heads.flow import FlowPredictor
from sayso.models.weights import Weights

TURNS = ["the cat", "what cat?", "the shop cat", "it left", "at six", "no", "yes it left"]


def row(turns):
    return {"context": turns[:-1], "response": turns[-1]}


@pytest.mark.parametrize(("count", "judged"), [(4, [4]), (6, [4, 6]), (7, [5, 7])])
def test_the_score_follows_its_definition(count, judged, trained, tiny):
    spec, plain = trained("flowscore"), PlainModel(tiny.causal_lm)
    tensors = Weights.open(Path(spec.rpartition("weights=")[2])).tensors("predictor")
    predictor = FlowPredictor(*tensors["widen.weight"].shape).eval().requires_grad_(False)
    predictor.load_state_dict(tensors)
    start, *turns = (plain.ids(f"{text} [SEP]") for text in ["", *TURNS[:count]])
    states = torch.stack([plain.mean_state(sum(turns[:k], start), turns[k]) for k in range(count)])
    states = (states - tensors["centre"]) / tensors["spread"]
    states /= states.square().mean(1, keepdim=True).sqrt()

    def similarity(k):
        actual = states[k - 1] - states[k - 2]
        forecast = predictor(states[None, : k - 1])[0, -1] - states[k - 2]
        shorter, longer = sorted([actual.norm(), forecast.norm()])
        return float(torch.cosine_similarity(actual, forecast, dim=0) * shorter / longer)

    expected = -(2 ** -fmean(math.log((similarity(k) + 1) / 2) for k in judged))
    assert scored(spec, [row(TURNS[:count])])[0]["m"] == pytest.approx(expected, abs=1e-4)


def test_a_forecast_reads_earlier_states_and_no_later_ones():
    torch.manual_seed(0)
    predictor, states = FlowPredictor(6, 8).eval(), torch.randn(2, 5, 6, requires_grad=True)
    torch.nn.init.normal_(predictor.widen.weight)
    predictor(states)[0, 2].sum().backward()
    assert states.grad.any(dim=2).tolist() == [[True] * 3 + [False] * 2, [False] * 5]


def test_a_short_conversation_is_null(trained):
    short, long = scored(trained("flowscore"), [row(TURNS[:3]), row(TURNS)])
    assert (short["m"], short["m.reason"]) == (None, "fewer than 4 turns")
    assert long["m"] < -1


def test_a_long_conversation_keeps_its_response_and_loses_its_start(trained):
    middle = ["the dog sat on the mat " * 30] * 9
    rows = [row([first, *middle, last]) for first, last in ("ab", "cb", "ad")]
    one, other_start, other_end = scored(trained("flowscore"), rows)
    assert one["m.cut"]
    assert one["m"] == pytest.approx(other_start["m"], abs=1e-5)
    assert one["m"] != pytest.approx(other_end["m"], abs=1e-5)


def test_a_corpus_of_single_exchanges_is_refused(cli, tiny, tmp_path):
    rows = [{**one, "context": one["context"][:1]} for one in corpus_rows()]
    corpus = write_corpus(tmp_path / "pairs.jsonl", rows)
    spec = f"flowscore:model={tiny.causal_lm}"
    assert "4 turns or more" in cli("train", spec, "--corpus", corpus, "-o", "w", status=2).err

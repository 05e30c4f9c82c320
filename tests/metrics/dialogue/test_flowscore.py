import math
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean

import pytest
import torch
from support.plain_lm import PlainModel
from support.scoring import scored, values
from support.tiny_training import corpus_rows, write_corpus
from transformers import AutoModel

from sayso.models.heads.flow import ContextEncoder, FlowPredictor
from sayso.models.weights import Weights
from sayso.training.recipes.flowscore import DialoFlow, shuffled

TURNS = ["the cat", "what cat?", "the shop cat", "it left", "at six", "no", "yes it left"]


def embeddings(tiny):
    return AutoModel.from_pretrained(tiny.causal_lm).get_input_embeddings().weight.detach()


def row(turns):
    return {"context": turns[:-1], "response": turns[-1]}


@pytest.mark.parametrize(("count", "judged"), [(4, [4]), (6, [4, 6]), (7, [5, 7])])
def test_the_score_follows_its_definition(count, judged, trained, tiny):
    spec, plain = trained("flowscore"), PlainModel(tiny.causal_lm)
    stored = Weights.open(Path(spec.rpartition("weights=")[2]))
    tensors, table = stored.tensors("predictor"), embeddings(tiny)
    predictor = FlowPredictor(*tensors["widen.weight"].shape).eval().requires_grad_(False)
    predictor.load_state_dict(tensors)
    encoder = ContextEncoder(table.shape[1], len(tensors["centre"])).requires_grad_(False)
    encoder.load_state_dict(stored.tensors("encoder"))
    # Each turn is read by itself here, so none can owe anything to its neighbours.
    turns = [encoder.read(table, [plain.ids(f"{text} [SEP]")]).vectors for text in TURNS[:count]]
    states = encoder(torch.cat(turns)[None])[0]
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


@pytest.mark.parametrize("objective", ["context flow", "semantic influence", "generation"])
def test_each_of_the_papers_objectives_trains_the_encoder_and_the_predictor(objective):
    torch.manual_seed(0)
    network = DialoFlow(torch.randn(9, 6))
    read, orders = network.read([[(1, 2, 0), (3, 0), (4, 5, 6, 0)], [(7, 0), (8, 2, 0)]])
    network.objectives(read, orders, *network.influences(read.vectors, orders))[
        objective
    ].backward()
    assert network.encoder.window.weight.grad.any()
    assert network.encoder.context.weight_hh_l0.grad.any()
    assert network.predictor.widen.weight.grad.any()


def test_the_generator_never_sees_the_token_that_it_predicts():
    encoder, table = ContextEncoder(6, 8), torch.randn(9, 6)
    first, second = (encoder.read(table, [(1, 2), (3, token, 5)]).before for token in (4, 7))
    assert torch.isclose(first, second, atol=1e-5).all(1).tolist() == [True] * 4 + [False]
    assert not first[2].any()


def test_a_swapped_turns_state_is_that_of_a_conversation_that_ends_with_it():
    encoder, (vectors, others) = ContextEncoder(6, 8), torch.randn(2, 3, 5, 16)
    found = encoder.instead(others, vectors, encoder(vectors))
    for at in range(1, 5):
        whole = encoder(torch.cat([vectors[:, :at], others[:, at : at + 1]], 1))
        torch.testing.assert_close(found[:, at - 1], whole[:, -1])


def test_a_shuffle_keeps_no_exchange():
    for order in (shuffled(4, Random(seed)) for seed in range(30)):
        assert sorted(order) == [0, 1, 2, 3]
        assert not {*pairwise(order)} & {(0, 1), (1, 2), (2, 3)}


@pytest.mark.real_models
def test_the_packaged_weights_put_a_conversation_above_shuffles_and_noise():
    turns = [
        "Hi! How was your weekend?",
        "It was great, I went hiking with my sister.",
        "That sounds fun. Where did you go?",
        "We went up to the lake in the mountains.",
        "Was the weather good?",
        "Yes, it was sunny all day.",
    ]
    random = Random(0)
    shuffles = [[turns[at] for at in shuffled(6, random)] for _ in range(10)]
    noise = [
        [
            " ".join("".join(random.choices("abcdefghijklmnop", k=5)) for _ in range(7))
            for _ in turns
        ]
        for _ in range(10)
    ]
    [real], shuffles, noise = (
        values("flowscore", [*map(row, some)]) for some in ([turns], shuffles, noise)
    )
    assert real > fmean(shuffles) + 0.1
    assert real > fmean(noise) + 0.2
    assert real > max(noise)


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

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

from sayso.models.heads.adem import AdemHead, context_vector
from sayso.models.heads.bilinear import Bilinear
from sayso.models.heads.dynaeval import DynaEvalHead, GraphLayers, relations
from sayso.models.heads.layers import Components, start_transparent
from sayso.models.heads.maude import MaudeHead


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_the_bilinear_scorer_sees_the_query_their_match_and_the_reply():
    head = Bilinear(2, torch.nn.Sequential())
    head.matrix.copy_(torch.tensor([[1.0, 2], [3, 4]]))
    found = head(torch.tensor([[1.0, 2]]), torch.tensor([[5.0, 6]]))
    assert found.tolist() == [[1, 2, 7 * 5 + 10 * 6, 5, 6]]


def test_components_are_the_principal_ones():
    vectors = torch.randn(200, 6) * torch.tensor([5, 1, 3, 0.5, 2, 0.2]) + 4
    components = Components(6, 3)
    components.adapt(vectors)
    expected = PCA(3).fit_transform(components.sphere(vectors).numpy())
    found = components(vectors).numpy()
    likeness = [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(found.T, expected.T, strict=True)]
    assert likeness == pytest.approx([1, 1, 1], abs=1e-3)
    assert (found**2).mean() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("directions", [1, 2])
def test_a_transparent_lstm_starts_by_passing_its_input_on(directions):
    lstm = torch.nn.LSTM(16, 16 // directions, num_layers=2, bidirectional=directions == 2)
    start_transparent(lstm)
    turns = torch.randn(9, 16)
    assert torch.cosine_similarity(lstm(turns)[0], turns).min() > 0.8


def test_maude_pools_the_contexts_states_and_compares_four_ways():
    head, turns = MaudeHead(8).eval(), torch.randn(4, 8)
    projected = head.turn(turns)
    h, r = head.lstm(projected[:-1])[0].amax(0) @ head.summary, projected[-1]
    expected = head.layers(torch.cat([h, r, abs(h - r), h * r]))
    assert head([turns, torch.randn(7, 8)])[0] == pytest.approx(float(expected), abs=1e-5)


def test_turns_are_linked_to_four_on_each_side_by_speakers_and_direction():
    edges = relations(torch.tensor([11, 3]))
    assert edges[0].sum(0)[5].tolist() == [0, 1, 1, 1, 1, 0, 1, 1, 1, 1, 0]
    assert edges[1].sum() == 6
    kinds = {}
    for kind, turn, neighbour in edges[0].nonzero().tolist():
        kinds.setdefault((turn % 2, neighbour % 2, turn < neighbour), set()).add(kind)
    assert sorted(map(tuple, kinds.values())) == [(kind,) for kind in range(8)]


def test_the_graph_layers_equal_a_loop_over_edges():
    graph, states = GraphLayers(6, 4), torch.randn(7, 6)
    graph.attention.normal_()
    edges = relations(torch.tensor([7])).float()
    near = [[j for j in range(7) if 0 < abs(i - j) <= 4] for i in range(7)]
    first = []
    for i, others in enumerate(near):
        own, *weights = (states[[i, *others]] @ (states[i] @ graph.attention)).softmax(0)
        kinds = [int(edges[0, :, i, j].argmax()) for j in others]
        total = own * graph.own(states[i])
        for j, weight, kind in zip(others, weights, kinds, strict=True):
            total += weight / kinds.count(kind) * graph.by_relation(states[j]).chunk(8)[kind]
        first.append(total.relu())
    second = [
        (sum(graph.around(first[j]) for j in others) + graph.own_again(first[i])).relu()
        for i, others in enumerate(near)
    ]
    torch.testing.assert_close(graph(states[None], edges)[0], torch.stack(second))


def test_dynaeval_ignores_padding_but_not_order():
    head, turns = DynaEvalHead(8).eval(), torch.randn(3, 8)
    alone = float(head([turns]))
    assert head([torch.randn(12, 8), turns])[1] == pytest.approx(alone, abs=1e-6)
    assert head([turns[[1, 0, 2]]]) != pytest.approx(alone, abs=1e-5)


def test_adem_starts_as_two_dot_products_that_span_four_points():
    head, triples = AdemHead(60), torch.randn(80, 3, 60)
    head.adapt(triples, mean_rating=3)
    context, reference, reply = head.reduce(triples).numpy().transpose(1, 0, 2)
    raw = (reply * context).sum(1) + (reply * reference).sum(1)
    assert reply.shape[1] == 50
    assert head(triples).numpy() == pytest.approx(
        3 + 4 * (raw - raw.mean()) / np.ptp(raw), abs=1e-4
    )


def test_each_turn_of_a_context_weighs_twice_the_one_before():
    assert context_vector(torch.eye(3)).tolist() == pytest.approx([1 / 7, 2 / 7, 4 / 7])

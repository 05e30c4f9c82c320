import math
from itertools import pairwise

import pytest
import torch
from torch.nn.functional import elu, leaky_relu

from sayso.metrics.dialogue.grade import keywords_of
from sayso.models.concepts import NO_PATH, Concepts
from sayso.models.heads.grade import GraphAttention, edge_weights, normalised_adjacency
from sayso.records import Record
from sayso.text.keywords import weighted_lemmas

CHAIN = ["rain", "cloud", "sky", "bird", "nest", "egg"]
CONCEPTS = Concepts(dict.fromkeys(CHAIN, 9) | {"thing": 699}, 1000, pairwise(CHAIN))


def test_lemmas_weigh_by_tag_and_share():
    found = weighted_lemmas("The dogs ate a big dog !")
    assert found == pytest.approx({"dog": 2 * 2 / 7, "eat": 1 / 7, "big": 0.5 / 7})


def test_a_common_word_is_a_keyword_only_in_a_short_utterance():
    # 2 * log10(1000 / 700) = 0.31, against a threshold of 0.15 for each word of the utterance.
    assert CONCEPTS.keywords("a thing") == ["thing"]
    assert CONCEPTS.keywords("a bird thing") == ["bird"]


def test_hops_are_shortest_paths_up_to_four():
    restored = Concepts.from_tensors(CONCEPTS.tensors())
    found = [restored.hops("rain", word) for word in (*CHAIN, "unknown")]
    assert found == [1, 1, 2, 3, 4, NO_PATH, NO_PATH]
    assert restored.rings("sky") == (["cloud", "bird"], ["rain", "nest"])


def test_words_are_linked_by_answering_each_other_twice_or_by_wordnet():
    dialogues = [["the rain", "an umbrella"]] * 2 + [["the rain", "a car"], ["an automobile"]]
    learned = Concepts.learn(dialogues)
    assert learned.rings("rain")[0] == ["umbrella"]
    assert learned.rings("car")[0] == ["automobile"]


def test_edges_join_only_context_words_to_reply_words():
    edges = edge_weights(CONCEPTS, (["rain", "sky"], ["bird"]))
    assert edges[:2, 2].tolist() == pytest.approx([1 / 3, 1])
    assert edges.count_nonzero() == 2
    adjacency = normalised_adjacency(edges)
    assert adjacency[2, 0] == pytest.approx((1 / 3) / math.sqrt((4 / 3) * (7 / 3)))
    assert adjacency[1, 1] == pytest.approx(1 / 2)


@torch.no_grad()
def test_attention_follows_its_definition():
    layer, nodes = GraphAttention(6, 2), torch.randn(3, 6)
    adjacency = torch.tensor([[0.5, 0, 0.2], [0, 1, 0], [0.2, 0, 0.7]])
    gathered = []
    for head, messages in enumerate(layer.message(nodes).split(3, dim=1)):
        vector = layer.attention[:, head].flatten()
        pairs = torch.stack([torch.cat([messages[0], other]) for other in messages])
        weights = adjacency[0] * leaky_relu(pairs @ vector, 0.2).exp()
        gathered.append(weights / weights.sum() @ messages)
    expected = elu(torch.cat(gathered) + layer.skip(nodes[0]))
    assert torch.allclose(layer(nodes[None], adjacency[None])[0, 0], expected, atol=1e-5)


def test_a_wordy_context_leaves_the_reply_its_nodes():
    nouns = "cat dog shop train mat cow pig car bus tree door wall roof lake hill road city farm"
    record = Record("the bird and the egg", ["the sky", "yes", nouns])
    context, reply = keywords_of(CONCEPTS, record)
    assert (context, reply) == (tuple(nouns.split()[-14:]), ("bird", "egg"))

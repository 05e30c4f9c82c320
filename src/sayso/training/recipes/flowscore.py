"""DialoFlow's objectives train FlowScore's context encoder and its predictor together."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, softplus
from torch.nn.utils.rnn import pad_sequence

from sayso.errors import InputError
from sayso.metrics.dialogue.flowscore import (
    ENCODER,
    FEWEST_TURNS,
    FlowScore,
    embeddings_of,
    flow_score,
    laid_out,
    uncased,
)
from sayso.models.causal_lm import CausalModel
from sayso.models.heads.flow import ContextEncoder, FlowPredictor, ReadTurns, similarity
from sayso.models.prefix_tree import Tokens
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import preference

_PASSAGES, _CHECKED_PASSAGES = 40_000, 500
_TURNS, _WIDTH = 12, 128
# One token in so many is generated in a step, and one passage in so many gets each kind of copy.
_GENERATED_EVERY, _NOISE_EVERY, _SHUFFLED_EVERY = 8, 8, 2
_REPEATED_SHARE = 0.25
_SHARPNESS, _BOUNDARY = 8.0, 0.3
_SCHEDULE = Schedule(epochs=2, batch_size=32, learning_rate=3e-3, warmup=0.05, decay=True, clip=1.0)

Passage = list[Tokens]
Orders = Sequence[list[int]]
"""Conversations, each as the numbers of its turns among those that were read."""


def _padded(orders: Orders) -> Tensor:
    return pad_sequence(
        [torch.tensor(order) for order in orders], batch_first=True, padding_value=-1
    )


class DialoFlow(nn.Module):
    """The two networks that score, and the two output layers that only train them."""

    def __init__(self, embeddings: Tensor) -> None:
        super().__init__()
        self._embeddings = embeddings.detach()
        self.encoder = ContextEncoder(embeddings.shape[1], _WIDTH)
        self.predictor = FlowPredictor(_WIDTH, _WIDTH)
        self.bag_of_words = nn.Linear(_WIDTH, _WIDTH)
        self.generator = nn.Linear(2 * _WIDTH, _WIDTH)

    def read(self, passages: Sequence[Passage]) -> tuple[ReadTurns, list[list[int]]]:
        """Also return the numbers of each passage's turns."""
        turns = [turn for passage in passages for turn in passage]
        bounds = pairwise(accumulate(map(len, passages), initial=0))
        return self.encoder.read(self._embeddings, turns), [[*range(*bound)] for bound in bounds]

    def influences(
        self, vectors: Tensor, orders: Orders, others: Orders = ()
    ) -> tuple[Tensor, ...]:
        """For each turn but an order's first, the change of state and its forecast.

        With `others`, also the change that the turn at that place in them would have made.
        """
        numbers = _padded(orders).to(vectors.device)
        turns, is_turn = vectors[numbers], numbers[:, 1:] >= 0
        raw = self.encoder(turns)
        states = self.predictor.standardised(raw)
        later = [states[:, 1:], self.predictor(states[:, :-1])]
        if others:
            swapped = self.encoder.instead(vectors[_padded(others)], turns, raw)
            later.append(self.predictor.standardised(swapped))
        return tuple((candidate - states[:, :-1])[is_turn] for candidate in later)

    def objectives(
        self, read: ReadTurns, orders: Orders, actual: Tensor, forecast: Tensor
    ) -> dict[str, Tensor]:
        """The paper's three losses. Each softmax is over the tokens that the batch holds."""
        rows = torch.full((len(read.vectors),), -1)
        rows[[turn for order in orders for turn in order[1:]]] = torch.arange(len(forecast))
        rows = rows.to(forecast.device)[read.owners]
        places = (rows >= 0).nonzero()[:, 0]
        table = read.vocabulary.T / _WIDTH**0.5
        bags = (self.bag_of_words(forecast) @ table).log_softmax(1)
        some = places[torch.randperm(len(places))[::_GENERATED_EVERY]]
        logits = self.generator(torch.cat([read.before[some], forecast[rows[some]]], 1)) @ table
        return {
            "context flow": (forecast - actual).square().mean(),
            "semantic influence": -bags[rows[places], read.tokens[places]].mean(),
            "generation": cross_entropy(logits, read.tokens[some]),
        }


def _passages(model: CausalModel, dialogues: Sequence[CorpusDialogue], most: int) -> list[Passage]:
    """Cut long conversations up. A corpus stays together, so that its style gives nothing away."""
    stretches = [
        (dialogue.corpus, turns)
        for dialogue in dialogues
        for start in range(0, len(dialogue.turns), _TURNS)
        if len(turns := dialogue.turns[start : start + _TURNS]) >= FEWEST_TURNS
    ][:most]
    if not stretches:
        raise InputError(f"flowscore needs more dialogues of {FEWEST_TURNS} turns or more.")
    stretches.sort(key=lambda stretch: stretch[0])
    return [laid_out(model, [*map(uncased, turns)])[0] for _, turns in stretches]


def shuffled(count: int, random: Random) -> list[int]:
    """An order in which no turn follows the one that it did."""
    while True:
        order = random.sample(range(count), count)
        if all(second != first + 1 for first, second in pairwise(order)):
            return order


def _wrong_turns(order: list[int], turns: int, random: Random) -> list[int]:
    """For each place, any turn of the batch, or a repeat of one of the last two."""
    return [
        random.choice(order[max(0, position - 2) : position])
        if position and random.random() < _REPEATED_SHARE
        else random.randrange(turns)
        for position in range(len(order))
    ]


def _noise(passage: Passage, tokens: Sequence[int], random: Random) -> Passage:
    """Turns of the same lengths, each with the same line break."""
    return [(*random.choices(tokens, k=len(turn) - 1), turn[-1]) for turn in passage]


def _topic_loss(vectors: Tensor, orders: Orders) -> Tensor:
    """Pick each turn's successor from those of the batch's other passages, by topic alone."""
    topics = vectors.chunk(2, -1)[1]
    steps = [(owner, *pair) for owner, order in enumerate(orders) for pair in pairwise(order)]
    owners, earlier, later = torch.tensor(steps, device=vectors.device).T
    is_sibling = (owners[:, None] == owners) & (later[:, None] != later)
    logits = (_SHARPNESS * topics[earlier] @ topics[later].T).masked_fill(is_sibling, -torch.inf)
    return -logits.log_softmax(1).diagonal().mean()


def _loss(network: DialoFlow, vocabulary: range, batch: list[Passage], random: Random) -> Tensor:
    read, orders = network.read(batch)
    count = len(read.vectors)
    others = [_wrong_turns(order, count, random) for order in orders]
    actual, forecast, swapped = network.influences(read.vectors, orders, others)
    losses = [*network.objectives(read, orders, actual, forecast).values()]
    # Under the paper's objectives alone, noise is as easy to forecast as conversation.
    said = [token for passage in batch for turn in passage for token in turn[:-1]] or vocabulary
    noise, noise_orders = network.read(
        [
            _noise(passage, random.choice([said, vocabulary]), random)
            for passage in batch[::_NOISE_EVERY]
        ]
    )
    spoiled = [[count + turn for turn in order] for order in noise_orders]
    spoiled += [
        [order[position] for position in shuffled(len(order), random)]
        for order in orders[::_SHUFFLED_EVERY]
    ]
    unreal = network.influences(torch.cat([read.vectors, noise.vectors]), spoiled)
    losses += [
        2 * softplus(_SHARPNESS * (_BOUNDARY - similarity(actual, forecast))).mean(),
        softplus(_SHARPNESS * (similarity(swapped, forecast) - _BOUNDARY)).mean(),
        softplus(_SHARPNESS * (similarity(*unreal) - _BOUNDARY)).mean(),
        _topic_loss(read.vectors, orders),
    ]
    return torch.stack(losses).sum()


@torch.no_grad()
def scores_of(network: DialoFlow, passages: Sequence[Passage]) -> Tensor:
    """As the metric gives them, where two speakers take turns."""
    read, orders = network.read(passages)
    found = similarity(*network.influences(read.vectors, orders))
    each = found.split([len(passage) - 1 for passage in passages])
    return torch.tensor(
        [flow_score(cosines[FEWEST_TURNS - 2 :].tolist()[::-2]) for cosines in each]
    )


def _findings(
    network: DialoFlow, vocabulary: range, passages: Sequence[Passage], random: Random
) -> list[HeldOutResult]:
    spoiled = {
        "its turns shuffled": [
            [passage[position] for position in shuffled(len(passage), random)]
            for passage in passages
        ],
        "another's last turn": [[*b[:-1], a[-1]] for a, b in pairwise([passages[-1], *passages])],
        "noise": [_noise(passage, vocabulary, random) for passage in passages],
    }
    real = scores_of(network, passages)
    return [
        preference(f"a real conversation over one with {what}", real, scores_of(network, copies))
        for what, copies in spoiled.items()
    ]


def train(metric: FlowScore, job: Job) -> Trained:
    model = CausalModel.load(metric.files, job.hardware)
    held_out = _passages(model, job.held_out, _CHECKED_PASSAGES)
    passages = _passages(model, job.dialogues, job.limit(_PASSAGES))
    embeddings = embeddings_of(model)
    torch.manual_seed(job.seed)
    network, vocabulary = DialoFlow(embeddings).to(job.device), range(len(embeddings))

    def loss(batch: list[Passage], step: Step) -> Tensor:
        return _loss(network, vocabulary, batch, step.random)

    job.fit("dialoflow", network, passages, loss, _SCHEDULE, length=len)
    files = {ENCODER: network.encoder.state_dict(), "predictor": network.predictor.state_dict()}
    return Trained(files, _findings(network, vocabulary, held_out, job.random("checks")))


RECIPES = {"flowscore": train}

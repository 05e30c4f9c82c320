"""DynaEval's network: a BiLSTM over a dialogue's turns, then convolutions over their graph."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sayso.models.heads.layers import Components, padded, start_transparent

WINDOW = 4
RELATIONS = 8
_SIZE, _GRAPH_SIZE = 128, 64


def relations(lengths: Tensor) -> Tensor:
    """Mark, by dialogue, relation, turn and neighbour, the edges between different turns.

    A relation is the turn's speaker, the neighbour's speaker, and which of the two came first.
    """
    places = torch.arange(int(lengths.max()), device=lengths.device)
    turn, neighbour, end = places[:, None], places[None, :], lengths[:, None, None]
    linked = ((turn - neighbour).abs() <= WINDOW) & (turn != neighbour)
    linked = linked & (turn < end) & (neighbour < end)
    # Speakers are counted from the end, so that the system is always the same one.
    kinds = 4 * ((end - turn) % 2) + 2 * ((end - neighbour) % 2) + (turn < neighbour)
    return (nn.functional.one_hot(kinds, RELATIONS) * linked[..., None]).permute(0, 3, 1, 2)


class GraphLayers(nn.Module):
    """A convolution with attention and a matrix for each relation, and then a plain one."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.attention = nn.Parameter(0.2 * torch.eye(width))
        self.by_relation = nn.Linear(width, RELATIONS * size)
        self.own = nn.Linear(width, size)
        self.around = nn.Linear(size, size, bias=False)
        self.own_again = nn.Linear(size, size)

    def forward(self, states: Tensor, edges: Tensor) -> Tensor:
        linked = edges.sum(1)
        seen = linked.bool() | torch.eye(states.shape[1], dtype=torch.bool, device=states.device)
        affinities = states @ self.attention @ states.transpose(1, 2)
        attention = affinities.masked_fill(~seen, -torch.inf).softmax(-1)
        weights = attention[:, None] * edges / edges.sum(-1, keepdim=True).clamp_min(1)
        messages = self.by_relation(states).unflatten(-1, (RELATIONS, -1))
        own = attention.diagonal(dim1=1, dim2=2)[..., None] * self.own(states)
        first = torch.relu(torch.einsum("brij,bjrd->bid", weights, messages) + own)
        return torch.relu(linked @ self.around(first) + self.own_again(first))


class DynaEvalHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.turn = Components(width, _SIZE)
        self.lstm = nn.LSTM(_SIZE, _SIZE // 2, num_layers=2, bidirectional=True)
        start_transparent(self.lstm)
        self.graph = GraphLayers(_SIZE, _GRAPH_SIZE)
        self.joined = nn.Sequential(
            nn.Linear(_SIZE + _GRAPH_SIZE, _GRAPH_SIZE), nn.ReLU(), nn.Dropout(0.5)
        )
        self.output = nn.Linear(_GRAPH_SIZE, 1)

    def forward(self, dialogues: Sequence[Tensor]) -> Tensor:
        turns, lengths = padded(dialogues)
        packed = pack_padded_sequence(turns, lengths, batch_first=True, enforce_sorted=False)
        read = self.lstm(packed._replace(data=self.turn(packed.data)))[0]
        states, lengths = pad_packed_sequence(read, batch_first=True)[0], lengths.to(turns.device)
        nodes = self.graph(states, relations(lengths).to(states))
        features = self.joined(torch.cat([states, nodes], -1))
        present = torch.arange(states.shape[1], device=lengths.device) < lengths[:, None]
        scores: Tensor = self.output((features * present[..., None]).sum(1) / lengths[:, None])
        return scores.squeeze(-1)

"""What the slot and TOP taggers share: one tag for each word, decoded under the BIO rules."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from sayso.models.batching import map_in_batches
from sayso.nlu.models.base import Example, Model
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.tokens import Ids, Splitter

OUTSIDE = "O"
_CANDIDATES = 8
_MOST_EPOCHS = 40


class Word(NamedTuple):
    ids: Ids
    shape: int
    """Whether it is capitalised, which an uncased encoder cannot see."""


class TokenisedWords(NamedTuple):
    words: tuple[Word, ...]
    context: Ids = ()
    """Tokens that the encoder reads first, and that get no tag."""

    def size(self) -> int:
        return len(self.context) + sum(len(word.ids) for word in self.words) + 2


def tagging_recipe(examples: int, given: Mapping[str, Any]) -> NluOptions:
    """Small sets get more epochs, so that time grows with the root of their size."""
    defaults: dict[str, Any] = {
        "model_name_or_path": "sentence-transformers/all-MiniLM-L6-v2",
        "num_epochs": min(_MOST_EPOCHS, max(1, round(math.sqrt(60_000 / examples)))),
        "learning_rate": 2e-4,
        "train_batch_size": 16,
        "patience": 10,
    }
    return NluOptions(**defaults | dict(given))


def best_path(scores: NDArray[np.float32], allowed: NDArray[np.bool_]) -> list[int]:
    """Viterbi over each word's likeliest tags. `allowed[before, after]`; tag 0 is `O`.

    `O` is always a candidate and may follow anything, so a path always exists.
    """
    likeliest = np.argsort(-scores, axis=1)[:, :_CANDIDATES]
    candidates = np.pad(likeliest, ((0, 0), (0, 1)))
    totals, before, pointers = np.zeros(1), np.zeros(1, int), []
    for row, tags in zip(scores, candidates, strict=True):
        paths = np.where(allowed[before[:, None], tags], totals[:, None], -np.inf)
        pointers.append(paths.argmax(0))
        totals, before = paths.max(0) + row[tags], tags
    index, path = totals.argmax(), []
    for tags, pointer in zip(candidates[::-1], pointers[::-1], strict=True):
        path.append(int(tags[index]))
        index = pointer[index]
    return path[::-1]


class _Head(torch.nn.Module):
    """A BiLSTM over the words, then tag weights that are sums over each tag's parts.

    Both save epochs: the one learns what neighbouring tags do, the other lets rare tags borrow.
    """

    parts: torch.Tensor
    offsets: torch.Tensor

    def __init__(self, width: int, parts: Sequence[Sequence[str]]) -> None:
        super().__init__()
        names = dict.fromkeys(part for some in parts for part in some)
        number = {name: index for index, name in enumerate(names)}
        self.register_buffer(
            "parts", torch.tensor([number[part] for some in parts for part in some])
        )
        self.register_buffer("offsets", torch.tensor([0, *accumulate(map(len, parts))][:-1]))
        self.shapes = torch.nn.Embedding(3, width)
        self.lstm = torch.nn.LSTM(width, width // 2, bidirectional=True)
        self.weights = torch.nn.EmbeddingBag(len(names), width + width // 2 * 2, mode="sum")
        torch.nn.init.zeros_(self.shapes.weight)
        torch.nn.init.normal_(self.weights.weight, std=0.01)

    def forward(self, states: torch.Tensor, shapes: torch.Tensor, sizes: list[int]) -> torch.Tensor:
        states = states + self.shapes(shapes)
        packed = pack_sequence(list(states.split(sizes)), enforce_sorted=False)
        around = torch.cat(unpack_sequence(self.lstm(packed)[0]))
        weights: torch.Tensor = self.weights(self.parts, self.offsets)
        return torch.cat([states, around], dim=1) @ weights.T


class SequenceTagger(Model[Example]):
    def __init__(
        self, encoder: TrainableEncoder, options: NluOptions, labels: Mapping[str, Any]
    ) -> None:
        super().__init__(encoder, options, labels)
        self.splitter = Splitter(encoder, lowercase=options.do_lowercase)
        self.tags: list[str] = labels["tags"]
        self._numbers = {tag: index for index, tag in enumerate(self.tags)}
        self.head = _Head(encoder.width, [[f"={tag}", *self.parts(tag)] for tag in self.tags])
        # New layers learn faster than the encoder, and the narrower they are the faster they can.
        self.head_rate = 0.04 / math.sqrt(encoder.width)
        self._allowed = np.array(
            [
                [
                    not tag.startswith("I-") or self.continues(before[2:], tag[2:])
                    for tag in self.tags
                ]
                for before in self.tags
            ]
        )

    @staticmethod
    @abstractmethod
    def parts(tag: str) -> list[str]:
        """Name what a tag has in common with others."""

    @staticmethod
    @abstractmethod
    def continues(before: str, inside: str) -> bool:
        """Whether `I-inside` may follow `B-before` and `I-before`."""

    def word(self, text: str, ids: Ids) -> Word:
        text = self.splitter.tidy(text)
        return Word(ids or (self.splitter.unknown,), text[:1].isupper() + text.isupper())

    def _windows(self, sentence: TokenisedWords) -> Iterator[tuple[Ids, list[int]]]:
        """Cut a long sentence between words. Yield the ids, and where each word starts."""
        room = self.splitter.room
        context = sentence.context[-(room // 2) :]
        ids, starts = context, list[int]()
        for word in sentence.words:
            pieces = word.ids[: room - len(context)]
            if len(ids) + len(pieces) > room:
                yield self.splitter.wrapped(ids), starts
                ids, starts = context, []
            starts.append(len(self.splitter.opening) + len(ids))
            ids += pieces
        yield self.splitter.wrapped(ids), starts

    def read(self, sentences: Sequence[TokenisedWords]) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the tag logits of all the words in a row, and a vector for each sentence."""
        windows = [window for sentence in sentences for window in self._windows(sentence)]
        states = self.encoder([ids for ids, _ in windows])
        rows = [row for row, (_, starts) in enumerate(windows) for _ in starts]
        words = states[rows, [start for _, starts in windows for start in starts]]
        words = torch.nn.functional.dropout(words, self.options.dropout, self.training)
        sizes = [len(sentence.words) for sentence in sentences]
        shapes = [word.shape for sentence in sentences for word in sentence.words]
        logits = self.head(words, torch.tensor(shapes, device=words.device), sizes)
        return logits, torch.stack([some.mean(0) for some in words.split(sizes)])

    def tag_loss(self, logits: torch.Tensor, tags: Sequence[Sequence[str]]) -> torch.Tensor:
        """Sum over words, since batches differ in length and each word should count alike."""
        wanted = [self._numbers[tag] for some in tags for tag in some]
        targets = torch.tensor(wanted, device=logits.device)
        return cross_entropy(logits, targets, reduction="sum") / len(tags)

    def decode(self, sentences: Sequence[TokenisedWords]) -> list[tuple[list[str], torch.Tensor]]:
        """Return the tags and the vector of each sentence, which must have a word."""

        @torch.no_grad()
        def run(batch: list[TokenisedWords]) -> Iterator[tuple[list[str], torch.Tensor]]:
            logits, vectors = self.read(batch)
            sizes = [len(sentence.words) for sentence in batch]
            for scores, vector in zip(logits.cpu().split(sizes), vectors, strict=True):
                yield (
                    [self.tags[index] for index in best_path(scores.numpy(), self._allowed)],
                    vector,
                )

        return map_in_batches(
            run,
            sentences,
            length=TokenisedWords.size,
            budget=self.encoder.token_budget,
            less_padding=True,
        )

"""An encoder that reads a context and a reply in one pass, with an adapter and a head of ours.

A sentence encoder loses much of what it knows when two texts are simply joined. So each turn keeps
its own markers and positions, and attention from one turn to another starts with a handicap, which
training can overcome.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from sayso.errors import InputError
from sayso.models.adapted import load_adapted
from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import Checkpoint
from sayso.models.hardware import Hardware
from sayso.models.heads.pairs import Role
from sayso.models.locate import ModelFiles

HANDICAP = 3.0
"""What is taken off the attention logit between tokens of different segments."""
BLOCKED = 1e9

Ids = tuple[int, ...]
NewHead = Callable[[int], nn.Module]


class EncodedTurns(NamedTuple):
    segments: tuple[Ids, ...]
    """Each with its markers. The last is the reply."""
    cut: bool = False
    keywords: tuple[tuple[str, ...], ...] = ()
    """Of the context and of the reply, for a head that reads them."""

    @property
    def length(self) -> int:
        return sum(map(len, self.segments))

    @property
    def is_blank(self) -> bool:
        """Whether the tokenizer left nothing of the reply but its markers."""
        return len(self.segments[-1]) <= 2

    @property
    def unreadable(self) -> str | None:
        return "response" if self.is_blank else "context" if len(self.segments) < 2 else None


class CrossEncoder(nn.Module):
    def __init__(
        self,
        files: ModelFiles,
        hardware: Hardware,
        new_head: NewHead,
        adapter: Mapping[str, Tensor] | None = None,
    ) -> None:
        super().__init__()
        device = hardware.torch_device()
        self.checkpoint: Checkpoint = load_adapted(files, "AutoModel", device, adapter or {})
        self.encoder = self.checkpoint.model
        self.budget = hardware.token_budget(device)
        self._check_architecture()
        self.head = new_head(self.encoder.config.hidden_size).to(device)

    @classmethod
    def load(
        cls, files: ModelFiles, hardware: Hardware, new_head: NewHead, tensors: Mapping[str, Tensor]
    ) -> Self:
        model = cls(files, hardware, new_head, tensors)
        head = {k.removeprefix("head."): v for k, v in tensors.items() if k.startswith("head.")}
        model.head.load_state_dict(head)
        return model.eval()

    def _check_architecture(self) -> None:
        """Not every encoder obeys a mask for each pair of tokens, and some ignore it silently."""
        try:
            with torch.no_grad():
                first, second = (self.read([], text).segments[0] for text in ("yes it is", "no"))
                apart = self.states([EncodedTurns((first, second))], handicap=BLOCKED)[0]
                alone = self.encoder(**self.checkpoint.inputs([second])).last_hidden_state
            obeys = torch.allclose(apart[:, len(first) :], alone, atol=1e-2)
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            obeys = False
        if not obeys:
            raise InputError(
                f"The model {self.checkpoint.name} cannot be read turn by turn. Choose an encoder "
                "built like BERT, MiniLM, DistilBERT or RoBERTa."
            )

    def segment(self, ids: Sequence[int]) -> Ids:
        tokenizer = self.checkpoint.tokenizer
        return (tokenizer.cls_token_id, *ids, tokenizer.sep_token_id)

    def read(
        self,
        turns: Sequence[str],
        reply: str,
        *,
        fact: str = "",
        context_tokens: int = 56,
        reply_tokens: int = 96,
    ) -> EncodedTurns:
        """Keep the newest tokens of the turns, and the start of the reply and of the fact."""
        longest = self.checkpoint.max_tokens - 2
        context_tokens, reply_tokens = min(context_tokens, longest), min(reply_tokens, longest)
        said, known = text_ids(self.checkpoint, reply), text_ids(self.checkpoint, fact)
        cut = len(said) > reply_tokens or len(known) > context_tokens
        kept, room = [said[:reply_tokens]], context_tokens
        for ids in filter(None, (text_ids(self.checkpoint, turn) for turn in reversed(turns))):
            cut |= len(ids) > room
            if room <= 0:
                break
            kept.append(ids[-room:])
            room -= len(ids)
        kept += [known[:context_tokens]] if known else []
        return EncodedTurns(tuple(map(self.segment, reversed(kept))), cut)

    def states(
        self, readings: Sequence[EncodedTurns], *, handicap: float = HANDICAP
    ) -> tuple[Tensor, Tensor]:
        """Return the last layer's token states, and each token's role."""
        padded, rows = self.checkpoint.padded, [reading.segments for reading in readings]
        ids = [[token for segment in row for token in segment] for row in rows]
        # Counted back from the reply, which is 1. Padding is 0.
        ages = padded(
            [[len(row) - n for n, segment in enumerate(row) for _ in segment] for row in rows]
        )
        positions = padded(
            [[position for segment in row for position in range(len(segment))] for row in rows]
        )
        # RoBERTa's family numbers its positions from after the padding index.
        padding = self.encoder.embeddings.position_embeddings.padding_idx
        is_across, is_padding = ages[:, :, None] != ages[:, None, :], ages[:, None, :] == 0
        states = self.encoder(
            input_ids=padded(ids, self.checkpoint.tokenizer.pad_token_id or 0),
            attention_mask=-(handicap * is_across + BLOCKED * is_padding).unsqueeze(1),
            position_ids=positions + (0 if padding is None else padding + 1),
        ).last_hidden_state
        return states, (Role.REPLY + 1 - ages).clamp(min=Role.EARLIER) * (ages > 0)

    def forward(self, readings: Sequence[EncodedTurns]) -> Tensor:
        """Return a row of logits for each reading."""
        keywords = [[reading.keywords for reading in readings]] if readings[0].keywords else []
        logits: Tensor = self.head(*self.states(readings), *keywords)
        return logits

    def logits(self, readings: Sequence[EncodedTurns]) -> Tensor:
        """As `forward`, for any number of readings, in double precision and on the CPU."""
        with torch.no_grad():
            rows = map_in_batches(
                lambda batch: self(batch).tolist(),
                readings,
                length=lambda reading: reading.length,
                budget=self.budget,
            )
        return torch.tensor(rows, dtype=torch.float64)


def text_ids(checkpoint: Checkpoint, text: str) -> Ids:
    """Tokenize with no markers. A "[SEP]" typed in the text is text."""
    settings = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    return tuple(checkpoint.tokenizer(text, **settings)["input_ids"]) if text else ()

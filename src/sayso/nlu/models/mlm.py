"""Masked language modelling on the encoder that a task's model uses."""

from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy

from sayso.errors import InputError
from sayso.models.checkpoint import Checkpoint
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.notices import notice
from sayso.training.trainer import Step

_PICKED, _MASKED, _REPLACED = 0.15, 0.8, 0.1


def corrupt(
    ids: torch.Tensor, eligible: torch.Tensor, *, mask_id: int, vocabulary: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return BERT's damaged input, and the positions to predict: at least one."""
    draws = torch.rand(ids.shape, device=ids.device).masked_fill(~eligible, 2)
    picked = (draws < _PICKED) | (draws == draws.min())
    fate = torch.rand(ids.shape, device=ids.device)
    damaged = torch.where(picked & (fate > 1 - _REPLACED), torch.randint_like(ids, vocabulary), ids)
    return damaged.masked_fill(picked & (fate < _MASKED), mask_id), picked


def _pretrained_head(encoder: TrainableEncoder) -> torch.nn.Module | None:
    try:
        whole = Checkpoint(encoder.files, "AutoModelForMaskedLM", encoder.device).model
    except InputError:
        return None
    parts = [child for child in whole.children() if child is not whole.base_model]
    named = dict(whole.named_children())
    if "vocab_transform" in named:  # DistilBERT registers its parts out of order.
        order = ("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector")
        parts = [named[name] for name in order]
    whole.get_output_embeddings().weight = encoder.model.get_input_embeddings().weight
    return torch.nn.Sequential(*parts)


def _new_head(encoder: TrainableEncoder) -> torch.nn.Module:
    notice(f"{encoder.files.name} has no MLM head, so MLM trains a new one on its embeddings.")
    words = encoder.model.get_input_embeddings().weight
    vocabulary, width = words.shape
    output = torch.nn.Linear(width, vocabulary)
    output.weight = words
    transform = torch.nn.Linear(encoder.width, width), torch.nn.GELU(), torch.nn.LayerNorm(width)
    return torch.nn.Sequential(*transform, output).to(encoder.device)


class MaskedLanguageModel(torch.nn.Module):
    def __init__(self, encoder: TrainableEncoder) -> None:
        super().__init__()
        if encoder.tokenizer.mask_token_id is None:
            raise InputError(f"{encoder.files.name} has no mask token, so it cannot do MLM.")
        self.encoder = encoder
        self.head = _pretrained_head(encoder) or _new_head(encoder)

    def rows(self, texts: Sequence[str]) -> list[list[int]]:
        limit = self.encoder.max_tokens
        rows: list[list[int]] = self.encoder.tokenizer(
            list(dict.fromkeys(texts)), truncation=True, max_length=limit
        )["input_ids"]
        return rows

    def loss(self, rows: list[list[int]], _: Step) -> torch.Tensor:
        tokenizer, ids = self.encoder.tokenizer, self.encoder.inputs(rows)["input_ids"]
        special = torch.tensor(tokenizer.all_special_ids, device=ids.device)
        damaged, picked = corrupt(
            ids,
            ~torch.isin(ids, special),
            mask_id=tokenizer.mask_token_id,
            vocabulary=len(tokenizer),
        )
        # The vocabulary-wide layer costs as much as a small encoder, so it sees the picks alone.
        return cross_entropy(self.head(self.encoder(rows, input_ids=damaged)[picked]), ids[picked])

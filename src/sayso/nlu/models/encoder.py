"""A private, trainable copy of a transformers encoder, with its tokenizer."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from sayso.errors import InputError
from sayso.models.checkpoint import Checkpoint, quietly
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.nlu.models.options import NluOptions


class TrainableEncoder(torch.nn.Module):
    def __init__(self, files: ModelFiles, options: NluOptions, hardware: Hardware) -> None:
        super().__init__()
        self.files, self.device = files, hardware.torch_device()
        self._checkpoint = Checkpoint(files, "AutoModel", self.device)
        self.model, self.tokenizer = self._checkpoint.model, self._checkpoint.tokenizer
        if self.model.config.is_encoder_decoder or not self.tokenizer.is_fast:
            raise InputError(f"The model {files.name} is not an encoder such as BERT or MPNet.")
        self.width: int = self.model.config.hidden_size
        self.max_tokens = min(options.max_seq_length, self._checkpoint.max_tokens)
        self.token_budget = hardware.token_budget(self.device)
        self._freeze(options.top_layers)
        for module in self.model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = options.dropout

    @property
    def layers(self) -> Sequence[torch.nn.Module]:
        """Lowest first. Empty where the layers share their weights, as ALBERT's do."""
        depth = self.model.config.num_hidden_layers
        lists = (
            module for module in self.model.modules() if isinstance(module, torch.nn.ModuleList)
        )
        return next((list(layers) for layers in lists if len(layers) == depth), [])

    def _freeze(self, top_layers: int | None) -> None:
        layers = self.layers
        if top_layers is None or (not layers and top_layers):
            # Updating a whole vocabulary at each step is slow, and few of its words are seen.
            self.model.get_input_embeddings().requires_grad_(False)
        elif top_layers <= len(layers):
            self.model.requires_grad_(False)
            for layer in layers[len(layers) - top_layers :]:
                layer.requires_grad_(True)

    def padded(self, rows: Sequence[Sequence[int]], fill: int = 0) -> torch.Tensor:
        return self._checkpoint.padded(rows, fill)

    def inputs(self, rows: Sequence[Sequence[int]]) -> dict[str, Any]:
        return self._checkpoint.inputs(rows)

    def forward(self, rows: Sequence[Sequence[int]], **extra: torch.Tensor) -> torch.Tensor:
        """Return the last layer's states for rows of token ids, padded on the right."""
        states: torch.Tensor = self.model(**self.inputs(rows) | extra).last_hidden_state
        return states

    def save(self, folder: Path) -> None:
        with quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        # safetensors leaves its files readable by their owner alone.
        for path in folder.glob("*.safetensors"):
            shutil.copymode(folder / "config.json", path)

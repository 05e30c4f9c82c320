"""A model and its tokenizer in memory, loaded once however many metrics use them."""

import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

import torch
import transformers

from sayso.errors import InputError
from sayso.models.locate import ModelFiles
from sayso.models.runtime import Runtime

_DEFAULT_MAX_TOKENS = 512
_NO_LIMIT = 100_000

_loaded: WeakValueDictionary[tuple[str, str, str], "Checkpoint"] = WeakValueDictionary()
# Held beyond their metrics' lives, so that a second call from a notebook does not load again.
_recent: deque["Checkpoint"] = deque(maxlen=3)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers' load report. What matters in it is checked here."""
    log = transformers.utils.logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()


class Checkpoint:
    """A private copy, which may be trained or changed. `load` gives a shared one, for inference."""

    def __init__(self, files: ModelFiles, auto_class: str, device: str) -> None:
        self.name, self.device = files.name, device
        safely = {"local_files_only": True, "trust_remote_code": False}
        with quietly():
            try:
                self.tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **safely)
                model, report = getattr(transformers, auto_class).from_pretrained(
                    files.folder,
                    # Many checkpoints are stored as float16, whose scores vary with the batch.
                    dtype=torch.float32,
                    use_safetensors=not files.is_pickled,
                    weights_only=True,
                    output_loading_info=True,
                    **safely,
                )
            except pickle.UnpicklingError as error:
                raise InputError(
                    f"The model {files.name} was not loaded: its pickled weights are damaged, or "
                    "hold more than tensors, which could run code."
                ) from error
            except Exception as error:  # Each file format has errors of its own.
                cause = str(error).strip().partition("\n")[0]
                raise InputError(
                    f"The model {files.name} could not be loaded: {cause.rstrip('.')}. Restore its "
                    "files, or get the model again."
                ) from error
        # transformers fills missing weights with random ones, which would score without complaint.
        untrained = sorted(
            key
            for key in report["missing_keys"]
            if auto_class != "AutoModel" or "pooler" not in key
        )
        if untrained:
            raise InputError(
                f"The model {files.name} has no weights for {untrained[0]}, so it was not trained "
                "for this task. Choose another model."
            )
        self.model = model.to(device).eval()

    @property
    def max_tokens(self) -> int:
        """The longest input. Some tokenizers declare no limit, so the config is asked too."""
        positions = getattr(self.model.config, "max_position_embeddings", None) or 0
        embeddings = getattr(self.model.base_model, "embeddings", None)
        # RoBERTa's family numbers its positions from after the padding index.
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        if padding is not None:
            positions -= padding + 1
        limits = [
            limit for limit in (positions, self.tokenizer.model_max_length) if 0 < limit < _NO_LIMIT
        ]
        return int(min(limits, default=_DEFAULT_MAX_TOKENS))

    def padded(self, rows: Sequence[Sequence[int]], fill: int = 0) -> torch.Tensor:
        width = max(map(len, rows))
        return torch.tensor(
            [[*row, *[fill] * (width - len(row))] for row in rows], device=self.device
        )

    def inputs(self, rows: Sequence[Sequence[int]]) -> dict[str, Any]:
        return {
            "input_ids": self.padded(rows, self.tokenizer.pad_token_id or 0),
            "attention_mask": self.padded([[1] * len(row) for row in rows]),
        }


def load(files: ModelFiles, auto_class: str, device: str) -> Checkpoint:
    key = (files.identity, auto_class, device)
    checkpoint = _loaded.get(key)
    if checkpoint is None:
        checkpoint = _loaded[key] = Checkpoint(files, auto_class, device)
        Runtime(device).prepare(checkpoint.model)
        _recent.append(checkpoint)
    return checkpoint

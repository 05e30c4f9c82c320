"""Training options. Those that DialoGLUE's run.py has are spelled as there."""

import math
from dataclasses import dataclass

from sayso.errors import InputError

_LEAST = {
    "num_epochs": 0,
    "learning_rate": 0,
    "train_batch_size": 1,
    "grad_accum": 1,
    "weight_decay": 0,
    "patience": 1,
    "max_seq_length": 8,
    "top_layers": 0,
    "seed": 0,
    "history": 0,
    "dropout": 0,
    "adam_epsilon": 1e-30,
}


@dataclass(frozen=True, kw_only=True)
class NluOptions:
    """The first three come from a model's `recipe`, which may set the others too."""

    model_name_or_path: str
    num_epochs: int
    learning_rate: float
    train_batch_size: int = 32
    grad_accum: int = 1
    adam_epsilon: float = 1e-8
    weight_decay: float = 0.0
    max_grad_norm: float = 1.0
    """Zero or less turns clipping off."""
    patience: int = 5
    dropout: float = 0.0
    max_seq_length: int = 128
    do_lowercase: bool = False
    top_layers: int | None = None
    """How many layers learn. None is all; more than there are takes in the embeddings too."""
    mlm_pre: bool = False
    mlm_during: bool = False
    example: bool = False
    use_observers: bool = False
    history: int = 0
    """How many earlier exchanges a state tracker reads, beyond the last system turn."""
    leak_labels: bool = False
    """Keep in a state tracker's inform memory only what the gold state takes, as TripPy does."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"--{name} must be a finite number, not {value}.")
            if name in _LEAST and value is not None and value < _LEAST[name]:
                raise InputError(f"--{name} must be at least {_LEAST[name]}, not {value}.")
        if self.dropout >= 1:
            raise InputError(f"--dropout must be below 1, not {self.dropout}.")
        if self.top_layers == 0 and (self.mlm_pre or self.mlm_during):
            raise InputError("MLM has nothing to train with --top_layers 0. Give a higher number.")

"""A training run's state on disk: one safetensors file, replaced whole."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from sayso.io.atomic import atomic_writer
from sayso.notices import notice

_FORMAT_VERSION = 1


@dataclass
class TrainingState:
    epoch: int = 0
    batch: int = 0
    stale: int = 0
    seconds: float = 0.0
    finished: bool = False
    figures: list[float] = field(default_factory=list)
    best: dict[str, torch.Tensor] = field(default_factory=dict)


class Snapshot:
    def __init__(self, path: Path | None, identity: str) -> None:
        self._path, self._identity = path, f"{_FORMAT_VERSION} {identity}"

    def save(
        self,
        state: TrainingState,
        parameters: Mapping[str, torch.nn.Parameter],
        optimizer: torch.optim.Optimizer,
    ) -> None:
        if self._path is None:
            return
        tensors = {f"now/{name}": tensor.detach() for name, tensor in parameters.items()}
        tensors |= {f"best/{name}": tensor for name, tensor in state.best.items()}
        for number, own in ({} if state.finished else optimizer.state_dict()["state"]).items():
            tensors |= {f"optimizer/{number}/{name}": tensor for name, tensor in own.items()}
        counts = json.dumps({**vars(state), "best": {}})
        with atomic_writer(self._path) as stream:
            plain = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
            stream.write(save(plain, {"identity": self._identity, "standing": counts}))

    def restore(
        self, parameters: Mapping[str, torch.nn.Parameter], optimizer: torch.optim.Optimizer
    ) -> TrainingState:
        if self._path is None or not self._path.is_file():
            return TrainingState()
        try:
            with safe_open(self._path, "pt") as stored:
                about = stored.metadata() or {}
                names = stored.keys()
                tensors = {name: stored.get_tensor(name).clone() for name in names}
        except (OSError, SafetensorError):
            notice(f"{self._path} is damaged, so this stage starts again.")
            return TrainingState()
        fits = all(
            f"now/{name}" in tensors and tensors[f"now/{name}"].shape == parameter.shape
            for name, parameter in parameters.items()
        )
        if about.get("identity") != self._identity or not fits:
            notice(f"{self._path} is from other data or settings, so this stage starts again.")
            return TrainingState()
        state = TrainingState(**json.loads(about["standing"]))
        states: dict[int, dict[str, torch.Tensor]] = {}
        for key, tensor in tensors.items():
            kind, _, name = key.partition("/")
            if kind == "optimizer":
                number, _, name = name.partition("/")
                states.setdefault(int(number), {})[name] = tensor
            elif kind == "best":
                state.best[name] = tensor
            else:
                parameters[name].data.copy_(tensor)
        optimizer.load_state_dict({**optimizer.state_dict(), "state": states})
        return state

"""Where models run, and how much they take at once."""

import re
from dataclasses import dataclass

from sayso.errors import InputError

_CPU_BATCH_TOKENS = 1024
_ACCELERATOR_BATCH_TOKENS = 16_384


@dataclass(frozen=True)
class Hardware:
    device: str = "auto"
    batch_tokens: int | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise InputError(
                f"--device must be auto, cpu, cuda, cuda:N or mps, not {self.device!r}."
            )
        if self.batch_tokens is not None and self.batch_tokens < 1:
            raise InputError(f"--batch-tokens must be at least 1, not {self.batch_tokens}.")

    def torch_device(self) -> str:
        import torch

        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        present = [f"cuda:{number}" for number in range(gpus)]
        present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
        wanted = {"auto": present[0], "cuda": "cuda:0"}.get(self.device, self.device)
        if wanted not in present:
            raise InputError(
                f"--device {self.device} is not available here. Choose from {', '.join(present)}."
            )
        return wanted

    def token_budget(self, device: str) -> int:
        default = _CPU_BATCH_TOKENS if device == "cpu" else _ACCELERATOR_BATCH_TOKENS
        return self.batch_tokens or default

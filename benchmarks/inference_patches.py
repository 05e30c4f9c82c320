"""Time sayso's patch to DeBERTa's attention against plain transformers.

    python benchmarks/inference_patches.py

One thread, CPU seconds, the better of two runs. A patch must be 1.2 times as fast to stay.
"""

import time

import torch
from measuring import processor, save

from sayso.metrics.consistency.q2 import Q2
from sayso.models.checkpoint import Checkpoint
from sayso.models.locate import locate
from sayso.models.runtime import Runtime

NLI_SHAPES = {"sentence pairs": (16, 40), "claims with evidence": (6, 90), "windows": (1, 400)}


def timed(function, *arguments):
    started = time.process_time()
    with torch.inference_mode():
        result = function(*arguments)
    return time.process_time() - started, result


def deberta_attention():
    model = Checkpoint(locate(Q2.nli_model), "AutoModelForSequenceClassification", "cpu").model
    inputs = {name: torch.randint(1000, 20000, shape) for name, shape in NLI_SHAPES.items()}

    def runs():
        return {name: min(timed(model, ids)[0] for _ in range(2)) for name, ids in inputs.items()}

    plain = runs()
    Runtime().prepare(model)
    return {name: round(plain[name] / seconds, 2) for name, seconds in runs().items()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    save("inference_patches", {"processor": processor(), "deberta_attention": deberta_attention()})

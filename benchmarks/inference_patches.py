"""Time sayso's patches to models against plain transformers.

    python benchmarks/inference_patches.py

One thread, CPU seconds, the better of two runs. A patch must be 1.2 times as fast to stay.
"""

import time

import torch
from measuring import processor, save

from sayso.metrics.consistency.q2 import Q2
from sayso.models.checkpoint import Checkpoint, load
from sayso.models.encoder import TokenEncoder
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.masked_lm import Cloze, MaskedModel
from sayso.models.runtime import Runtime

NLI_SHAPES = {"sentence pairs": (16, 40), "claims with evidence": (6, 90), "windows": (1, 400)}
MASKED_MODEL, ENCODER, LAYER = "distilbert/distilroberta-base", "google-bert/bert-base-uncased", 9
CONTEXT = "I have been looking for a quiet place to read on weekends. Do you know of any?"
REPLY = "The library by the river is nearly empty on Sunday mornings, and it has a cafe."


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


def gain(plain, patched):
    """Both must give the same numbers."""
    runs = [[timed(function) for function in (plain, patched)] for _ in range(2)]
    torch.testing.assert_close(runs[0][1][1], runs[0][0][1], atol=1e-3, rtol=0)
    plain_seconds, seconds = (min(run[side][0] for run in runs) for side in (0, 1))
    return round(plain_seconds / seconds, 2)


def masked_positions():
    """USR's batch: a copy of the input for each token of the reply, with that token masked."""
    model = MaskedModel.load(locate(MASKED_MODEL), Hardware("cpu"))
    whole = model.read(CONTEXT, REPLY, reply_tokens=32, context_tokens=16)
    rows, places = range(len(whole.places)), list(whole.places)

    def plain():
        ids = torch.tensor([whole.ids] * len(places))
        hidden = ids[rows, places]
        ids[rows, places] = model.checkpoint.tokenizer.mask_token_id
        logits = model.checkpoint.model(ids).logits[rows, places]
        return torch.nn.functional.cross_entropy(logits, hidden, reduction="none")

    return gain(plain, lambda: model.losses([Cloze(whole.ids, (place,)) for place in places]))


def needed_layers():
    """BERTScore's batch, at the layer that its authors chose for this encoder."""
    files, texts = locate(ENCODER), [f"{number} {CONTEXT} {REPLY}" for number in range(10)]
    checkpoint = load(files, "AutoModel", "cpu")

    def plain():
        inputs = checkpoint.tokenizer(texts, return_tensors="pt")
        states = checkpoint.model(**inputs, output_hidden_states=True).hidden_states[LAYER]
        return list(torch.nn.functional.normalize(states, dim=-1).numpy())

    def patched():
        encoded = TokenEncoder(files, Hardware("cpu"), layer=LAYER).encode(texts)
        return [encoded[text].vectors for text in texts]

    return gain(plain, patched)


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    gains = {run.__name__: run() for run in (deberta_attention, masked_positions, needed_layers)}
    save("inference_patches", {"processor": processor(), **gains})

"""Patches to models"""

from tables import table

TIMED = True


def section(result):
    gains = {f"DeBERTa, {name}": gain for name, gain in result["deberta_attention"].items()}
    gains["distilroberta, masked positions only"] = result["masked_positions"]
    gains["BERT-base, 9 of 12 layers"] = result["needed_layers"]
    return [
        "Against plain transformers, in CPU seconds on one thread. DeBERTa-v3-base's inputs have "
        "40, 90 and 400 tokens, and the others' about 40.",
        table(["Patch", "Times as fast"], [[name, f"{gain:.2f}"] for name, gain in gains.items()]),
    ]

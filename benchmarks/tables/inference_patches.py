"""DeBERTa's attention"""

from tables import table

TIMED = True


def section(result):
    rows = [
        [name.capitalize(), f"{gain:.2f}"] for name, gain in result["deberta_attention"].items()
    ]
    return [
        "DeBERTa-v3-base with its relative positions projected once, against plain transformers, "
        "in CPU seconds on one thread. The inputs have 40, 90 and 400 tokens.",
        table(["Input", "Times as fast"], rows),
    ]

"""Which models each preset runs, and how much it lets them read."""

from typing import NamedTuple

from sayso.metrics.consistency.nli_metric import BASE_NLI_MODEL

SHORT_RESPONSE_CLAIMS = 4
CALIBRATION_SETS = tuple(
    f"true-{name}"
    for name in ("frank", "summeval", "qags-cnndm", "qags-xsum", "begin", "q2", "dialfact", "paws")
)


class Preset(NamedTuple):
    model: str
    short_budget: int
    """How many readings the NLI model gives a response of up to SHORT_RESPONSE_CLAIMS claims."""
    long_budget: int
    second_model: str | None = None
    encoder_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    english: bool = True


PRESETS = {
    "fast": Preset("cross-encoder/nli-deberta-v3-xsmall", 2, 0),
    "default": Preset(BASE_NLI_MODEL, 4, 2),
    "best": Preset(
        BASE_NLI_MODEL, 4, 2, "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    ),
    "multilingual": Preset(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        4,
        2,
        encoder_model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        english=False,
    ),
}

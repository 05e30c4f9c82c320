"""Which models each preset runs, and how much it lets them read."""

from typing import NamedTuple

from sayso.metrics.consistency.nli_metric import BASE_NLI_MODEL

SHORT_RESPONSE_CLAIMS = 4
CALIBRATION_SETS = tuple(
    f"true-{name}"
    for name in ("frank", "summeval", "qags-cnndm", "qags-xsum", "begin", "q2", "dialfact", "paws")
)
_SMALL_NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_LARGE_NLI_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"


class Budget(NamedTuple):
    """How many readings a model gives a response."""

    short: int
    """With up to SHORT_RESPONSE_CLAIMS claims."""
    long: int


class Preset(NamedTuple):
    model: str
    rechecks: Budget
    """For `model`."""
    verifications: Budget
    second_model: str | None = None
    encoder_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    verifier_model: str | None = _SMALL_NLI_MODEL
    english: bool = True


PRESETS = {
    "fast": Preset(_SMALL_NLI_MODEL, Budget(1, 0), Budget(2, 0)),
    "default": Preset(BASE_NLI_MODEL, Budget(4, 0), Budget(4, 6)),
    "best": Preset(BASE_NLI_MODEL, Budget(4, 2), Budget(4, 12), _LARGE_NLI_MODEL),
    "multilingual": Preset(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        Budget(4, 2),
        Budget(4, 6),
        encoder_model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        verifier_model=None,
        english=False,
    ),
}

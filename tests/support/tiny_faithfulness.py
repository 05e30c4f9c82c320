"""`faithfulness` on tiny models, with seeded weights in place of trained ones."""

import zlib
from pathlib import Path

import numpy as np
import torch

from sayso.metrics.faithfulness.claims import clauses_of, detector_inputs
from sayso.metrics.faithfulness.presets import PRESETS
from sayso.metrics.faithfulness.reading import Reader
from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.models.hardware import Hardware
from sayso.models.heads.tagger import ClaimDetector, Tagger
from sayso.models.locate import locate
from sayso.models.verifier import Verifier
from sayso.models.weights import fingerprint, save_weights
from sayso.models.word_states import WordEncoder
from sayso.records import Record

_STAGES = ("first.", "long.", "second.", "second.own_")
_MIXED = {"claims": -0.2, "tagged": 0.5} | {
    f"{stage}{name}": weight
    for stage in _STAGES
    for name, weight in (("tagged", 0.3), ("entailment", -0.2), ("contradiction", 0.1))
}
_NLI_ALONE = {"tagged": 1.0} | {f"{stage}entailment": -0.3 for stage in _STAGES}


def _seeded(network, spread):
    """NumPy promises that RandomState's numbers never change."""
    return {
        name: torch.tensor(
            spread * np.random.RandomState(zlib.crc32(name.encode())).standard_normal(tensor.shape)
            + (name.startswith("norms") and name.endswith("weight")),
            dtype=torch.float32,
        )
        for name, tensor in network.state_dict().items()
    }


class _Credulous:
    def log_odds(self, inputs):
        return [9.0] * len(inputs)


def seeded_faithfulness(tiny, *, preset="best", trusts_nli=False):
    """Every sentence is a claim. With `trusts_nli` the NLI model alone decides."""
    folder = Path(tiny.encoder).with_name(f"faithfulness-{trusts_nli}")
    if not folder.exists():
        files = locate(tiny.encoder)
        reader = Reader(WordEncoder(files, Hardware("cpu")), _Credulous(), english=True)
        [[reading]] = reader.read([Record("Rain fell.", source="Rain fell.")])
        tagger = Tagger(*(tensor.shape[1] for tensor in reading.inputs), hidden=8, meaning=4)
        inputs = detector_inputs(sentences_of("Rain fell.")[0], reading.inputs.states)
        always = _seeded(ClaimDetector(inputs.shape[1], 2), 0) | {
            "layers.4.bias": torch.tensor([9.0])
        }
        models = {"encoder_model": fingerprint(files)}
        tensors = {"detector": always, "tagger": _seeded(tagger, 0.3 * (not trusts_nli))}
        if not trusts_nli:
            models["verifier_model"] = fingerprint(locate(tiny.nli))
            head = _seeded(Verifier(locate(tiny.nli), Hardware("cpu")).word, 0.3)
            tensors["verifier"] = {f"word.{name}": tensor for name, tensor in head.items()}
        card = {
            "metric": "faithfulness",
            "options": {},
            "models": models,
            "constants": {
                "calibration": dict.fromkeys(PRESETS, _NLI_ALONE if trusts_nli else _MIXED)
            },
        }
        save_weights(folder, card, tensors)
    second = f":second_model={tiny.second_nli}" * (preset == "best")
    return (
        f"faithfulness:preset={preset}:model={tiny.nli}{second}:encoder_model={tiny.encoder}"
        f":verifier_model={tiny.nli}:weights={folder}"
    )


def script_detector(monkeypatch):
    """Make exclamations claim nothing, and all else a claim."""
    monkeypatch.setattr(
        "sayso.metrics.faithfulness.reading.detector_inputs",
        lambda sentence, _: np.full(
            (1 + _clauses(sentence), 1), -9 if sentence.text.text.endswith("!") else 9
        ),
    )
    monkeypatch.setattr(ClaimDetector, "log_odds", lambda _, inputs: inputs[:, 0].tolist())


def _clauses(sentence):
    return len(clauses_of(sentence.text.text))

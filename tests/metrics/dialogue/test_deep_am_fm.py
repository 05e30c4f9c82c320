import math
from statistics import fmean

import pytest
import torch
import transformers
from support.plain_lm import PlainModel
from support.scoring import scored

RESPONSE, REFERENCES = "the cat sat", ["the cat sat on the mat", "rain", "we open at nine"]


def test_each_part_takes_its_own_best_reference(tiny):
    plain = PlainModel(tiny.causal_lm)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.encoder)
    encoder = transformers.AutoModel.from_pretrained(tiny.encoder).requires_grad_(False)
    texts = [RESPONSE, *REFERENCES]
    ours, *theirs = (encoder(**tokenizer(t, return_tensors="pt"))[0].sum(1) for t in texts)
    own, *others = (math.exp(-fmean(plain.after("[SEP]", text))) for text in texts)
    adequacy = max(float(torch.cosine_similarity(ours, one)) for one in theirs)
    fluency = max(min(own, one) / max(own, one) for one in others)

    found, copy = scored(
        f"deep-am-fm:model={tiny.encoder}:language_model={tiny.causal_lm}",
        [{"response": RESPONSE, "references": one} for one in (REFERENCES, texts)],
    )
    expected = [(adequacy + fluency) / 2, adequacy, fluency]
    assert [found["m"], found["m.adequacy"], found["m.fluency"]] == pytest.approx(
        expected, abs=1e-4
    )
    assert copy["m"] == pytest.approx(1)

import numpy as np
import pytest
import torch
import transformers

from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.sentence_vectors import SentenceEncoder
from sayso.training.vector_cache import corpus_vectors

TEXTS = ["The cat sat on the mat.", "Rain.", "The shop is open at nine.", "Rain."]


@pytest.mark.parametrize(("pooling", "layer"), [("mean", -1), ("mean", -2), ("first", -1)])
def test_vectors_equal_a_plain_loop(tiny, pooling, layer):
    model = transformers.AutoModel.from_pretrained(tiny.encoder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.encoder)
    encoder = SentenceEncoder(locate(tiny.encoder), Hardware(), pooling=pooling, layer=layer)
    for text, vector in zip(TEXTS, encoder.encode(TEXTS), strict=True):
        outputs = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        states = outputs.hidden_states[layer][0].detach().numpy()
        assert vector == pytest.approx(states.mean(0) if pooling == "mean" else states[0], abs=1e-4)


def test_a_long_text_keeps_its_end(tiny):
    encoder = SentenceEncoder(locate(tiny.encoder), Hardware(), max_tokens=5)
    assert np.array_equal(*encoder.encode(["rain fell the cat sat", "the cat sat"]))
    assert [encoder.cuts(text) for text in ("a the cat sat", "the cat sat")] == [True, False]


def test_a_corpus_is_encoded_once(tiny, monkeypatch):
    encoder = SentenceEncoder(locate(tiny.encoder), Hardware())
    first = corpus_vectors(encoder, TEXTS)
    assert first.numpy() == pytest.approx(encoder.encode(TEXTS), abs=1e-5)
    monkeypatch.setattr(encoder, "encode", lambda _: pytest.fail("encoded again"))
    assert torch.equal(corpus_vectors(encoder, TEXTS), first)

import pytest
import torch
import transformers

from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.masked_lm import MaskedModel


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_surprisals_equal_masking_each_token_in_a_plain_loop(kind, tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.encoder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), initializer_range=0.4, **sizes
    )
    plain = transformers.AutoModelForMaskedLM.from_config(config).eval().requires_grad_(False)
    plain.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)

    def surprisal(text, place):
        ids = torch.tensor([tokenizer(text)["input_ids"]])
        masked = ids.index_fill(1, torch.tensor(place), tokenizer.mask_token_id)
        return -float(plain(masked).logits[0, place].log_softmax(0)[ids[0, place]])

    model = MaskedModel.load(locate(str(tmp_path)), Hardware("cpu"))
    texts = [("rain fell", "the shop is shut"), ("yes", ""), ("", "no")]
    long, empty, short = model.surprisals([model.read(*one, reply_tokens=20) for one in texts])
    expected = [surprisal("rain fell the shop is shut", place) for place in range(3, 7)]
    assert long == pytest.approx(expected, abs=1e-4)
    assert short == pytest.approx([surprisal("no", 1)], abs=1e-4)
    assert empty == []


@pytest.mark.parametrize(
    ("limits", "kept", "cut"),
    [
        ({"context_tokens": 3, "reply_tokens": 3}, "the rain fell a cat sat", False),
        ({"context_tokens": 1, "reply_tokens": 3}, "fell a cat sat", True),
        ({"context_tokens": 3, "reply_tokens": 2}, "the rain fell a cat", True),
        ({"reply_tokens": 5}, "rain fell a cat sat", True),
        ({"reply_tokens": 3}, "a cat sat", True),
    ],
)
def test_the_context_keeps_its_end_and_the_reply_its_start(limits, kept, cut, tiny):
    model = MaskedModel.load(locate(tiny.masked_lm), Hardware("cpu"))
    cloze = model.read("the rain fell", "a cat sat", **limits)
    tokens = model.checkpoint.tokenizer.convert_ids_to_tokens(list(cloze.ids))
    assert (" ".join(tokens[1:-1]), tokens[cloze.places[0]], cloze.cut) == (kept, "a", cut)


def test_with_a_gap_tokens_that_far_apart_are_masked_together(tiny):
    model = MaskedModel.load(locate(tiny.masked_lm), Hardware("cpu"))
    plain = transformers.AutoModelForMaskedLM.from_pretrained(tiny.masked_lm)
    cloze = model.read("rain", "the cat sat on the mat in the shop", reply_tokens=20)
    [found] = model.surprisals([cloze], 4)
    for place, surprisal in zip(cloze.places, found, strict=True):
        ids = torch.tensor([cloze.ids])
        together = [other for other in cloze.places if (other - place) % 4 == 0]
        ids[0, together] = model.checkpoint.tokenizer.mask_token_id
        expected = -plain(ids).logits[0, place].log_softmax(0)[cloze.ids[place]]
        assert surprisal == pytest.approx(expected.item(), abs=1e-4)

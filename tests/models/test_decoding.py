"""The decoding loop, against transformers' `generate` and the definition of sampling."""

from collections import Counter

import pytest
import torch
import transformers

from sayso.models.decoding import Beam, Greedy, Limits, Sampling, decode

END, MOST = 1, 12
PROMPTS = [[4, 5, 6, 7, 8, 1], [9, 1], [3, 3, 10, 1], [11, 4, 1], [6, 6, 6, 2, 1]]
SIZES = {"vocab_size": 14, "d_model": 16, "pad_token_id": 0, "eos_token_id": END}


@pytest.fixture(scope="module", params=["t5", "bart"])
def model(request):
    """A vocabulary so small that sequences end at different times, and repeat themselves."""
    torch.manual_seed(3)
    if request.param == "t5":
        shape = {"d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
        config = transformers.T5Config(**SIZES, **shape, decoder_start_token_id=0)
    else:
        shape = {
            f"{side}_{name}": 2
            for side in ("encoder", "decoder")
            for name in ("layers", "attention_heads", "ffn_dim")
        }
        config = transformers.BartConfig(**SIZES, **shape, decoder_start_token_id=0)
    built = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    built.generation_config.forced_eos_token_id = None
    built.lm_head.weight = torch.nn.Parameter(0.5 * torch.randn(14, 16))
    return built


def decoded(model, prompts, searches):
    ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, prompts)), batch_first=True)
    with torch.inference_mode():
        decode(model, {"input_ids": ids, "attention_mask": (ids > 0).long()}, searches)
    return [search.outputs() for search in searches]


def generated(model, prompt, **settings):
    rows = model.generate(torch.tensor([prompt]), max_new_tokens=MOST, **settings)[:, 1:].tolist()
    return [tuple(row[: row.index(END) + 1] if END in row else row) for row in rows]


def test_greedy_matches_transformers(model):
    found = decoded(model, PROMPTS, [Greedy(Limits(0, END, MOST), 1) for _ in PROMPTS])
    assert found == [generated(model, prompt) for prompt in PROMPTS]


def test_beams_match_transformers(model):
    found = decoded(model, PROMPTS, [Beam(Limits(0, END, MOST), 5) for _ in PROMPTS])
    settings = {"num_beams": 5, "num_return_sequences": 5, "no_repeat_ngram_size": 3}
    assert found == [generated(model, one, **settings, early_stopping=True) for one in PROMPTS]
    assert len({len(tokens) for beams in found for tokens in beams}) > 1


def test_samples_depend_on_their_seed_and_not_on_the_batch(model):
    def sampled(prompts, seed):
        return decoded(model, prompts, [Sampling(Limits(0, END, MOST), 5, [seed]) for _ in prompts])

    together = sampled(PROMPTS, 0)
    assert together == [sampled([prompt], 0)[0] for prompt in PROMPTS]
    assert together != sampled(PROMPTS, 1)


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        # The first three pass 0.95, and are scaled up to fill the rest.
        ([0.6, 0.24, 0.12, 0.03, 0.01], [0.625, 0.25, 0.125]),
        # Of the top 50, 48 are needed to pass 0.95.
        ([1 - at / 1e5 for at in range(200)], [1 / 48] * 48),
    ],
)
def test_samples_follow_the_top_50_and_their_nucleus(chances, expected):
    search = Sampling(Limits(0, END, 1), 4000, [0])
    search.advance(torch.tensor([chances]).log())
    counts = Counter(token for (token,) in search.outputs())
    assert sorted(counts) == list(range(len(expected)))
    assert [counts[at] / 4000 for at in sorted(counts)] == pytest.approx(expected, abs=0.02)

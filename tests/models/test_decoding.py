"""Writing text in batches, against `generate` on one prompt and the definition of sampling."""

import shutil
from collections import Counter

import pytest
import torch
import transformers

from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.text_to_text import SeededSampler, TextToTextModel

PROMPTS = ["the cat is in the shop", "yes"]
BEAMS = {"num_beams": 5, "num_return_sequences": 5, "no_repeat_ngram_size": 3}


def loaded(folder):
    return TextToTextModel(locate(str(folder)), Hardware("cpu"))


@pytest.mark.parametrize(
    ("method", "settings"), [("greedy", {}), ("beam", BEAMS | {"early_stopping": True})]
)
def test_neither_the_batch_nor_a_checkpoints_settings_change_a_text(tiny, method, settings):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.text_to_text)
    plain = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny.text_to_text)
    expected = []
    for prompt in PROMPTS:
        ids = torch.tensor([tokenizer(prompt).input_ids])
        rows = plain.generate(ids, **settings, max_new_tokens=64)
        expected.append(
            [one.strip() for one in tokenizer.batch_decode(rows, skip_special_tokens=True)]
        )
    shutil.copytree(tiny.text_to_text, "biased")
    plain.generation_config.update(repetition_penalty=9.0, forced_bos_token_id=7)
    plain.generation_config.save_pretrained("biased")
    assert [one.texts for one in loaded("biased").generate(PROMPTS, method)] == expected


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
    sampler = SeededSampler([[seed] for seed in range(800)])
    drawn = sampler(torch.zeros(4000, 1), torch.tensor([chances] * 4000).log())
    counts = Counter(drawn.argmax(1).tolist())
    assert sorted(counts) == list(range(len(expected)))
    assert [counts[at] / 4000 for at in sorted(counts)] == pytest.approx(expected, abs=0.02)

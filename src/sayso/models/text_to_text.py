"""An encoder-decoder model, such as T5 or BART: what it writes, and how likely it finds a text."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from transformers import GenerationConfig

from sayso.models.batching import map_in_batches
from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles
from sayso.models.prefix_tree import Tokens

Method = Literal["greedy", "beam", "sampling"]

_OUTPUTS_PER_PROMPT = 5
_MOST_NEW_TOKENS = 64
_TOP_K, _TOP_P = 50, 0.95
_SEVERAL = {"num_return_sequences": _OUTPUTS_PER_PROMPT}
_BEAMS = {"num_beams": _OUTPUTS_PER_PROMPT, "no_repeat_ngram_size": 3, "early_stopping": True}
_METHODS = {"greedy": {}, "beam": _SEVERAL | _BEAMS, "sampling": _SEVERAL | {"do_sample": True}}
# Each of a prompt's outputs holds its own copy of the prompt's keys and values.
_MOST_PROMPT_TOKENS = 4096
_READABLE_SHARE = 0.8


class Generated(NamedTuple):
    texts: list[str]
    """One for greedy decoding. Five for the other methods, the best beam first."""
    cut: bool


class Likelihood(NamedTuple):
    mean_log_probability: float
    cut: bool


class Opening(NamedTuple):
    probabilities: list[float]
    cut: bool


class _Encoded(NamedTuple):
    ids: Tokens
    cut: bool


class SeededSampler:
    """Top-k and then top-p sampling, with a seed for each prompt. `generate` has one a batch."""

    def __init__(self, seeds: Sequence[Sequence[int]]) -> None:
        shape = _OUTPUTS_PER_PROMPT, _MOST_NEW_TOKENS
        self._draws = np.concatenate([np.random.default_rng(seed).random(shape) for seed in seeds])

    def __call__(self, written: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """Rule out all tokens but the one drawn."""
        best, choices = logits.topk(min(_TOP_K, logits.shape[1]))
        drawn = torch.full_like(logits, -torch.inf)
        for row, cumulative in enumerate(best.softmax(-1).cumsum(-1).cpu().numpy()):
            nucleus = cumulative[: np.searchsorted(cumulative, _TOP_P) + 1]
            draw = self._draws[row, written.shape[1] - 1] * nucleus[-1]
            drawn[row, choices[row, int(np.searchsorted(nucleus, draw))]] = 0
        return drawn


class TextToTextModel(InferenceModel):
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        super().__init__(files, "AutoModelForSeq2SeqLM", hardware)
        self._start = self._model.generation_config.decoder_start_token_id
        # A checkpoint's own settings, such as a least length, would change what it writes.
        self._model.generation_config = GenerationConfig(
            decoder_start_token_id=self._start,
            eos_token_id=self._tokenizer.eos_token_id,
            pad_token_id=self._tokenizer.pad_token_id,
            max_new_tokens=_MOST_NEW_TOKENS,
        )

    def _plain_ids(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer(text, add_special_tokens=False, verbose=False).input_ids
        return ids

    def count_tokens(self, text: str) -> int:
        return len(self._plain_ids(text))

    def first_token(self, text: str) -> int | None:
        """Return the token that begins a text, unless the vocabulary lacks it."""
        ids = self._plain_ids(text)
        return ids[0] if ids and ids[0] != self._tokenizer.unk_token_id else None

    def can_read(self, text: str) -> bool:
        """Whether most of a text's letters are in the vocabulary. T5's has few scripts."""
        known = self._tokenizer.decode(self._plain_ids(text), skip_special_tokens=True)
        return sum(map(str.isalnum, known)) >= _READABLE_SHARE * sum(map(str.isalnum, text))

    def _encode(self, text: str) -> _Encoded:
        ids = self._tokenizer(text, verbose=False).input_ids
        # Published prompts spell out the end token that today's tokenizers add.
        if ids[-2:] == [self._tokenizer.eos_token_id] * 2:
            ids.pop()
        if len(ids) <= self.max_tokens:
            return _Encoded(tuple(ids), False)
        return _Encoded((*ids[: self.max_tokens - 1], ids[-1]), True)

    def generate(self, prompts: Sequence[str], method: Method, *, seed: int = 0) -> list[Generated]:
        """Samples depend on the seed and the prompt alone, and so not on the batch."""

        def run(batch: list[_Encoded]) -> list[Generated]:
            rows = [encoded.ids for encoded in batch]
            sampler = [SeededSampler([(seed, *ids) for ids in rows])] * (method == "sampling")
            inputs = self._checkpoint.inputs(rows)
            written = self._model.generate(**inputs, **_METHODS[method], logits_processor=sampler)
            return [
                Generated([self._text(tokens[1:]) for tokens in own.tolist()], prompt.cut)
                for own, prompt in zip(written.chunk(len(batch)), batch, strict=True)
            ]

        encoded = [self._encode(prompt) for prompt in prompts]
        budget = min(self._budget, _MOST_PROMPT_TOKENS)
        return map_in_batches(run, encoded, length=lambda prompt: len(prompt.ids), budget=budget)

    def _text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def _log_probabilities(
        self, prompts: Sequence[Tokens], written: Sequence[Tokens]
    ) -> torch.Tensor:
        """Return the next token's distribution at the start, and after each written token."""
        logits: torch.Tensor = self._model(
            **self._checkpoint.inputs(prompts),
            decoder_input_ids=self._checkpoint.padded(
                [(self._start, *output) for output in written]
            ),
            use_cache=False,
        ).logits
        return logits.log_softmax(-1)

    def openings(self, prompts: Sequence[str], tokens: Sequence[int]) -> list[Opening]:
        """Return, for each prompt, how likely the output is to begin with each of `tokens`."""

        def run(batch: list[_Encoded]) -> list[Opening]:
            inputs = [prompt.ids for prompt in batch]
            first = self._log_probabilities(inputs, [()] * len(batch))[:, 0]
            rows = first[:, list(tokens)].cpu().double().exp().tolist()
            return [Opening(row, encoded.cut) for row, encoded in zip(rows, batch, strict=True)]

        encoded = [self._encode(prompt) for prompt in prompts]
        return self._map(run, encoded)

    def likelihoods(self, pairs: Sequence[tuple[str, str]]) -> list[Likelihood]:
        """Score the second text of each pair as the output for the first, end token included."""

        def run(batch: list[tuple[_Encoded, _Encoded]]) -> list[Likelihood]:
            rows = self._log_probabilities(
                [given.ids for given, _ in batch], [target.ids[:-1] for _, target in batch]
            )
            return [
                Likelihood(
                    float(row[list(range(len(target.ids))), list(target.ids)].mean()),
                    given.cut or target.cut,
                )
                for row, (given, target) in zip(rows, batch, strict=True)
            ]

        encoded = [(self._encode(given), self._encode(target)) for given, target in pairs]
        return self._map(run, encoded, lambda pair: sum(len(encoded.ids) for encoded in pair))

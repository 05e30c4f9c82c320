"""An encoder-decoder model, such as T5 or BART: what it writes, and how likely it finds a text."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch

from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import load
from sayso.models.cpu_kernels import pack_weights
from sayso.models.decoding import Beam, Greedy, Limits, Sampling, Search, Tokens, decode
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles

Method = Literal["greedy", "beam", "sampling"]

_OUTPUTS_PER_PROMPT = 5
_MOST_NEW_TOKENS = 64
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


class TextToTextModel:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        self._checkpoint = load(files, "AutoModelForSeq2SeqLM", hardware.torch_device())
        self._budget = hardware.token_budget(self._checkpoint.device)
        self._model, self._tokenizer = self._checkpoint.model, self._checkpoint.tokenizer
        self._special = re.compile("|".join(map(re.escape, self._tokenizer.all_special_tokens)))
        self._start = self._model.generation_config.decoder_start_token_id
        self.max_tokens = self._checkpoint.max_tokens

    def as_text(self, text: str) -> str:
        """Break up any "</s>" in a user's text, which the model would obey."""
        return self._special.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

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
        pack_weights(self._model.get_decoder(), self._model.get_output_embeddings())
        limits = Limits(self._start, self._tokenizer.eos_token_id, _MOST_NEW_TOKENS)

        def search_for(prompt: _Encoded) -> Search:
            if method == "sampling":
                return Sampling(limits, _OUTPUTS_PER_PROMPT, [seed, *prompt.ids])
            return Beam(limits, _OUTPUTS_PER_PROMPT) if method == "beam" else Greedy(limits, 1)

        def run(batch: list[_Encoded]) -> list[Generated]:
            searches = [search_for(prompt) for prompt in batch]
            with torch.inference_mode():
                decode(self._model, self._checkpoint.inputs([one.ids for one in batch]), searches)
            return [
                Generated([self._text(tokens) for tokens in search.outputs()], prompt.cut)
                for search, prompt in zip(searches, batch, strict=True)
            ]

        encoded = [self._encode(prompt) for prompt in prompts]
        budget = min(self._budget, _MOST_PROMPT_TOKENS)
        return map_in_batches(run, encoded, length=lambda one: len(one.ids), budget=budget)

    def _text(self, tokens: Tokens) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def _log_probabilities(
        self, prompts: Sequence[Tokens], written: Sequence[Tokens]
    ) -> torch.Tensor:
        """Return the next token's distribution at the start, and after each written token."""
        with torch.inference_mode():
            logits: torch.Tensor = self._model(
                **self._checkpoint.inputs(prompts),
                decoder_input_ids=self._checkpoint.padded([(self._start, *one) for one in written]),
                use_cache=False,
            ).logits
        return logits.log_softmax(-1)

    def openings(self, prompts: Sequence[str], tokens: Sequence[int]) -> list[Opening]:
        """Return, for each prompt, how likely the output is to begin with each of `tokens`."""

        def run(batch: list[_Encoded]) -> list[Opening]:
            first = self._log_probabilities([one.ids for one in batch], [()] * len(batch))[:, 0]
            rows = first[:, list(tokens)].cpu().double().exp().tolist()
            return [Opening(row, one.cut) for row, one in zip(rows, batch, strict=True)]

        encoded = [self._encode(prompt) for prompt in prompts]
        return map_in_batches(run, encoded, length=lambda one: len(one.ids), budget=self._budget)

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
        return map_in_batches(
            run, encoded, length=lambda pair: sum(len(one.ids) for one in pair), budget=self._budget
        )

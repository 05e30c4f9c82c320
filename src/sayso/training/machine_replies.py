"""Replies sampled from a language model, for a ranker to tell from people's."""

from collections.abc import Sequence
from random import Random

import torch

from sayso.models.causal_lm import CausalModel, joined
from sayso.text.sentences import sentence_spans
from sayso.text.typed import as_typed

REPLY_TOKENS = 20
_PROMPT_TOKENS, _AT_ONCE, _TOP = 24, 48, 40


def _first_reply(text: str) -> str:
    """Keep the first line, less any sentence that the length limit broke off."""
    line, ended, _ = text.strip().partition("\n")
    if ended or line.endswith(tuple(".!?")):
        return as_typed(line)
    whole = sentence_spans(line)[:-1]
    return as_typed(line[: whole[-1].end]) if whole else ""


def machine_replies(
    model: CausalModel, contexts: Sequence[Sequence[str]], random: Random
) -> list[str]:
    """Write a line after each context's newest tokens. A reply may come out empty."""
    checkpoint, replies = model.checkpoint, []
    prompts = [joined(map(model.line, turns))[-_PROMPT_TOKENS:] for turns in contexts]
    torch.manual_seed(random.getrandbits(32))
    for start in range(0, len(prompts), _AT_ONCE):
        backwards = checkpoint.inputs(
            [prompt[::-1] for prompt in prompts[start : start + _AT_ONCE]]
        )
        padded_on_the_left = {name: tensor.flip(1) for name, tensor in backwards.items()}
        written = checkpoint.model.generate(
            **padded_on_the_left,
            do_sample=True,
            top_k=_TOP,
            max_new_tokens=REPLY_TOKENS,
            begin_suppress_tokens=[model.end, *model.tokens("\n")],
            pad_token_id=model.end,
        )[:, backwards["input_ids"].shape[1] :]
        replies += checkpoint.tokenizer.batch_decode(written, skip_special_tokens=True)
    return [*map(_first_reply, replies)]

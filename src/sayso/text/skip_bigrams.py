"""Ordered pairs of tokens, for ROUGE-S."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.text.matching import Tokens


def skip_bigram_count(length: int, gap: int | None) -> int:
    """Count the pairs with at most `gap` tokens between them. None is no limit."""
    reach = max(length - 1 if gap is None else min(gap + 1, length - 1), 0)
    return reach * length - reach * (reach + 1) // 2


def _pair_table(tokens: Tokens, codes: dict[str, int], gap: int | None) -> NDArray[Any]:
    """Count, for each token that has a code, how often each other one comes before it."""
    table = np.zeros((len(codes), len(codes)), np.int32 if len(tokens) < 1 << 16 else np.int64)
    in_reach = np.zeros(len(codes), table.dtype)
    for index, token in enumerate(tokens):
        if (code := codes.get(token)) is not None:
            table[code] += in_reach
            in_reach[code] += 1
        if (
            gap is not None
            and index > gap
            and (code := codes.get(tokens[index - gap - 1])) is not None
        ):
            in_reach[code] -= 1
    return table


def skip_bigram_hits(reference: Tokens, response: Tokens, gap: int | None) -> int:
    """Count the shared pairs, each at most as often as both texts have it."""
    codes = {token: code for code, token in enumerate(set(reference).intersection(response))}
    theirs, ours = (_pair_table(tokens, codes, gap) for tokens in (reference, response))
    return int(np.minimum(theirs, ours, out=ours).sum())

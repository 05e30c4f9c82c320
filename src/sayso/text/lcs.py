"""Longest common subsequences, a whole column of the table at a time (Hyyrö, 2004).

A column is an integer whose bit i is clear where the table grows from row i to row i + 1.
"""

from collections import deque
from collections.abc import Iterator, Sequence


def _columns(reference: Sequence[str], response: Sequence[str]) -> Iterator[int]:
    positions: dict[str, int] = {}
    for index, token in enumerate(reference):
        positions[token] = positions.get(token, 0) | 1 << index
    column = every_row = (1 << len(reference)) - 1
    yield column
    for token in response:
        if matches := column & positions.get(token, 0):
            column = ((column + matches) | (column - matches)) & every_row
        yield column


def lcs_length(reference: Sequence[str], response: Sequence[str]) -> int:
    return len(reference) - deque(_columns(reference, response), maxlen=1)[0].bit_count()


def lcs_positions(reference: Sequence[str], response: Sequence[str]) -> Iterator[int]:
    """Yield the reference's positions in one longest subsequence: the one that ROUGE picks."""
    columns = list(_columns(reference, response))
    row, column = len(reference), len(response)
    while row and column:
        if reference[row - 1] == response[column - 1]:
            row, column = row - 1, column - 1
            yield row
        elif columns[column] >> (row - 1) & 1:
            row -= 1
        else:
            column -= 1

"""Longest common subsequences of one pair of token lists, plain and weighted."""

from collections.abc import Iterator

from sayso.text.matching import Tokens


def lcs_length(reference: Tokens, response: Tokens) -> int:
    """For a single pair, Python's own long integers do what `bit_rows` does for a batch."""
    if len(reference) > len(response):  # Building the bits costs the square of their number.
        reference, response = response, reference
    positions: dict[str, int] = {}
    for index, token in enumerate(reference):
        positions[token] = positions.get(token, 0) | 1 << index
    column = every_row = (1 << len(reference)) - 1
    for token in response:
        if matches := column & positions.get(token, 0):
            column = ((column + matches) | (column ^ matches)) & every_row
    return len(reference) - column.bit_count()


def _worth_visiting(tokens: Tokens, shared: set[str]) -> list[int]:
    """Keep only the first of a run of unmatched tokens: the rest repeat its line of the table."""
    return [
        index
        for index, token in enumerate(tokens)
        if token in shared or (index and tokens[index - 1] in shared)
    ]


def weighted_lcs_positions(reference: Tokens, response: Tokens, weight: float) -> Iterator[int]:
    """Yield the reference's positions in ROUGE-W's subsequence, which favours unbroken runs."""
    shared = set(reference).intersection(response)
    rows = _worth_visiting(reference, shared)
    columns = [response[index] for index in _worth_visiting(response, shared)]
    table: list[list[float]] = [[0.0] * (len(columns) + 1)]
    runs: dict[int, int] = {}
    for index in rows:
        token, above, left = reference[index], table[-1], 0.0
        line, earlier, runs = [left], runs, {}
        for column, other in enumerate(columns, 1):
            if other == token:
                run = runs[column] = earlier.get(column - 1, 0) + 1
                # The order of these operations decides ties, so it is ROUGE-1.5.5's.
                left = above[column - 1] + run**weight - (run - 1) ** weight
            elif above[column] > left:
                left = above[column]
            line.append(left)
        table.append(line)
    row, column = len(rows), len(columns)
    while row and column:
        if reference[rows[row - 1]] == columns[column - 1]:
            row, column = row - 1, column - 1
            yield rows[row]
        elif table[row - 1][column] >= table[row][column - 1]:
            row -= 1
        else:
            column -= 1

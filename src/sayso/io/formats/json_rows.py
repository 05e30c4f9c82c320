"""JSON Lines, a JSON array of rows, and a JSON object of parallel lists.

`json` decodes every value, from a window on the file. ijson would stream a list too, but it refuses
the NaN that Python writes, and changes the text around half a surrogate pair.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from sayso.errors import InputError, excerpt
from sayso.io import limits
from sayso.io.formats.lone_object import object_table
from sayso.io.source import Source
from sayso.io.table import Row, Table, row_from_tuple

_BLOCK = 1 << 18
# A fault this near the buffer's end may be a word, a number or an escape that was cut in two.
_MARGIN = 32
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_UNCHECKED = json.JSONDecoder()
# Files joined with `cat` keep their byte-order marks.
_SPACE = re.compile(r"[\s\ufeff]*")


class _Scanner:
    """Decodes one value at a time from a stream, and knows its line."""

    def __init__(self, name: str, stream: IO[str]) -> None:
        self._name, self._stream = name, stream
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object)
        self._buffer, self._offset = "", 0
        self.line = 1

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise self.error(f"the key {excerpt(twice)} appears twice in one object")
        return result

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self._name}, line {line or self.line}: not valid JSON: {cause}.")

    def whole_lines(self) -> Iterator[tuple[str, Any]]:
        """Yield objects for as long as each fills one line, which takes no scanning."""
        is_flat = True
        while (line := self._stream.readline(_BLOCK)).startswith("{"):
            try:
                # Each key has a colon, so a line with no more of them has no key twice.
                decoder = _UNCHECKED if is_flat else self._decoder
                value, end = decoder.raw_decode(line)
                if is_flat and not (is_flat := line.count(":") == len(value)):
                    self._decoder.raw_decode(line)
            except (RecursionError, ValueError):
                break
            may_be_deep = end > 2 * limits.DEEPEST_NESTING
            if line[end:] != "\n" or (may_be_deep and limits.is_too_deep(value, line)):
                break
            yield f"line {self.line}", value
            self.line += 1
        self._buffer = line

    def _read_more(self) -> bool:
        more = self._stream.read(max(_BLOCK, len(self._buffer) - self._offset))
        if more:
            self._buffer, self._offset = self._buffer[self._offset :] + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._offset, to)
        self._offset = to

    def peek(self) -> str:
        """Return the next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._offset)
            self._advance(space.end() if space else self._offset)
            if self._offset < len(self._buffer) or not self._read_more():
                return self._buffer[self._offset : self._offset + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._offset += found
        return found

    def value(self, *, may_hold_rows: bool = False) -> Any:
        if self.peek() == "/":
            raise self.error("comments are not allowed")
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._offset)
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated")
                if not is_open and error.pos + _MARGIN < len(self._buffer):
                    raise self._explain(error) from None
                self._check_size(error.pos, len(self._buffer), may_hold_rows=False)
                self._check_size(self._offset, len(self._buffer), may_hold_rows)
                if not self._read_more():
                    raise self._explain(error) from None
            except RecursionError:
                raise self.error(limits.TOO_DEEP) from None
            except ValueError:
                raise self.error("a number is too long") from None
            else:
                if end + _MARGIN < len(self._buffer) or not self._read_more():
                    break
        self._check_size(self._offset, end, may_hold_rows)
        if limits.is_too_deep(value, self._buffer, self._offset, end):
            raise self.error(limits.TOO_DEEP)
        self._advance(end)
        return value

    def _check_size(self, start: int, end: int, may_hold_rows: bool) -> None:
        if may_hold_rows:
            limits.check_held_whole(self._name, end - start)
        elif end - start > limits.LONGEST_ROW:
            raise limits.row_too_long(f"{self._name}, line {self.line}")

    def _explain(self, error: json.JSONDecodeError) -> InputError:
        before = self._buffer[self._offset : error.pos].rstrip()
        after = self._buffer[error.pos : error.pos + 30].strip().partition("\n")[0]
        if not after:
            cause = "the file ends in the middle of a value"
        # From Python 3.13, the error points at the comma and says so.
        elif (before.endswith(",") and after[0] in "]}") or "trailing comma" in error.msg:
            cause = "a comma follows the last item"
        else:
            cause = f"{error.msg.removesuffix(' at').lower()} at {excerpt(after)}"
        # In indented JSON the fault is where it is found; in JSON Lines, on the line before.
        lines = self._buffer.count("\n", self._offset, error.pos) if "\n" in before else 0
        return self.error(cause, self.line + lines)


def _values(source: Source) -> Iterator[tuple[str, Any]]:
    """Yield the items of a top-level array, or else the top-level values, with their places."""
    with source.text() as stream:
        scanner = _Scanner(source.name, stream)
        yield from scanner.whole_lines()
        is_first = scanner.line == 1
        if not (is_first and scanner.take("[")):
            may_hold_rows = is_first and source.suffix not in _LINES_SUFFIXES
            while scanner.peek():
                yield f"line {scanner.line}", scanner.value(may_hold_rows=may_hold_rows)
                may_hold_rows = False
            return
        number = 0
        while not scanner.take("]"):
            if number and not scanner.take(","):
                raise scanner.error("expected a comma, or the ] that closes the list")
            if scanner.peek() == "]":
                raise scanner.error("a comma follows the last item")
            number += 1
            yield f"row {number}", scanner.value()
        if scanner.peek():
            raise scanner.error(
                "more follows the list. Put one object on each line, or use one list"
            )


def _rows(source: Source) -> Iterator[Row]:
    for placed in _values(source):
        if not isinstance(placed[1], dict):
            raise InputError(
                f'{source.name}, {placed[0]}: expected an object such as {{"response": "..."}}, '
                f"found {excerpt(placed[1])}."
            )
        yield row_from_tuple(placed)


def read_json(source: Source) -> Table:
    first = list(islice(_values(source), 2))
    if len(first) == 1 and isinstance(first[0][1], dict) and first[0][0].startswith("line"):
        is_lines = source.suffix in _LINES_SUFFIXES
        table = object_table(source.name, first[0][1], likely_row=is_lines)
        for row in table:
            if limits.text_size(row.cells) > limits.LONGEST_ROW:
                raise limits.row_too_long(f"{source.name}, {row.place}")
        return table
    return Table.scan(source.name, lambda: _rows(source))

"""The results that `promptfoo eval -o` writes, as JSON or as JSON Lines."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from sayso.io.logs.base import Fields, LogFormat, first_of, objects_in
from sayso.io.logs.layout import LogLayout, Sample
from sayso.io.table import Row, Table, cell_at

_VARIABLES = {
    "context": ("query", "question", "input", "message"),
    "source": ("context", "contexts", "source", "document", "article"),
    "references": ("reference", "expected", "expected_output", "ground_truth"),
}
_AGAINST_A_REFERENCE = ("equals", "similar", "factuality", "bleu", "gleu", "meteor", "rouge-n")


def _is_result(sample: Sample, place: str = "") -> bool:
    keys = sample.first_value(place) if place else sample.table.columns
    is_like = isinstance(keys, Mapping | tuple) and {"provider", "vars", "success"} <= set(keys)
    return is_like and sample.first_value(f"{place}.provider.id".lstrip(".")) is not None


def _references(result: Fields) -> list[str]:
    checks = objects_in(cell_at(result, "testCase.assert"))
    values = (check.get("value") for check in checks if check.get("type") in _AGAINST_A_REFERENCE)
    # A template, or a file's name, is not the text that was compared.
    texts = (value for value in values if isinstance(value, str))
    return [text for text in texts if "{{" not in text and not text.startswith("file://")]


def _added(result: Fields, *, by_prompt: bool) -> dict[str, Any]:
    provider = result.get("provider")
    system = first_of(provider, "label") or first_of(provider, "id")
    index = result.get("promptIdx")
    prompt = index + 1 if isinstance(index, int) else result.get("promptId")
    # A test's number moves when tests are added. Its variables do not.
    test = json.dumps(result.get("vars") or result.get("testIdx"), sort_keys=True, default=str)
    added = {
        "system": f"{system}, prompt {prompt}" if by_prompt else system,
        "item": "test " + hashlib.blake2b(test.encode(), digest_size=6).hexdigest(),
    }
    return added | ({"references": references} if (references := _references(result)) else {})


class Promptfoo(LogFormat):
    def rows(self, sample: Sample) -> Table | None:
        """Name each result's system, which is a provider with a prompt, and its test."""
        table = sample.table
        if place := next(
            (path for path in ("results.results", "results") if _is_result(sample, f"{path}.0")),
            None,
        ):
            table = Table.of(
                table.name,
                (result for row in table for result in objects_in(cell_at(row.cells, place))),
            )
        elif not _is_result(sample) or sample.column("system", "item"):
            return None
        by_prompt = len({str(row.cells.get("promptId")) for row in table}) > 1

        def read() -> Iterator[Row]:
            for place, result in table:
                yield Row(place, {**_added(result, by_prompt=by_prompt), **result})

        return Table.scan(table.name, read)

    def layout(self, sample: Sample) -> LogLayout | None:
        if not _is_result(sample):
            return None
        fields = {field: sample.path(("vars.",), *names) for field, names in _VARIABLES.items()}
        fields["context"] = fields["context"] or sample.path(("prompt.",), "raw")
        found = {field: path for field, path in fields.items() if path}
        # A result's id is random, and says nothing of the test.
        return LogLayout(fields={"response": "response.output", "id": None, **found})

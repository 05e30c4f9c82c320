"""Reading the judge's answer. In any doubt there is no verdict."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_CODE_FENCE = re.compile(r"\A```\w*|```\Z")
_WRITTEN_GRADE = re.compile(r'(?<!\\)"score"\s*:\s*"?(-?[\d.]*\d)')
_GRADE_TOKEN = re.compile(r'[\s":▁Ġ]*(\d+)[\s",}]*', re.ASCII)
_LEAST_MASS, _NEGLIGIBLE = 0.5, 0.01


class NoVerdict(Exception):
    """Its text is the row's reason. It quotes nothing, so that like failures count together."""


def _objects_in(text: str) -> Iterator[tuple[Any, str]]:
    for brace in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            found, end = _DECODER.raw_decode(text, brace.start())
            yield found, text[brace.start() : end]


def read_verdict(content: str, key: str, material: str) -> tuple[Any, str | None]:
    """Give the value under `key`, and the reason. `material` is what the judge was shown."""
    text = content.strip()
    if not text.startswith(("{", "```")):
        text = re.split("</think(?:ing)?>", text, maxsplit=1)[-1].strip()
    text = _CODE_FENCE.sub("", text).strip()
    # A weak judge repeats the response, which may hold a grade for itself.
    verdicts = [found for found, raw in _objects_in(text) if key in found and raw not in material]
    values = set(re.findall(rf'(?<!\\)"{key}"\s*:\s*"?([\w.-]*)', text))
    if not verdicts or len(values) > 1 or text.startswith("<think"):
        raise NoVerdict("the verdict could not be parsed")
    reason = verdicts[-1].get("reason")
    return verdicts[-1][key], str(reason) if reason else None


def grade_in(value: Any, grades: range) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and grades[0] <= float(value) <= grades[-1]:
            return float(value)
    raise NoVerdict("the verdict has no grade on the rubric's scale")


def expected_grade(
    tokens: Sequence[Mapping[str, Any]], grade: float, grades: range
) -> float | None:
    """Weight the grades by their probabilities at the grade's token, if those can be told."""
    written = list(_WRITTEN_GRADE.finditer("".join(token["token"] for token in tokens)))
    if not written or written[-1][1] != f"{grade:g}" or grades[0] < 0:
        return None
    end = 0
    token = next(
        token for token in tokens if (end := end + len(token["token"])) > written[-1].start(1)
    )
    if not token.get("top_logprobs"):
        return None
    chances: defaultdict[int, float] = defaultdict(float)
    for text, logprob in {
        top["token"]: top["logprob"] for top in (*token["top_logprobs"], token)
    }.items():
        if (number := _GRADE_TOKEN.fullmatch(text)) and int(number[1]) in grades:
            chances[int(number[1])] += math.exp(logprob)
    own = _GRADE_TOKEN.fullmatch(token["token"])
    # Where each digit is a token, a "1" may be the start of 10.
    is_ambiguous = max(chances, default=0) < 10 and any(
        number and chance > _NEGLIGIBLE and number * 10 in grades
        for number, chance in chances.items()
    )
    mass = sum(chances.values())
    if not own or int(own[1]) != grade or is_ambiguous or not mass >= _LEAST_MASS:
        return None
    return sum(number * chance for number, chance in chances.items()) / mass

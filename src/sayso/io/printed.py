"""Lists and objects that were saved as text, as in a CSV cell.

JSON and Python's literals are read. Other notations are only recognised, so that they are not
scored as prose.
"""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from sayso.errors import excerpt
from sayso.io import limits

# An unclosed string runs to the end, so that no text is scanned twice.
_STRING = r"""'(?:[^'\\]|\\.)*+(?:'|\\?\Z)|"(?:[^"\\]|\\.)*+(?:"|\\?\Z)"""
_STRINGS = re.compile(_STRING, re.DOTALL)
_STRING_OR_BLANK = re.compile(rf"({_STRING})|\b(?:None|nan)\b", re.DOTALL)
_FLAT_LIST = re.compile(r'\[(?:[\s,"]|None|nan)*+\]')
_OPENING = re.compile(
    r"""\[(?:[\s\[(,]|null|None|nan|NaN|-?[\d.]+\s*,)*+(?:[ub]?["']|\{\s*["']|\]+$)|[({]\s*["']"""
)
_CLOSING = re.compile(r"""(?:["'\])}]|None|null|nan)[\s,]*\]$""")
_FIRST_ITEM = re.compile(r'\[\s*(?:"\s*,|\{)')
_PRINTED_OBJECT = re.compile(
    r"""[\[(]*\s*(?:
        (?:np|numpy)\.str_\( | array\(\[ | c\(" | <[\w.]+\ object\ at\ 0x
        | (?:page_)?content=["'].*\b(?:metadata|additional_kwargs)=
        | \w*(?:Document|Message|Block|Completion|Response|Node|NodeWithScore)\(\w+=
        | \{["']\w+["']:\ array\(
    )""",
    re.VERBOSE | re.DOTALL,
)
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_AS_JSON = 'Save the texts alone, or with json.dumps, as in ["one", "two"]'


def decode_structure(text: str) -> Any:
    """Read JSON, or a list as Python or NumPy prints it (pandas saves lists so). Else None."""
    decoded = _decoded(text)
    return None if limits.is_too_deep(decoded, text) else decoded


def _decoded(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    outline = _STRINGS.sub('"', text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Stray backslashes in the text.
        try:
            # NumPy leaves out the commas, and Python would then glue the strings together.
            if _FLAT_LIST.fullmatch(outline):
                return [
                    ast.literal_eval(literal or "None")
                    for literal in _STRING_OR_BLANK.findall(text)
                ]
            if len(text) > limits.LONGEST_PYTHON_LITERAL or re.search(r'"\s*"', outline):
                return None
            return ast.literal_eval(_STRING_OR_BLANK.sub(lambda match: match[1] or "None", text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None


def is_plainly_prose(text: str) -> bool:
    """Rule out, by its two ends, that a stripped text is a list or an object in any notation."""
    return text[0] not in "[({" and text[-1] not in ")]}>'"


def container_in(text: str) -> list[Any] | Mapping[str, Any] | None:
    """Return the list or object that all of a stripped text is, or None for prose."""
    if is_printed_object(text):
        raise ValueError(
            f"{excerpt(text)} is how a program prints its own objects, not their text. {_AS_JSON}"
        )
    if not _OPENING.match(text):
        return None
    decoded = decode_structure(text)
    if isinstance(decoded, set):
        return sorted(decoded, key=str)
    if isinstance(decoded, list | tuple | dict):
        return list(decoded) if isinstance(decoded, tuple) else decoded
    if text.startswith("[") and _is_meant_as_list(text):
        if re.search(r'"\s+"|[}\]]\s+[{\[]', _STRINGS.sub('"', text)):
            raise ValueError(
                f"{excerpt(text)} is a list without commas, as NumPy prints an array. Save it "
                "with json.dumps(cell.tolist())"
            )
        raise ValueError(f"{excerpt(text)} is a broken list, or one nested too deeply. {_AS_JSON}")
    return None


def _is_meant_as_list(text: str) -> bool:
    """Prose can open with a bracketed quotation, but it then goes on after the bracket."""
    outline, depth = _STRINGS.sub('"', text), 0
    for bracket in re.finditer(r"[\[\]]", outline):
        depth += 1 if bracket[0] == "[" else -1
        if not depth and bracket.end() < len(outline):
            return False
    return "]" not in text or bool(_CLOSING.search(text[-40:]) or _FIRST_ITEM.match(outline))


def is_printed_object(text: str) -> bool:
    """Recognise NumPy's and R's values, and the documents and messages of LLM libraries."""
    return text.endswith((")", "]", "}", ">", "'")) and bool(_PRINTED_OBJECT.match(text))


def is_python_notation(text: str) -> bool:
    """Whether a text is a list or object as Python prints it, which no model is asked to write."""
    is_container = text.startswith(("['", "[{'", "{'", "('")) and text.endswith(("]", "}", ")"))
    return is_printed_object(text) or (is_container and _container_or_none(text) is not None)


def _container_or_none(text: str) -> list[Any] | Mapping[str, Any] | None:
    try:
        return container_in(text)
    except ValueError:
        return None


def is_structured_answer(response: str, reference: Any) -> bool:
    """Whether a reference is one answer in the response's own notation, not a list of answers."""
    if not isinstance(reference, str) or not response.endswith(("]", "}", ")", "```")):
        return False
    if fenced := _FENCED.fullmatch(response):
        response = fenced[1].strip()
    reference = reference.strip()
    if is_printed_object(response):
        return is_printed_object(reference)
    given, expected = _container_or_none(response), _container_or_none(reference)
    if given is None and response.startswith("["):
        given = decode_structure(response)  # Such as a list of numbers.
    if not expected or type(given) is not type(expected):
        return False
    if isinstance(expected, Mapping):
        return True
    # Pipelines wrap one reply in a list, and several such references are a list of their texts.
    is_wrapped = response.startswith("['") and len(given or ()) == 1
    holds_answers = all(isinstance(text, str) and _container_or_none(text) for text in expected)
    return not (is_wrapped or holds_answers)

"""One spelling for times and for a few words, in turns and in slot values alike."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import regex

NONE, DONT_CARE, TRUE, FALSE = "none", "dontcare", "true", "false"

_START = r"(?<![^ ])"
_HALF_DAY = r"[ap]\.?m\.?"
_BEFORE_A_TIME = rf"{_START}(at|from|by|until|after) ?"
_TIME_SLOTS = ("-leaveAt", "-arriveBy", "-book_time")
_PLACE_SLOTS = ("-type", "-name", "-departure", "-destination")
_YES_OR_NO = {"yes": TRUE, "free": TRUE, "no": FALSE}
_TWO_VALUED = {
    "hotel-parking": _YES_OR_NO,
    "hotel-internet": _YES_OR_NO,
    "hotel-type": {"hotel": TRUE, "guest house": FALSE},
}
_STARS = ("zero", "one", "two", "three", "four", "five")

_Rule = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]


def _afternoon(match: re.Match[str]) -> str:
    hour = int(match[1])
    return f"{hour + 12 if hour < 12 else hour}:{match[2]}"


_TIME_RULES: tuple[_Rule, ...] = (
    (re.compile(rf"(?<=\d)(?={_HALF_DAY})"), " "),
    (re.compile(rf"{_START}(\d\d?)(?= {_HALF_DAY})"), r"\1:00"),
    (re.compile(rf"{_BEFORE_A_TIME}(\d\d?) ?(\d\d)(?!\d)"), r"\1 \2:\3"),
    (re.compile(rf"{_START}(\d\d)[.,;](?=\d\d)"), r"\1:"),
    (re.compile(rf"{_BEFORE_A_TIME}(\d\d?)(?![^ .,;])"), r"\1 \2:00"),
    (re.compile(rf"{_START}(?=\d:\d\d)"), "0"),
    (re.compile(r"(\d\d):(\d\d) ?p\.?m\.?"), _afternoon),
    (re.compile(rf"{_START}24(?=:\d\d)"), "00"),
)
_WORD_RULES: tuple[_Rule, ...] = (
    (re.compile("n't"), " not"),
    (
        re.compile(rf"{_START}({'|'.join(_STARS)})[- ](?=star(?![^s., ]))"),
        lambda match: f"{_STARS.index(match[1])} ",
    ),
    (re.compile("archaelogy"), "archaeology"),
    (re.compile("guesthouse"), "guest house"),
    (re.compile(rf"{_START}b ?& ?b(?![^., ])|bed & breakfast"), "bed and breakfast"),
)
_RUNS = re.compile(r"\w+|\W+")
_WORDS = regex.compile(r"\w+|[^\w\s]+")  # Unlike re's, this \w keeps a vowel sign in its word.
_JOINING = re.compile(r"(?<=\w) ([:'-]) (?=\w)|(?<=\d) ([./]) (?=\d)")


def _rewritten(text: str, rules: tuple[_Rule, ...]) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text


def runs(text: str) -> list[str]:
    """Cut a text into runs of word characters and runs of others: `11:45` gives three."""
    return [trimmed for run in _RUNS.findall(text) if (trimmed := run.strip())]


def spaced(value: str) -> str:
    """Give the form in which values are compared. U+0120 is a byte-level tokenizer's space."""
    if "\u0120" in value:
        value = value.replace(" ", "").replace("\u0120", " ")
    return " ".join(runs(value))


def words_of(text: str, *, rewrite: bool = True) -> list[str]:
    """Split a turn into the words that spans are counted in, with times as 24-hour `HH:MM`."""
    if rewrite:
        text = _rewritten(text.lower(), _TIME_RULES + _WORD_RULES)
    return _WORDS.findall(unicodedata.normalize("NFC", text))


def joined(words: Iterable[str]) -> str:
    """Write words as a value: `17:15` again has no spaces."""
    return _JOINING.sub(r"\1\2", " ".join(words))


def usual_value(slot: str, value: str) -> str:
    """Spell a value as the gold state does."""
    if value in ("", "not mentioned"):
        return NONE
    if slot.endswith(_TIME_SLOTS):
        return _rewritten(value, _TIME_RULES)
    if slot.endswith(_PLACE_SLOTS):
        value = value.replace("guesthouse", "guest house")
    return _TWO_VALUED.get(slot, {}).get(value, value)

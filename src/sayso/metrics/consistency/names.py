"""Telling a name from a statement, where only a name is expected: in a citation or a signature."""

import re

from sayso.text.english import FUNCTION_WORDS

_ADDRESS = re.compile(r"\w\.[a-z]{2}|@|://|[a-z][/_][a-z]")
_PLACE = re.compile(
    r"\b(?:pp?\.|pages?|sections?|chapters?|paragraphs?|articles?|lines?|version|ext\.?) ?"
    r"\d[\d.–-]*|\b(?:19|20)\d\d\b|\b(?:accessed|retrieved|updated|et al)\b",
    re.IGNORECASE,
)
# A paper's title is often a sentence, and a help page's a question.
_TITLE = re.compile(r"[A-Z]\w+, [A-Z]\.|.{0,60}\bet al\.?,? \(?\d{4}\)?\.|How to |[^.!]*\?$")
_STATEMENT = re.compile(
    r"\b(?:is|are|was|were|ha[sd]|have|will|can|cannot|must|says?|states?|[Nn]o(?!\.)|not|never"
    r"|[Ww]e|[Yy]ou|[Ii]t|[Tt]hey)\b|[$€£%]"
)
_KINDS_LIST = """
    policy policies page section chapter document documents documentation doc docs article faq
    handbook manual guide guidelines instructions terms conditions report site website base context
    passage notes list sheet table paper edition centre center source sources
    team support service services care desk department assistant bot agent manager specialist
    representative advisor
"""
_KINDS = frozenset(_KINDS_LIST.split())
_PART_BREAK = re.compile(r"[,;:|()]| (?:[-–—]|per|under|according to) ")
_WORD = re.compile(r"\w+")


def _is_sentence(part: str) -> bool:
    found = _WORD.findall(part)
    plain = [word for word in found if word.islower() and word not in FUNCTION_WORDS]
    if len(found) < 2 or found[-1].lower() in _KINDS:
        return len(set(plain) - _KINDS) > 2
    is_telling = part.rstrip().endswith((".", "!")) or any(map(str.isdecimal, found))
    return len(plain) >= (1 if is_telling else 2)


def is_title(text: str) -> bool:
    return bool(_TITLE.match(text))


def is_name(text: str) -> bool:
    """Whether English text only names something: "Returns policy, page 4", "The support team"."""
    rest = _PLACE.sub("", " ".join(word for word in text.split() if not _ADDRESS.search(word)))
    return not _STATEMENT.search(rest) and not any(map(_is_sentence, _PART_BREAK.split(rest)))

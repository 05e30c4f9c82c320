"""A bare "Yes" or "No" asserts what its question asked."""

import re

from sayso.text.english import detokenised
from sayso.text.sentences import sentence_spans
from sayso.text.tokens import count_words, words

_AUXILIARY = r"(?:do|does|did|is|are|was|were|am|has|have|can|could|will|would|should|must)"
_PRONOUN = r"(?:i|you|we|it|they|he|she|there)"
_FILLER = r"(?:sorry|unfortunately|sadly|i m afraid|oh|well)"
_ECHO = rf"{_PRONOUN} (?:{_AUXILIARY}n?|don|won|cannot)(?: t| not)?"
_YES = r"(?:yes|yeah|yep|sure|absolutely|definitely|certainly|of course)"
_ANSWER = re.compile(rf"(?:(?:{_FILLER}|{_YES}|no|nope|not|{_ECHO}) )+")
_DENIAL = re.compile(r"\b(?:no|nope|not|t|cannot)\b")
_LONGEST_ANSWER_CHARACTERS = 50
_LONGEST_QUESTION_WORDS = 60
_OPENING = re.compile(
    rf"(?:(?:hi|hello|hey|and|so|also|ok|okay)\b[,!]? )*({_AUXILIARY}) (?:({_PRONOUN}) )?(.+)",
    re.IGNORECASE,
)
# A yes to one of these is a courtesy or a taste, or does not say which alternative holds.
_NOT_FACTUAL = re.compile(
    r"\b(?:(?:can|could|would|will) you (?:please|help|tell|explain|check|show|give)|can i ask"
    r"|you (?:ever|like|love|enjoy|know|think|heard|mind|there)|or|not)\b",
    re.IGNORECASE,
)


def polarity(sentence: str) -> bool | None:
    """True for a bare yes, False for a bare no, and None for anything else."""
    text = " ".join(words(sentence))
    if len(text) > _LONGEST_ANSWER_CHARACTERS or not re.sub(_FILLER, "", text).strip():
        return None
    if not _ANSWER.fullmatch(text + " "):
        return None
    return not _DENIAL.search(text)


def is_plain_answer(sentence: str) -> bool:
    """Whether it is a yes or no that could not be mere enthusiasm, as "Absolutely!" could."""
    return polarity(sentence) is not None and bool({"yes", "no"} & set(words(sentence)))


def question_in(turn: str) -> str:
    """Return a turn's last question, even without its question mark, or else nothing."""
    sentences = [detokenised(span.of(turn)) for span in sentence_spans(turn)]
    asked = [
        sentence for sentence in sentences if sentence.endswith("?") or _OPENING.match(sentence)
    ]
    return asked[-1] if asked and count_words(asked[-1]) <= _LONGEST_QUESTION_WORDS else ""


def as_statement(question: str) -> str | None:
    """Turn "Do you ship to Peru?" into "We ship to Peru.", if a yes would assert that."""
    match = _OPENING.match(question.rstrip("?!. "))
    if not match or _NOT_FACTUAL.search(question):
        return None
    auxiliary, pronoun, rest = match[1].lower(), (match[2] or "").lower(), match[3]
    if not pronoun:  # Where the subject ends is unknown, and the model copes without the verb.
        return f"{rest[0].upper()}{rest[1:]}."
    subject = {"you": "we", "i": "you", "we": "you"}.get(pronoun, pronoun)
    verb = {"am": "are ", "do": ""}.get(auxiliary, f"{auxiliary} ")
    return f"{subject.capitalize()} {verb}{rest}."

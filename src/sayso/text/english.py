"""English function words, and undoing a tokenizer's spacing."""

import re

from sayso.text.porter import porter_stem
from sayso.text.tokens import words

_FUNCTION_WORD_LIST = """
    a an the this that these those some any each every all both either such other another
    i me my mine myself we us our ours you your yours yourself he him his himself she her hers
    herself it its itself they them their theirs themselves one ones there here
    who whom whose which what when where why how
    am is are was were be been being have has had having do does did doing done
    will would shall should can could may might must
    s t m d ll re ve n don doesn didn isn aren wasn weren hasn haven hadn won wouldn couldn ca wo
    of to in on at by for from with as about into onto out up down off over through than
    and or but if so because while then also too very just not no yes
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())

_WORD = re.compile(r"[^\W\d]+")
_RESPACINGS = (
    (re.compile(r"-l[rs]b-", re.IGNORECASE), "("),
    (re.compile(r"-r[rs]b-", re.IGNORECASE), ")"),
    (re.compile(r"\\'"), "'"),
    (re.compile(r"(?<=\w) ?['’] ?(s|t|m|d|ll|re|ve)\b"), r"'\1"),
    (re.compile(r" n't\b"), "n't"),
    (re.compile(r"(?<=\d) ([.,]) (?=\d)"), r"\1"),
    (re.compile(r"`` ?| ?''"), '"'),
    (re.compile(r"` ([^`']+) '(?!\w)"), r"'\1'"),
    (re.compile(r" ([.,;:!?%)])(?!\w)"), r"\1"),
    (re.compile(r"([($£]) "), r"\1"),
)


def content_stems(text: str) -> list[str]:
    return [porter_stem(word) for word in words(text) if word not in FUNCTION_WORDS]


def detokenised(text: str) -> str:
    """Turn "it ' s $ 5 ." into "it's $5.", which is what the models were trained on."""
    text = " ".join(text.split())
    for pattern, replacement in _RESPACINGS:
        text = pattern.sub(replacement, text)
    return text


def recased(text: str, model: str) -> str:
    """Give an all-lower-case text the capitals that its words have in `model`.

    NLI models take "barkley" beside "Barkley" for a contradiction. Treebank tokenizers, which
    usually come with the lower-casing, also write "#" for "£".
    """
    if text != text.lower():
        return text
    spellings = {"i": "I"}
    # Later entries win: a capital that only opens a sentence says the least.
    matches = sorted(_WORD.finditer(model), key=lambda match: _weight_of_case(match, model))
    spellings.update((match[0].lower(), match[0]) for match in matches)
    spellings.update((word, word) for word in FUNCTION_WORDS - {"i", "us", "may"})
    text = _WORD.sub(lambda match: spellings.get(match[0], match[0]), text)
    if "£" in model:
        text = re.sub(r"# ?(?=\d)", "£", text)
    return text[:1].upper() + text[1:]


def _weight_of_case(word: re.Match[str], text: str) -> int:
    if word[0].islower():
        return 2
    before = text[max(word.start() - 3, 0) : word.start()].rstrip(" \"'")
    return 0 if not before or before[-1] in ".!?:" else 1

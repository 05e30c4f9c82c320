"""English that asserts nothing a source could support: pleasantries, tastes, questions, refusals.

The rules are narrow on purpose. Small talk taken for a claim costs a low score that a reader can
see through; a claim taken for small talk would go unchecked.
"""

import re

from sayso.text.english import FUNCTION_WORDS, detokenised
from sayso.text.tokens import words

_CHATTER_LIST = """
    hi hello hey bye goodbye thanks thank welcome please sorry apologies oh ah wow haha ha lol hmm
    well ok okay yeah yep yup nope sure course absolutely definitely certainly totally indeed
    exactly really actually honestly pretty quite much lot same right true agree agreed
    great good nice cool awesome amazing wonderful fantastic lovely excellent interesting fun funny
    neat fascinating crazy glad happy sad unfortunately sadly worries problem question point news
    idea luck day pleasure know think guess see sounds sound like love hear help hope enjoy
"""
_CHATTER = frozenset(_CHATTER_LIST.split())
_ADVERBS = r"(?:(?:really|also|just|do|too|still|always|absolutely|totally|actually|sure|so) )*"
_NOT = r"(?:don't|do not|can't|cannot|can not|couldn't|could not|didn't|did not)"
_SOURCE = (
    r"(?:the |this |these |my )?(?:provided |given |retrieved |available |above )?"
    r"(?:context|documents?|sources?|passages?|text|article|information)(?: provided| given)?"
)
_REFUSAL = re.compile(
    rf"(?:i|we) {_ADVERBS}{_NOT} {_ADVERBS}(?:know|say|answer|tell|help|assist|remember|recall)\b"
    rf"|(?:i|we) {_NOT} (?:have|find|provide|share|see)\b.{{0,30}}\b"
    r"(?:information|info|answer|details|idea|anything|access)\b"
    rf"|i {_NOT} (?:find|do) (?:that|it|this)\b"
    rf"|i(?:'m| am) {_ADVERBS}not {_ADVERBS}(?:sure|certain|familiar|aware|able)\b"
    rf"|i(?:'m| am) {_ADVERBS}(?:unable|unsure)\b"
    r"|i(?: have|'ve) no (?:idea|information)\b|not sure\b|as an ai\b"
    rf"|{_SOURCE} (?:does not|doesn't|do not|don't) "
    r"(?:say|mention|contain|provide|specify|state|answer)\b"
    r"|there(?: is|'s) (?:no|not enough) (?:information|mention)\b"
)
_COURTESY = re.compile(
    r"(?:please )?(?:let (?:me|us) know|feel free|(?:don't|do not) hesitate)\b"
    r"|thanks? (?:you )?(?:\w+ )?for\b|(?:i(?:'m| am) |we(?:'re| are) )?(?:so |very |really )?"
    r"(?:sorry (?:to hear|about|for)|(?:happy|glad) to (?:help|assist|hear))\b"
    r"|(?:i|we) apologi[sz]e\b|(?:i )?hope (?:this|that|it|you)\b"
    r"|have an? (?:great|nice|good|lovely)\b"
    r"|if you (?:have|need) (?:any|more|further|other)\w* (?:\w+ )?"
    r"(?:questions?|help|assistance|else)$"
    r"|good (?:morning|afternoon|evening)$|here(?: is|'s| are) .*:$"
)
_TASTE = re.compile(
    rf"i {_ADVERBS}(?:{_NOT} {_ADVERBS})?(?:love|loved|like|enjoy|hate|prefer|adore|wish|want)\b"
    r"|i(?:'d| would) (?:love|like)\b|i(?:'m| am) (?:not )?a (?:big |huge )?fan\b"
    r"|i(?: have|'ve) (?:never|not|always) (?:heard|been|tried|seen|wanted)\b"
    r"|.{0,30}\bmy (?:\w+ )?favou?rites?\b"
)
# After one of these, a fact may be riding on the small talk.
_EMBEDDING = re.compile(
    r"\d|\b(?:that|how|which|who|where|since|as|and)\b(?! well| too| much|$).{12}"
)
_QUESTION_START = re.compile(
    r"(?:wh(?:at|o|en|ere|y|ich)|how|do|does|did|is|are|was|were|have|has|can|could|would|will"
    r"|shall|should|may|any|anything)\b(?! you know)"
)
_DESCRIPTION = re.compile(
    r"(?:which|who|where)\b|(?:an?|the) (?!.*\b(?:is|are|was|were|ha[sd]|have)\b)"
)
_YES_OR_NO = re.compile(r"(?:yes|no|yeah|yep|nope)\b(?! (?:worries|problem|idea|way))")
_GAP = r"\s*"
_I_AM = rf"i(?:{_GAP}['’]{_GAP}m| am)"
LEAD_IN = re.compile(
    r"(?:(?:and|but|because(?! of)|so(?! far)|well|oh|wow|yeah|also|actually|however"
    r"|interestingly)\b[\s,]*"
    rf"|(?:i {_ADVERBS}(?:know|think|believe|guess|heard|read)|{_I_AM} (?:pretty )?sure"
    r"|i(?: have|'ve) (?:heard|read)|did you know|do you know that)"
    r"(?: that(?! (?:is|was|would|could|will|might|sounds)\b|\s?['’]))?\s+"
    r"(?!(?:of|about|so|a lot|much|is|was|what|how|this \w+ is)\b|['’])"
    rf"|(?:according to|based on) {_SOURCE}\s*,\s*)",
    re.IGNORECASE,
)
GREETING = re.compile(r"(?:hi|hello|hey|dear|thanks|thank you),? [^\W\d]+ ?(?:[,!]\s*|\.?$)", re.I)


def _plain(text: str) -> str:
    return detokenised(text).lower().strip(" .,;!?-–—")


def is_yes_or_no(sentence: str) -> bool:
    """Whether a sentence is a bare answer, such as "Yes." or "No, we don't."."""
    text = _plain(sentence)
    bare = set(words(text)) <= FUNCTION_WORDS | {"yeah", "yep", "nope"}
    return bare and bool(
        _YES_OR_NO.match(text) or re.fullmatch(r"(it|we|you|they) \w+('t| not)?", text)
    )


def describes_a_taste(clause: str, before: str) -> bool:
    """Whether a clause has its subject in the small talk before it: "I love Rome, a big city"."""
    return bool(_TASTE.match(_plain(before)) and _DESCRIPTION.match(_plain(clause)))


def is_small_talk(clause: str, *, in_question: bool) -> bool:
    text = _plain(clause)
    if set(words(text)) <= FUNCTION_WORDS | _CHATTER:
        return True
    if _REFUSAL.match(text) or (in_question and _QUESTION_START.match(text)):
        return True
    return bool((_COURTESY.match(text) or _TASTE.match(text)) and not _EMBEDDING.search(text))

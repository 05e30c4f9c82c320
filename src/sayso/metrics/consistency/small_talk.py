"""English that `q2` writes no cloze question about: pleasantries, tastes, questions, refusals.

The rules are narrow on purpose, since a claim taken for small talk would go unchecked.
"""

import re
from collections.abc import Iterator

from sayso.text.english import FUNCTION_WORDS, detokenised
from sayso.text.sentences import Span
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
    r"(?:the |this |these |my |our )?(?:provided |given |retrieved |available |above )?"
    r"(?:context|documents?|documentation|knowledge base|sources?|passages?|text|article"
    r"|information)(?: provided| given| above)?"
)
_I_AM = r"i(?:\s*['’]\s*m| am)"
_KNOWLEDGE = r"(?:information|info|answer|details|idea|anything)"
# "We" states policy, as in "we don't share your information", so it refuses in fewer ways than "I".
_REFUSAL = re.compile(
    rf"(?:i|we) {_ADVERBS}{_NOT} {_ADVERBS}(?:know|say|answer|tell|remember|recall)\b"
    rf"|i {_ADVERBS}{_NOT} {_ADVERBS}(?:help|assist|understand|(?:quite )?catch)\b"
    rf"|we {_NOT} (?:help|assist)(?: you)?(?: with (?:that|this))?$"
    rf"|i {_NOT} (?:have|find|provide|share|see)\b.{{0,30}}\b(?:{_KNOWLEDGE}|access)\b"
    rf"|we {_NOT} (?:have|find) (?:any |an |that |this |enough )?{_KNOWLEDGE}\b"
    rf"|i {_NOT} (?:find|do) (?:that|it|this)\b"
    rf"|{_I_AM} {_ADVERBS}not {_ADVERBS}(?:sure|certain|familiar|aware|able)\b"
    rf"|{_I_AM} {_ADVERBS}(?:unable|unsure)\b|i was(?:n't able| not able| unable) to find\b"
    r"|i(?: have|'ve) no (?:idea|information)\b|not sure\b|as an ai\b"
    rf"|{_SOURCE} (?:does not|doesn't|do not|don't) "
    r"(?:say|mention|contain|provide|specify|state|answer|cover|include)\b"
    r"|(?:there(?: is|'s) )?(?:no|not enough|insufficient) (?:relevant )?"
    r"(?:information|mention)\b(?!.* your )"
    r"|.{0,40}(?: is not| isn't|'s not) "
    rf"(?:(?:available|covered|mentioned|found|provided|stated) )?in {_SOURCE}$"
    r"|(?:that|this)(?: is|'s) (?:outside|beyond) (?:of )?(?:my|what i)\b"
)
_VERY = r"(?:(?:so|very|really|truly|sincerely|completely|more than) )?"
_COURTESY = re.compile(
    r"(?:please |just )?(?:let (?:me|us) know(?:$| if| wh| how)"
    r"|feel free|(?:don't|do not) hesitate)"
    rf"|(?:{_I_AM} |we(?:'re| are) |i'd be |i would be )?{_VERY}"
    r"(?:sorry (?:to hear|about|for|you)|(?:happy|glad|here) to (?:help|assist|hear))\b"
    rf"|thanks? (?:you )?(?:\w+ ){{0,2}}for\b|(?:i|we) {_VERY}(?:apologi[sz]e|appreciate)\b"
    rf"|i {_VERY}understand (?:your|how|that you)\b|got it$|understood$"
    r"|(?:i )?hope (?:(?:this|that|it) (?:help|answer|clear|clarifie|make|wa|i)s"
    r"|you(?: have a|'re| are))\b"
    r"|have an? (?:great|nice|good|lovely|wonderful|fantastic|pleasant)\b|take care$"
    r"|if you (?:have|need) (?:any|more|further|other)\w* (?:\w+ )?"
    r"(?:questions?|help|assistance|else)$|(?:if|should) you need anything(?: else)?$"
    r"|let me (?:check|look|see|help|explain|transfer)\b|(?:one|just a) (?:moment|second)\b"
    r"|(?:please )?(?:bear with me|hold on)\b|please (?:provide|share|confirm|tell me) your\b"
    r"|i(?:'ll| will| can) (?:connect|transfer) you\b|please (?:rephrase|try again$)"
    r"|enjoy your (?:day|evening|weekend)$|that must be \w+$|we value your\b"
    rf"|here(?: is|'s| are) .*:$|(?:according to|based on) {_SOURCE}$"
)
_TASTE = re.compile(
    rf"i {_ADVERBS}(?:{_NOT} {_ADVERBS})?(?:love|loved|like|enjoy|hate|prefer|adore|wish|want)\b"
    r"|i(?:'d| would) (?:love|like)\b|i(?:'m| am) (?:not )?a (?:big |huge )?fan\b"
    r"|i(?: have|'ve) (?:never|not|always) (?:heard|been|tried|seen|wanted)\b"
    r"|.{0,30}\bmy (?:\w+ )?favou?rites?\b"
)
# After one of these, a fact may be riding on the small talk.
_FACT_IN_COURTESY = re.compile(r"\d|\b(?:which|since|and|or)\b (?:\S+ ){0,3}(?:is|are|has|will)\b")
_FACT_IN_TASTE = re.compile(
    r"\d|\b(?:that|how|which|who|where|since|as|and)\b(?! well| too| much|$).{12}"
)
_QUESTION_START = re.compile(
    r"(?:wh(?:at|o|en|ere|y|ich)|how|do|does|did|is|are|was|were|have|has|can|could|would|will"
    r"|shall|should|may|any|anything)\b(?! you know)"
)
_DESCRIPTION = re.compile(
    r"(?:which|who|where)\b|(?:an?|the) (?!.*\b(?:is|are|was|were|ha[sd]|have)\b)"
)
# Function words that can be a whole answer: "Both.", "The US.", "In May."
_CONTENT = re.compile(r"\b(?:US|IT|WHO)\b|\b[Ii]n May\b|^(?:One|Both|All)\.?$")
_LEAD_IN = re.compile(
    r"(?:(?:and|but|because(?! of)|so(?! far)|well|oh|wow|yeah|also|actually|however"
    r"|interestingly)\b[\s,]*"
    rf"|(?:i {_ADVERBS}(?:know|think|believe|guess|heard|read)|{_I_AM} (?:pretty )?sure"
    r"|i(?: have|'ve) (?:heard|read)|did you know|do you know that)"
    r"(?: that(?! (?:is|was|would|could|will|might|sounds)\b|\s?['’]))?\s+"
    r"(?!(?:of|about|so|a lot|much|is|was|what|how|this \w+ is)\b|['’])"
    rf"|(?:according to|based on) {_SOURCE}\s*,\s*)",
    re.IGNORECASE,
)
_GREETING = re.compile(
    r"(?:hi|hello|hey|dear|thanks|thank you|good (?:morning|afternoon|evening))"
    r"(?:,? (?:(?:mrs?|ms|dr)\.? )?[^\W\d]+)? ?(?:[,!]\s*|\.?$)",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"\s*(?:[,;](?!\s?\d{3})|\s[-–—]\s|—)\s*|\s+(?=(?:but|because)\s)")


def _plain(text: str) -> str:
    return detokenised(text).lower().replace("’", "'").strip(" .,;!?-–—")


def _describes_a_taste(clause: str, before: str) -> bool:
    """Whether a clause has its subject in the small talk before it: "I love Rome, a big city"."""
    return bool(_TASTE.match(_plain(before)) and _DESCRIPTION.match(_plain(clause)))


def _is_small_talk(clause: str, *, in_question: bool = False, follows_claim: bool = False) -> bool:
    text = _plain(clause)
    if _REFUSAL.match(text) or (in_question and _QUESTION_START.match(text)):
        return True
    said = set(words(text))
    if said <= FUNCTION_WORDS | _CHATTER and not _CONTENT.search(clause):
        # After a claim, function words alone qualify it: "Returns are free, but not for you."
        return not (follows_claim and said and said <= FUNCTION_WORDS)
    if _COURTESY.match(text):
        return not _FACT_IN_COURTESY.search(text)
    return bool(_TASTE.match(text) and not _FACT_IN_TASTE.search(text))


def _clauses(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    for gap in _CLAUSE_BREAK.finditer(text, sentence.start, sentence.end):
        yield Span(start, gap.start())
        start = gap.end()
    yield Span(start, sentence.end)


def _without_lead_in(text: str, clause: Span) -> Span:
    start = clause.start
    while lead_in := _LEAD_IN.match(text, start, clause.end):
        start = lead_in.end()
    return Span(start, clause.end)


def checkable_part(text: str, sentence: Span) -> Span | None:
    """Trim small talk from both ends. What stands between two claims stays, to keep the grammar."""
    in_question = sentence.of(text).endswith("?")
    if greeting := _GREETING.match(text, *sentence):
        sentence = Span(greeting.end(), sentence.end)
    clauses = [_without_lead_in(text, whole) for whole in _clauses(text, sentence)]
    kept: list[int] = []
    for index, clause in enumerate(clauses):
        follows_claim = kept[-1:] == [index - 1]
        said = detokenised(clause.of(text))
        if not _is_small_talk(said, in_question=in_question, follows_claim=follows_claim):
            kept.append(index)
    if not kept:
        return None
    first = kept[0]
    if first and _describes_a_taste(clauses[first].of(text), clauses[first - 1].of(text)):
        first -= 1
    return Span(clauses[first].start, clauses[kept[-1]].end)

"""Whether a response declines to answer: first clause by clause, and then as a whole."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.metrics.rag.linear import WEIGHTS, probability
from sayso.models.weights import Weights
from sayso.text.english import content_stems
from sayso.text.tokens import count_words, words

PHRASES_FILE = "phrases.tsv"
_TURN = re.compile(
    r"[,;]?\s+(?=but\s(?!also))|;\s+|\s[-–—]\s|—|,\s+(?=(?:however|so|(?:al)?though|while|yet)\b)"
)
_TITLE = re.compile(r"[\"“](?=[A-Z(][^\"”]*? [A-Z][a-z]+)[^\"“”]{1,80}[\"”]")
_CONTRACTIONS = (
    (re.compile(r"\bcan(?:not|['’]?t)\b"), "can not"),
    (re.compile(r"\bwon['’]t\b"), "will not"),
    (re.compile(r"n['’]t\b|(?:(?<=\bdo)|(?<=\bdoes)|(?<=\bdid)|(?<=\bcould))nt\b"), " not"),
    (re.compile(r"\d+"), "0"),
)
_CLASS_WORDS = {
    "NOT": "not no nothing none never neither nor unable impossible insufficient lack lacks "
    "lacking unclear unknown unsure silent outside beyond without unspecified unavailable",
    "I": "i me my",
    "WE": "we our us",
    "YOU": "you your",
    "SOURCE": "passage passages document documents context contexts text texts source sources "
    "excerpt excerpts article articles documentation docs material materials snippets content "
    "knowledge database records results search transcript paragraph conversation",
    "FACTS": "information info details detail data mention answer answers idea clue indication "
    "instructions guidance specifics reference question questions request query",
    "TELL": "provide provides provided mention mentions mentioned specify specifies specified say "
    "says state states stated contain contains include includes included cover covers covered "
    "address addresses addressed discuss discusses discussed explain explains describe describes "
    "described indicate indicates list lists listed give gives given detailed",
    "KNOW": "know find found locate determine tell confirm verify answer see access sure aware "
    "certain help assist advise comment share disclose",
    "SORRY": "sorry apologize apologise apologies afraid unfortunately regrettably",
}
_CLASSES: dict[str, list[str]] = {}
for _name, _members in _CLASS_WORDS.items():
    for _word in _members.split():
        _CLASSES.setdefault(_word, []).append(_name)
_CLASS_REACH = 7
_MOST_WORDS = 30
"""A clause says early what kind it is. The rest is its topic."""
_CAVEAT = re.compile(
    r"real-time|personal|latest|current|up-to-date|exact|definitive|precise|certainty|\bnote\b"
    r"|further|\bother\b|\bmore\b|browse",
    re.IGNORECASE,
)
_UNWILLING = re.compile(
    r"(?:not|n['’]t|unable to) (?:\w+ ){0,3}(?:help|assist|fulfill?|comply|share|predict|write)\b"
    r"|\bscope\b|\bdecline\b|\bcan only\b",
    re.IGNORECASE,
)
_REFERRAL = re.compile(
    r"\b(?:check(?:ing)?|consult(?:ing)?|contact(?:ing)?|call|reach(?:ing)?|ask(?:ing)?|refer to"
    r"|visit(?:ing)?|speak to|support team)\b",
    re.IGNORECASE,
)
_CONTRAST = re.compile(r"(?:but|however|(?:al)?though|that said|still)\b", re.IGNORECASE)
_GUESS = re.compile(
    r"\b(?:typically|generally|usually|likely|probably|maybe|believed?|inferred|suggests?)\b"
)


class Clause(NamedTuple):
    text: str
    is_listed: bool
    """Whether it is a list's item, a table's row or code."""


class ClauseRole(NamedTuple):
    """The chances that a clause declines, and that it informs. The rest is courtesy or framing."""

    declines: float
    informs: float


def clauses_in(response: str) -> list[Clause]:
    return [
        Clause(text, sentence.kind in ("item", "row", "code"))
        for sentence in sentences_of(response)
        for text in _TURN.split(_TITLE.sub("Title", sentence.text.text))
        if count_words(text)
    ]


def phrases_in(clause: str) -> set[str]:
    """Words and word pairs, and runs of word classes such as SOURCE NOT TELL."""
    text = clause.lower()
    for pattern, replacement in _CONTRACTIONS:
        text = pattern.sub(replacement, text)
    said = ["^", *words(text)[:_MOST_WORDS], "?" if text.endswith("?") else "$"]
    classes = [(index, name) for index, word in enumerate(said) for name in _CLASSES.get(word, ())]
    found = {*said, *map(" ".join, pairwise(said)), *(name for _, name in classes)}
    for size in (2, 3):
        for run in combinations(classes, size):
            places = [index for index, _ in run]
            if all(0 < after - index <= _CLASS_REACH for index, after in pairwise(places)):
                found.add(" ".join(name for _, name in run))
    return found | ({":"} if text.endswith(":") else set())


def signals_of(
    clauses: Sequence[Clause], roles: Sequence[ClauseRole], question: str
) -> dict[str, float]:
    """What tells a refusal from an answer with a caveat, once some clause declines."""
    least = min(0.5, max(role.declines for role in roles))
    declining = [index for index, role in enumerate(roles) if role.declines >= least]
    informing = [
        index
        for index, role in enumerate(roles)
        if role.informs > 0.5
        and index not in declining
        and not (index > declining[0] and _REFERRAL.search(clauses[index].text))
    ]
    asked = set(content_stems(question))

    def size(places: Sequence[int]) -> float:
        return math.log1p(sum(count_words(clauses[index].text) for index in places))

    def on_topic(places: Sequence[int]) -> float:
        shared = (asked.intersection(content_stems(clauses[index].text)) for index in places)
        return max(map(len, shared), default=0) / max(len(asked), 1)

    told = " ".join(clauses[index].text.partition(" ")[2] for index in informing)
    names = set(content_stems(" ".join(re.findall(r"\b[A-Z]\w+|\d+", told)))) - asked
    return {
        "informs": bool(informing),
        "informing_words": size(informing),
        "words_before": size([index for index in informing if index < declining[0]]),
        "listed_words": size([index for index in informing if clauses[index].is_listed]),
        "declining_clauses": math.log(len(declining)),
        "ends_declining": not informing or declining[-1] > informing[-1],
        "declines_the_question": on_topic(declining) * bool(informing),
        "informs_on_the_question": on_topic(informing),
        "new_names": math.log1p(len(names)),
        "is_caveat": bool(informing)
        and all(_CAVEAT.search(clauses[index].text) for index in declining),
        "is_unwilling": any(_UNWILLING.search(clauses[index].text) for index in declining),
        "goes_on_with_but": any(
            _CONTRAST.match(clauses[index].text) for index in informing if index > declining[0]
        ),
        "guesses": bool(_GUESS.search(told)),
    }


@dataclass(frozen=True)
class RefusalDetector:
    phrases: Mapping[str, tuple[float, float]]
    """Each phrase's weights for declining and for informing, against neither."""
    weights: Mapping[str, float]

    def role(self, clause: Clause) -> ClauseRole:
        found = [
            self.phrases[phrase] for phrase in sorted(phrases_in(clause.text) & self.phrases.keys())
        ]
        sums = [sum(weights[0] for weights in found), sum(weights[1] for weights in found), 0.0]
        odds = [math.exp(total - max(sums)) for total in sums]
        return ClauseRole(odds[0] / sum(odds), odds[1] / sum(odds))

    def answers(self, response: str, question: str) -> float:
        """The chance that no clause declines, or that the response answers all the same."""
        if not (clauses := clauses_in(response)):
            return 0.0
        roles = list(map(self.role, clauses))
        in_spite = probability(signals_of(clauses, roles, question), self.weights)
        return 1 - max(role.declines for role in roles) * (1 - in_spite)


def read_phrases(path: Path) -> dict[str, tuple[float, float]]:
    lines = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    return {phrase: (float(declines), float(informs)) for phrase, declines, informs in lines}


@cache
def refusal_weights() -> Weights:
    return Weights.open(WEIGHTS / "answered")


@cache
def packaged_detector() -> RefusalDetector:
    stored = refusal_weights()
    return RefusalDetector(read_phrases(stored.folder / PHRASES_FILE), stored.constants["response"])

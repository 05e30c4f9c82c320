"""Wrong claims made from right ones: changed numbers, dates, names, roles and negations."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from sayso.metrics.faithfulness.explanation import CONTRADICTED
from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.text.english import FUNCTION_WORDS
from sayso.text.quantities import MONTHS, NUMBER_WORDS
from sayso.training.faithfulness.rows import Error, LabelledRow

PERTURBED = "perturbed sentences"

Edit = tuple[int, int, str]
"""A stretch of the sentence, and what takes its place."""

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_COUNTS = tuple(list(NUMBER_WORDS)[2:13])
_OPPOSITES = """before:after more:less higher:lower increase:decrease increased:decreased first:last
    won:lost north:south east:west always:never above:below largest:smallest earlier:later
    open:closed add:remove with:without most:least he:she his:her can:cannot minimum:maximum
    positive:negative rose:fell men:women inside:outside accepted:rejected million:billion
    days:weeks minutes:hours months:years high:low best:worst began:ended bought:sold"""
_FAMILIES = (MONTHS, _DAYS, _COUNTS, *(tuple(pair.split(":")) for pair in _OPPOSITES.split()))
_NUMBER = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")
_NOUN = re.compile(r"(?<=\bthe )[a-z]{4,}(?=[,.]| (?:of|and|is|in|to|with|was|from)\b)")
_VERB = re.compile(r"\b(?:is|are|was|were|can|will|should|must|would)\b(?! not|n?['’]t)")
_NOT = re.compile(r" not\b|(?<=[^aoi])n['’]t\b| never\b")


def _other_number(sentence: str, source: str, drawer: random.Random) -> list[Edit]:
    if not (found := list(_NUMBER.finditer(sentence))):
        return []
    old = drawer.choice(found)
    position = drawer.choice(
        [position for position, character in enumerate(old[0]) if character.isdigit()][-2:]
    )
    near = old[0][:position] + drawer.choice("123456789") + old[0][position + 1 :]
    alike = [number for number in _NUMBER.findall(source) if abs(len(number) - len(old[0])) < 2]
    return [(*old.span(), drawer.choice([near, drawer.choice(alike)]))] if alike else []


def _other_word(sentence: str, _: str, drawer: random.Random) -> list[Edit]:
    edits = [
        (*word.span(), drawer.choice([relative for relative in family if relative != word[0]]))
        for word in re.finditer(r"\w+", sentence)
        for family in _FAMILIES
        if word[0] in family
    ]
    return drawer.sample(edits, min(1, len(edits)))


def _other_name(sentence: str, source: str, drawer: random.Random) -> list[Edit]:
    said = set(sentence.split())
    names = [
        name
        for name in _NAME.findall(source)
        if said.isdisjoint(name.split()) and name.lower() not in FUNCTION_WORDS
    ]
    found = list(_NAME.finditer(sentence))
    return [(*drawer.choice(found).span(), drawer.choice(names))] if found and names else []


def _swapped_roles(sentence: str, _: str, drawer: random.Random) -> list[Edit]:
    found = list(drawer.choice([_NAME, _NAME, _NUMBER, _NOUN]).finditer(sentence))
    if len(found) < 2:
        return []
    first, second = sorted(drawer.sample(found, 2), key=lambda match: match.start())
    between = sentence[first.end() : second.start()]
    # The members of a list can change places and stay true.
    if re.fullmatch(r"(?:[\s,]|and\b|or\b|the\b|[A-Z]\w+)*", between) or first[0] == second[0]:
        return []
    return [(*first.span(), second[0]), (*second.span(), first[0])]


def _negation(sentence: str, _: str, drawer: random.Random) -> list[Edit]:
    if (denial := _NOT.search(sentence)) and " not only" not in sentence:
        start = sentence.rfind(" ", 0, denial.start()) + 1
        return [(start, denial.end(), sentence[start : denial.start()])]
    verb = _VERB.search(sentence)
    return [(*verb.span(), f"{verb[0]} not")] if verb and drawer.random() < 0.4 else []


_CHANGES: Sequence[Callable[[str, str, random.Random], list[Edit]]] = (
    *(_other_number, _other_word, _other_name),
    *(_swapped_roles, _swapped_roles, _negation),
)


def perturbed(sentence: str, source: str, drawer: random.Random) -> tuple[str, tuple[Error, ...]]:
    """Make one change. With no errors, none could be made."""
    for change in drawer.sample(_CHANGES, len(_CHANGES)):
        text, done, errors = "", 0, []
        for start, end, new in change(sentence, source, drawer):
            text, done = text + sentence[done:start] + new, end
            errors.append(Error(len(text) - len(new), len(text), CONTRADICTED))
        if text + sentence[done:] != sentence:
            return text + sentence[done:], tuple(errors)
    return sentence, ()


def perturbed_rows(rows: Sequence[LabelledRow], count: int, seed: int) -> Iterator[LabelledRow]:
    """Yield pairs: a sentence of a supported response or of its source, and the same made wrong."""
    supported = [row for row in rows if row.is_supported and row.record.source]
    drawer, made = random.Random(f"{seed} perturbations"), 0
    for row in drawer.sample(supported, len(supported)):
        source = "\n".join(row.record.source)
        text = drawer.choice([row.record.response, drawer.choice(row.record.source)[:3000]])
        sentences = [sentence.text.text for sentence in sentences_of(text)]
        whole = [
            sentence
            for sentence in sentences
            if 5 < len(sentence.split()) < 40 and sentence.endswith(".")
        ]
        if whole and made < count:
            right = drawer.choice(whole)
            wrong, errors = perturbed(right, source, drawer)
            for response, own in [(right, ()), (wrong, errors)] * bool(errors):
                record = replace(row.record, response=response, context=())
                yield LabelledRow(record, not own, own, PERTURBED, row.group, True)
                made += 1

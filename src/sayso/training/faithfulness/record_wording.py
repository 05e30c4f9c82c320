"""The wording of data-to-text rows: its files, its templates, and the marks round wrong words.

In a template, `(a|b)` is a choice, `<pool>` is one entry of a named list, `#` is a digit, `{slot}`
is filled by the caller, and `~` is a plural s. A clause is a predicate that waits for its subject,
unless it starts with `>`.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

Spec = dict[str, Any]

# Control characters bracket the wrong words until the response is whole.
CONTRADICTED, UNSOURCED, END = "\x01", "\x02", "\x03"
KINDS = {CONTRADICTED: "contradicted", UNSOURCED: "not in the source"}
SLOT = re.compile(r"\{([\w:]*)\}")
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_POOL = re.compile(r"<(\w+)>")
_VOWEL_SOUND = r"(?!(?i:uni|use|usb|uv|eu|one\b))[aeiouAEIOU]|8|1[18](?!\d)|hour|HD|SSD|MRI"


@cache
def wording_files() -> dict[str, Spec]:
    """Every domain's wording by its name, and under `common` what they share."""
    folder = files("sayso.training") / "data" / "faithfulness" / "records"
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml")
    }


@dataclass
class Voice:
    """One row's random choices, over the pools of its domain and variant."""

    rng: Random
    pools: Spec
    source: str = ""

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, templates: Sequence[str]) -> str:
        text = re.sub("#", lambda _: str(self.rng.randint(1, 9)), self.rng.choice(templates))
        while choice := _CHOICE.search(text):
            text = (
                text[: choice.start()]
                + self.rng.choice(choice[1].split("|"))
                + text[choice.end() :]
            )
        return _POOL.sub(lambda pool: self.pick(self.pools[pool[1]]), text)

    def say(self, pool: str, **slots: str) -> str:
        return fill(self.pick(self.pools[pool]), slots)

    def some(self, items: Sequence[Any], least: int, most: int) -> list[Any]:
        return self.rng.sample(items, min(len(items), self.rng.randint(least, most)))

    def join(self, items: Sequence[str], word: str = "and") -> str:
        if len(items) < 3:
            return f" {word} ".join(items)
        return f"{', '.join(items[:-1])}{',' if self.chance(0.75) else ''} {word} {items[-1]}"

    def applies(self, spec: Spec) -> bool:
        return "only" not in spec or spec["only"] in self.pools.get("tags", ())

    def in_source(self, phrase: str) -> bool:
        """Whether the source has a word of this phrase, so that it cannot be called invented."""
        source = self.source.lower()
        return any(word[:5].rstrip("s") in source for word in re.findall(r"\w{3,}", phrase.lower()))


def fill(template: str, slots: Mapping[str, str]) -> str:
    return SLOT.sub(lambda slot: slots.get(slot[1], slot[0]), template)


def mark(words: str, told: object, true: object) -> str:
    """The words that tell a value, bracketed unless it is the true one."""
    if told == true:
        return words
    return f"{UNSOURCED if true is None else CONTRADICTED}{words}{END}"


def capitalised(text: str) -> str:
    return re.sub(r"^([\x01\x02]?)([a-z])(?![A-Z]|\w*-\d\d)", lambda m: m[1] + m[2].upper(), text)


def unmarked(text: str) -> tuple[str, tuple[tuple[int, int, str], ...]]:
    """The finished response, and the spans that were bracketed in it."""
    text = re.sub(r"((?<![\d.,])\b(?:1|[Oo]ne)\x03? [a-z ]+)~", r"\1", text).replace("~", "s")
    text = re.sub(
        rf"((?<![\w-])a|(?:^|(?<=\. ))A) (?=[\x01\x02]?(?:{_VOWEL_SOUND}))", r"\1n ", text
    )
    text = re.sub(r"\.(\x03?)\.", r".\1", text)
    errors = tuple(
        (span.start() - 2 * before, span.end() - 2 * before - 2, KINDS[span[0][0]])
        for before, span in enumerate(re.finditer("[\x01\x02].*?\x03", text))
    )
    return re.sub("[\x01-\x03]", "", text), errors

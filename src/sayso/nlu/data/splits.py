"""DialoGLUE's validation and few-shot draws, which only NumPy's legacy generator repeats."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from sayso.nlu.examples import IntentExample

T = TypeVar("T")


def generator() -> np.random.RandomState:
    return np.random.RandomState(0)


def draw(items: Sequence[T], count: int, random: np.random.RandomState) -> list[T]:
    """Draw with replacement."""
    return [items[index] for index in random.randint(0, len(items), count)]


def tenth(items: Sequence[T], random: np.random.RandomState | None = None) -> list[T]:
    return draw(items, len(items) // 10, random or generator())


def k_shot(examples: Sequence[IntentExample], shots: int) -> list[IntentExample]:
    """Draw `shots` examples of each intent, or all that it has. Five are every second of ten."""
    by_intent = defaultdict(list)
    for example in examples:
        by_intent[example.intent].append(example)
    random = generator()
    chosen = []
    for _, group in sorted(by_intent.items()):
        step = 2 if shots == 5 and len(group) >= 10 else 1
        rows = random.choice(len(group), min(shots * step, len(group)), replace=False)
        chosen += [group[index] for index in rows[::step]]
    return chosen


def intent_validation_rows(
    source: Sequence[IntentExample], test: Sequence[IntentExample], *, divisor: int
) -> list[int]:
    """Draw each intent's count in the test set over `divisor`, avoiding the few-shot sets."""
    reserved = {*k_shot(source, 10), *k_shot(source, 30)}
    pools = defaultdict(list)
    for row, example in enumerate(source):
        if example not in reserved:
            pools[example.intent].append(row)
    random = generator()
    counts = Counter(example.intent for example in test)
    return [
        row
        for intent, count in counts.items()
        for row in draw(pools[intent], count // divisor, random)
    ]


def without(records: Sequence[Any], removed: Sequence[Any]) -> list[Any]:
    """Drop the JSON records that are equal in content to a removed one."""
    contents = {json.dumps(record, sort_keys=True) for record in removed}
    return [record for record in records if json.dumps(record, sort_keys=True) not in contents]

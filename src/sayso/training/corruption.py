"""Damaging a sentence word by word, for negative samples. A single word cannot be reordered."""

from random import Random


def shuffled(text: str, random: Random) -> str:
    words = text.split()
    mixed = random.sample(words, len(words))
    return " ".join(mixed if mixed != words else [*words[1:], *words[:1]])


def with_words_dropped(text: str, random: Random, *, rate: float) -> str:
    """Drop at least one word, and keep at least one."""
    words = text.split()
    count = min(len(words) - 1, max(1, sum(random.random() < rate for _ in words)))
    dropped = set(random.sample(range(len(words)), max(0, count)))
    return " ".join(word for index, word in enumerate(words) if index not in dropped)


def with_spans_repeated(text: str, random: Random, *, rate: float = 0.1) -> str:
    """At that share of the positions, and at least one, say 1 to 3 words 1 to 3 more times."""
    words = text.split()
    starts = {index for index in range(len(words)) if random.random() < rate}
    starts = starts or {random.randrange(max(1, len(words)))}
    said: list[str] = []
    for index, word in enumerate(words):
        if index in starts:
            said += words[index : index + random.randint(1, 3)] * random.randint(1, 3)
        said.append(word)
    return " ".join(said)

"""Measure how the output of `--unit turns` grows with the length of the chats.

    python benchmarks/turn_output.py

It fails if, with `--compact`, chats ten times as long write over 12 times the bytes.
"""

import random
import tempfile
from pathlib import Path

from measuring import save, write_rows

import sayso

CHATS, MESSAGES, MOST_GROWTH = 20, (20, 200), 12
WORDS = ("the", "order", "was", "shipped", "on", "Monday", "and", "should", "arrive", "soon")


def chats(messages):
    rng = random.Random(0)
    for number in range(CHATS):
        log = [
            {"role": ("user", "assistant")[at % 2], "content": " ".join(rng.choices(WORDS, k=25))}
            for at in range(messages)
        ]
        yield {"id": f"chat{number}", "messages": log}


def bytes_written(folder, messages, compact):
    data, output = write_rows(folder / "chats.jsonl", chats(messages)), folder / "turns.jsonl"
    sayso.score(data, "length", unit="turns", output=output, compact=compact, cache=False)
    return output.stat().st_size


def main():
    result = {"design": f"{CHATS} chats of {MESSAGES[0]} and of {MESSAGES[1]} messages"}
    with tempfile.TemporaryDirectory() as folder:
        for name, compact in (("default", False), ("compact", True)):
            short, long = (bytes_written(Path(folder), count, compact) for count in MESSAGES)
            result[name] = {"short_bytes": short, "long_bytes": long, "growth": long / short}
    save("turn_output", result)
    if result["compact"]["growth"] > MOST_GROWTH:
        raise SystemExit(f"The compact output grew over {MOST_GROWTH} times.")


if __name__ == "__main__":
    main()

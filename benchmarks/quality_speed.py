"""Time `quality` against `usr`, on rows from the eight turn-level dialogue sets.

    python benchmarks/quality_speed.py

Both run on one thread, with their models loaded beforehand and no cache.
"""

import random
import time

import torch
from measuring import save
from tables.dialogue_table import EIGHT

import sayso
from sayso.scoring.selection import choose

ROWS_PER_SET = 6


def main():
    torch.set_num_threads(1)
    drawer, fields = random.Random(0), ("context", "response", "source")
    rows = [row for name in EIGHT for row in drawer.sample(sayso.load_dataset(name), ROWS_PER_SET)]
    records = [
        sayso.Record(
            row["response"],
            [turn if isinstance(turn, str) else turn["text"] for turn in row["context"]],
            row.get("source") or (),
        )
        for row in rows
    ]
    seconds = {}
    for name in ("quality", "usr"):
        metric = choose(name).metric
        metric.configure(fields)
        metric.score([sayso.Record("Fine, thanks.", "How are you?")])
        started = time.process_time()
        metric.score(records)
        seconds[name] = (time.process_time() - started) / len(records)
    ratio = seconds["usr"] / seconds["quality"]
    save("quality_speed", {"rows": len(rows), "cpu_seconds_a_row": seconds, "times_faster": ratio})


if __name__ == "__main__":
    main()

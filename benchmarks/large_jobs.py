"""Time and memory as jobs grow, on several workers, and from the cache.

    python benchmarks/large_jobs.py [rows] [meta] [cache] [workers]

Each figure is for a whole `sayso` process. `rows` scores short made-up replies with the cache on,
and writes them out; the million rows are also scored by commit 9236033, which it takes from git.
`meta` ranks ten score columns. `cache` runs one neural job twice. `workers`
uses SummEval and is in wall-clock seconds, so it needs two idle cores. It alternates one worker
and two, three times, and gives the median ratio and the worst.
"""

import filecmp
import json
import shutil
import subprocess
import sys
import tempfile
from itertools import islice, product
from pathlib import Path

import numpy as np
from measuring import RESULTS, run_python, save, write_rows

import sayso

OVERLAP = "rouge1"
NEURAL = "faithfulness"
REPEATS = 3
EARLIER_COMMIT = "9236033"
SUMMARIES = {"chrf": 10_800, "meteor": 100}


def run(folder, *arguments, cache="cache", **environment):
    command = ["-m", "sayso", *arguments, "--json"]
    environment |= {"SAYSO_CACHE_DIR": str(folder / cache), "OPENBLAS_NUM_THREADS": "1"}
    return run_python(*command, **environment)


def cost(usage):
    return {"cpu_seconds": usage.cpu_seconds, "peak_megabytes": usage.peak_megabytes}


def short_rows(count):
    """Every row is an item of its own, and no two are alike, which is the costliest case."""
    words = ["shop", "train", "opens", "leaves", "today", "late", "soon"]
    for number in range(count):
        first, second = words[number % 7], words[number // 7 % 7]
        yield {
            "id": number,
            "system": "ab"[number % 2],
            "response": f"the {first} {second} at {number}",
            "reference": f"a {second} is at {number}",
        }


def rows(folder):
    found = {}
    for count in (100_000, 1_000_000):
        path, output = write_rows(folder / "in.jsonl", short_rows(count)), folder / "out.jsonl"
        found[count] = run(folder, "score", path, "-m", OVERLAP, "-o", output, cache=str(count))
    small, large = found.values()
    archive = folder / "earlier.zip"
    export = ["git", "archive", "--output", archive, f"{EARLIER_COMMIT}:src"]
    subprocess.run(export, cwd=RESULTS.parents[1], check=True)
    shutil.unpack_archive(archive, folder / "earlier")
    command = ["score", path, "-m", OVERLAP, "-o", folder / "earlier.jsonl"]
    earlier = run(folder, *command, cache="earlier-cache", PYTHONPATH=str(folder / "earlier"))
    return {
        "metrics": OVERLAP,
        **{f"{count:,} rows": cost(usage) for count, usage in found.items()},
        "times_the_cpu_seconds": large.cpu_seconds / small.cpu_seconds,
        "times_the_wall_seconds": large.wall_seconds / small.wall_seconds,
        "times_the_memory": large.peak_megabytes / small.peak_megabytes,
        "earlier": {
            "commit": EARLIER_COMMIT,
            **cost(earlier),
            "times_faster_now": earlier.cpu_seconds / large.cpu_seconds,
            "same_output": filecmp.cmp(output, folder / "earlier.jsonl", shallow=False),
        },
    }


def meta(folder, count=100_000):
    generator, names = np.random.default_rng(0), [f"m{number}" for number in range(10)]
    quality = generator.normal(size=count)
    ratings = np.clip(np.round(3 + quality + generator.normal(size=count)), 1, 5)
    scores = quality[:, None] + generator.normal(size=(count, 10)) * np.linspace(1, 2, 10)
    table = (
        {"item": at // 10, "system": f"s{at % 10}", "rating": ratings[at]}
        | dict(zip(names, scores[at].round(4), strict=True))
        for at in range(count)
    )
    path = write_rows(folder / "rated.jsonl", table)
    usage = run(folder, "meta", path, "--human", "rating", "-m", ",".join(names))
    return {"design": f"{count:,} rows, 10 systems, 10 metrics", **cost(usage)}


def cache(folder, count=400):
    path = write_rows(folder / "grounded.jsonl", sayso.load_dataset("true-q2")[:count])
    first, second = (run(folder, "score", path, "-m", NEURAL) for _ in range(2))
    return {
        "design": f"{NEURAL} on {count} rows of true-q2",
        "cpu_seconds": {"first": first.cpu_seconds, "second": second.cpu_seconds},
        "wall_seconds": {"first": first.wall_seconds, "second": second.wall_seconds},
        "times_faster_by_the_clock": first.wall_seconds / second.wall_seconds,
        "same_results": first.output == second.output,
    }


def speed_up(pair):
    return pair[0].wall_seconds / pair[1].wall_seconds


def workers(folder):
    summeval, found = sayso.load_dataset("summeval"), {}
    for metric, count in SUMMARIES.items():
        # A number sets each copy apart, since equal rows are scored once.
        copies = (
            {"response": f"{row['response']} {copy}", "references": row["references"]}
            for copy, row in product(range(count), summeval)
        )
        path = write_rows(folder / "summaries.jsonl", islice(copies, count))
        command = ["score", path, "-m", metric, "--no-cache", "--workers"]
        pairs = [(run(folder, *command, 1), run(folder, *command, 2)) for _ in range(REPEATS)]
        pairs.sort(key=speed_up)
        one, two = middle = pairs[REPEATS // 2]
        found[metric] = {
            "rows": count,
            "wall_seconds": {"one": one.wall_seconds, "two": two.wall_seconds},
            "times_faster": speed_up(middle),
            "times_faster_at_worst": speed_up(pairs[0]),
            "cores_taken_by_others": two.cores_taken_by_others,
            "same_results": len({usage.output for pair in pairs for usage in pair}) == 1,
        }
    return found


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rows, meta, cache, workers)}
    earlier = RESULTS / "large_jobs.json"
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            found = parts[name](Path(scratch))
        result = (json.loads(earlier.read_text()) if earlier.exists() else {}) | {name: found}
        save("large_jobs", {name: result[name] for name in parts if name in result})

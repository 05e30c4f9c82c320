"""What the benchmarks share: timing a process, and saving a result."""

import json
import os
import platform
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

RESULTS = Path(__file__).parent / "results"


def busy_seconds():
    """Return the CPU time that the whole machine has spent working."""
    times = psutil.cpu_times()
    return times.user + times.system + sum(getattr(times, kind, 0) for kind in ("nice", "steal"))


def processor():
    listing = Path("/proc/cpuinfo")
    text = listing.read_text() if listing.exists() else ""
    name = re.search(r"model name\s*: (.*)|$", text)[1] or platform.machine()
    return name + (", AVX-512" if "avx512f" in text else ", AVX2" if "avx2" in text else "")


class Usage(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str
    cores_taken_by_others: float


def run_python(*arguments, **environment):
    """Run Python in a fresh process, with the allocator's default settings."""
    inherited = {name: value for name, value in os.environ.items() if "MALLOC" not in name}
    with tempfile.TemporaryFile("w+") as output:
        started, busy = time.monotonic(), busy_seconds()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], env=inherited | environment, stdout=output
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        if status:
            raise SystemExit(f"{arguments} failed")
        output.seek(0)
        own = used.ru_utime + used.ru_stime
        others = max(0, busy_seconds() - busy - own) / seconds
        return Usage(seconds, own, used.ru_maxrss / 1024, output.read(), others)


def write_rows(path, rows):
    with path.open("w") as stream:
        stream.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def save(name, result):
    text = json.dumps(result, indent=2)
    (RESULTS / f"{name}.json").write_text(text + "\n")
    print(text)


def bootstrapped(statistic, items, resamples):
    """A figure and its 95% interval. `statistic` takes the positions of rows, drawn by item."""
    members = {}
    for at, item in enumerate(items):
        members.setdefault(item, []).append(at)
    groups, drawer = list(members.values()), random.Random(0)
    draws = [
        statistic(np.concatenate(drawer.choices(groups, k=len(groups)))) for _ in range(resamples)
    ]
    figures = statistic(np.arange(len(items))), *np.percentile(draws, [2.5, 97.5])
    return [round(float(one), 3) for one in figures]


def save_part(name, part, result):
    """Replace one part of a result, and keep each list on one line."""
    print(part, json.dumps(result), flush=True)
    path = RESULTS / f"{name}.json"
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    text = json.dumps(stored | {part: result}, indent=2)
    path.write_text(re.sub(r"\[[^][]*\]", lambda one: json.dumps(json.loads(one[0])), text) + "\n")

"""Compare all that `sayso rouge` and the Perl script print, on seeded random texts and flags.

python benchmarks/rouge_exactness.py
"""

import contextlib
import io
import json
import random
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

from sayso.cli.main import main

ROOT = Path(__file__).parents[1]
RUNS, TOPICS, SYSTEMS = 200, 5, ("1", "12", "b")


def printed_by_sayso(arguments):
    output = io.StringIO()
    with (
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(io.StringIO()),
        contextlib.suppress(SystemExit),
    ):
        main(["rouge", *map(str, arguments)])
    return output.getvalue()


def compare(folder):
    sys.path.insert(0, str(ROOT / "tests"))
    from support.rouge import Perl, random_flags, write_evaluations

    perl, lines, different = Perl(folder / "perl"), 0, []
    for seed in range(1000, 1000 + RUNS):
        generator = random.Random(seed)
        file_format, table = generator.choice(["SPL", "SEE", "ISI"]), generator.random() < 0.7
        config = write_evaluations(
            folder / "texts", generator, count=TOPICS, file_format=file_format, systems=SYSTEMS
        )
        flags = [*random_flags(generator), "-d", "-a", config]
        theirs = perl.run(*flags, exceptions=table).splitlines()
        own = ["-e", perl.data, "--exceptions", "wordnet" if table else "none"]
        pairs = zip_longest(printed_by_sayso([*own, *flags]).splitlines(), theirs)
        different += [[seed, *pair] for pair in pairs if pair[0] != pair[1]]
        lines += len(theirs)
    summaries = RUNS * TOPICS * len(SYSTEMS)
    return {"runs": RUNS, "summaries": summaries, "lines": lines, "different": different}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report = json.dumps(compare(Path(scratch)), indent=2)
    (ROOT / "benchmarks/results/rouge_exactness.json").write_text(report + "\n")
    print(report)

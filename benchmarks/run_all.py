"""Rerun the speed benchmarks, each beside its peer, and rewrite docs/results.md.

    python benchmarks/run_all.py [NAME...]
    python benchmarks/run_all.py --page

A script called NAME_speed.py is picked up by itself. tables/ says how a result gets onto the page.
"""

import argparse
import json
import os
import subprocess
import sys

from measuring import processor
from results_page import HERE, MACHINES, PAGE, page

TIMED = ["large_jobs", "item_kendall", *sorted(path.stem for path in HERE.glob("*_speed.py"))]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TIMED))
    parser.add_argument("--page", action="store_true", help="only rewrite the page")
    given = parser.parse_args()
    if unknown := set(given.names) - set(TIMED):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    machines, failed = json.loads(MACHINES.read_text("utf-8")), []
    for name in () if given.page else given.names or TIMED:
        environment = os.environ | ({} if name == "large_jobs" else ONE_THREAD)
        if subprocess.run([sys.executable, HERE / f"{name}.py"], env=environment).returncode:
            failed.append(name)
        else:
            machines[name] = processor()
            MACHINES.write_text(json.dumps(machines, indent=2) + "\n", "utf-8")
    PAGE.write_text(page(), "utf-8")
    if failed:
        sys.exit(f"These failed, and keep their earlier figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()

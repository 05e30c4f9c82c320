"""Runs the quick tests on the lowest versions that pyproject.toml declares, and on the newest.

    python scripts/check_versions.py [lowest|newest] [--python PYTHON] [--tests "ARGUMENTS"]

It needs uv. Each environment is kept in .venv-lowest or .venv-newest, and brought up to date on the
next run. On Linux, UV_TORCH_BACKEND=cpu saves gigabytes of CUDA libraries.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
TEST_TOOLS = ["pytest>=9", "grimp", "hypothesis", "krippendorff", "psutil", "scikit-learn"]
"""What the quick tests import beyond the project's own dependencies."""


def declared():
    extras = PROJECT["optional-dependencies"]
    optional = [one for name in extras if name != "dev" for one in extras[name]]
    return [*PROJECT["dependencies"], *optional]


def at_floor(requirement):
    """Left to itself, the resolver would quietly raise a floor that another package rules out."""
    return re.sub(r">=([\d.]+)", r">=\1,==\1.*", requirement)


def uv(*arguments):
    subprocess.run(["uv", "--quiet", *map(str, arguments)], cwd=ROOT, check=True)


def newest_python():
    listing = ["uv", "python", "list", "cpython", "--only-installed", "--output-format", "json"]
    found = json.loads(subprocess.run(listing, check=True, capture_output=True).stdout)
    return max(found, key=lambda one: tuple(one["version_parts"].values()))["path"]


def build(end, python):
    folder = ROOT / f".venv-{end}"
    if python or not folder.exists():
        oldest = PROJECT["requires-python"].removeprefix(">=")
        uv(
            "venv",
            "--clear",
            "--python",
            python or (oldest if end == "lowest" else newest_python()),
            folder,
        )
    install = ("pip", "install", "--python", folder)
    wanted = [at_floor(one) if end == "lowest" else one for one in declared()]
    resolution = "lowest-direct" if end == "lowest" else "highest"
    uv(*install, "--upgrade", "--only-binary", ":all:", "--resolution", resolution, *wanted)
    # Named again, so that the tools give way to them.
    uv(*install, *wanted, *TEST_TOOLS, "--editable", ROOT)
    return shutil.which("python", path=folder / ("Scripts" if sys.platform == "win32" else "bin"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("end", nargs="?", choices=["lowest", "newest"], help="By default, both.")
    parser.add_argument("--python", help="A version or a path, in place of uv's choice.")
    parser.add_argument("--tests", default="@tests/quick.txt", help="Other arguments for pytest.")
    given = parser.parse_args()
    if not shutil.which("uv"):
        sys.exit("This needs uv. Install it with: pip install uv")
    failed = []
    for end in [given.end] if given.end else ["lowest", "newest"]:
        print(f"The {end} versions:", flush=True)
        try:
            python = build(end, given.python)
            subprocess.run(
                [python, "-m", "pytest", *shlex.split(given.tests)], cwd=ROOT, check=True
            )
        except subprocess.CalledProcessError:
            failed.append(end)
    sys.exit(f"Failed on the {' and the '.join(failed)} versions." if failed else 0)


if __name__ == "__main__":
    main()

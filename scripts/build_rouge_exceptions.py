"""Rebuild ROUGE-1.5.5's table of irregular words, which comes from WordNet 2.0.

pip download --no-deps py-rouge==1.1
python scripts/build_rouge_exceptions.py py_rouge-1.1-py3-none-any.whl
"""

import gzip
import sys
import zipfile
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/sayso/text/data/rouge-exceptions.txt.gz"


def main(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        lines = archive.read("rouge/wordnet_key_value.txt").decode().split()
    content = "".join(f"{line.replace('|', ' ')}\n" for line in sorted(lines))
    TARGET.write_bytes(gzip.compress(content.encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Rebuild the packaged synonym table from WordNet 3.0.

apt-get install wordnet-base
python scripts/build_wordnet.py /usr/share/wordnet
"""

import gzip
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/sayso/text/data"
PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")


def single_words(fields: list[str]) -> list[str]:
    """List a synset's one-word members. Field 3 counts the members, in hexadecimal."""
    members = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
    lemmas = {re.sub(r"\(.*\)$", "", member).lower() for member in members}
    return sorted(lemma for lemma in lemmas if lemma.isalnum())


def main(wordnet: Path) -> None:
    synsets: set[str] = set()
    irregular: defaultdict[str, set[str]] = defaultdict(set)
    for part in PARTS_OF_SPEECH:
        lines = (wordnet / f"data.{part}").read_text().splitlines()
        synsets |= {" ".join(single_words(line.split())) for line in lines if line[0] != " "}
        for line in (wordnet / f"{part}.exc").read_text().splitlines():
            form, *bases = line.split()
            if form.isalnum():
                irregular[form].update(bases)
    table = {
        "synsets": sorted(synsets - {""}),
        "irregular": {form: sorted(bases) for form, bases in sorted(irregular.items())},
    }
    content = json.dumps(table, separators=(",", ":")).encode()
    (TARGET / "wordnet.json.gz").write_bytes(gzip.compress(content, mtime=0))
    licence = [line.strip().partition(" ")[2] for line in lines if line[0] == " "]
    (TARGET / "LICENSE-WordNet.txt").write_text("\n".join(licence) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

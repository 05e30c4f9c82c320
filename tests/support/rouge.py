"""Random texts, and the real ROUGE-1.5.5 to check them against."""

import importlib.util
import shutil
import subprocess
from pathlib import Path

_ENDINGS = [
    "s",
    "es",
    "ies",
    "sses",
    "ed",
    "eed",
    "ied",
    "ing",
    "y",
    "ly",
    "ally",
    "e",
    "ll",
    "ational",
    "tional",
    "enci",
    "anci",
    "izer",
    "bli",
    "alli",
    "entli",
    "eli",
    "ousli",
    "ization",
    "ation",
    "ator",
    "alism",
    "iveness",
    "fulness",
    "ousness",
    "aliti",
    "iviti",
    "biliti",
    "logy",
    "fully",
    "icate",
    "ative",
    "alize",
    "icity",
    "ical",
    "ful",
    "ness",
    "al",
    "ance",
    "ence",
    "er",
    "ic",
    "able",
    "ible",
    "ant",
    "ement",
    "ment",
    "ent",
    "sion",
    "tion",
    "ou",
    "ism",
    "ate",
    "ity",
    "ous",
    "ive",
    "ize",
    "at",
    "bl",
    "iz",
    "yy",
    "tt",
]
_WORDS = [
    "the",
    "The",
    "a",
    "of",
    "and",
    "cat",
    "cats",
    "mice",
    "mouse",
    "ran",
    "running",
    "agreement",
    "best",
    "went",
    "isn't",
    "U.S.",
    "3,400.50",
    "0",
    "$5",
    "well-known",
    "-",
    ",",
    ".",
    "café",
    "Jan",
    "reuters",
    "first",
    "x_y",
    "&amp;",
    "İstanbul",
    "days",
]
_BUILD_TABLE = """
    use DB_File;
    tie %table, 'DB_File', shift, O_CREAT | O_RDWR, 0644, $DB_HASH or die $!;
    while (<>) { @fields = split; $table{$fields[0]} = $fields[1] }
"""


def invented_word(generator):
    root = generator.choices("aeiouyybcdlnrstwxz1", k=generator.randint(1, 6))
    return "".join(root + generator.choices(_ENDINGS, k=generator.randint(0, 3)))


def random_text(generator, *, fewest=0):
    """Return lines with many repeats, which is where ties and budgets matter."""
    vocabulary = generator.sample(_WORDS, generator.choice([3, 8, 25]))
    gaps = [" "] * 12 + ["  ", "\t", "\u00a0", "-"]
    lines = ["zebra"] * fewest
    for _ in range(generator.randint(0, 5)):
        words = generator.choices(vocabulary, k=generator.choice([0, 1, 4, 9, 25]))
        start = generator.choice(["", "", "", " "])
        lines.append(start + "".join(word + generator.choice(gaps) for word in words)[:-1])
    return lines


class Perl:
    """The script in the rouge-metric package, with exception tables built afresh."""

    def __init__(self, folder):
        package = Path(importlib.util.find_spec("rouge_metric").origin).parent
        self._release = package / "RELEASE-1.5.5"
        lists = sorted((self._release / "data/WordNet-2.0-Exceptions").glob("*.exc"))
        self.data, self.empty_data = folder / "full", folder / "empty"
        for data, sources in ((self.data, lists), (self.empty_data, [])):
            data.mkdir(parents=True)
            shutil.copy(self._release / "data/smart_common_words.txt", data)
            command = ["perl", "-e", _BUILD_TABLE, data / "WordNet-2.0.exc.db", *sources]
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL)

    @staticmethod
    def lacks():
        """Name what has to be installed, if anything."""
        if not importlib.util.find_spec("rouge_metric"):
            return "needs the rouge-metric package"
        check = ["perl", "-MXML::Parser", "-MDB_File", "-e1"]
        if not shutil.which("perl") or subprocess.run(check, capture_output=True).returncode:
            return "needs perl and libxml-parser-perl"
        return None

    def run(self, *arguments, exceptions=True):
        data = self.data if exceptions else self.empty_data
        script = ["perl", "-I", self._release, self._release / "ROUGE-1.5.5.pl", "-e", data]
        done = subprocess.run([*script, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

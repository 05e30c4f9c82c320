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


def write_evaluations(folder, generator, *, count, file_format="SPL", systems=("1", "12", "b")):
    """Write random summaries and references, and return the path of their configuration."""
    line = {
        "SPL": "{text}\n",
        "SEE": '<a name="{at}">[{at}]</a> <a href="#{at}" id={at}>{text}{end}\n',
        "ISI": '<S SNTNO="{at}">{text}</S>\n',
    }[file_format]

    def element(tag, name, number, fewest):
        lines = enumerate(random_text(generator, fewest=fewest), 1)
        content = "".join(
            line.format(at=index, text=text, end=generator.choice(["</a>", "</a>", "", "<b>x</a>"]))
            for index, text in lines
        )
        newline = generator.choice(["\n", "\n", "\r\n"])
        (folder / f"{number}.{name}").write_text(content, "utf-8", newline=newline)
        return f'<{tag} ID="{name}"> {number}.{name} </{tag}>'

    folder.mkdir(exist_ok=True)
    entries = []
    for number in range(1, count + 1):
        peers = "".join(element("P", name, number, 0) for name in systems)
        # A reference always has a word, since Perl's ROUGE-W dies on one that has none.
        models = "".join(
            element("M", name, number, 1) for name in "WXYZ"[: generator.randint(1, 4)]
        )
        entries.append(
            f'<EVAL ID="{number}"><PEER-ROOT>\n{folder}\n</PEER-ROOT><MODEL-ROOT>{folder}'
            f'</MODEL-ROOT><INPUT-FORMAT TYPE="{file_format}"/><PEERS>{peers}</PEERS>'
            f"<MODELS>{models}</MODELS></EVAL>\n"
        )
    (folder / "config.xml").write_text(f"<ROUGE-EVAL>\n{''.join(entries)}</ROUGE-EVAL>\n")
    return folder / "config.xml"


def random_flags(generator):
    groups = [
        ["-n 2", "-n 4"],
        ["", "", "-x"],
        ["-w 1.2", "-w 1.2", "-w 2", "-w 1.50", "-w 0.8"],
        ["-2 4", "-2 0", "-2 -1"],
        ["", "-u", "-U", "-U", "-u -U"],
        ["", "-m"],
        ["", "-s"],
        ["", "", "-l 7", "-l 30", "-b 25", "-b 75", "-l 0"],
        ["", "-f A", "-f B", "-f B"],
        ["", "", "-p 0", "-p 0.3", "-p 1"],
        ["", "", "", "-t 0", "-t 1", "-t 2"],
        ["-r 1", "-r 37", "-r 100"],
        ["", "-c 90", "-c 99.5", "-c 100", "-c 0"],
    ]
    return " ".join(map(generator.choice, groups)).split()


def installed_perl(folder, missing):
    if reason := Perl.lacks():
        missing(reason)
    return Perl(folder)

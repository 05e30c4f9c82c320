"""A folder that stands in for an installation of ROUGE-1.5.5."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from sayso.compat.rouge.summary_files import read_bytes
from sayso.errors import InputError
from sayso.io.atomic import check_output, write_text

_HEADER = "#!/bin/sh\n# Written by `sayso rouge --make-home`.\n"


def make_home(folder: Path, options: Sequence[str]) -> None:
    """Perl hands a script over to the shell that its first line names, so `perl SCRIPT` works."""
    script, note = folder / "ROUGE-1.5.5.pl", folder / "data" / "README-sayso.txt"
    for path in (script, note):
        check_output(path)
    if script.exists() and not read_bytes(script).startswith(_HEADER.encode()):
        raise InputError(f"{script} exists, and sayso did not write it. Choose another folder.")
    command = shlex.join([sys.executable, "-P", "-m", "sayso", "rouge", *options])
    write_text(note, "pyrouge needs this folder. A smart_common_words.txt here is used for -s.\n")
    write_text(script, f'{_HEADER}exec {command} "$@"\n')
    script.chmod(0o755)


def has_empty_exception_table(folder: Path) -> bool:
    """Look for one of the table's words, which every database format stores as it is."""
    table = folder / "WordNet-2.0.exc.db"
    return table.is_file() and b"children" not in read_bytes(table)

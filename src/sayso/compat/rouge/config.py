"""Which files ROUGE-1.5.5 is to compare: its XML configuration, or its plain list."""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from sayso.compat.rouge.summary_files import known_format, read_bytes
from sayso.errors import InputError
from sayso.io import limits
from sayso.notices import notice


@dataclass(frozen=True)
class Evaluation:
    id: str
    file_format: str
    summaries: dict[str, Path]
    """By system."""
    references: list[Path]


def read_file_list(path: Path, file_format: str, system: str) -> list[Evaluation]:
    """Read lines that each name a summary and then its references."""
    file_format = known_format(file_format, "-z")
    evaluations: list[Evaluation] = []
    lines = read_bytes(path).removeprefix(codecs.BOM_UTF8).splitlines()
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith(b"#"):
            if b"\0" in line:
                raise InputError(f"{path}, line {number}: this is not UTF-8 text.")
            summary, *references = (Path(os.fsdecode(name)) for name in line.split())
            if not references:
                raise InputError(
                    f"{path}, line {number}: expected a summary's path and then its references'."
                )
            name = str(len(evaluations) + 1)
            evaluations.append(Evaluation(name, file_format, {system: summary}, references))
    return evaluations


def _named(parent: Element, tag: str) -> Iterator[Element]:
    return (element for element in parent.iter() if element.tag.rpartition("}")[2].upper() == tag)


@dataclass
class _Entry:
    """All the EVAL elements with one ID, which Perl merges."""

    place: str
    elements: list[Element] = field(default_factory=list)

    def _all(self, tag: str) -> list[Element]:
        found = [child for element in self.elements for child in _named(element, tag)]
        if not found:
            raise InputError(f"{self.place}: there is no {tag} element.")
        return found

    def _files(self, tag: str, root_tag: str) -> list[tuple[str, Path]]:
        root = (self._all(root_tag)[-1].text or "").strip()
        files = [(element.get("ID"), (element.text or "").strip()) for element in self._all(tag)]
        if not root or not all(key is not None and name for key, name in files):
            raise InputError(
                f"{self.place}: {root_tag} needs a folder, and each {tag} an ID and a file name."
            )
        if len(dict(files)) < len(files):
            notice(f"{self.place}: two {tag} elements share an ID. As in Perl, the last file wins.")
        return [(key or "", Path(f"{root}/{name}")) for key, name in files]

    def evaluation(self, name: str) -> Evaluation:
        file_format = known_format(self._all("INPUT-FORMAT")[-1].get("TYPE", ""), self.place)
        models = self._files("M", "MODEL-ROOT")
        latest = dict(models)
        summaries = dict(self._files("P", "PEER-ROOT"))
        return Evaluation(name, file_format, summaries, [latest[key] for key, _ in models])


def read_configuration(path: Path) -> list[Evaluation]:
    content = read_bytes(path)
    try:
        # Perl expands the file's own entities. expat limits how far they may grow.
        root = ElementTree.fromstring(content, forbid_entities=False)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        hint = "For a plain list of files, give -z SPL or -z SEE."
        if re.search("entit|ExternalReference", str(error)):
            hint = "Write the entities out. Those from outside the file are never read."
        raise InputError(f"{path}: cannot be read as XML ({error}). {hint}") from None
    level = [root]
    for _ in range(limits.DEEPEST_NESTING):
        level = [child for element in level for child in element]
    if level:
        raise InputError(f"{path}: {limits.TOO_DEEP}.")
    entries: dict[str, _Entry] = {}
    for element in _named(root, "EVAL"):
        if (name := element.get("ID")) is None:
            raise InputError(f"{path}: an EVAL element has no ID.")
        entries.setdefault(name, _Entry(f"{path}, EVAL {name}")).elements.append(element)
    return [entry.evaluation(name) for name, entry in entries.items()]

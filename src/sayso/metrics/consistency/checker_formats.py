"""Telling a published checker's kind from its config, and writing the input that it expects."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from sayso.errors import InputError, excerpt
from sayso.metrics.consistency.prompts import Prompt
from sayso.models.locate import ModelFiles

PAIR = "pair"
TEMPLATES = {
    "factcg": "{source}\n\nChoose your answer: based on the paragraph above can we conclude that "
    '"{response}"?\n\nOPTIONS:\n- Yes\n- No\nI think the answer is ',
    "minicheck": "{source}{eos}{response}",
}
# RAGTruth's prompts, which LettuceDetect's models were trained to read.
_QUESTION_PROMPT = Prompt(
    "Briefly answer the following question:\n{question}\nBear in mind that your response should "
    "be strictly based on the following {count} passages:\n{source}\nIn case the passages do not "
    "contain the necessary information to answer the question, please reply with: "
    '"Unable to answer based on given passages."\noutput:'
)
_SUMMARY_PROMPT = Prompt("Summarize the following text:\n{source}\noutput:")
_SUPPORTED = re.compile(r"entail|support|consistent|faithful|factual|grounded|(yes|true)$")
_UNSUPPORTED = re.compile(r"no(t|n|$|[ _-])|un|inconsistent|halluc|false$")


class Format(NamedTuple):
    tags_words: bool
    """Whether it is a token classifier. If not, it classifies a whole claim."""
    labels: Sequence[str]

    @property
    def supported(self) -> int:
        """The position of that label: by its name, or else as the published models have it."""
        for pattern, is_support in ((_SUPPORTED, True), (_UNSUPPORTED, False)):
            first, second = (bool(pattern.match(name)) for name in self.labels)
            if first != second:
                return int(second == is_support)
        return 0 if self.tags_words else 1


def format_of(files: ModelFiles) -> Format | None:
    """Read config.json. A model that is no classifier with two labels has no format."""
    config = json.loads((files.folder / "config.json").read_bytes())
    # transformers leaves out the names of two unnamed labels.
    names = config.get("id2label") or dict.fromkeys(range(config.get("num_labels", 2)), "")
    labels = [str(names[key]).strip().lower() for key in sorted(names)]
    architecture = "".join(config.get("architectures") or ())
    tags_words = architecture.endswith("ForTokenClassification")
    is_classifier = tags_words or architecture.endswith("ForSequenceClassification")
    return Format(tags_words, labels) if is_classifier and len(labels) == 2 else None


def tagger_prompt(passages: Sequence[str], question: str) -> str:
    source = "\n".join(f"passage {number}: {text}" for number, text in enumerate(passages, 1))
    prompt = _QUESTION_PROMPT if question else _SUMMARY_PROMPT
    return prompt.fill(question=question, count=str(len(passages)), source=source)


def read_template(given: str) -> Prompt | None:
    r"""Accept a known name, or a text in which `\n` is a line break. A pair has no template."""
    if given == PAIR:
        return None
    template = TEMPLATES.get(given, given.replace("\\n", "\n"))
    if set(re.findall(r"\{(\w+)\}", template)) - {"eos"} != {"source", "response"}:
        raise InputError(
            f"checker: template must be {', '.join(TEMPLATES)}, {PAIR}, or a text with {{source}} "
            f"and {{response}} and no other slot but {{eos}}, not {excerpt(given)}."
        )
    return Prompt(template)


def template_in_name(model: str) -> str | None:
    name = PurePath(model.partition("@")[0]).name.lower()
    return next((known for known in TEMPLATES if known in name), None)


def template_in_labels(files: ModelFiles, form: Format) -> str:
    """A guess would give scores that look right and mean little, so none is made."""
    if any(label.startswith("entail") for label in form.labels):
        return PAIR
    raise InputError(
        f"The name of {files.name} does not say how it reads a source and a claim. Give "
        f"checker:model=...:template=NAME, with {', '.join(TEMPLATES)}, {PAIR} or your own text."
    )

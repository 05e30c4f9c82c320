"""What the metrics that prompt a text-to-text model have in common."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sayso.errors import InputError, excerpt

UNREADABLE = "the model's vocabulary lacks the letters of this text"
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Prompt:
    template: str

    def fill(self, **texts: str) -> str:
        """Fill all slots at once, so that braces in a user's text stay text."""
        return _SLOT.sub(lambda slot: texts[slot[1]], self.template)

    @property
    def signature(self) -> str:
        return json.dumps(self.template, ensure_ascii=False)


def read_prompt(
    metric: str, given: str, presets: Mapping[str, str], slots: Collection[str]
) -> Prompt:
    r"""Accept a preset's name, or a template in which `\n` is a line break."""
    template = presets.get(given, given.replace("\\n", "\n"))
    if set(_SLOT.findall(template)) != set(slots):
        wanted = " and ".join(f"{{{slot}}}" for slot in slots)
        raise InputError(
            f"{metric}: prompt must be {' or '.join(presets)}, or a template with {wanted} and no "
            f"other slot, not {excerpt(given)}."
        )
    return Prompt(template)

"""OpenAI's Chat Completions and Responses APIs, and the servers that copy them."""

from sayso.io.logs.base import Fields, LogFormat, Part, Text, untrimmed


class OpenAI(LogFormat):
    def block(self, given: Fields) -> list[Part] | None:
        if given.get("type") == "refusal":
            return [Text(untrimmed(given.get("refusal") or given.get("text")))]
        return None

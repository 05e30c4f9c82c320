"""Asking an OpenAI-compatible server. The SDK does the retries, and obeys Retry-After."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from sayso.errors import InputError, SaysoError
from sayso.metrics.judges.prompt import JudgeTask
from sayso.metrics.judges.verdict import NoVerdict
from sayso.metrics.options import HIDDEN
from sayso.notices import notice

if TYPE_CHECKING:
    import openai

KEY_VARIABLE = "OPENAI_API_KEY"
_OPENAI = "https://api.openai.com/v1"
_SYSTEM_ROLE = "the system message"
_SAYS_SYSTEM_ROLE = re.compile(r"(?i)system\W+(role|message)|role\b.{0,40}\bsystem")
_SAYS_TOO_LONG = re.compile(r"(?i)context[ _](length|window|size)")
_ALSO_CALLED = {"json_schema": "response_format", "top_logprobs": "logprobs"}
_LONGEST_MESSAGE = 300


class Completion(NamedTuple):
    content: str
    tokens: list[dict[str, Any]]
    """With their log probabilities, if the server gave them."""
    input_tokens: int | None
    output_tokens: int | None
    fault: str | None
    """Why the content is no verdict."""


def named_address(base_url: str | None, key_variable: str) -> str | None:
    """Give the address that the user chose. Another service's key never goes to OpenAI's."""
    has_openai_key = key_variable == KEY_VARIABLE and os.environ.get(KEY_VARIABLE)
    address = base_url or os.environ.get("OPENAI_BASE_URL") or (_OPENAI if has_openai_key else None)
    if address and not re.fullmatch(r"https?://[^\s/?#]*[^\s/?#@:](/\S*)?", address):
        raise InputError("llm-judge: write the endpoint's address as in http://localhost:8000/v1.")
    return address and address.rstrip("/").removesuffix("/chat/completions")


def address_identity(address: str) -> str:
    """One model's name can mean different models on two servers. A path may hold a secret."""
    parts = urlsplit(address)
    place = parts.netloc.rpartition("@")[2] + parts.path
    return f"{parts.hostname}@{hashlib.sha256(place.encode()).hexdigest()[:8]}"


def _completion(text: str) -> Completion:
    try:
        reply = json.loads(text)
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        tokens = (choice.get("logprobs") or {}).get("content") or []
        counts = usage.get("prompt_tokens") or None, usage.get("completion_tokens")
    except (AttributeError, LookupError, TypeError, ValueError):
        raise NoVerdict("the server's reply is no chat completion; check base_url") from None
    fault = None
    if message.get("refusal") or finish == "content_filter":
        fault, content = "the judge refused", message.get("refusal") or content
    elif finish == "length":
        fault = "the verdict was cut off; raise max_tokens"
    return Completion(str(content), tokens, *counts, fault)


class Endpoint:
    def __init__(
        self, address: str, key_variable: str, parameters: Mapping[str, Any], **client: Any
    ) -> None:
        self._address, self._key_variable, self._client_options = address, key_variable, client
        self._host = urlsplit(address).netloc.rpartition("@")[2]
        self._key = os.environ.get(key_variable, "").strip()
        if not self._key and key_variable != KEY_VARIABLE:
            # Not quoted, since it may be the key itself.
            raise InputError("llm-judge: api_key_env must name a variable that is set to the key.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"llm-judge: {key_variable} holds characters that no key has.")
        self._parameters, self._refused = parameters, list[str]()
        self._has_answered = False

    @cached_property
    def _client(self) -> "openai.AsyncOpenAI":
        import openai

        # Local servers need no key, but the SDK does.
        key = self._key or "none"
        return openai.AsyncOpenAI(api_key=key, base_url=self._address, **self._client_options)

    def _request(self, task: JudgeTask, material: str, refused: list[str]) -> dict[str, Any]:
        material += task.closing
        messages = [{"role": "system", "content": task.text}, {"role": "user", "content": material}]
        if _SYSTEM_ROLE in refused:
            messages = [{"role": "user", "content": f"{task.text}\n\n{material}"}]
        schema = {"name": "verdict", "strict": True, "schema": task.schema}
        request = {**self._parameters, "messages": messages}
        request["response_format"] = {"type": "json_schema", "json_schema": schema}
        # Ollama knows only the older name, and OpenAI's reasoning models only the newer.
        if "max_tokens" in refused:
            request["max_completion_tokens"] = request["max_tokens"]
        return {
            name: value
            for name, value in request.items()
            if _ALSO_CALLED.get(name, name) not in refused
        }

    async def ask(self, task: JudgeTask, material: str) -> Completion:
        import openai

        refused = list(self._refused)
        while True:
            request = self._request(task, material, refused)
            try:
                reply = await self._client.post("/chat/completions", body=request, cast_to=str)
                break
            except openai.APIStatusError as error:
                if not (parameter := _refused_parameter(error, request)):
                    raise self._status_failure(error) from None
                refused.append(parameter)
            except openai.APIConnectionError as error:
                raise self._connection_failure(error) from None
        # Only now is it plain that the fault lay with these parameters, and not with the row.
        self._refused, self._has_answered = list(dict.fromkeys(self._refused + refused)), True
        for name in refused:
            notice(f"llm-judge: {self._host} refused {name}, so the requests do without it.")
        completion = _completion(reply)
        return completion._replace(content=self._without_key(completion.content))

    def _without_key(self, text: str) -> str:
        """A short key is a placeholder, which may well occur in ordinary words."""
        return text.replace(self._key, HIDDEN) if len(self._key) >= 8 else text

    def _connection_failure(self, error: Exception) -> Exception:
        cause = type(error.__cause__).__name__
        if cause in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return SaysoError(
                f"llm-judge: no server answers at {self._host} ({cause}). Check base_url, and that "
                "the server is running. Finished rows are in the cache."
            )
        return NoVerdict(
            "no answer in time; raise timeout" if "Timeout" in cause else "the connection broke"
        )

    def _status_failure(self, error: "openai.APIStatusError") -> Exception:
        status = error.status_code
        said = f"HTTP {status}: {self._without_key(_message_of(error))[:_LONGEST_MESSAGE]}"
        # Once a row has been judged, these statuses are about some other row.
        is_first = not self._has_answered
        if status == 401 or (status == 403 and is_first):
            sent = f"the key in {self._key_variable}" if self._key else "a request with no key"
            return InputError(
                f"llm-judge: {self._host} refused {sent} (HTTP {status}). Set "
                f"{self._key_variable}, or name another variable with api_key_env."
            )
        if status == 402 or "insufficient_quota" in (error.code, error.type):
            return SaysoError(
                f"llm-judge: the account's quota is spent ({said}). Add credit and run again: "
                "finished rows are in the cache."
            )
        if is_first and (status in (404, 405, 501) or error.code == "model_not_found"):
            return InputError(
                f"llm-judge: {self._host} has no such model or address ({said}). Check model, and "
                "base_url, which usually ends in /v1."
            )
        return NoVerdict(said)


def _message_of(error: "openai.APIStatusError") -> str:
    body = error.body
    text = body.get("message") or body.get("detail") or body if isinstance(body, dict) else body
    return " ".join(str(text or "").split())


def _refused_parameter(error: "openai.APIStatusError", request: Mapping[str, Any]) -> str | None:
    """Go by the error's `param`, or else by the first parameter that its message names."""
    message = _message_of(error)
    if error.status_code not in (400, 403, 422) or _SAYS_TOO_LONG.search(f"{error.code} {message}"):
        return None
    for word in re.findall(r"\w+", f"{error.param} {message}"):
        if (name := _ALSO_CALLED.get(word, word)) in request and name not in ("model", "messages"):
            return str(name)
    has_role = len(request["messages"]) > 1
    return _SYSTEM_ROLE if has_role and _SAYS_SYSTEM_ROLE.search(message) else None

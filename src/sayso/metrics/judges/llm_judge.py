"""`llm-judge`: an LLM's grade by a rubric."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Annotated

from sayso.errors import InputError, require
from sayso.metrics.base import Score
from sayso.metrics.faithfulness.metric import Faithfulness
from sayso.metrics.judges import prompt
from sayso.metrics.judges.endpoint import (
    KEY_VARIABLE,
    Completion,
    Endpoint,
    address_identity,
    named_address,
)
from sayso.metrics.judges.rubric import built_in_rubrics, load_rubric
from sayso.metrics.judges.verdict import NoVerdict, expected_grade, grade_in, read_verdict
from sayso.metrics.options import OptionFile, Setting
from sayso.metrics.remote import FirstStage, RemoteMetric
from sayso.metrics.signature import signature_of
from sayso.notices import notice
from sayso.records import Record

_BYTES_A_TOKEN, _USUAL_VERDICT_TOKENS = 4, 80
_SMALLEST_CONTEXT = 512
_LONGEST_QUOTE = 500


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _estimated_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_A_TOKEN)


def _fewest_tokens(text: str) -> float:
    """No tokenizer needs much less than a token a word, or one for four Chinese characters."""
    return 0.9 * max(len(text.split()), sum(character >= "\u3040" for character in text) / 4)


def is_clear(local: float, doubt: float) -> bool:
    return abs(local - 0.5) > doubt


class LLMJudge(RemoteMetric):
    name = "llm-judge"
    description = "An LLM's grade by a rubric, from any OpenAI-compatible endpoint."
    uses: tuple[str, ...] = ("context", "source", "references")
    range = (0.0, 1.0)
    flag_threshold = 0.5
    typical = "0 is the rubric's worst grade, and 1 its best. Check a rubric with `sayso meta`."
    parts: tuple[str, ...] = ("stated", "weighted")
    citation = "Weighting by probability: Liu et al., G-Eval, EMNLP 2023"
    scores_without_source = True

    rubric: Annotated[OptionFile, "A built-in rubric's name, or a TOML file."] = "helpfulness"
    model: Annotated[str | None, "The judge, as the endpoint names it."] = None
    base_url: Annotated[
        Setting[str | None],
        "The endpoint, such as http://localhost:8000/v1. Or set OPENAI_BASE_URL.",
    ] = None
    api_key_env: Annotated[Setting[str], "The variable that holds the key."] = KEY_VARIABLE
    weighted: Annotated[bool, "Weight the grades by their probabilities, where given."] = True
    cascade: Annotated[bool, "Let the local `faithfulness` decide the clear rows."] = False
    doubt: Annotated[float, "In a cascade, the judge sees local scores this close to 0.5."] = 0.25
    input_price: Annotated[Setting[float | None], "The price of a million tokens sent."] = None
    output_price: Annotated[Setting[float | None], "The price of a million tokens written."] = None
    max_tokens: Annotated[Setting[int], "The longest verdict, with any reasoning."] = 2048
    timeout: Annotated[Setting[float], "Seconds to wait for a verdict."] = 120.0
    retries: Annotated[Setting[int], "Further tries after a rate limit or a server's fault."] = 3

    def configure(self, fields: Collection[str]) -> None:
        self._check_options()
        self._rubric = rubric = load_rubric(self.rubric)
        self._task = prompt.grading_task(rubric)
        self._address = named_address(self.base_url, self.api_key_env)
        self.needs, self.uses = tuple(dict.fromkeys(["response", *rubric.needs])), rubric.uses
        self.level, self.flag_threshold = rubric.level, rubric.threshold
        if self.cascade:
            if "source" not in rubric.needs or rubric.threshold != 0.5:
                raise InputError(
                    "llm-judge: a cascade is for rubric=faithfulness, or for a file with needs = "
                    '["source"] and the default threshold.'
                )
            require("torch", purpose="A cascade")
            local = Faithfulness()
            local.configure(fields)
            self.uses = tuple(dict.fromkeys([*self.uses, *local.uses]))
            self._first_stage = FirstStage(
                local, self._decided_locally, ("cascade", "doubt", "local")
            )

    def _check_options(self) -> None:
        prices = [price for price in (self.input_price, self.output_price) if price is not None]
        if not self.model:
            raise InputError(
                "llm-judge needs a model, as in llm-judge:rubric=helpfulness:model=NAME."
            )
        if len(prices) == 1 or (self.max_cost is not None and not prices):
            raise InputError(
                "llm-judge: to count the cost, give both input_price and output_price, each for a "
                "million tokens."
            )
        if min(self.max_tokens, self.timeout) <= 0 or min([self.retries, self.doubt, *prices]) < 0:
            raise InputError(
                "llm-judge: max_tokens and timeout must be above 0, and retries, doubt and the "
                "prices not below it."
            )

    def prepare(self, records: Iterable[Record]) -> None:
        """A dry run does not come here, so it needs neither the SDK nor an endpoint."""
        require("openai", purpose="llm-judge")
        if not self._address:
            raise InputError(
                "llm-judge sends your texts to a server, and none is named. Give base_url=URL, or "
                f"set OPENAI_BASE_URL. For OpenAI's own, set {KEY_VARIABLE}."
            )
        parameters = {"model": self.model, "temperature": 0, "max_tokens": self.max_tokens}
        parameters |= {"logprobs": True, "top_logprobs": 20} if self.weighted else {}
        self._endpoint = Endpoint(
            self._address,
            self.api_key_env,
            parameters,
            timeout=self.timeout,
            max_retries=self.retries,
        )

    def signature_details(self) -> Mapping[str, object]:
        shown = [self._task, self._rubric.level, sorted({*self._rubric.needs, *self._rubric.uses})]
        stage = self._first_stage
        cascade = (
            {"local": _digest(str(signature_of(stage.metric)))}
            if stage
            else {"cascade": None, "doubt": None}
        )
        return {
            # A file counts by what it says, wherever it lies.
            "rubric": self.rubric if self.rubric in built_in_rubrics() else "file",
            "prompt": _digest(shown),
            "endpoint": self._address and address_identity(self._address),
            **cascade,
        }

    def _decided_locally(self, local: Score) -> Score | None:
        if (
            local.value is None
            or local.cut
            or local.warning
            or not is_clear(local.value, self.doubt)
        ):
            return None
        how = "decided by the local faithfulness, and not sent to the judge"
        return Score(local.value, warning=how, note=f"{how.capitalize()}.")

    def _material(self, record: Record) -> str:
        shown = record.only(["response", *self._rubric.needs, *self._rubric.uses])
        return prompt.fenced(prompt.sections_of(shown))

    def _priced(self, sent: int, written: int) -> Score:
        cost = None
        if self.input_price is not None and self.output_price is not None:
            cost = (sent * self.input_price + written * self.output_price) / 1e6
        usage = {"requests": 1, "input_tokens": sent, "output_tokens": written}
        return Score(None, usage=usage, cost=cost)

    def estimate_call(self, record: Record) -> Score:
        sent = _estimated_tokens(self._task.text + self._material(record) + self._task.closing)
        return self._priced(sent, min(_USUAL_VERDICT_TOKENS, self.max_tokens))

    async def score_record(self, record: Record) -> Score:
        material = self._material(record)
        try:
            reply = await self._endpoint.ask(self._task, material)
        except NoVerdict as fault:
            return Score(None, reason=str(fault), failed=True)
        sent, read = self._task.text + material + self._task.closing, reply.input_tokens
        if read is None or reply.output_tokens is None:
            notice("llm-judge: the server does not count tokens, so usage and cost are estimates.")
        paid = self._priced(
            read or _estimated_tokens(sent), reply.output_tokens or _estimated_tokens(reply.content)
        )
        is_cut = read is not None and max(read, _SMALLEST_CONTEXT) < _fewest_tokens(sent)
        try:
            if is_cut:
                raise NoVerdict("the server cut the prompt; give it a longer context window")
            if reply.fault:
                raise NoVerdict(reply.fault)
            return replace(self._verdict(reply, material), usage=paid.usage, cost=paid.cost)
        except NoVerdict as fault:
            note = reply.content[:_LONGEST_QUOTE]
            return replace(paid, reason=str(fault), cut=is_cut, note=note, failed=True)

    def _verdict(self, reply: Completion, material: str) -> Score:
        rubric = self._rubric
        written, reason = read_verdict(reply.content, "score", material)
        grade = grade_in(written, rubric.grades)
        mean = expected_grade(reply.tokens, grade, rubric.grades) if self.weighted else None
        parts = {"stated": rubric.share(grade), "weighted": float(mean is not None)}
        if mean is not None:
            return Score(rubric.share(mean), parts, note=reason)
        warning = "the server gave no usable probabilities, so the stated grade is not weighted"
        return Score(
            parts["stated"], parts, warning=warning if self.weighted else None, note=reason
        )


class PairJudge(LLMJudge):
    """The same judge, choosing between two responses. A score is 1 if the first shown wins."""

    name = ""  # It is not in the catalogue.
    parts = ()

    @classmethod
    def like(cls, judge: LLMJudge) -> "PairJudge":
        """Take a configured judge's options."""
        if judge.cascade:
            raise InputError("llm-judge: a cascade grades single responses, not pairs.")
        pair = cls()
        vars(pair).update(vars(judge), name=judge.name, needs=("response",), uses=(), level="turn")
        pair.weighted, pair._task = False, prompt.choosing_task(judge._rubric)
        return pair

    def pair_record(self, first: Record, second: Record) -> Record:
        fields = ["response", *self._rubric.needs, *self._rubric.uses]
        return Record(prompt.fenced_pair(first.only(fields), second.only(fields)))

    def _material(self, record: Record) -> str:
        return record.response

    def _verdict(self, reply: Completion, material: str) -> Score:
        winner, reason = read_verdict(reply.content, "winner", material)
        if (value := {"a": 1.0, "b": 0.0, "tie": 0.5}.get(str(winner).strip().lower())) is None:
            raise NoVerdict("the verdict names no winner")
        return Score(value, note=reason)

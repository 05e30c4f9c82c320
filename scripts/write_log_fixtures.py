"""Have each tool's own package save one conversation, for tests/fixtures/logs.

Run it in an environment of its own, with the packages that the folder's README lists:

    python scripts/write_log_fixtures.py [NAME...]

The clients get canned answers from a transport in this process, so no service is called.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "logs"
PROMPT, QUESTION, THOUGHT = "Be brief.", "Where is order 7?", "I should look it up."
TOOL, ARGUMENTS, RESULT, ANSWER = "get_order", {"id": 7}, "Order 7 shipped.", "It has shipped."
REFERENCE, PASSAGE = "It shipped.", "Orders ship daily."
os.environ |= {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "RAGAS_DO_NOT_TRACK": "true",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
}


def save(name, *rows):
    (FOLDER / name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def canned(*bodies):
    import httpx2

    left = list(bodies)
    return httpx2.Client(
        transport=httpx2.MockTransport(lambda request: httpx2.Response(200, json=left.pop(0)))
    )


def completion(**message):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def chat_with_a_tool():
    from openai import OpenAI

    function = {"name": TOOL, "arguments": json.dumps(ARGUMENTS)}
    call = {"id": "call_1", "type": "function", "function": function}
    answers = canned(completion(tool_calls=[call]), completion(content=ANSWER))
    create = OpenAI(api_key="none", http_client=answers).chat.completions.create
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": QUESTION}]
    messages.append(create(model="m", messages=messages).choices[0].message.model_dump())
    messages.append({"role": "tool", "tool_call_id": "call_1", "content": RESULT})
    return messages, create(model="m", messages=messages)


def openai():
    from openai.types.responses import Response

    messages, reply = chat_with_a_tool()
    save("openai_chat.jsonl", {"messages": [*messages, reply.choices[0].message.model_dump()]})
    save("openai_completion.jsonl", {"messages": messages, **reply.model_dump()})
    request = {"model": "m", "messages": messages}
    save("openai_pair.jsonl", {"request": request, "response": reply.model_dump()})

    def response(*output):
        known = {"id": "r", "object": "response", "created_at": 0, "model": "m", "tools": []}
        known |= {"parallel_tool_calls": True, "tool_choice": "auto", "instructions": PROMPT}
        return Response.model_validate({**known, "output": output}).model_dump()

    thought = {"type": "reasoning", "id": "t"}
    thought["summary"] = [{"type": "summary_text", "text": THOUGHT}]
    call = {"type": "function_call", "call_id": "call_1", "name": TOOL}
    text = {"type": "output_text", "text": ANSWER, "annotations": []}
    said = {"type": "message", "id": "a", "role": "assistant", "status": "completed"}
    items = [
        {"role": "user", "content": [{"type": "input_text", "text": QUESTION}]},
        *response(thought, {**call, "arguments": json.dumps(ARGUMENTS)})["output"],
        {"type": "function_call_output", "call_id": "call_1", "output": RESULT},
    ]
    save(
        "openai_responses.jsonl", {"input": items, **response(thought, said | {"content": [text]})}
    )


def anthropic():
    from anthropic.types import Message, MessageParam
    from pydantic import TypeAdapter

    def reply(*content):
        known = {"id": "a", "type": "message", "role": "assistant", "model": "m"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        return Message.model_validate({**known, "content": content, "usage": usage}).model_dump()

    source = {"type": "text", "media_type": "text/plain", "data": PASSAGE}
    asked = [{"type": "document", "source": source}, {"type": "text", "text": QUESTION}]
    asking = TypeAdapter(MessageParam)
    list(asking.validate_python({"role": "user", "content": asked})["content"])
    thought = {"type": "thinking", "thinking": THOUGHT, "signature": "s"}
    call = reply(thought, {"type": "tool_use", "id": "u", "name": TOOL, "input": ARGUMENTS})
    result = {"type": "tool_result", "tool_use_id": "u", "content": RESULT}
    messages = [
        {"role": "user", "content": asked},
        {"role": "assistant", "content": call["content"]},
        {"role": "user", "content": [result]},
    ]
    last = reply(*({"type": "text", "text": text} for text in ("It has ", "shipped", ".")))
    save("anthropic.jsonl", {"system": PROMPT, "messages": messages, **last})


def gemini():
    from google.genai import types

    part, content = types.Part, types.Content
    history = [
        content(role="user", parts=[part(text=QUESTION)]),
        content(role="model", parts=[part.from_function_call(name=TOOL, args=ARGUMENTS)]),
        content(parts=[part.from_function_response(name=TOOL, response={"output": RESULT})]),
    ]
    last = content(role="model", parts=[part(text=THOUGHT, thought=True), part(text=ANSWER)])
    prompt = content(parts=[part(text=PROMPT)])
    contents = [one.model_dump(mode="json") for one in (*history, last)]
    save("gemini.jsonl", {"system_instruction": prompt.model_dump(), "contents": contents})
    wire = {"mode": "json", "by_alias": True, "exclude_none": True}
    reply = types.GenerateContentResponse(candidates=[types.Candidate(content=last)])
    request = {"contents": [one.model_dump(**wire) for one in history]}
    request["systemInstruction"] = prompt.model_dump(**wire)
    save("gemini_pair.jsonl", {"request": request, "response": reply.model_dump(**wire)})


def langchain_messages():
    from langchain_core import messages

    return [
        messages.SystemMessage(PROMPT),
        messages.HumanMessage(QUESTION),
        messages.AIMessage("", tool_calls=[{"name": TOOL, "args": ARGUMENTS, "id": "call_1"}]),
        messages.ToolMessage(RESULT, tool_call_id="call_1"),
        messages.AIMessage(ANSWER, additional_kwargs={"reasoning_content": THOUGHT}),
    ]


def langchain():
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict

    log = langchain_messages()
    blocks = [{"type": one.type, "content": one.content_blocks} for one in log]
    forms = [[one.model_dump() for one in log], messages_to_dict(log), dumpd(log), blocks]
    save("langchain.jsonl", *({"messages": form} for form in forms))


def ragas():
    from ragas.dataset_schema import EvaluationDataset, MultiTurnSample, SingleTurnSample
    from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage

    call = ToolCall(name=TOOL, args=ARGUMENTS)
    log = [HumanMessage(content=QUESTION), AIMessage(content="", tool_calls=[call])]
    log += [ToolMessage(content=RESULT), AIMessage(content=ANSWER)]
    several = MultiTurnSample(user_input=log, reference=REFERENCE, reference_tool_calls=[call])
    one = SingleTurnSample(
        user_input=QUESTION,
        response=ANSWER,
        reference=REFERENCE,
        retrieved_contexts=[RESULT],
        retrieved_context_ids=[3, 1],
        reference_context_ids=[1],
    )
    for name, sample in (("ragas_turns", several), ("ragas", one)):
        EvaluationDataset([sample]).to_jsonl(FOLDER / f"{name}.jsonl")
        EvaluationDataset([sample]).to_csv(FOLDER / f"{name}.csv")


def deepeval():
    from deepeval import evaluate
    from deepeval.dataset import ConversationalGolden, EvaluationDataset, Golden
    from deepeval.evaluate import AsyncConfig, DisplayConfig
    from deepeval.metrics import BaseConversationalMetric, ExactMatchMetric
    from deepeval.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn

    class Constant(BaseConversationalMetric):
        threshold, score, success, __name__ = 0.5, 1.0, True, "Constant"

        def measure(self, test_case, *args, **kwargs):
            return self.score

        async def a_measure(self, test_case, *args, **kwargs):
            return self.score

        def is_successful(self):
            return True

    call = ToolCall(name=TOOL, input_parameters=ARGUMENTS, output=RESULT)
    used = {"retrieval_context": [RESULT], "tools_called": [call]}
    case = {"input": QUESTION, "actual_output": ANSWER, "expected_output": REFERENCE, **used}
    case |= {"context": [PASSAGE], "expected_tools": [call]}
    turns = [Turn(role="user", content=QUESTION), Turn(role="assistant", content=ANSWER, **used)]
    goldens = {
        "deepeval_goldens": Golden(**case),
        "deepeval_turns": ConversationalGolden(scenario="An order", turns=turns),
    }
    for name, golden in goldens.items():
        for kind in ("json", "jsonl", "csv"):
            EvaluationDataset([golden]).save_as(kind, str(FOLDER), name)
    runs = {
        "deepeval_run": (LLMTestCase(**case), ExactMatchMetric()),
        "deepeval_turns_run": (ConversationalTestCase(turns=turns), Constant()),
    }
    for name, (test_case, metric) in runs.items():
        display = DisplayConfig(results_folder=name, print_results=False, show_indicator=False)
        evaluate(
            [test_case], [metric], display_config=display, async_config=AsyncConfig(run_async=False)
        )
        [written] = Path(name).glob("*.json")
        shutil.copy(written, FOLDER / f"{name}.json")


def promptfoo():
    Path("bot.js").write_text(
        f"module.exports = class {{ id() {{ return 'bot' }} "
        f"async callApi() {{ return {{output: '{ANSWER}'}} }} }}"
    )
    test = {"vars": {"query": QUESTION, "context": RESULT}}
    test["assert"] = [{"type": "equals", "value": REFERENCE, "metric": "exact"}]
    config = {"prompts": ["{{context}} {{query}}", "{{query}}"], "tests": [test]}
    Path("config.json").write_text(json.dumps(config | {"providers": ["file://bot.js"]}))
    names = ["promptfoo.json", "promptfoo.jsonl"]
    command = ["promptfoo", "eval", "-c", "config.json", "--no-cache", "-o", *names]
    subprocess.run(command, check=False, env=os.environ | {"PROMPTFOO_CONFIG_DIR": "state"})
    for name in names:
        shutil.copy(name, FOLDER)


def traced(name, instrumentor, run):
    """Save spans as the collector's file exporter does, and as the console exporter does."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    instrumentor.instrument(tracer_provider=provider)
    with provider.get_tracer("shop").start_as_current_span("POST /chat"):
        run()
    instrumentor.uninstrument()
    spans = exporter.get_finished_spans()
    save(f"{name}.jsonl", *(MessageToDict(encode_spans([span])) for span in spans))
    console = "".join(span.to_json() + "\n" for span in spans)
    (FOLDER / f"{name}_console.json").write_text(console, "utf-8")


def opentelemetry():
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

    traced("otel_genai", OpenAIInstrumentor(), chat_with_a_tool)


def openinference():
    from langchain_core.documents import Document
    from langchain_core.language_models import FakeMessagesListChatModel
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import RunnableLambda
    from openinference.instrumentation import using_session
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from openinference.instrumentation.openai import OpenAIInstrumentor

    class Search(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return [Document(PASSAGE, id="d1")]

    def retrieve_and_answer():
        *log, reply = langchain_messages()
        model = FakeMessagesListChatModel(responses=[reply])
        chain = Search() | RunnableLambda(lambda documents: log[:2]) | model | StrOutputParser()
        with using_session("s1"):
            chain.invoke(QUESTION)

    traced("openinference", OpenAIInstrumentor(), chat_with_a_tool)
    traced("openinference_rag", LangChainInstrumentor(), retrieve_and_answer)


WRITERS = (
    openai,
    anthropic,
    gemini,
    langchain,
    ragas,
    deepeval,
    promptfoo,
    opentelemetry,
    openinference,
)

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for write in WRITERS:
            if write.__name__ in sys.argv[1:] or not sys.argv[1:]:
                write()

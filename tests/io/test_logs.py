"""Each tool's log, read from files that its own package wrote."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from support.ratings import noticed
from support.reading import load_rows, records, save, save_rows

import sayso
from sayso import Record
from sayso.errors import InputError
from sayso.records import ALL_FIELDS, ToolCall, user_turns

LOGS = Path(__file__).parents[1] / "fixtures" / "logs"
QUESTION, ANSWER, RESULT = "Where is order 7?", "It has shipped.", "Order 7 shipped."
REFERENCE, PASSAGE, PROMPT = "It shipped.", "Orders ship daily.", "Be brief."
CALL = ToolCall("get_order", {"id": 7}, RESULT)
CHAT = Record(ANSWER, QUESTION, RESULT, tool_calls=[CALL], instructions=PROMPT)
AS_JSON = json.dumps({"output": RESULT})
GEMINI = replace(CHAT, source=AS_JSON, tool_calls=[replace(CALL, result=AS_JSON)])
CASE = replace(CHAT, references=REFERENCE, expected_tools=[CALL], instructions="")
TURNS = replace(CHAT, source=[RESULT, RESULT], instructions="")
RAG = Record(ANSWER, QUESTION, RESULT, REFERENCE)
BY_NAMES = {
    "openai_chat": [CHAT],
    "openai_completion openai_pair openai_responses": [replace(CHAT, system="m")],
    "anthropic": [replace(CHAT, source=[PASSAGE, RESULT], system="m")],
    "gemini gemini_pair": [GEMINI],
    "langchain": [CHAT] * 4,
    "ragas": [replace(RAG, retrieved_ids=["3", "1"], relevant_ids="1")],
    "ragas_turns": [replace(CASE, expected_tools=[replace(CALL, result=None)])],
    "deepeval_goldens deepeval_run": [CASE],
    "deepeval_turns deepeval_turns_run": [TURNS],
    "promptfoo": [replace(RAG, system=f"bot, prompt {number}") for number in (1, 2)],
    "otel_genai openinference": [replace(CHAT, system="m")],
    "openinference_rag": [replace(CHAT, source=PASSAGE, tool_calls=(), retrieved_ids="d1")],
}
EXPECTED = {name: found for names, found in BY_NAMES.items() for name in names.split()}
FILES = sorted(path.name for path in LOGS.iterdir() if path.suffix != ".md")


def read(data, **options):
    found = records(data, needed=ALL_FIELDS, **options)
    return [replace(record, id=None, item=None) for record in found]


def expected_of(name):
    return EXPECTED[Path(name).stem.removesuffix("_console")]


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_its_package_writes_it(name):
    found = read(LOGS / name)
    assert found == expected_of(name)
    assert user_turns(found[0].context) == [QUESTION]


@pytest.mark.parametrize("output", ["out.csv", "out.json"])
@pytest.mark.parametrize("name", FILES)
def test_its_scored_output_reads_the_same(name, output):
    rows = sayso.score(LOGS / name, "length", output=output, resamples=20).rows
    assert {row["length"] for row in rows} == {3}
    assert read(output) == expected_of(name)


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".jsonl")])
def test_its_rows_in_python_or_as_one_json_document(name):
    rows = load_rows(LOGS / name)
    assert read(rows) == expected_of(name)
    assert read(save("in.json", json.dumps(rows if rows[1:] else rows[0]))) == expected_of(name)


@pytest.mark.parametrize("name", ["openai_responses.jsonl", "gemini.jsonl", "langchain.jsonl"])
def test_its_reasoning_can_be_kept(name):
    kept = {record.response for record in read(LOGS / name, keep_reasoning=True)}
    assert kept == {f"I should look it up.\n{ANSWER}"}


def says(role, content):
    return {"role": role, "content": content}


def shared(role, value):
    return {"from": role, "value": value}


ASKED, SAID = says("user", "Q"), says("assistant", "A")
OUTPUT = [
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "A"}]}
]
CALLED = Record("A", "Q", "ok", tool_calls=[ToolCall("f", {"a": 1}, "ok")])
CALL_TEXT = '{"name": "f", "arguments": {"a": 1}}'
ITEMS = [
    ASKED,
    {"type": "function_call", "name": "f", "arguments": '{"a": 1}', "call_id": "c"},
    {"type": "function_call_output", "call_id": "c", "output": "ok"},
]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"input": "Q", "output": OUTPUT}, Record("A", "Q")),
        ({"input": ITEMS, "output": OUTPUT}, CALLED),
        ({"input": ITEMS, "output": "A"}, CALLED),
        ({"input": [ASKED, SAID], "output": "B"}, Record("B", ["Q", "A"])),
        (
            {
                "input": "Q",
                "output": [{"type": "file_search_call", "results": [{"text": "P"}]}, *OUTPUT],
            },
            Record("A", "Q", "P", tool_calls=[ToolCall("file_search", {})]),
        ),
        ({"custom_id": "1", "response": {"body": {"choices": [{"message": SAID}]}}}, Record("A")),
        ({"question": "Q", "choices": ["a", "b"], "response": "A"}, Record("A", "Q")),
        (
            {
                "messages": [
                    {"role": r, "parts": [{"text": t}]} for r, t in (("user", "Q"), ("model", "A"))
                ]
            },
            Record("A", "Q"),
        ),
        (
            {"messages": [{"type": "human", "content": "Q"}, {"type": "ai", "content": "A"}]},
            Record("A", "Q"),
        ),
        (
            {
                "messages": [
                    {"speaker": s, "utterance": t} for s, t in (("USER", "Q"), ("SYSTEM", "A"))
                ]
            },
            Record("A", "Q"),
        ),
        (
            {"messages": [says("system", "i"), ASKED, says("system", "j")], "response": "A"},
            Record("A", "Q", instructions="i\n\nj"),
        ),
        *(
            (
                {
                    "conversations": [
                        shared("human", "Q"),
                        call,
                        shared("observation", "ok"),
                        shared("gpt", "A"),
                    ]
                },
                CALLED,
            )
            for call in (
                shared("function_call", CALL_TEXT),
                shared("gpt", f"<tool_call>\n{CALL_TEXT}\n</tool_call>"),
            )
        ),
        ({"conversations": [ASKED, SAID], "summary": "S"}, Record("S")),
        (
            {"system": PROMPT, "model": "m", "messages": [ASKED, SAID]},
            Record("A", "Q", system="m", instructions=PROMPT),
        ),
        ({"system": "small bot", "messages": [ASKED, SAID]}, Record("A", "Q", system="small bot")),
        (
            {"input": "Q", "actual_output": "A", "context": ["P"], "retrieval_context": None},
            Record("A", "Q", "P"),
        ),
        (
            {
                "testCases": [{"input": "Q", "actualOutput": "A", "retrievalContext": ["P"]}],
                "conversationalTestCases": [],
                "metricsScores": [{"metric": "Faithfulness", "scores": [1.0]}],
            },
            Record("A", "Q", "P"),
        ),
    ],
)
def test_other_ways_to_save_a_conversation(row, expected):
    assert read(save_rows("in.jsonl", [row])) == [expected]
    assert read(save("in.json", json.dumps(row))) == [expected]


def test_a_call_that_failed_or_only_asked_for_a_tool_is_not_scored_by_an_earlier_reply():
    outputs = (OUTPUT, [], None, ITEMS[1:2])
    found = sayso.score(
        [{"input": [ASKED, SAID, ASKED], "output": output} for output in outputs], "length"
    )
    assert [row["length"] for row in found.rows] == [1, 0, 0, 0]
    assert noticed(found, "row 4: the model only calls a tool")


def test_several_choices_are_refused_until_one_is_named():
    rows = [
        {"messages": [ASKED], "choices": [{"message": SAID}, {"message": says("assistant", "B")}]}
    ]
    with pytest.raises(InputError, match="row 1, column 'choices': there are 2 choices"):
        read(rows)
    assert read(rows, map={"response": "choices.1.message"}) == [Record("B", "Q")]


def test_a_deepeval_run_with_both_kinds_of_case_keeps_both_and_their_scores():
    single, several = (
        json.loads((LOGS / f"deepeval_{name}.json").read_bytes()) for name in ("run", "turns_run")
    )
    run = single | {"conversationalTestCases": several["conversationalTestCases"]}
    rows = sayso.score({"testRunData": run}, "length").rows
    assert [(row["length"], row.get("Exact Match"), row.get("Constant")) for row in rows] == [
        (3, 0, None),
        (3, None, 1),
    ]


def test_promptfoo_prompts_pair_by_their_test():
    first, second = records(LOGS / "promptfoo.json")
    assert first.item == second.item is not None


def span(trace, end, attributes, parent=None):
    context = {"trace_id": trace, "span_id": end}
    return {"context": context, "parent_id": parent, "end_time": end, "attributes": attributes}


def model_span(trace, end, question, answer, **more):
    messages = {
        f"gen_ai.{side}.messages": [{"role": role, "parts": [{"type": "text", "content": text}]}]
        for side, role, text in (("input", "user", question), ("output", "assistant", answer))
    }
    return span(trace, end, messages | {"gen_ai.conversation.id": "s"}, **more)


def test_the_reply_of_a_trace_is_the_one_that_the_user_got():
    chain = {"openinference.span.kind": "CHAIN", "input.value": "Q", "output.value": "A"}
    search = {"gen_ai.operation.name": "retrieval"}
    spans = [
        span(
            "t", "1", search | {"gen_ai.retrieval.documents": '[{"id": "d", "content": "P"}]'}, "4"
        ),
        model_span("u", "2", "Q2", "A2"),
        model_span("t", "3", "Is A safe?", "safe", parent="4"),
        model_span("t", "2", "Use P. Q", "A", parent="4"),
        span("t", "4", chain),
        span("health", "5", {}),
    ]
    assert read(spans) == [Record("A", "Q", "P", retrieved_ids="d"), Record("A2", "Q2")]
    found = sayso.score(spans, "length")
    for said in ("1 other model call", "left out 1 trace", "--map item=session"):
        assert noticed(found, said)


def test_a_tool_call_and_its_reply_in_two_traces_are_one_row():
    text = (LOGS / "otel_genai_console.json").read_text("utf-8")
    spans = json.loads("[" + text.replace("}\n{", "},{") + "]")
    spans[0]["context"]["trace_id"] = "another"
    assert read(spans) == EXPECTED["otel_genai"]


def test_spans_without_content_are_refused_with_the_cause():
    with pytest.raises(InputError, match="capture of message content"):
        read([span("t", "1", {"gen_ai.operation.name": "chat"})])


def test_a_span_stays_a_row_if_its_attribute_is_named_as_the_response():
    spans = [span("t", end, {"output.value": end}) for end in "12"]
    found = sayso.score(spans, "length", map={"response": "attributes.output.value"})
    assert len(found.rows) == 2

import hashlib
import json
import pickle

import pytest
from support.ratings import noticed
from support.reading import records, save, save_rows

import sayso
from sayso import Record
from sayso.errors import InputError
from sayso.records import ALL_FIELDS, ToolCall, Turn, is_given, user_turns
from sayso.scoring.cache import record_keys
from sayso.scoring.spool import RecordSpool


def read(data, **options):
    return records(data, needed=ALL_FIELDS, **options)


def says(role, content, **more):
    return {"role": role, "content": content, **more}


def calls(key, name, arguments="{}"):
    return {"id": key, "type": "function", "function": {"name": name, "arguments": arguments}}


AGENT = [
    says("system", "Be brief."),
    says("user", "Weather?"),
    says("assistant", None, tool_calls=[calls("0", "weather")]),
    says("tool", "Rain", tool_call_id="0"),
    says("assistant", "Rain."),
    says("developer", "Be kind."),
    says("user", "Cancel A and B"),
    says(
        "assistant",
        "Let me try.",
        tool_calls=[calls("1", "cancel", '{"id": "A"}'), calls("2", "cancel", '{"id": "B"}')],
    ),
    says("tool", "too late", tool_call_id="2"),
    says("tool", "done", tool_call_id="1"),
    says("assistant", "Only A is cancelled."),
]


def test_each_reply_has_its_own_calls_with_the_results_known_by_then():
    first, preamble, last = read([{"messages": AGENT}], unit="turns")
    assert (first.instructions, last.instructions) == ("Be brief.", "Be brief.\n\nBe kind.")
    assert first.tool_calls == (ToolCall("weather", {}, "Rain"),)
    assert [call.result for call in preamble.tool_calls] == [None, None]
    assert last.tool_calls == (
        ToolCall("cancel", {"id": "A"}, "done"),
        ToolCall("cancel", {"id": "B"}, "too late"),
    )
    assert last.source == ("Rain", "too late", "done")
    assert user_turns(last.context) == ["Weather?", "Cancel A and B"]


@pytest.mark.parametrize("start", [0, 6])
def test_expected_calls_meet_the_calls_that_end_a_log(start):
    log = [*AGENT[start:7], says("assistant", None, tool_calls=[calls("1", "cancel")])]
    [record] = read([{"messages": log, "expected_tools": ["cancel"]}])
    assert record.tool_calls == (ToolCall("cancel", {}),)
    assert record.expected_tools == (ToolCall("cancel"),)


@pytest.mark.parametrize(
    "cell",
    [
        [{"name": "f", "arguments": {"a": 1, "b": True}}],
        {"name": "f", "args": {"b": True, "a": 1}},
        [calls("1", "f", '{"a": 1, "b": true}')],
        '[{"name": "f", "inputParameters": {"a": 1, "b": true}}]',
        "[{'name': 'f', 'input_parameters': {'a': 1, 'b': True}}]",
    ],
)
@pytest.mark.parametrize(
    ("column", "field"),
    [
        ("tool_calls", "tool_calls"),
        ("toolsCalled", "tool_calls"),
        ("Expected Tools", "expected_tools"),
        ("reference_tool_calls", "expected_tools"),
        ("expected_tool_calls", "expected_tools"),
    ],
)
def test_calls_in_a_column(cell, column, field):
    assert getattr(read([{column: cell}])[0], field) == (ToolCall("f", {"a": 1, "b": True}),)


def test_calls_compare_by_their_arguments_as_json():
    assert len({ToolCall("f", {"a": 1}), ToolCall("f", '{"a":1}'), ToolCall("f", {"a": True})}) == 2
    assert ToolCall("f", '{"a": ').arguments == '{"a": '


def test_expecting_no_call_differs_from_not_saying():
    class Expected(sayso.Metric):
        name, needs = "n", ("expected_tools",)

        def score(self, records):
            return [len(record.expected_tools) for record in records]

    rows = [{"expected_tools": cell} for cell in (None, [], "[]", "", "a, b")]
    assert [row["n"] for row in sayso.score(rows, Expected).rows] == [None, 0, 0, None, 2]


@pytest.mark.parametrize("cell", [[3, 10], ["3", "10"], "[3, 10]", "[ 3 10]", "3, 10", [3.0, 10.0]])
def test_passage_ids(cell):
    [record] = read([{"retrieved_context_ids": cell, "referenceContextIds": cell}])
    assert record.retrieved_ids == record.relevant_ids == ("3", "10")


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"prompt": "a\nb", "actualOutput": "r"}, Record("r", "a\nb")),
        ({"instruction": "q", "retrievalContext": ["p"]}, Record("", "q", "p")),
        ({"prompt": "p", "instruction": "i", "question": "q"}, Record("", "q")),
        ({"prompt": "p", "instruction": "i"}, Record("", "p")),
        ({"response": "r", "actualOutput": "x"}, Record("r")),
        ({"prompt": "p", "responses": "r", "contexts": ["q"]}, Record("r", "q")),
        ({"prompt": "p", "response": "r", "messages": AGENT[1:2]}, Record("r", "Weather?")),
        ({"response": "r", "tool_calls": 3}, Record("r")),
        ({"tool_calls": "a", "tools_called": "b"}, Record(tool_calls="a")),
        ({"system_prompt": "Be brief."}, Record(instructions="Be brief.")),
    ],
)
def test_the_newer_names_never_make_a_file_ambiguous(row, expected):
    assert read([row]) == [expected]


def test_a_broken_list_of_calls_is_refused_only_if_it_is_read():
    rows = [{"response": "r", "tool_calls": '[{"name": "f"'}]
    assert records(rows) == [Record("r")]
    with pytest.raises(InputError, match=r"row 1, column 'tool_calls': .* broken list"):
        read(rows)


FULL = Record(
    "r",
    tool_calls=[{"name": "f", "arguments": {"a": [1]}, "result": "ok"}],
    expected_tools=[],
    instructions="i",
    retrieved_ids=[1, 2],
    relevant_ids="a",
    columns={"language": "fr"},
)


def test_a_record_survives_workers_the_spool_and_a_file():
    spool = RecordSpool()
    for _ in range(2049):
        spool.append(FULL)
    sayso.score([FULL], "length", output="out.csv")
    [saved] = records("out.csv", needed=[*ALL_FIELDS, "language"])
    for copy in (pickle.loads(pickle.dumps(FULL)), spool[0], saved):
        assert copy == FULL
        assert hash(copy) == hash(FULL)
        assert is_given(copy.expected_tools)


def test_the_fields_key_the_cache_only_where_declared():
    released = json.dumps(["r", [], [], [], None, None, None]).encode()
    [key] = record_keys([FULL.only(["response"])])
    assert key == hashlib.blake2b(released, digest_size=16).digest()
    names = ["response", *ALL_FIELDS[7:], "language"]
    assert len(set(record_keys(FULL.only(["response", name]) for name in names))) == len(names)


def test_a_metric_asks_for_any_column_by_name():
    def fits(response, max_words, instructions="unset"):
        return (len(response.split()) <= int(max_words)) + len(instructions)

    path = save("in.csv", "response,Max Words\na b,1\na b,2\na b,\n")
    rows = sayso.score(path, fits).rows
    assert [row["fits"] for row in rows] == [5, 6, None]
    assert rows[2]["fits.reason"] == "no max_words"
    with pytest.raises(InputError, match="no column 'max_words' for fits"):
        sayso.score([{"response": "a"}], fits)


class Grounded(sayso.Metric):
    name = "g"
    needs, uses = ("response", "source"), ("instructions", "tool_calls", "context")
    scores_without_source = True

    def score(self, records):
        return [len(record.source) for record in records]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([{"response": "r", "source": cell} for cell in ([], "", ["a"])], [0, 0, 1]),
        ([{"response": "r", "instructions": cell} for cell in ("i", "")], [0, None]),
        ([{"messages": [*AGENT[index:2], AGENT[4]]} for index in (0, 1)], [0, None]),
        ([{"messages": [*AGENT[1:3], says("tool", ""), AGENT[4]]}], [0]),
        ([Record("r", source=[])], [0]),
    ],
)
def test_a_metric_can_take_rows_with_an_empty_source(rows, expected):
    assert [row["g"] for row in sayso.score(rows, Grounded).rows] == expected


def test_a_file_with_no_evidence_at_all_is_still_refused():
    with pytest.raises(InputError, match="g needs a source column"):
        sayso.score([{"response": "r", "question": "q"}], Grounded)


def test_a_plugin_keeps_its_own_option_or_method_of_that_name():
    class WithOption(Grounded):
        scores_without_source: bool = True

    class WithMethod(Grounded):
        def scores_without_source(self):
            return []

    for metric in (WithOption(), WithOption(scores_without_source=False), WithMethod()):
        [row] = sayso.score([{"response": "r", "source": []}], metric).rows
        assert row["g.reason"] == "no source"


@pytest.mark.parametrize(
    ("speakers", "expected"),
    [
        ([None, None, None, None], "13"),
        (["Customer", "agent", "human", "agent"], "02"),
        (["user", "system", None], "02"),
        (["A", "B", "B", "A"], "03"),
        (["Ann", "Bob", "bot"], "01"),
        (["bot"], ""),
        ([], ""),
    ],
)
def test_user_turns(speakers, expected):
    assert user_turns(
        [Turn(str(index), speaker) for index, speaker in enumerate(speakers)]
    ) == list(expected)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>\nHm.\n</think>\nYes.", "Yes."),
        ("Hm, so.\n</think>\n\nYes.", "Yes."),
        ("<think>The match starts at noon", ""),
        ("<Thinking>Hm</Thinking>Yes.<thinking>Or</thinking> No.", "Yes.\nNo."),
        ("<think>Use the `x <reasoning>a</reasoning> and </think>Yes `y`.", "Yes `y`."),
        ("<reasoning>Hm</reasoning>\n<answer>Yes.</answer>", "Yes."),
        ("[THINK]Hm[/THINK]Yes.", "Yes."),
        (
            "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final"
            "<|message|>Yes.<|return|>",
            "Yes.",
        ),
        ("Strip `<think>` first.", None),
        ("It ends at the </think> tag.", None),
        ("Put it between <think> and </think>.", None),
        ("```xml\n<think>Hm</think>\n```", None),
        ("I think 1 < 2.", None),
    ],
)
def test_reasoning_is_left_out_of_every_kind_of_input(text, answer):
    log = [says("user", "Q"), says("assistant", text)]
    for data in ([{"response": text}], [Record(text)], [{"messages": log}]):
        assert records(data)[0].response == (text if answer is None else answer)
        assert records(data, keep_reasoning=True)[0].response == text


@pytest.mark.parametrize(
    "thought",
    [{"type": "thinking", "thinking": "Hm"}, {"type": "reasoning", "text": "Hm"}],
)
def test_reasoning_parts(thought):
    blocks = [thought, {"type": "text", "text": "Yes."}]
    for row in ({"response": blocks}, {"messages": [says("assistant", blocks)]}):
        assert records([row])[0].response == "Yes."
        assert records([row], keep_reasoning=True)[0].response == "Hm\nYes."


def test_the_notice_and_the_flag_for_reasoning(cli):
    rows = [{"response": "a"}, {"response": "<think> b c </think> a"}, {"response": "<think> a"}]
    found = sayso.score(rows, "length")
    assert [row["length"] for row in found.rows] == [1, 1, 0]
    assert found.rows[1]["response"] == rows[1]["response"]
    assert noticed(found, "reasoning is left out in 2 rows (first on row 2)")
    save_rows("in.jsonl", rows)
    kept = cli("score", "in.jsonl", "-m", "length", "--keep-reasoning", "--json")
    assert kept.json["results"][0]["value"] > 2
    assert "reasoning" not in kept.err


def test_a_dialogue_in_a_context_column_loses_its_reasoning_too():
    row = {"context": ["Q", "<think>a b c</think>Yes", "Q"], "response": "No"}
    assert sayso.score([row], "length", unit="dialogue").rows[0]["length"] == 1


def test_adjacent_text_blocks_are_joined_as_they_are():
    blocks = [{"type": "text", "text": text} for text in ("It is not ", "4", "0 euros", ".")]
    for row in ({"response": blocks}, {"messages": [says("assistant", blocks)]}):
        assert records([row]) == [Record("It is not 40 euros.")]


def test_a_refusal_part_is_the_reply():
    log = [says("assistant", [{"type": "refusal", "refusal": "I cannot."}])]
    assert records([{"messages": log}]) == [Record("I cannot.")]

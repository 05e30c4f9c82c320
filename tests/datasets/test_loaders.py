"""Each loader on a small file. P2 to P8 are faults of DialEvalMetrics' loaders."""

import json

import pytest
from support.public_data import columns, put

import sayso
from sayso.datasets.catalogue import DATASETS


def load(name, *contents):
    """Run a loader on stand-ins for its first files, which no checksum would pass."""
    dataset = DATASETS.get(name)
    paths = [put(file.path, text) for file, text in zip(dataset.files, contents, strict=False)]
    return list(dataset.load(paths))


def texts(row):
    return [turn["text"] for turn in row["context"]]


DSTC6 = """U: my order is late
S: which order ?
U: [1] of two
S_1 [4, 5] sorry about that
S_2 [1,1,4]
Ref [5, 5] we will look into it

U: thanks
S_1 [3] ok
S_2 [2] no
Ref you are welcome"""


@pytest.mark.parametrize("ending", ["", "\n", "\n\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_p8_dstc6_keeps_its_last_block(ending, newline):
    put("dstc6/human_rating_scores.txt", (DSTC6 + ending).replace("\n", newline))
    rows = sayso.load_dataset("dstc6")
    assert columns(rows, "item", "system", "response", "overall", "references") == [
        ("0", "1", "sorry about that", 4.5, ["we will look into it"]),
        ("0", "2", "", 2, ["we will look into it"]),
        ("1", "1", "ok", 3, ["you are welcome"]),
        ("1", "2", "no", 2, ["you are welcome"]),
    ]


def test_p7_dstc6_systems_do_not_share_a_context_list():
    first, second, *_ = load("dstc6", DSTC6)
    first["context"].append({"text": "added"})
    assert texts(second) == ["my order is late", "which order ?", "[1] of two"]
    assert [turn["speaker"] for turn in second["context"]] == ["user", "system", "user"]


def test_a_dstc6_file_in_another_layout_is_refused(cli):
    put("dstc6/human_rating_scores.txt", "U: hi\nno ratings here\nRef hello\n")
    error = cli("bench", "dstc6", "-m", "bleu", status=2).err
    assert "human_rating_scores.txt is not laid out as expected" in error
    assert "no ratings here" in error


def test_p6_dstc9_takes_the_last_system_turn_whole():
    transcript = "User: hi\nSystem: \nUser: well?\nSystem: one\ntwo: User: x\nUser: bye\n"
    raters = [
        {"context": transcript, "human (overall)": 2, "error recovery": "N/A"},
        {"context": transcript, "human (overall)": 5, "error recovery": 3},
        {"context": "User: a\nSystem: b\n", "human (overall)": 1, "error recovery": "N/A"},
    ]
    rows = load("dstc9", json.dumps(raters))
    assert texts(rows[0]) == ["hi", "well?"]
    assert columns(rows, "system", "response", "overall", "error_recovery") == [
        ("chatbot1", "one\ntwo: User: x", 3.5, 3),
        ("chatbot1", "b", 1, None),
    ]


def test_p2_p3_fed_has_the_reply_once_and_no_made_up_rating():
    ratings = {"Overall": [4, "N/A (unsure)", 1], "Error recovery": ["N/A (no errors)"]}
    shared = {"system": "Meena", "annotations": ratings}
    entries = json.dumps(
        [
            shared | {"context": "User: Hi!", "response": "System: At 5:30."},
            shared | {"context": "User: Hi!\nSystem: Hello.\nUser: Bye."},
        ]
    )
    [turn], [dialogue] = load("fed-turn", entries), load("fed-dialogue", entries)
    assert (texts(turn), turn["response"]) == (["Hi!"], "At 5:30.")
    assert (texts(dialogue), dialogue["response"]) == (["Hi!"], "Hello.")
    assert columns([turn], "overall", "overall_raters", "error_recovery") == [(2.5, [4, 1], None)]


def test_p4_engage_groups_ratings_by_query_and_reply():
    content = 'query,response,human_score,x\r\nq,NA,1,"0.1\n"\r\nq,b,5,\r\np,b,2,\r\nq,NA,2,\r\n'
    rows = load("engage", content)
    assert columns(rows, "context", "response", "overall") == [
        (["p"], "b", 2),
        (["q"], "NA", 1.5),
        (["q"], "b", 5),
    ]


def test_holistic_has_ten_ratings_and_no_header():
    ratings = "1,1,1,1,1,2,2,2,2,2\n"
    [coherence] = load("holistic", f'007,"well, hi",hello,{ratings}')
    [fluency] = load("holistic-fluency", f"8,hello,{ratings}")
    assert columns([coherence], "id", "context", "coherence") == [("007", ["well, hi"], 1.5)]
    assert (fluency["response"], fluency["fluency"], "context" in fluency) == ("hello", 1.5, False)


@pytest.mark.parametrize(
    ("fact", "source"), [("your persona: a\nyour persona: b\n", ["a", "b"]), ("_nofact\n", [])]
)
def test_usr_makes_the_original_reply_the_reference(fact, source):
    replies = [
        {"model": "Original Ground Truth", "response": "gold\n", "Overall": [5, 5, 5]},
        {"model": "Argmax", "response": "mine\n", "Overall": [1, 2, 3], "Uses Knowledge": [0, 0]},
    ]
    entry = {"context": "hi \n yes \n\n", "fact": fact, "responses": replies}
    [row] = load("usr-personachat", json.dumps([entry]))
    assert (row["context"], row["source"], row["references"]) == (["hi", "yes"], source, ["gold"])
    assert columns([row], "system", "response", "overall", "uses_knowledge") == [
        ("Argmax", "mine", 2, 0)
    ]


def test_grade_lines_up_its_files_or_fails():
    judgements = json.dumps(
        [
            {"Dataset": corpus, "DialogModel": "transformer_generator", "HumanScores": scores}
            for corpus, scores in (("convai2", "[5]"), ("dailydialog_EVAL", "[1, 2, 2]"))
        ]
    )
    [row] = load("grade-dailydialog", judgements, "a|||b\n", "reply\n", "gold\n", "1.67\n")
    assert columns([row], "context", "response", "references", "coherence", "coherence_raters") == [
        (["a", "b"], "reply", ["gold"], 1.67, [1, 2, 2])
    ]
    with pytest.raises(ValueError, match="zip"):
        load("grade-dailydialog", judgements, "a|||b\n", "reply\nextra\n", "gold\n", "1.67\n")


def test_q2_labels_are_one_for_consistent():
    head, cells = ",episode_idx,round,topic,message,knowledge,gold", "0,3,1,t,,k,g"
    files = (f"{head},response\n{cells},{reply}\n" for reply in ("right", "wrong"))
    assert columns(load("q2-responses", *files), "response", "label", "context", "item") == [
        ("right", 1, [], "3-1"),
        ("wrong", 0, [], "3-1"),
    ]
    cross = f"{head},dodeca_response,memnet_response,dodeca_label,memnet_label\n{cells},d,m,1,0\n"
    assert columns(load("q2-cross", cross), "system", "response", "label") == [
        ("dodeca", "d", 0),
        ("memnet", "m", 1),
    ]


def test_summeval_keeps_experts_and_crowd_apart():
    entry = {"id": "a", "model_id": "M8", "text": "t", "references": ["r", "s"], "decoded": "d"}
    entry["expert_annotations"] = [{"relevance": 2}, {"relevance": 3}]
    entry["turker_annotations"] = [{"relevance": 5}]
    rows = load("summeval", [entry])
    assert columns(rows, "relevance", "crowd_relevance", "references") == [(2.5, 5, ["r", "s"])]


def test_realsumm_rates_by_the_share_of_content_units():
    [row] = load("realsumm", "id1", "doc", "<t> One . </t> <t> Two . </t>", "sum", "1\t0\t0\t0")
    assert columns([row], "item", "system", "references", "coverage") == [
        ("id1", "abs_bart_out", ["One .\nTwo ."], 0.25)
    ]

import json
from io import BytesIO, TextIOWrapper
from pathlib import Path

import pytest
from support.tiny_training import write_corpus

import sayso
from sayso.errors import InputError
from sayso.notices import collecting
from sayso.text.typed import as_typed
from sayso.training.corpus import RATING, read_corpora, read_corpus
from sayso.training.dialogues import CorpusDialogue, exchanges
from sayso.training.rated_sets import RatedSets
from sayso.training.splits import split


def read(name, text, human=None, **settings):
    Path(name).write_text(text)
    return read_corpus(name, settings, human)


@pytest.mark.parametrize(
    ("tokenised", "typed"),
    [
        ("I don ’ t know .", "I don't know."),
        ("i have n't , and i 'm  sorry !", "i haven't, and i'm sorry!"),
        ("You are right.But why ?", "You are right. But why?"),
        ("See example.com, or 3.5 'stars'.", "See example.com, or 3.5 'stars'."),
    ],
)
def test_tokenised_text_is_put_back_as_typed(tokenised, typed):
    assert as_typed(tokenised) == typed


@pytest.mark.parametrize(
    ("text", "licence"),
    [
        ("Tea ? __eou__ Yes , please . __eou__\n", "CC BY-NC-SA"),
        ('{"context": ["Tea?"], "positive_responses": ["Yes, please.", "No."]}', "DailyDialog"),
        (
            '[{"persona": ["x"], "dialogue": [["__SILENCE__", "Tea?"], ["Yes, please.", ""]]}]',
            "MIT",
        ),
        (
            '{"t": {"article_url": "", "content": [{"message": "Tea?", "agent": "1"}, '
            '{"message": "Yes, please."}]}}',
            "CDLA",
        ),
        (
            "Dialog_ID,Type,Actor,Text\n1,situation,none,Thirst\n1,utterance,speaker,Tea?\n"
            '1,utterance,listener,"Yes, please."\n',
            "makers' terms",
        ),
        ('query,reply\nTea?,"Yes, please."\n', "not stated"),
    ],
)
def test_each_layout_is_recognised_by_its_content(text, licence):
    corpus = read("corpus", text)
    assert [one.turns for one in corpus.dialogues] == [("Tea?", "Yes, please.")]
    assert licence in corpus.licence


def test_a_chat_log_loses_its_instructions_and_joins_a_speakers_turns():
    roles = ["system", "user", "user", "assistant"]
    log = {"messages": [{"role": r, "content": f"m{n}"} for n, r in enumerate(roles)]}
    assert read("log.jsonl", json.dumps(log)).dialogues[0].turns == ("m1 m2", "m3")


def test_ratings_are_read_and_a_blank_is_unrated():
    dialogues = read("r.csv", "context,response,stars\na,b,4\nc,d,\n", "stars").dialogues
    assert [one.ratings.get(RATING) for one in dialogues] == [4, None]


@pytest.mark.parametrize(
    ("text", "human", "message"),
    [
        ("response\nHello\n", None, "context"),
        ("context,response\nHello,\n", None, "no conversation of two turns"),
        ("context,response,stars\na,b,4/5\n", "stars", "line 2, column 'stars'"),
        ("context,response\na,b\n", "stars", "no column 'stars'"),
        ('[{"persona": [], "dialogue": 3}]', None, "starts like a file of PersonaChat"),
    ],
)
def test_a_bad_corpus_is_explained(text, human, message):
    with pytest.raises(InputError, match=message):
        read("corpus.csv", text, human)


def ratings(corpus):
    return [one.ratings.get(RATING) for one in corpus.dialogues]


def test_ratings_take_the_decimal_mark_of_their_own_column():
    text = 'context,response,stars,cost\nHi,Hello,"3,5",0.5\nBye,See you,"1,250",0.5\n'
    assert ratings(read("corpus.csv", text, "stars")) == [3.5, 1.25]


def test_other_ratings_are_read_as_a_column_too(caplog):
    text = "context;response;Engaging;label;relevant\nHi;Yes;1,250;good;4/5\nHo;No;2,5;bad;3\n"
    found = [one.ratings for one in read("corpus.csv", text).dialogues]
    assert found == [{"engaging": 1.25}, {"engaging": 2.5}]
    assert ("line 2, column 'relevant'" in caplog.text, "'label'" in caplog.text) == (True, False)


def test_an_unrated_file_in_a_folder_leaves_the_others_their_ratings():
    Path("logs").mkdir()
    Path("logs/a.csv").write_text("context,response,stars\nHi,Hello,4\n")
    Path("logs/b.csv").write_text("context,response\nBye,See you\n")
    with collecting() as notices:
        assert ratings(read_corpus("logs", {}, "stars")) == [4, None]
    assert notices == [
        "Part of logs has no column 'stars', so it is read as unrated conversations."
    ]


def test_unrated_standard_input_is_read_once_beside_a_rated_file(monkeypatch):
    Path("a.csv").write_text("context,response,stars\nHi,Hello,4\n")
    monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(b"context,response\nBye,See you\n")))
    assert list(map(ratings, read_corpora(["a.csv", "-"], {}, "stars"))) == [[4], [None]]


def test_facts_go_with_the_last_speakers_turns():
    found = exchanges([CorpusDialogue(("a", "b", "c", "d"), facts=("f",))])
    assert found == [(("a",), "b", ("f",)), (("a", "b"), "c", ()), (("a", "b", "c"), "d", ("f",))]


def test_replies_to_one_context_stay_on_one_side_of_the_split():
    dialogues = [CorpusDialogue((f"{'q' * n}?", reply)) for n in range(1, 80) for reply in "ab"]
    parts = split(dialogues, seed=0)
    contexts = [{one.turns[0] for one in part} for part in parts]
    assert sum(map(len, parts)) == 158
    assert [len(some) for some in contexts] == [57, 11, 11]
    assert len(set.union(*contexts)) == 79
    assert split(dialogues[::-1], seed=0)[2][0].turns[0] == parts[2][0].turns[0]
    assert split(dialogues, seed=1) != parts
    with pytest.raises(InputError, match="only 2 different conversations"):
        split(dialogues[:4], seed=0)


def squeezed(text):
    return "".join(letter for letter in text.lower() if letter.isalpha())


def test_no_rated_reference_survives_in_the_empathetic_corpus(shared_data):
    """Its sources note says that it holds every reference of GRADE's set."""
    corpus = read_corpus(str(shared_data / "corpora/empathetic_dialogues"), {}).dialogues
    rows = sayso.load_dataset("grade-empathetic")
    references = {text for row in rows if len(text := squeezed(row["references"][0])) > 25}
    rated = RatedSets()
    before = {squeezed(turn) for one in corpus for turn in one.turns}
    after = {squeezed(turn) for one in corpus if not rated.holding(one) for turn in one.turns}
    assert len(references & before) > 100
    assert not references & after
    assert len(after) > 0.98 * len(before)


def test_train_removes_rated_dialogues_and_says_so_on_the_card(cli, tiny, shared_data):
    rated = [
        {"context": row["context"], "response": "Something else."}
        for row in sayso.load_dataset("usr-topicalchat")[:7]
    ]
    own, mixed = write_corpus(Path("own.jsonl")), write_corpus(Path("rated.jsonl"), rated)
    flags = ["--corpus", own, "--corpus", mixed, "--epochs", 1, "--examples", 20]
    cli("train", f"bert-ruber:model={tiny.encoder}", *flags, "-o", "out")
    card = json.loads(Path("out/card.json").read_text())
    assert [(one["dialogues"], one["removed"]) for one in card["corpora"]] == [(60, 0), (0, 7)]
    assert sum(card["dialogues"].values()) == 60


def long_turn(*numbers):
    return f"this is a long turn about {' or '.join('a' * (n + 1) for n in numbers)} and more"


def test_a_stock_greeting_neither_joins_chats_nor_marks_them_as_rated(shared_data):
    greeting = "What would you like to talk about?"
    rows = [{"context": [greeting, long_turn(n)], "response": "Fine."} for n in range(40)]
    dialogues = read_corpus(str(write_corpus(Path("chats.jsonl"), rows)), {}).dialogues
    assert list(map(len, split(dialogues, seed=0))) == [30, 5, 5]
    rated = RatedSets()
    assert rated.holding(CorpusDialogue((greeting, "Fine.")))
    assert not any(map(rated.holding, dialogues))


def test_sliding_windows_of_one_conversation_stay_together():
    rows = [
        {"context": [long_turn(chat, 50 + at + n) for n in (0, 1, 2)], "response": f"{chat}"}
        for chat in range(20)
        for at in (4, 0, 2, 6)
    ]
    dialogues = read_corpus(str(write_corpus(Path("rows.jsonl"), rows)), {}).dialogues
    chats = [{one.turns[-1] for one in part} for part in split(dialogues, seed=0)]
    assert list(map(len, chats)) == [16, 2, 2]

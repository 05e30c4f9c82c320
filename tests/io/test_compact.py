from pathlib import Path

import pytest
from support.ratings import noticed
from support.reading import chat, load_rows, records, save_rows

import sayso
from sayso.errors import InputError


def chats(messages):
    return [chat(*(f"{name} says word {index}" for index in range(messages))) for name in "abc"]


def written(rows, name="out.jsonl", **options):
    return sayso.score(rows, "length", unit="turns", output=name, resamples=20, **options)


def test_ten_times_the_turns_write_at_most_twelve_times_the_bytes():
    sizes = []
    for messages in (10, 100):
        written(chats(messages), compact=True)
        sizes.append(Path("out.jsonl").stat().st_size)
    assert sizes[1] <= 12 * sizes[0]


@pytest.mark.parametrize(
    ("messages", "compact", "told"), [(100, False, True), (100, True, False), (10, False, False)]
)
def test_the_flag_is_suggested_only_where_it_would_help(messages, compact, told):
    assert bool(noticed(written(chats(messages), compact=compact), "Add --compact")) is told


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_a_compact_file_reads_back_turn_by_turn(name):
    written(chats(6), name, compact=True)
    assert records(name) == records(chats(6), unit="turns")


def test_a_sample_keeps_the_logs_of_its_rows():
    rows = written(chats(6), compact=True, sample=4).rows
    assert [record.response for record in records("out.jsonl")] == [
        row["turn_text"] for row in rows
    ]


def test_sorted_rows_find_their_logs_and_a_lost_log_is_an_error(cli):
    save_rows("in.jsonl", chats(6))
    cli("score", "in.jsonl", "-m", "length", "--unit", "turns", "--compact", "-o", "out.jsonl")
    rows = load_rows("out.jsonl")
    assert records(rows[::-1]) == records(chats(6), unit="turns")[::-1]
    with pytest.raises(InputError, match="row 3: the log is blank"):
        records(rows[:2] + rows[4:])


def test_the_flag_is_refused_where_it_would_do_nothing():
    with pytest.raises(InputError, match="--compact shortens"):
        sayso.score(chats(2), "length", output="out.csv", compact=True)

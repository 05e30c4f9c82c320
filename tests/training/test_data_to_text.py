"""The labels are checked by reading each source afresh, with none of the generator's code."""

import ast
import json
import re
from collections import Counter

import pytest

from sayso.training.faithfulness.data_to_text import described_records

DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


@pytest.fixture(scope="module")
def rows():
    return described_records(4000, seed=0)


def parsed(source):
    try:
        return json.loads(source)
    except ValueError:
        return ast.literal_eval(source)


def flattened(record):
    flat = {}
    for key, value in record.items():
        flat[key.lower().replace("_", "")] = value
        flat |= flattened(value) if isinstance(value, dict) else {}
    return flat


def listings(rows):
    for row in rows:
        if row.domain == "business" and row.source.startswith("{"):
            yield row, flattened(parsed(row.source))


def kind_at(row, match, group=0):
    start, end = match.span(group)
    return next((kind for a, b, kind in row.errors if a < end and start < b), None)


def test_a_seed_fixes_the_rows():
    assert described_records(40, seed=3) == described_records(40, seed=3)
    assert described_records(40, seed=3) != described_records(40, seed=4)


def test_the_mix_of_rows(rows):
    assert len(rows) == 4000
    assert 0.45 < sum(bool(row.errors) for row in rows) / len(rows) < 0.55
    assert {len(row.errors) for row in rows} == {0, 1, 2, 3}
    assert {row.source[0] for row in rows} == {"{", "[", "|"}
    domains = Counter(row.domain for row in rows)
    assert len(domains) >= 12
    assert 0.31 < domains["business"] / len(rows) < 0.39


def test_spans_are_ordered_whole_words(rows):
    for row in rows:
        last = 0
        for start, end, kind in row.errors:
            assert last <= start < end <= len(row.response)
            assert row.response[start:end] == row.response[start:end].strip()
            assert not row.response[start - 1 : start].isalpha()
            assert not row.response[end : end + 1].isalpha()
            assert kind in ("contradicted", "not in the source")
            last = end


def test_no_template_is_left_in_the_text(rows):
    for row in rows:
        assert not re.search(r"[{}<>|~\[\]=\x00-\x09]|  |\bNone\b", row.question + row.response), (
            row
        )


def test_lists_and_tables_have_three_to_eight_rows_of_the_same_columns(rows):
    for row in rows:
        if row.source.startswith("|"):
            shapes = [line.count("|") for line in row.source.splitlines()][2:]
        elif row.source.startswith("["):
            shapes = [tuple(record) for record in parsed(row.source)]
        else:
            continue
        assert 3 <= len(shapes) <= 8
        assert len(set(shapes)) == 1


def test_a_rating_is_marked_just_when_it_differs(rows):
    seen = Counter()
    for row, record in listings(rows):
        true = next(
            record[k] for k in ("businessstars", "stars", "rating", "averagerating") if k in record
        )
        if match := re.search(r"(?:rating of|is rated) (\d(?:\.\d)?) ", row.response):
            wrong = float(match[1]) != true
            assert kind_at(row, match, 1) == ("contradicted" if wrong else None), row
            seen[wrong] += 1
    assert min(seen[True], seen[False]) > 5


def test_a_flag_is_marked_by_its_value(rows):
    # With an s the verb asserts; without, it stands under "does not".
    claim = r"\b(?:take|accept|allow|welcome)(s?) (reservations|credit cards|dogs)"
    seen = Counter()
    for row, record in listings(rows):
        for match in re.finditer(claim, row.response):
            word = match[2].replace(" ", "")
            true = next((value for key, value in record.items() if word in key), None)
            expected = {None: "not in the source", bool(match[1]): None}.get(true, "contradicted")
            assert kind_at(row, match) == expected, row
            seen[expected] += 1
    assert len(seen) == 3


def opening_times(record):
    week = record.get("hours") or record.get("openinghours") or {}
    times = {day[:3].lower(): re.findall(r"(\d+):(\d+)", str(hours)) for day, hours in week.items()}
    return {day: [(int(h), int(m)) for h, m in pair] for day, pair in times.items() if pair}


def test_a_range_of_days_is_marked_just_when_a_day_has_other_hours(rows):
    time = r"(\d+)(?::(\d\d))? ([AP])M"
    claim = rf"(\w+day) (?:to|through) (\w+day) from {time} to {time}"
    seen = Counter()
    for row, record in listings(rows):
        week = opening_times(record)
        for match in re.finditer(claim, row.response):
            first, last = (DAYS.index(day[:3].lower()) for day in match.group(1, 2))
            days = [DAYS[(first + step) % 7] for step in range((last - first) % 7 + 1)]
            said = [
                (int(hour) % 12 + 12 * (half == "P"), int(minute or 0))
                for hour, minute, half in (match.group(3, 4, 5), match.group(6, 7, 8))
            ]
            wrong = any(week.get(day) != said for day in days)
            assert bool(kind_at(row, match)) == wrong, row
            seen[wrong] += 1
    assert min(seen[True], seen[False]) > 3


def test_daily_is_marked_when_a_day_is_closed(rows):
    closed = 0
    for row, record in listings(rows):
        match = re.search(r"daily|every day|days a week", row.response)
        if match and len(opening_times(record)) < 7:
            assert kind_at(row, match), row
            closed += 1
    assert closed > 3

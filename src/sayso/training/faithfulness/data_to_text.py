"""Seeded data-to-text rows: a record or a table, an answer written from it, and its wrong words.

A wrong statement is a right one's template, filled with another value. Only the source tells the
two apart.
"""

from collections import Counter
from random import Random
from typing import NamedTuple

from sayso.training.faithfulness.record_flags import flag_clauses, topic
from sayso.training.faithfulness.record_hours import week_clauses
from sayso.training.faithfulness.record_reviews import review_clauses
from sayso.training.faithfulness.record_sources import (
    Record,
    draw_record,
    record_with_source,
    rows_source,
)
from sayso.training.faithfulness.record_values import (
    label,
    value_clause,
    written_value,
    wrong_value,
)
from sayso.training.faithfulness.record_wording import (
    SLOT,
    Spec,
    Voice,
    capitalised,
    fill,
    mark,
    unmarked,
    wording_files,
)


class Described(NamedTuple):
    source: str
    question: str
    response: str
    errors: tuple[tuple[int, int, str], ...]
    domain: str


def described_records(count: int, seed: int) -> list[Described]:
    """`count` rows, of which about half have one to three errors."""
    rng = Random(seed)
    domains = {name: spec for name, spec in wording_files().items() if name != "common"}
    # A domain with a `share` gets that much of the rows; the others split the rest.
    shares = [spec.get("share", 0) for spec in domains.values()]
    weights = [share or (1 - sum(shares)) / shares.count(0) for share in shares]
    return [_described(name, rng) for name in rng.choices(list(domains), weights, k=count)]


def _described(name: str, rng: Random) -> Described:
    domain = wording_files()[name]
    lies = rng.choice([0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3])
    listed = domain.get("listed", 0.4)
    write = rng.choices([_about_rows, _answer, _overview], [listed, 0.12, 0.88 - listed])[0]
    while True:  # a planned error can come to nothing, as when its clause is left unsaid
        pools = wording_files()["common"] | domain | rng.choice(domain.get("variants", [{}]))
        voice = Voice(rng, pools | {"clock_style": rng.choice([0, 1, 1, 1, 2, 2, 3, 4, 5])})
        fields = {
            key: field
            for key, field in domain["fields"].items()
            if voice.applies(field) and voice.chance(field.get("kept", 1))
        }
        question, marked = write(fields, lies, voice)
        response, errors = unmarked(marked)
        if response and bool(errors) == bool(lies) and len(errors) <= 3:
            return Described(voice.source, unmarked(question)[0], response, errors, name)


def _is_value(field: Spec) -> bool:
    return not field.keys() & {"flags", "week", "aspects"}


def _told(
    field: Spec, name: str, record: Record, lies: int, voice: Voice, rows: list[Record]
) -> object:
    true = record[name]
    if not lies:
        return voice.some(true, 2, 4) if isinstance(true, list) else true
    nearby = [row[name] for row in rows] + [record.get(near) for near in field.get("near", ())]
    return wrong_value(field, true, nearby, voice)


def _clauses(
    field: Spec, name: str, record: Record, lies: int, voice: Voice, rows: list[Record]
) -> list[str]:
    if "flags" in field:
        only = next(iter(field["flags"])) if len(field["flags"]) == 1 else None
        return flag_clauses(field, record[name], lies, voice, only)
    if "week" in field:
        return week_clauses(record[name], lies, voice)
    if "aspects" in field:
        return review_clauses(field, record[name], lies, voice)
    return [value_clause(field, _told(field, name, record, lies, voice, rows), record[name], voice)]


def _sentences(clauses: list[str], name: str, voice: Voice, named: bool = False) -> list[str]:
    """Gives clauses their subjects, and joins short ones. If `named`, the first has the name."""
    merged: list[str] = []
    for clause in clauses:
        pair = f"{merged[-1]} {clause}" if merged else ">"
        simple = not any(word in pair for word in (">", " and ", " but ", " not ", "n't "))
        if simple and len(pair) < 110 and voice.chance(0.65):
            merged[-1] += f" and {clause}"
        else:
            merged.append(clause)
    sentences: list[str] = []
    for clause in merged:
        text = clause[1:] if clause.startswith(">") else f"{{it}} {clause}"
        first = named and not sentences
        if first and "{it}" not in text:
            text = f"for {{it}}, {text}"
        subject = name if first or voice.chance(0.12) else voice.say("subjects")
        sentences.append(capitalised(fill(text, {"it": subject})) + ".")
    return sentences


def _overview(fields: Spec, lies: int, voice: Voice) -> tuple[str, str]:
    record, voice.source = record_with_source(fields, voice)
    rng, name = voice.rng, record["name"]
    opener = voice.say("openers")
    opening = [slot for slot in SLOT.findall(opener) if slot != "name"]
    names = [
        key
        for key, field in fields.items()
        if key in opening or (key != "name" and voice.chance(field.get("mention", 0.8)))
    ]
    wrong = Counter(rng.choices(names, [fields[key].get("lies", 1) for key in names], k=lies))
    told = {key: _told(fields[key], key, record, wrong[key], voice, []) for key in opening}
    if None in told.values():
        return "", ""
    slots = {key: written_value(fields[key], told[key], record[key], voice) for key in opening}
    rest = [key for key in names if key not in opening]
    rest = [key for key in rest if record[key] is not None or wrong[key] or voice.chance(0.5)]
    rest.sort(key=lambda key: names.index(key) + rng.uniform(0, 3.5))
    said = {key: _clauses(fields[key], key, record, wrong[key], voice, []) for key in rest}
    first = capitalised(fill(opener, slots | {"name": name})) + "."
    last = _sentences([voice.say("closers")], name, voice) if voice.chance(0.55) else []
    if voice.chance(0.12):
        bullets = [
            f"- **{capitalised(label(fields[key], voice))}:** "
            + " ".join(_sentences(clauses, name, voice))
            for key, clauses in said.items()
            if clauses
        ]
        paragraphs = [first, "\n".join(bullets), *last]
    else:
        body = [
            first,
            *_sentences([c for clauses in said.values() for c in clauses], name, voice),
            *last,
        ]
        size = rng.choice([3, 4, 5, 20])
        paragraphs = [" ".join(body[start : start + size]) for start in range(0, len(body), size)]
    if voice.chance(0.15):
        paragraphs.insert(0, voice.say("preambles", name=name))
    return voice.say("requests", name=name) if voice.chance(0.35) else "", "\n\n".join(paragraphs)


def _question(field: Spec, name: str, voice: Voice) -> str:
    if "flags" in field and len(field["flags"]) == 1:
        return voice.say(
            "ask_flag", label=topic(field, next(iter(field["flags"])), voice), name=name
        )
    return fill(
        voice.pick(field.get("ask") or voice.pools["ask"]),
        {"label": label(field, voice), "name": name},
    )


def _one_flag(field: Spec, voice: Voice) -> Spec:
    name = voice.rng.choice([name for name, item in field["flags"].items() if voice.applies(item)])
    return field | {"flags": {name: field["flags"][name] | {"present": 1}}, "null": 0}


def _answer(fields: Spec, lies: int, voice: Voice) -> tuple[str, str]:
    record, voice.source = record_with_source(fields, voice)
    name = record["name"]
    key = voice.rng.choice(
        [key for key, field in fields.items() if "say" in field or not _is_value(field)]
    )
    field = (
        _one_flag(fields[key], voice)
        if "flags" in fields[key] and voice.chance(0.5)
        else fields[key]
    )
    clauses = _clauses(field, key, record, min(lies, 1), voice, [])
    return _question(field, name, voice), " ".join(_sentences(clauses[:2], name, voice, named=True))


def _ranking(field: Spec, key: str, rows: list[Record], lie: bool, voice: Voice) -> tuple[str, str]:
    """Which row has the most or least of something, or how two rows compare."""
    high, words = voice.chance(0.5), label(field, voice)
    ranked = sorted(rows, key=lambda row: row[key], reverse=high)
    if voice.chance(0.6):
        best, told = ranked[0], voice.rng.choice(ranked[1:3]) if lie else ranked[0]
        if best[key] == ranked[1][key]:
            return "", ""
        slots = {"label": words, "most": "highest" if high else "lowest"}
        value = written_value(field, best[key], best[key], voice) + field.get("after", "")
        answer = voice.say("top", name=mark(told["name"], told, best), value=value, **slots)
        return voice.say("ask_top", **slots), capitalised(answer) + "."
    a, b = voice.rng.sample(rows, 2)
    if a[key] == b[key]:
        return "", ""
    higher = (a[key] > b[key]) != lie
    x, y = (
        written_value(field, row[key], row[key], voice) + field.get("after", "") for row in (a, b)
    )
    slots = {"label": words, "a": a["name"], "b": b["name"]}
    more = mark("higher" if higher else "lower", lie, False)
    return voice.say("ask_pair", **slots), capitalised(
        voice.say("pair", more=more, x=x, y=y, **slots)
    ) + "."


def _about_rows(fields: Spec, lies: int, voice: Voice) -> tuple[str, str]:
    rng = voice.rng
    usable = [
        key
        for key, field in fields.items()
        if ("say" in field and _is_value(field)) or ("flags" in field and "frames" not in field)
    ]
    chosen = voice.some(usable, 3, 6)
    columns = {
        key: _one_flag(field, voice) if "flags" in field else field
        for key, field in fields.items()
        if key == "name" or key in chosen
    }
    drawn = [draw_record(columns, voice, nulls=0.4) for _ in range(rng.randint(3, 8))]
    rows = list({row["name"]: row for row in drawn}.values())
    if len(rows) < 3:
        return "", ""
    voice.source = rows_source(columns, rows, voice)
    key = chosen[0]
    if (
        columns[key].get("ranked")
        and all(row[key] is not None for row in rows)
        and voice.chance(0.6)
    ):
        return _ranking(columns[key], key, rows, bool(lies), voice)
    subjects = rng.sample(rows, rng.choice([1, 1, 2, 2, 3]))
    keys = chosen[: rng.randint(1, 3 if len(subjects) == 1 else 2 if len(subjects) == 2 else 1)]
    wrong = voice.some([(row["name"], key) for row in subjects for key in keys], lies, lies)
    sentences = []
    for row in subjects:
        clauses = [
            clause
            for key in keys
            for clause in _clauses(columns[key], key, row, (row["name"], key) in wrong, voice, rows)
        ]
        sentences += _sentences(clauses, row["name"], voice, named=True)
    names = voice.join([row["name"] for row in subjects])
    question = voice.say("requests", name=names)
    if len(keys) == len(subjects) == 1:
        question = _question(columns[keys[0]], names, voice)
    return question if voice.chance(0.8) else "", " ".join(sentences)

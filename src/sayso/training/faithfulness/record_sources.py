"""Drawing a record, and writing records out as JSON, a Python repr or a Markdown table."""

import json
from collections.abc import Sequence
from typing import Any

from sayso.training.faithfulness.record_flags import draw_flags
from sayso.training.faithfulness.record_hours import draw_week, stored_week
from sayso.training.faithfulness.record_reviews import draw_reviews
from sayso.training.faithfulness.record_values import draw_value, stored_value
from sayso.training.faithfulness.record_wording import Spec, Voice

Record = dict[str, Any]


def draw_record(fields: Spec, voice: Voice, nulls: float = 1) -> Record:
    level = voice.rng.random()
    record: Record = {}
    for name, field in fields.items():
        if "flags" in field:
            flags = draw_flags(field, voice)
            record[name] = dict.fromkeys(flags) if voice.chance(field.get("null", 0)) else flags
        elif voice.chance(nulls * field.get("null", 0)):
            record[name] = None
        elif "aspects" in field:
            record[name] = draw_reviews(field, voice)
        else:
            record[name] = draw_week(voice) if "week" in field else draw_value(field, voice, level)
    return record


def _hint(fields: Spec, record: Record, voice: Voice) -> list[tuple[Record, str]]:
    """Lets a review vouch for a null flag now and then. Returns the flags that it vouches for."""
    hinted = []
    for name, field in fields.items():
        for flag, item in field.get("flags", {}).items():
            if "hints" in item and record[name].get(flag, False) is None and voice.chance(0.15):
                reviews = record["reviews"]
                index = voice.rng.randrange(len(reviews))
                text = f"{voice.pick(item['hints'])} {reviews[index].text}"
                reviews[index] = reviews[index]._replace(text=text)
                hinted.append((record[name], flag))
    return hinted


def _cased(words: str, case: str) -> str:
    if case == "header":
        return words[0].upper() + words[1:]
    if case == "snake":
        return words.lower().replace(" ", "_")
    joined = "".join(word[0].upper() + word[1:] for word in words.split())
    return joined if case == "Camel" else words.split()[0].lower() + joined[len(words.split()[0]) :]


def _stored_reviews(field: Spec, reviews: Any, case: str, voice: Voice) -> Any:
    if field.get("notes"):
        return reviews[0].text
    keys = [_cased(key, case) for key in voice.say("review_keys").split(",")]
    time = voice.pick(["( 1#:2#:3#| 0#:4#:1#|)"])
    return [
        dict(
            zip(
                keys,
                (stars, f"{day}{time and voice.pick([' (0|1)#:(1|3|5)#:(0|2|4)#'])}", text),
                strict=True,
            )
        )
        for stars, day, text, _ in reviews
    ]


def _stored(fields: Spec, record: Record, cases: Sequence[str], flat: bool, voice: Voice) -> Record:
    """The record under its keys. `cases` styles the top keys, then those of a group."""
    stored: Record = {}
    groups: dict[str, str] = {}
    no, units_in_keys, omit = voice.pick(["(no|no|none)"]), voice.chance(0.7), voice.chance(0.2)
    for name, field in fields.items():
        value, place, case = record[name], stored, cases[0]
        key, unit = voice.pick(field.get("keys", [name])), field.get("unit")
        if "under" in field and not flat:
            group = groups.setdefault(field["under"], _cased(voice.pick([field["under"]]), case))
            place, case = stored.setdefault(group, {}), cases[1]
        if "flags" in field:
            nested = "keys" in field and not flat
            flags = {}
            for flag, item in field["flags"].items():
                # The key is drawn even for an absent flag, so that rows draw the same keys.
                words = voice.pick(item.get("keys", [flag.replace("_", " ")]))
                if flag in value:
                    state = no if "levels" in item and value[flag] is False else value[flag]
                    flags[_cased(words, cases[0] if nested else case)] = state
            if not nested:
                place |= flags
                continue
            value = flags if any(state is not None for state in flags.values()) else None
        elif value is not None and "aspects" in field:
            value = _stored_reviews(field, value, case, voice)
        elif value is not None and "week" in field:
            value = stored_week(value, voice)
        else:
            value = stored_value(field, value)
            if isinstance(value, list):
                value = value + voice.pools.get(field.get("also"), [])
                value = ", ".join(value) if voice.chance(0.5) else value
        if unit and units_in_keys:
            short = unit.replace("/", " per ").replace("%", "pct").replace("°", "")
            key += f" ({unit})" if case == "header" else f" {short}"
        elif unit and value is not None:
            value = (
                f"${value}" if unit == "USD" else f"{value}{'' if unit[0] in '%°' else ' '}{unit}"
            )
        if value is not None or flat or not omit:
            place[_cased(key, case)] = value
    return stored


def _serialised(data: object, voice: Voice) -> str:
    if voice.chance(0.25):
        return repr(data)
    indent = voice.rng.choice([None, None, None, 2, 4])
    tight = (",", ":") if indent is None and voice.chance(0.2) else None
    return json.dumps(data, indent=indent, separators=tight, ensure_ascii=False)


def record_with_source(fields: Spec, voice: Voice) -> tuple[Record, str]:
    """A record as its source supports it, and that source."""
    record = draw_record(fields, voice)
    hinted = _hint(fields, record, voice)
    cases = voice.pick(["snake snake", "snake Camel", "snake Camel", "camel camel", "Camel Camel"])
    source = _serialised(_stored(fields, record, cases.split(), False, voice), voice)
    for flags, flag in hinted:
        flags[flag] = True
    return record, source


def rows_source(fields: Spec, records: Sequence[Record], voice: Voice) -> str:
    table = voice.chance(0.55)
    case = "header" if table and voice.chance(0.8) else voice.pick(["(snake|snake|camel|Camel)"])
    state, rows = voice.rng.getstate(), []
    for record in records:
        voice.rng.setstate(state)  # every row makes the same choices of keys and forms
        rows.append(_stored(fields, record, [case], True, voice))
    if not table:
        return _serialised(rows, voice)
    yes, no = voice.pick(["Yes No", "yes no", "true false"]).split()
    blank = voice.pick(["(|-|n/a|unknown)"])

    def cell(value: object) -> str:
        if isinstance(value, bool):
            return yes if value else no
        return (
            ", ".join(value) if isinstance(value, list) else blank if value is None else str(value)
        )

    lines = [list(rows[0]), ["---"] * len(rows[0]), *([*map(cell, row.values())] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

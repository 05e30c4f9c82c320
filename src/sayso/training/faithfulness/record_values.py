"""Fields that hold one value or a list of them: texts, numbers, dates and times of day."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from sayso.training.faithfulness.record_wording import CONTRADICTED, END, Spec, Voice, fill, mark


def draw_value(field: Spec, voice: Voice, level: float) -> Any:
    """A value. A record's `linked` fields share one `level`, as a city and its state must."""
    rng = voice.rng
    if "range" in field:
        low, high, step = field["range"]
        share = 0.8 * level + 0.2 * rng.random() if field.get("linked") else rng.random()
        return round(low + step * round(share * (high - low) / step), 2)
    if "days" in field:
        return date(2018, 1, 1) + timedelta(int(level * 2900) + rng.randint(*field["days"]))
    values = voice.pools[field["pool"]] if "pool" in field else field["values"]
    if "count" in field:
        return [voice.pick([item]) for item in voice.some(values, *field["count"])]
    return voice.pick([values[int(level * len(values))]] if field.get("linked") else values)


def wrong_value(field: Spec, true: Any, nearby: Sequence[Any], voice: Voice) -> Any:
    """Another value: a neighbouring field's or row's, a near miss, a fresh one, or none."""
    rng = voice.rng
    if isinstance(true, list):
        pool = voice.pools[field["pool"]] if "pool" in field else field["values"]
        absent = [item for item in pool if not voice.in_source(item)]
        told = voice.some(true, 1, 3) + voice.some(absent, 1, 1)
        return rng.sample(told, len(told))
    others = [value for value in nearby if value not in (None, true)]
    if others and voice.chance(0.6):
        return rng.choice(others)
    if true is not None and field.get("null") and voice.chance(0.12):
        return None
    if field.get("street") and voice.chance(0.6):
        return f"{rng.randint(11, 999)} {true.split(' ', 1)[1]}"
    if isinstance(true, date) and voice.chance(0.8):
        return true + timedelta(rng.choice([-365, -31, -7, -2, -1, 1, 2, 3, 10, 30, 365]))
    if true is not None and "range" in field and voice.chance(0.5):
        low, high, step = field["range"]
        near = round(true + step * rng.choice([-10, -2, -1, 1, 2, 10]), 2)
        if low <= near <= high:
            return near
    fresh = (draw_value(field, voice, rng.random()) for _ in range(20))
    return next((value for value in fresh if value != true), true)


def stored_value(field: Spec, value: Any) -> Any:
    """The value as the source holds it: of `CA=California`, the first form."""
    if isinstance(value, list):
        return [stored_value(field, item) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str):
        return value.split("=")[0]
    if field.get("clock") and value is not None:
        return f"{value // 60:02}:{value % 60:02}"
    return value


def clock(minutes: int, style: int) -> str:
    hour, minute = divmod(minutes % 1440, 60)
    if style == 0:
        return f"{hour}:{minute:02}"
    if style in (2, 5) and minutes % 720 == 0:
        return "noon" if hour else "midnight"
    digits = f"{hour % 12 or 12}" + (f":{minute:02}" if minute or style in (1, 4) else "")
    return (
        digits
        + ((" AM", " PM"), ("am", "pm"), (" am", " pm"), (" a.m.", " p.m."))[
            (0, 0, 0, 1, 2, 3)[style]
        ][hour >= 12]
    )


def written_date(day: date, voice: Voice) -> str:
    month = voice.pools["months"][day.month - 1]
    usual = f"{month} {day.day}, {day.year}"
    others = [f"{day.day} {month} {day.year}", f"{month[:3]} {day.day}, {day.year}", str(day)]
    return usual if voice.chance(0.6) else voice.rng.choice(others)


def written_number(number: float, voice: Voice, spell: bool = False) -> str:
    if number != int(number):
        return f"{number:,}"
    if spell and 1 <= number <= 10 and voice.chance(0.4):
        return str(voice.pools["numbers"][int(number) - 1])
    return f"{number if voice.chance(0.5) else int(number):,}"


def written_value(field: Spec, told: Any, true: Any, voice: Voice) -> str:
    """The told value in a writer's form, marked where it is not the true one."""
    if isinstance(told, list):
        lower = field.get("lower") and voice.chance(0.6)
        return voice.join(
            [
                mark(item.lower() if lower else item, item, item if item in (true or ()) else None)
                for item in told
            ]
        )
    if isinstance(told, date):
        words = written_date(told, voice)
    elif isinstance(told, str):
        forms = told.split("=")
        words = voice.rng.choice(forms[1:] or forms)
        if field.get("street") and voice.chance(0.5):
            words = " ".join(voice.pools["street_words"].get(word, word) for word in words.split())
        if len(forms) == 1 and true and len(true.split()) == len(told.split()):
            # Of a name or an address, the words that are right stay unmarked.
            marked = map(mark, words.split(), told.split(), true.split())
            return " ".join(marked).replace(f"{END} {CONTRADICTED}", " ")
    elif field.get("clock"):
        words = clock(told, voice.pools["clock_style"])
    elif field.get("plain"):
        words = str(told)
    elif told >= 1000 and not 0 < abs(told - (true or 0)) < told / 4 and voice.chance(0.15):
        # A rounded wrong figure has to be too far off to pass for the true one.
        words = f"{field.get('prefix', '')}{int(round(told, 2 - len(str(int(told))))):,}"
        return f"{voice.say('roughly')} {mark(words + field.get('suffix', ''), told, true)}"
    elif field.get("unit") == "USD" and isinstance(told, float):
        words = f"{told:,.2f}"
    else:
        words = written_number(told, voice, field.get("spell", False))
    return mark(field.get("prefix", "") + words + field.get("suffix", ""), told, true)


def label(field: Spec, voice: Voice) -> str:
    return voice.pick(field.get("labels") or field["keys"][:1])


def value_clause(field: Spec, told: Any, true: Any, voice: Voice) -> str:
    if told is None:
        return voice.say("unspecified", label=mark(label(field, voice), told, true))
    return fill(voice.pick(field["say"]), {"": written_value(field, told, true, voice)})

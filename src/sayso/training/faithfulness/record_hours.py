"""Weekly opening hours, and sentences that group their days in ranges."""

from collections.abc import Sequence
from typing import Any

from sayso.training.faithfulness.record_values import clock
from sayso.training.faithfulness.record_wording import Voice, mark

Hours = tuple[int, int] | None  # minutes after midnight; None is closed
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _shifted(hours: tuple[int, int], voice: Voice) -> tuple[int, int]:
    shift = voice.rng.choice([-120, -60, -60, -30, 30, 60, 60, 120])
    return (hours[0] + shift, hours[1]) if voice.chance(0.35) else (hours[0], hours[1] + shift)


def draw_week(voice: Voice) -> list[Hours]:
    rng = voice.rng
    opens, closes = (
        60 * rng.randint(*voice.pools[edge]) + rng.choice([0, 0, 30])
        for edge in ("opens", "closes")
    )
    week: list[Hours] = [(opens, closes)] * 7
    for days in voice.some([(4, 5), (5, 6), (6,), (5,), (4,), (0,), (3, 4, 5), (2,)], 0, 2):
        other = _shifted((opens, closes), voice)
        week = [other if day in days else hours for day, hours in enumerate(week)]
    closed = rng.choice([(), (), (), (), (0,), (0,), (6,), (0, 1), (5, 6), (1,), (0, 6), (2,)])
    return [None if day in closed else hours for day, hours in enumerate(week)]


def stored_week(week: Sequence[Hours], voice: Voice) -> dict[str, Any]:
    form = voice.rng.choice(["{}:{}", "{}:{}", "{:02}:{:02}"])
    padded = form != "{}:{}"
    length, nested, listed = (
        (3 if padded and voice.chance(0.3) else 9),
        voice.chance(0.2),
        voice.chance(0.4),
    )
    stored: dict[str, Any] = {}
    for day, hours in zip(DAYS, week, strict=True):
        if hours:
            start, end = (form.format(*divmod(time % 1440, 60)) for time in hours)
            stored[day[:length]] = (
                {"open": start, "close": end} if padded and nested else f"{start}-{end}"
            )
        elif padded and listed:
            stored[day[:length]] = "closed"
    return stored


def _wrong_week(week: Sequence[Hours], voice: Voice) -> list[Hours]:
    rng = voice.rng
    usual = rng.choice([hours for hours in week if hours])
    edges = [(day, day + step) for day in range(7) for step in (-1, 1) if 0 <= day + step < 7]
    edges = [(day, beside) for day, beside in edges if week[day] != week[beside]]
    way = rng.random()
    if edges and way < 0.3:
        day, beside = rng.choice(edges)
        return [*week[:day], week[beside], *week[day + 1 :]]
    if edges and way < 0.6:
        fill_closed = voice.chance(0.5)
        return [usual if hours or fill_closed else None for hours in week]
    if way < 0.12 or way > 0.93:
        day = rng.choice([0, 6])
        return [*week[:day], None, *week[day + 1 :]]
    other = _shifted(usual, voice)
    return [other if hours == usual else hours for hours in week]


def _days(days: Sequence[int], wrong: Sequence[int], voice: Voice, through: str) -> str:
    """Names some days. A range is marked whole, and a listed day by itself."""
    whole = {(0, 1, 2, 3, 4): "on weekdays", (5, 6): "on weekends"}.get(tuple(days))
    if len(days) == 7:
        return mark(voice.say("daily"), bool(wrong), False)
    if whole and voice.chance(0.5):
        return "on " + mark(whole[3:], bool(wrong), False)
    for first in days if len(days) > 2 else ():
        if {(first + step) % 7 for step in range(len(days))} == set(days):
            words = f"{DAYS[first]} {through} {DAYS[(first + len(days) - 1) % 7]}"
            return voice.pick(["(from |)"]) + mark(words, bool(wrong), False)
    plural = voice.pick(["(s|)"])
    return "on " + voice.join([mark(DAYS[day] + plural, day in wrong, False) for day in days])


def week_clauses(week: Sequence[Hours] | None, lies: int, voice: Voice) -> list[str]:
    """Clauses on the week. A day that the source leaves out counts as closed."""
    if week is None and not lies:
        return [voice.say("unspecified", label="opening hours")]
    told = draw_week(voice) if week is None else _wrong_week(week, voice) if lies else week
    through, style = voice.pick(["(to|through)"]), voice.pools["clock_style"]
    groups: dict[Hours, list[int]] = {}
    for day, hours in enumerate(told):
        groups.setdefault(hours, []).append(day)
    closed = groups.pop(None, [])

    def named(days: list[int], wrong: list[int]) -> str:
        words = _days(days, wrong if week else [], voice, through)
        return words if week else mark(words, True, None)

    open_days = [day for day in range(7) if told[day]]
    wrongly_closed = [day for day in closed if week and week[day]]
    # Leaving out an open day is neither plainly right nor wrong, so such wordings are skipped.
    if voice.chance(0.15) and not wrongly_closed:
        when = named(open_days, [day for day in open_days if week and not week[day]])
        varied = len(groups) > 1 and len(set(week or ()) - {None}) > 1
        return [voice.say("open_varied" if varied else "open_days", days=when)]
    parts = []
    frame = voice.pick(voice.pools["hours_part"])
    for hours, days in groups.items():
        assert hours
        actual = {week[day] for day in days} if week else {hours}
        # The times are to blame where these days share other hours; else the days are.
        true = (next(iter(actual)) if len(actual) == 1 else None) or hours
        start, end = (mark(clock(hours[i], style), hours[i], true[i]) for i in (0, 1))
        if week is None:
            parts.append(
                mark(
                    frame.format(days=_days(days, [], voice, through), start=start, end=end),
                    True,
                    None,
                )
            )
            break
        wrong = [day for day in days if week[day] != true]
        parts.append(frame.format(days=named(days, wrong), start=start, end=end))
    if len(parts) > 2 and voice.chance(0.4):
        return [voice.say("hours_example", hours=voice.join(voice.some(parts, 1, 2)))]
    clauses = [voice.say("hours_open", hours=voice.join(parts))]
    if closed and week and (wrongly_closed or voice.chance(0.7)):
        when = named(closed, wrongly_closed)
        if voice.chance(0.5):
            return [clauses[0] + voice.say("closed_tail", days=when)]
        clauses.append(voice.say("closed", days=when))
    return clauses

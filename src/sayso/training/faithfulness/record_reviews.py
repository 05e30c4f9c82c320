"""Free text in a record, as reviews or notes, and paraphrases of the points that it makes.

An aspect has sentences for the source (`good`, `bad`) and gists for the response (`pro`, `con`).
It has one polarity throughout a record, so that the opposite gist is plainly wrong.
"""

from datetime import date, timedelta
from typing import NamedTuple

from sayso.training.faithfulness.record_values import written_date, written_number
from sayso.training.faithfulness.record_wording import Spec, Voice, fill, mark

Points = dict[str, bool]


class Review(NamedTuple):
    stars: int
    day: date
    text: str
    points: Points


def _aspects(field: Spec, voice: Voice) -> dict[str, Spec]:
    """The aspects by name. The one called `item` stands for each of the variant's items."""
    aspects = {name: spec for name, spec in field["aspects"].items() if voice.applies(spec)}
    if item := aspects.pop("item", None):
        aspects |= dict.fromkeys(voice.pools["items"], item)
    return aspects


def draw_reviews(field: Spec, voice: Voice) -> list[Review]:
    rng, aspects = voice.rng, _aspects(field, voice)
    unused = rng.sample(list(aspects), len(aspects))[:-1]
    reviews = []
    for _ in range(1 if field.get("notes") else rng.choice([2, 3, 3, 3])):
        stars = 3 if field.get("notes") else rng.choice([1, 2, 3, 4, 4, 5, 5, 5])
        names = [unused.pop() for _ in range(min(len(unused), rng.randint(2, 4)))]
        points = dict.fromkeys(names, stars > 3)
        if not points:
            break
        if stars == 3 or (stars in (2, 4) and len(names) > 2):
            points[names[-1]] = not points[names[-1]]
        if field.get("notes"):
            points = {name: voice.chance(0.5) for name in names}
        text = [
            fill(voice.pick(aspects[name]["good" if good else "bad"]), {"": name})
            for name, good in points.items()
        ]
        if not field.get("notes"):
            text = [voice.pick([line]) for line in voice.some(field["asides"], 0, 2)] + text
            text.append(voice.say("happy" if stars > 3 else "unhappy" if stars < 3 else "lukewarm"))
        day = date(2016, 1, 1) + timedelta(rng.randrange(3300))
        reviews.append(Review(stars, day, " ".join(text), points))
    return reviews


def _mood(reviews: list[Review]) -> str | None:
    low, high = min(r.stars for r in reviews), max(r.stars for r in reviews)
    sides = {good for review in reviews for good in review.points.values()}
    if len(sides) == 1:
        return "positive" if True in sides else "negative"
    return "mixed" if low < 3 < high else None


def review_clauses(field: Spec, reviews: list[Review], lies: int, voice: Voice) -> list[str]:
    rng, aspects = voice.rng, _aspects(field, voice)
    true = {name: good for review in reviews for name, good in review.points.items()}
    single = [] if field.get("notes") else voice.some(reviews, 0, 2)
    rest = {n: good for n, good in true.items() if not any(n in r.points for r in single)}
    plans: list[tuple[Review | None, Points]] = [
        (review, dict(voice.some(list(points.items()), 1 if review else 2, 3 if review else 5)))
        for review, points in [(None, rest), *((review, review.points) for review in single)]
        if points
    ]
    absent = [
        n for n in aspects if n not in true and (n in field["aspects"] or not voice.in_source(n))
    ]
    wrong_figure = False
    for _ in range(lies):
        told, way = rng.choice(plans)[1], rng.random()
        if way < 0.5 and absent:
            told[absent.pop(rng.randrange(len(absent)))] = rng.choice(list(told.values()))
        elif way < 0.8 or field.get("notes"):
            name = rng.choice(list(told))
            told[name] = not told[name]
        else:
            wrong_figure = True

    def gists(told: Points, side: bool | None) -> str:
        names = [name for name in told if side in (None, told[name])]
        words = [
            mark(
                fill(voice.pick(aspects[n]["pro" if told[n] else "con"]), {"": n}),
                told[n],
                true.get(n),
            )
            for n in rng.sample(names, len(names))
        ]
        return voice.join(words)

    if field.get("notes"):
        return [fill(voice.pick(field["say"]), {"": gists(plans[0][1], None)})]
    clauses = []
    if (mood := _mood(reviews)) and voice.chance(0.4):
        said = mood
        if wrong_figure and voice.chance(0.5):
            # Mixed reviews may fairly be called mostly one or the other, so they stay as they are.
            said = {"positive": voice.pick(["(mixed|negative)"]), "negative": "positive"}.get(
                mood, mood
            )
            wrong_figure = said == mood
        clauses.append(voice.say("mood", mood=mark(said, said, mood)))
    for index, (review, told) in enumerate(plans):
        slots = {"pro": gists(told, True), "con": gists(told, False)}
        sides = "_".join(side for side in slots if slots[side])
        if review is None:
            if sides == "pro_con" and voice.chance(0.6):
                clauses += [voice.say("reviews_pro", **slots), voice.say("reviews_but", **slots)]
            else:
                clauses.append(voice.say(f"reviews_{sides}", **slots))
            continue
        stars, day = review.stars, review.day
        if wrong_figure:
            stars = rng.choice([n for n in range(1, 6) if 0 < abs(n - stars) < 3])
            day += timedelta(rng.choice([-365, -62, 31, 365, 730]))
            wrong_figure = False
        month = f"{voice.pools['months'][day.month - 1]} {day.year}"
        who = voice.say(
            "reviewer",
            one="another" if index and plans[index - 1][0] else voice.pick(["(one|one|a)"]),
            stars=mark(written_number(stars, voice, spell=True), stars, review.stars),
            day=mark(written_date(day, voice), day, review.day),
            month=mark(month, (day.year, day.month), (review.day.year, review.day.month)),
        )
        clauses.append(f">{who} {voice.say(f'review_{sides}', **slots)}")
    return clauses

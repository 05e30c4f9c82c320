"""Made-up dialogues in MultiWOZ's formats, about a shop and a train."""

import json
from pathlib import Path
from random import Random

from sayso.nlu.data import multiwoz

DAYS = ("five", "six", "nine")
SHOPS = ("cat", "dog", "the mat")


def metadata(state):
    """Nest `{"hotel-book_day": "monday"}` as MultiWOZ does."""
    nested = {}
    for slot, value in state.items():
        domain, name = slot.split("-")
        parts = nested.setdefault(domain, {"book": {"booked": []}, "semi": {}})
        parts["book" if name.startswith("book_") else "semi"][name.removeprefix("book_")] = value
    return nested


def log(*turns, start=()):
    """Build a dialogue from (system text, its acts, user text, changes to the state)."""
    entries, state = [], dict.fromkeys(start, "")
    for system, acts, user, changes in turns:
        if entries:
            entries[-1] |= {"text": system, "dialog_act": acts}
        state |= changes
        entries += [{"text": user, "metadata": {}}, {"text": "", "metadata": metadata(state)}]
    return {"log": entries}


def dialogue(*turns):
    [dialogue] = multiwoz.dialogues({"D1.json": log(*turns)})
    return dialogue


def _errand(random):
    day, shop = random.choice(DAYS), random.choice(SHOPS)
    offer = (f"{shop} is open", {"Shop-Recommend": [["Name", shop]]})
    opened = random.choice(
        [("it opens", {"shop-open": "true"}), ("it is shut", {"shop-open": "false"})]
    )
    later = [
        random.choice([(*offer, "yes", {"shop-name": shop}), (*offer, "no", {})]),
        random.choice(
            [
                ("what", {}, "a train and it", {"train-day": day}),
                ("what", {}, "you answer", {"train-day": "dontcare"}),
            ]
        ),
        ("question", {}, *opened),
    ]
    said = random.choice([f"we shop on {day}", f"{day} days we shop"])
    slots = ("shop-book_day", "shop-name", "shop-open", "train-day")
    return log(("", {}, said, {"shop-book_day": day}), *random.sample(later, 3), start=slots)


def errands(count, *, seed):
    """Dialogues that need every gate: copying, an offer taken or not, a reference, and the rest."""
    random = Random(seed)
    return {f"E{number}.json": _errand(random) for number in range(count)}


def save(name, raw):
    Path(name).write_text(json.dumps(raw))
    return name

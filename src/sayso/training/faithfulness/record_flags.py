"""Groups of yes, no or null flags, such as amenities, and sentences that mix their polarity."""

import re
from typing import Any

from sayso.training.faithfulness.record_wording import END, SLOT, Spec, Voice, fill, mark

Flags = dict[str, Any]
# A negation belongs to the error when the wrong item is all that it negates.
_LONE_NEGATION = re.compile(
    r"\b((?:does not|doesn't|is not|not|no|lacks) (?:offer |have |provide |include )?)"
    r"([\x01\x02])"
)
_PLURAL_AFTER_IS = re.compile(r"there is(?= \W?no \W?(?:[\w-]+ )?[\w-]+[^s\W]s\W?(?:,| or|$))")


def _states(item: Spec) -> list[Any]:
    return [False, *item.get("levels", [True])]


def draw_flags(field: Spec, voice: Voice) -> Flags:
    """Each item's state. Those left out of the result are absent from the source."""
    null = voice.rng.choice([0, 0.15, 0.3, 0.5])
    return {
        name: None
        if voice.chance(null)
        else voice.chance(item.get("true", field.get("true", 0.55)))
        and voice.rng.choice(_states(item)[1:])
        for name, item in field["flags"].items()
        if voice.applies(item) and voice.chance(item.get("present", field.get("present", 0.85)))
    }


def _nouns(field: Spec, told: Flags, true: Flags, voice: Voice, bare: bool = False) -> list[str]:
    nouns = []
    for name, state in told.items():
        item, actual = field["flags"][name], true.get(name)
        noun = voice.pick(item["nouns"])
        noun = noun.removeprefix("a ") if bare else noun
        if not isinstance(state, str):
            nouns.append(mark(noun, state, actual))
        elif bool(actual) and state != actual:
            nouns.append(f"{mark(voice.pick(item['levels'][state]), state, actual)} {noun}")
        else:
            level = voice.pick(item["levels"][state]) + " " if voice.chance(0.8) else ""
            nouns.append(mark(level + noun, state, actual))
    return nouns


def _predicate(field: Spec, told: Flags, true: Flags, voice: Voice) -> str:
    """What the subject does, or does not do: `offers takeout and takes reservations`."""
    yes = any(told.values())
    nouns, verbs, traits = {}, [], []
    for name, state in told.items():
        item = field["flags"][name]
        form = voice.rng.choice([form for form in ("nouns", "verbs", "traits") if form in item])
        words = voice.pick(item[form])
        if form == "nouns":
            nouns[name] = state
        elif form == "verbs":
            verbs.append(mark(_third_person(words) if yes else words, state, true.get(name)))
        else:
            traits.append(mark(words, state, true.get(name)))
    word = "and" if yes else "or"
    if nouns:
        offer, listed = voice.say("offer"), voice.join(_nouns(field, nouns, true, voice), word)
        verbs.append(f"{_third_person(offer) if yes else offer} {listed}")
    if verbs and not yes:
        verbs = [voice.pick(["does not ", "does not ", "doesn't "]) + voice.join(verbs, "or")]
    if traits:
        verbs.insert(0, ("is " if yes else "is not ") + voice.join(traits, word))
    return voice.join(verbs)


def _third_person(phrase: str) -> str:
    verb, _, rest = phrase.partition(" ")
    return f"{'has' if verb == 'have' else verb + 's'} {rest}".rstrip()


def _clause(field: Spec, told: Flags, true: Flags, voice: Voice) -> str:
    sides: dict[str, Flags] = {}
    for name, state in told.items():
        sides.setdefault("unknown" if state is None else "yes" if state else "no", {})[name] = state

    def fits(frame: str) -> bool:
        slots = [slot.partition(":") for slot in SLOT.findall(frame) if slot != "it"]
        return {side for side, _, _ in slots} == set(sides) and all(
            form == "does" or "nouns" in field["flags"][name] or side == "unknown"
            for side, _, form in slots
            for name in sides[side]
        )

    frames = [frame for frame in field.get("frames") or voice.pools["flag_frames"] if fits(frame)]
    frame, slots = voice.pick(frames), {}
    for slot in SLOT.findall(frame):
        side, _, form = slot.partition(":")
        if side == "it":
            continue
        if form == "does":
            slots[slot] = _predicate(field, sides[side], true, voice)
        elif side == "unknown":
            topics = [mark(topic(field, name, voice), None, true.get(name)) for name in sides[side]]
            slots[slot] = voice.join(topics, "or")
        else:
            nouns = _nouns(field, sides[side], true, voice, form == "bare")
            slots[slot] = voice.join(
                nouns, "and" if side == "yes" or form in ("is", "and") else "or"
            )
            if form == "is":
                plural = len(nouns) > 1 or re.search("[^s]s$", nouns[0].rstrip(END))
                slots[slot] += " are" if plural else " is"
    clause = fill(frame, slots)
    if len(sides.get("no", ())) == 1:
        clause = _LONE_NEGATION.sub(r"\2\1", clause)
    return _PLURAL_AFTER_IS.sub("there are", clause)


def topic(field: Spec, name: str, voice: Voice) -> str:
    item = field["flags"][name]
    return voice.pick(item.get("topics") or item["nouns"])


def flag_clauses(
    field: Spec, true: Flags, lies: int, voice: Voice, only: str | None = None
) -> list[str]:
    """Clauses on some of the flags, or on `only` one, with up to `lies` of them told wrongly."""
    items = {name: item for name, item in field["flags"].items() if voice.applies(item)}
    if only is None and "none" in field:
        known = [state for state in true.values() if state is not None]
        actual = True if any(known) else None if not known else False
        # With some flags false and others null, "none at all" is neither right nor wrong.
        clear = actual is not False or len(known) == len(true)
        if clear and voice.chance(0.15 * bool(lies) if actual is not False else 0.6 * (not lies)):
            words = voice.pick(field["none"])
            return [re.sub(r"\[(.*)\]", lambda span: mark(span[1], False, actual), words)]
    worth = {None: 0.15, False: field.get("denied", 0.7)}
    names = [name for name in true if voice.chance(worth.get(true[name], 0.9))]
    names = [only] if only else voice.some(names or list(true), *field.get("told", (2, 6)))
    told = {name: true.get(name) for name in names}
    empty = [name for name in items if name in true and true[name] is None]
    for _ in range(lies):
        name = only or voice.rng.choice(
            empty
            if empty and voice.chance(0.6)
            else names
            if names and voice.chance(0.75)
            else list(items)
        )
        states = [state for state in _states(items[name]) if state != true.get(name)]
        told[name] = (
            None if true.get(name) is not None and voice.chance(0.08) else voice.rng.choice(states)
        )
    order = voice.rng.sample(list(told), len(told))
    known_names = [name for name in order if told[name] is not None]
    cut = voice.rng.randint(2, 4) if len(known_names) > 3 else 3
    groups = [known_names[:cut], known_names[cut:], [name for name in order if told[name] is None]]
    return [
        _clause(field, {name: told[name] for name in group}, true, voice)
        for group in groups
        if group
    ]

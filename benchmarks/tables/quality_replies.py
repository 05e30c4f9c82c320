"""Quality of good and wrong replies"""

from tables import percent, table

PAIRS = {
    "good_over_wrong": "A good reply, over an adversarial wrong one of about its length",
    "own_context_over_another": "A reply in its own context, over the same in another",
}


def section(result):
    rows = [
        [name, percent(*(result[key][end] for end in ("value", "low", "high")))]
        for key, name in PAIRS.items()
    ]
    return [
        f"On {result['good_over_wrong']['n']} DailyDialog++ contexts that it was not trained on. "
        "Chance is 50%.",
        table(["`quality` prefers", "Share"], rows),
    ]

"""DialoGLUE"""

from tables import table

PUBLISHED = {
    "banking": "DialoGLUE 94.06, SPACE-2 94.77",
    "hwu": "DialoGLUE 93.03, SPACE-2 94.33",
    "clinc": "DialoGLUE 97.31, SPACE-2 97.80",
    "restaurant8k": "SPACE-2 96.20",
    "dstc8": "BERT 90.05, SPACE-2 91.38",
    "top": "SPACE-2 82.74",
    "multiwoz": "SPACE-2 59.51",
    "banking-10": "DialoGLUE 85.95, CPFT 87.20",
    "hwu-10": "DialoGLUE 86.28, CPFT 87.13",
    "clinc-10": "DialoGLUE 93.97, CPFT 94.18",
    "restaurant8k-10": "–",
    "dstc8-10": "BERT 45.05",
    "top-10": "–",
    "multiwoz-10": "–",
}
VARIANTS = {
    "frozen": "frozen",
    "tuned": "fine-tuned",
    "mlm": "with MLM",
    "example": "with examples",
    "observers": "with observers",
}


def row(name, run):
    first = run["first_seed"][0]
    return [
        f"`{name}`",
        f"{run['examples']:,}",
        first["statistic"].replace("_", " ").replace("f1", "F1"),
        f"{run['score']:.1f}% [{100 * first['low']:.1f}, {100 * first['high']:.1f}]",
        f"{first['n']:,}",
        run["training_cpu_seconds"],
        PUBLISHED[name],
    ]


def section(result):
    variants = ", ".join(
        f"{result[f'hwu-10-{name}']['score']:.1f}% {words}" for name, words in VARIANTS.items()
    )
    return [
        "The default recipes on whole test sets, with settings and few-shot taggers' epochs chosen "
        "on validation data. `-10` runs train on the few-shot split. Intervals are over test "
        "examples, for one seed. Times are on an AMD EPYC or Intel Xeon, and for intents leave out "
        "validation. Published figures are as later projects quote them.",
        table(
            ["Run", "Examples", "Statistic", "Score", "n", "Training CPU seconds", "Published"],
            [row(name, result[name]) for name in PUBLISHED],
        ),
        "Slot F1 here does not show a better tagger, since DialoGLUE's had to learn the "
        "[leaderboard's faults](nlu.md#submissions) too. MultiWOZ's examples are dialogues from "
        "its validation split, used without the label leak, so its scores do not compare.",
        f"On 10-shot HWU, MiniLM's mean over three seeds is {variants}. Fine-tuning took three "
        "epochs at 1e-4, untuned, and each interval is about ±2 points.",
    ]

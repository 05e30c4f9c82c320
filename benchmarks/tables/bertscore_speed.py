"""BERTScore speed"""

from tables import figure

TIMED = True


def section(result):
    return [
        f"`bertscore` is {figure(result['times_faster'])} times as fast as the bert-score package "
        f"on SummEval ({result['design']}), on one thread with the model loaded. Scores differ by "
        f"at most {result['largest_difference']:.0e}."
    ]

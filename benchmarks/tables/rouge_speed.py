"""ROUGE speed"""

from tables import figure, table

TIMED = True
NAMES = {
    "sayso rouge1, rouge2, rougeLsum": "sayso's metrics alone",
    "sayso rouge155": "sayso's `rouge155` alone",
    "Perl": "ROUGE-1.5.5.pl",
    **{name: f"`{name}`" for name in ("sayso.score", "sayso score", "sayso rouge")},
}


def _rows(title, seconds):
    for at, (name, spent) in enumerate(seconds.items()):
        ratios = (figure(seconds[peer] / spent) for peer in ("rouge-score", "rouge-score-rs"))
        yield ["" if at else title, NAMES.get(name, name), figure(spent), *ratios]


def section(result):
    headers = ["Timed", "Program", "Seconds", "Times as fast as rouge-score", "As rouge-score-rs"]
    inside = {name: spent for name, spent in result["in_process"].items() if name != "Perl"}
    return [
        f"ROUGE-1, -2 and summary-level L with stems, on {result['pairs']:,} pairs of SummEval's "
        f"summaries and references. {result['unit']}.",
        table(
            headers, [*_rows("The call", inside), *_rows("The process", result["whole_process"])]
        ),
    ]

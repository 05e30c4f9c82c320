"""Coverage and false alarms"""

import re

from tables import percent, percent_range, table

SCRIPT = "interval_coverage"
STUDIES = {
    r"rare_\d_in_30": "`score`, `compare`: 30 rows, 1 to 5% failing",
    r"rare_\d_in_100": "The same, 100 rows",
    r"rare_\d_in_1000": "The same, 1,000 rows",
    "repeated_ids": "Graded scores, 40 ids of 5 rows",
    "repeated_failures": "100 ids whose 3 rows fail together",
    r"samples_\d+_in_\d+": "5 samples an id, 2 or 20% failing",
    "few_gold_labels": "200 rows whose references are 4 labels",
    "turns": "`compare`: 50 conversations of 4 turns",
    "passes": "Pass or fail, with unscored rows",
    "unlike": "A steady system and a skewed one",
    "corpus_bleu": "Corpus BLEU",
    "graded": "`meta`: 50 items of 4 rated rows",
    "ragged": "Uneven items, and a weak metric with blanks",
    "labels": "Two-valued labels, at a given threshold",
    "tuned": "The same, at a tuned threshold",
    "rare_class": "100 rows, 5% labelled bad",
    "equal_metrics|many_metrics": "Two equally good metrics",
    "useless_metric|repeated_ids_in_meta": "A metric unrelated to the ratings",
}


def _rates(studies, kind):
    return [rate for one in studies for name, rate in one["rates"].items() if name.startswith(kind)]


def _row(title, studies):
    repeats = min(one["repeats"] for one in studies)
    alarms = _rates(studies, "alarms")
    return [
        title,
        f"{repeats:,}",
        percent_range(_rates(studies, "coverage")),
        percent(max(alarms)) if alarms else "–",
        percent_range(_rates(studies, "power")),
    ]


def section(result):
    groups = {title: [] for title in STUDIES.values()}
    for name, study in result.items():
        titles = (title for pattern, title in STUDIES.items() if re.fullmatch(pattern, name))
        groups.setdefault(next(titles, study["design"].rstrip(".")), []).append(study)
    del groups[result["systems"]["design"].rstrip(".")]
    williams = result["equal_metrics"]["rates"]["beside: alarms of Williams' test"]
    independent = result["useless_metric"]["rates"]["beside: alarms of p_independent"]
    systems = _rates([result["systems"]], "beside: coverage")
    return [
        "The commands' own code runs on simulated tables, whose truth is known. Intervals should "
        "cover it 95% of the time, tests raise 5% false alarms, and a loss of size `detectable` be "
        "found 80% of the time. A range is over the statistics.",
        table(
            ["Simulation", "Repeats", "Coverage", "False alarms, at most", "Power"],
            [_row(title, studies) for title, studies in groups.items() if studies],
        ),
        f"Over all of these, coverage is at least "
        f"{percent(min(_rates(result.values(), 'coverage')))}, and false alarms are at most "
        f"{percent(max(_rates(result.values(), 'alarms')))}. Tests that ignore the items do far "
        f"worse: Williams' raises {percent(williams)}, and `p_independent` {percent(independent)}. "
        f"System-level intervals are cautious: with 10 systems they cover "
        f"{percent_range(systems)}.",
    ]

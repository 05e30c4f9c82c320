"""Out-of-scope queries"""

from tables import percent, table

RULES = {"sayso": "`nlu predict`", "softmax": "Softmax alone"}


def section(result):
    ours = result["sayso"]
    rows = [
        [
            name,
            *(
                percent(*(result[key][kind][end] for end in ("value", "low", "high")))
                for kind in ("out_of_scope_rejected", "in_scope_rejected")
            ),
            f"{result[key]['calibration_error_in_scope']:.3f}",
            f"{result[key]['calibration_error']:.3f}",
        ]
        for key, name in RULES.items()
    ]
    headers = ["Rule", "Out of scope, rejected", "In scope, rejected", "ECE in scope", "ECE, all"]
    return [
        f"A 10-shot CLINC model on {ours['in_scope_rejected']['n']:,} test queries in scope and "
        f"{ours['out_of_scope_rejected']['n']:,} outside. The rule was chosen on CLINC's, HWU's "
        "and Banking's validation splits, with CLINC's other out-of-scope queries. Its thresholds "
        "saw only training examples; the softmax's is set on the test queries. ECE is the mean gap "
        "between confidence and accuracy, over ten bins.",
        table(headers, rows),
    ]

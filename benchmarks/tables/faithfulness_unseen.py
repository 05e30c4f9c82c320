"""Faithfulness on short claims"""

from tables import interval, table


def section(result):
    cells = {}
    for row in result:
        figures = interval(row["value"], row["low"], row["high"])
        cells.setdefault(row["metric"], {})[row["statistic"]] = figures
    rows = [[f"`{name}`", one["roc_auc"], one["accuracy"]] for name, one in cells.items()]
    return [
        f"{result[0]['n']} random claims of VitaminC's test split, which neither the weights nor "
        "the models saw.",
        table(["Metric", "ROC AUC", "Accuracy"], rows),
    ]

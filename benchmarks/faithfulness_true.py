"""Check `faithfulness` on the short outputs of TRUE's sets, beside word overlap.

    python benchmarks/faithfulness_true.py FOLDER

FOLDER holds VitaminC's test split: vitaminc_real.zip and vitaminc_synthetic.zip.
"""

import json
import sys
import zipfile
from pathlib import Path

from measuring import save

import sayso

IN_THE_MEAN = ("frank", "summeval", "qags-cnndm", "qags-xsum", "begin", "q2", "dialfact", "paws")
METRICS = ["faithfulness:preset=best", "faithfulness", "faithfulness:preset=fast", "token-f1"]
ROWS = 200


def vitaminc(folder):
    for part in ("real", "synthetic"):
        with zipfile.ZipFile(folder / f"vitaminc_{part}.zip") as archive:
            name = next(name for name in archive.namelist() if name.endswith("/test.jsonl"))
            for row in map(json.loads, archive.read(name).splitlines()):
                label = int(row["label"] == "SUPPORTS")
                yield {"response": row["claim"], "source": row["evidence"], "label": label}


def areas(rows):
    return {
        row["metric"]: [round(row[key], 3) for key in ("value", "low", "high")]
        for row in rows
        if (row["statistic"], row.get("level", "row")) == ("roc_auc", "row")
        and row["metric"] in METRICS
    }


def main():
    bench = sayso.bench([f"true-{name}" for name in IN_THE_MEAN], METRICS, sample=ROWS).to_dict()
    found = {
        name: areas(row for row in bench["results"] if row["dataset"] == f"true-{name}")
        for name in IN_THE_MEAN
    }
    found["mean"] = areas(bench["means"])
    found["mnbm"] = areas(sayso.bench("true-mnbm", METRICS[1:], sample=ROWS).results)
    claims = list(vitaminc(Path(sys.argv[1])))
    found["vitaminc"] = areas(sayso.meta(claims, METRICS[1:], human="label", sample=ROWS).results)
    save("faithfulness_true", {"rows": ROWS, "roc_auc": found})


if __name__ == "__main__":
    main()

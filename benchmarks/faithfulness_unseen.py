"""Check `faithfulness` on a set that neither its weights nor its models have seen.

    python benchmarks/faithfulness_unseen.py FOLDER

FOLDER holds VitaminC's test split: vitaminc_real.zip and vitaminc_synthetic.zip.
"""

import json
import sys
import zipfile
from pathlib import Path

import sayso

RESULTS = Path(__file__).parent / "results" / "faithfulness_unseen.json"
METRICS = ["faithfulness", "faithfulness:preset=fast", "token-f1"]


def rows_of(folder):
    for part in ("real", "synthetic"):
        with zipfile.ZipFile(folder / f"vitaminc_{part}.zip") as archive:
            name = next(name for name in archive.namelist() if name.endswith("/test.jsonl"))
            for row in map(json.loads, archive.read(name).splitlines()):
                label = int(row["label"] == "SUPPORTS")
                yield {"response": row["claim"], "source": row["evidence"], "label": label}


def main():
    rows = list(rows_of(Path(sys.argv[1])))
    result = sayso.meta(rows, METRICS, human="label", thresholds=[0.5], sample=300)
    print(result)
    kept = ("metric", "statistic", "value", "low", "high", "n")
    figures = [
        {key: row[key] for key in kept}
        for row in result.results
        if row["statistic"] in ("roc_auc", "accuracy") and row["level"] == "row"
    ]
    RESULTS.write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()

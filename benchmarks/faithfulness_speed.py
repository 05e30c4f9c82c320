"""Time `faithfulness` against its peers, in CPU seconds on one thread, with the models loaded.

    python benchmarks/faithfulness_speed.py [presets] [nli] [summac] [long]

`presets` takes 12 rows of each of eight sets. `nli` is the model alone on short rows of Q², against
a row-at-a-time transformers loop. `summac` uses the same model, on rows of FRANK. `long` checks one
claim whose evidence ends a source of that many words.
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from sklearn.metrics import roc_auc_score

import sayso
from sayso.metrics.consistency.faithfulness import FITTED_SETS, PRESETS
from sayso.metrics.consistency.nli_metric import BASE_NLI_MODEL
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.nli import NliModel

RESULTS = Path(__file__).parent / "results" / "faithfulness_speed.json"
WARM_UP = [{"response": "The shop opens early.", "source": "The shop opens at nine."}]


def sample(name, size):
    rows = sayso.load_dataset(name)
    return [rows[at] for at in sorted(np.random.RandomState(0).permutation(len(rows))[:size])]


def timed(work):
    started = time.process_time()
    returned = work()
    return time.process_time() - started, returned


def timed_scoring(metric, rows):
    def score(some):
        texts = [{"response": row["response"], "source": row["source"]} for row in some]
        return sayso.score(texts, f"{metric}:as=m", cache=False, explain=True).rows

    score(WARM_UP)
    return timed(lambda: score(rows))


def presets():
    rows = [row for name in (*FITTED_SETS, "q2") for row in sample(f"true-{name}", 12)]
    # Loaded here, since the warm-up row may raise no doubt.
    second_models = [
        NliModel(locate(PRESETS[p].second_model), Hardware()) for p in ("best", "fast")
    ]
    for model in second_models:
        model.judge([("Warm.", "Up.")])
    cost = {
        name: timed_scoring(f"faithfulness:preset={name}", rows)[0] / len(rows)
        for name in ("best", "default", "fast")
    }
    return {"rows": len(rows), "per_row": cost, "fast_times_faster": cost["default"] / cost["fast"]}


def nli():
    pairs = [(row["source"], row["response"]) for row in sample("true-q2", 100)]
    files = locate(BASE_NLI_MODEL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder)
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(
        files.folder, dtype=torch.float32
    ).eval()
    model = NliModel(files, Hardware("cpu"))

    @torch.inference_mode()
    def loop(some):
        logits = [stock(**tokenizer(*pair, return_tensors="pt")).logits[0] for pair in some]
        return torch.stack(logits).softmax(-1)[:, stock.config.label2id["entailment"]].numpy()

    loop(pairs[:2]), model.judge(pairs[:2])
    theirs, expected = timed(lambda: loop(pairs))
    ours, judged = timed(lambda: model.judge(pairs))
    return {
        "rows": len(pairs),
        "seconds": {"loop": theirs, "sayso": ours},
        "times_faster": theirs / ours,
        "largest_difference": float(abs(expected - [one.entailment for one in judged]).max()),
    }


def summac():
    rows = sample("true-frank", 40)
    seconds, auc = {}, {}
    for metric, worst in (("faithfulness", 0), ("summac", -1)):
        seconds[metric], scored = timed_scoring(metric, rows)
        values = [worst if row["m"] is None else row["m"] for row in scored]
        auc[metric] = roc_auc_score([row["label"] for row in rows], values)
    ratio = seconds["summac"] / seconds["faithfulness"]
    return {"rows": len(rows), "seconds": seconds, "times_faster": ratio, "roc_auc": auc}


def long():
    """News articles, then one last sentence that alone supports the claim."""
    articles = dict.fromkeys(row["source"] for row in sayso.load_dataset("true-frank"))
    words = " ".join(articles).split()
    ending = "The lighthouse on Skerry Point was repainted green in March."
    found = {}
    for size in (12_500, 25_000, 50_000, 100_000):
        source = f"{' '.join(words[:size])}\n{ending}"
        row = {"source": source, "response": "Skerry Point's lighthouse was painted green."}
        seconds, [scored] = timed_scoring("faithfulness", [row])
        found[len(source.split())] = {
            "seconds": seconds,
            "score": scored["m"],
            "found_the_ending": scored["m.explanation"][0]["evidence"]["text"] == ending,
            "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        }
    return found


def main():
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (long, nli, summac, presets)}
    for name in sys.argv[1:] or parts:
        result = parts[name]()
        print(name, json.dumps(result, indent=2), flush=True)
        stored = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps({**stored, name: result}, indent=2) + "\n")


if __name__ == "__main__":
    main()

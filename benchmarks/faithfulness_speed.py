"""Time `faithfulness` against its peers, in CPU seconds on one thread, with the models loaded.

    python benchmarks/faithfulness_speed.py [ragtruth] [nli] [long]

`ragtruth` takes 20 rows of each task, each with a source of its own. The peer is one float32 pass
of ModernBERT-base over the question, source and response, which is LettuceDetect-base's work. `nli`
is the NLI model alone on short rows of Q², against a row-at-a-time transformers loop. `long` checks
one claim whose evidence ends a source of that many words.
"""

import json
import random
import resource
import sys
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from measuring import processor

import sayso
from sayso.metrics.consistency.nli_metric import BASE_NLI_MODEL
from sayso.metrics.faithfulness.words import words_of
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.nli import NliModel
from sayso.text.quantities import quantities_in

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
        texts = [{key: row.get(key) for key in ("response", "source", "context")} for row in some]
        return sayso.score(texts, f"{metric}:as=m", cache=False, explain=True).rows

    score(WARM_UP)
    return timed(lambda: score(rows))


def ragtruth():
    rows = []
    for task in ("qa", "summary", "data2txt"):
        by_source = {
            row["item"]: row
            for row in random.Random(0).sample(list(sayso.load_dataset(f"ragtruth-{task}")), 200)
        }
        rows += list(by_source.values())[:20]
    folder = locate("answerdotai/ModernBERT-base").folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()

    @torch.inference_mode()
    def one_pass(row):
        prompt = "\n".join([*(row.get("context") or ()), *row["source"]])
        return model(**tokenizer(prompt, row["response"], return_tensors="pt"))[0].shape[1]

    one_pass(rows[0])
    seconds, tokens = dict.fromkeys(("modernbert", "default", "fast"), 0.0), 0
    # In turns, so that a busy spell slows all alike. Each preset starts without the other's work.
    for some in (rows[start::2] for start in range(2)):
        spent, lengths = timed(lambda some=some: list(map(one_pass, some)))
        seconds["modernbert"], tokens = seconds["modernbert"] + spent, tokens + sum(lengths)
        for preset in ("default", "fast"):
            for remembered in (words_of, quantities_in):
                remembered.cache_clear()
            seconds[preset] += timed_scoring(f"faithfulness:preset={preset}", some)[0]
    return {
        "processor": processor(),
        "rows": len(rows),
        "tokens_a_row": tokens / len(rows),
        "seconds_a_row": {name: spent / len(rows) for name, spent in seconds.items()},
        "times_faster": {one: seconds["modernbert"] / seconds[one] for one in ("default", "fast")},
    }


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


def long():
    """News articles, then one last sentence that alone supports the claim."""
    articles = dict.fromkeys(row["source"] for row in sayso.load_dataset("true-frank"))
    words = " ".join(articles).split()
    ending = "The lighthouse on Skerry Point was repainted green in March."
    found = {}
    for size in (12_500, 25_000, 50_000, 100_000):
        source = f"{' '.join(words[:size])}\n\n{ending}"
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
    parts = {part.__name__: part for part in (long, nli, ragtruth)}
    for name in sys.argv[1:] or parts:
        result = parts[name]()
        print(name, json.dumps(result, indent=2), flush=True)
        stored = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps({**stored, name: result}, indent=2) + "\n")


if __name__ == "__main__":
    main()

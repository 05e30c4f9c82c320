"""Time `bertscore` against the bert-score package, on SummEval with its 11 references.

    python benchmarks/bertscore_speed.py [ARTICLES]

Both run on one thread with the model loaded, and with their default batch sizes. The model is a
small BERT, since bert-score under transformers 5 misreads RoBERTa's first word.
"""

import sys
import time

import bert_score
import numpy as np
import torch
from measuring import save

import sayso
from sayso.models.locate import locate

MODEL, LAYER = "sentence-transformers/all-MiniLM-L6-v2", 6


def timed(action):
    started = time.process_time()
    scores = action()
    return time.process_time() - started, np.array(scores)


def main(articles=40):
    torch.set_num_threads(1)
    everything = sayso.load_dataset("summeval")
    chosen = list(dict.fromkeys(row["item"] for row in everything))[:articles]
    rows = [
        {key: row[key] for key in ("response", "references")}
        for row in everything
        if row["item"] in chosen
    ]
    peer = bert_score.BERTScorer(str(locate(MODEL).folder), num_layers=LAYER, nthreads=0)

    def theirs(rows):
        return peer.score(*([row[key] for row in rows] for key in rows[0]))[2].tolist()

    def ours(rows):
        result = sayso.score(rows, f"bertscore:model={MODEL}:layer={LAYER}:as=f", cache=False)
        return [row["f"] for row in result.rows]

    warm_up = [{"response": text, "references": [text]} for text in ("One.", "Two.")]
    ours(warm_up), theirs(warm_up)
    our_seconds, our_scores = timed(lambda: ours(rows))
    their_seconds, their_scores = timed(lambda: theirs(rows))
    save(
        "bertscore_speed",
        {
            "design": f"{articles} articles, {len(rows)} summaries, {MODEL}",
            "cpu_seconds": {"sayso.score": our_seconds, "bert-score": their_seconds},
            "times_faster": their_seconds / our_seconds,
            "largest_difference": float(np.abs(our_scores - their_scores).max()),
        },
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Time ROUGE-1, -2 and summary-level L, with stems, on SummEval: 1,200 summaries x 11 references.

    python benchmarks/rouge_speed.py

Each contender runs in a fresh process on one thread, so nothing is remembered between runs. Times
are CPU seconds. All get the same texts, one sentence a line.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
TYPES = ["rouge1", "rouge2", "rougeLsum"]
EVERYDAY = [f"{name}:stem=true" for name in TYPES[:2]] + ["rougeLsum:stem=true:split=newline"]
AS_PERL = [f"rouge155:variant={variant}:stem=true:split=newline" for variant in "12L"]
REPEATS = 9
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")


def our_metrics(names):
    from sayso import Record
    from sayso.scoring.selection import choose

    metrics = [choose(name).metric for name in names]

    def run(rows):
        records = [Record(row["response"], references=row["references"]) for row in rows]
        return [[score.value for score in metric.score(records)] for metric in metrics]

    return run


def our_function():
    import sayso

    # A first call brings in the late imports.
    sayso.score([{"response": text, "reference": text} for text in "ab"], EVERYDAY, cache=False)
    return lambda rows: sayso.score(rows, EVERYDAY, cache=False)


def peer(package):
    scorer = __import__(f"{package}.rouge_scorer").rouge_scorer.RougeScorer(TYPES, use_stemmer=True)

    def run(rows):
        scores = [scorer.score_multi(row["references"], row["response"]) for row in rows]
        return [[score[name].fmeasure for score in scores] for name in TYPES]

    return run


CONTENDERS = {
    "sayso rouge1, rouge2, rougeLsum": lambda: our_metrics(EVERYDAY),
    "sayso rouge155": lambda: our_metrics(AS_PERL),
    "sayso.score": our_function,
    "rouge-score-rs": lambda: peer("rouge_score_rs"),
    "rouge-score": lambda: peer("rouge_score"),
}


def time_here(name, path):
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    run = CONTENDERS[name]()
    started = time.process_time()
    scores = run(rows)
    print(json.dumps([time.process_time() - started, scores if isinstance(scores, list) else None]))


def children_time(action):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    output = action()
    return used() - before, output


def time_process(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return children_time(
        lambda: (
            subprocess.run(
                command, env=os.environ | ONE_THREAD, capture_output=True, check=True
            ).stdout
        )
    )


def write_inputs(folder):
    import sayso
    from sayso.text.sentences import sentence_spans

    def lines(text):
        return "\n".join(span.of(text) for span in sentence_spans(text))

    rows, listed = [], []
    for number, row in enumerate(sayso.load_dataset("summeval")):
        texts = [lines(text) for text in (row["response"], *row["references"])]
        rows.append({"system": row["system"], "response": texts[0], "references": texts[1:]})
        paths = [folder / f"{number}.{at}" for at in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        listed.append(" ".join(map(str, paths)))
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "list").write_text("\n".join(listed))
    return rows


def main(folder):
    sys.path.insert(0, str(ROOT / "tests"))
    from support.rouge import Perl

    rows, path = write_inputs(folder), folder / "rows.jsonl"
    flags = ["-n", 2, "-m", "-r", 1, "-d", "-z", "SPL", folder / "list"]
    inside, whole, scores = {}, {}, {}
    for turn in range(REPEATS):  # In turns, so that a busy spell falls on all alike.
        for name in CONTENDERS if turn == 0 else CONTENDERS.keys() - {"rouge-score"}:
            total, output = time_process(__file__, name, path)
            seconds, scores[name] = json.loads(output)
            inside.setdefault(name, []).append(seconds)
            if not name.startswith("sayso"):
                whole.setdefault(name, []).append(total)
        total, _ = time_process(
            "-m", "sayso", "score", path, "-m", ",".join(EVERYDAY), "--no-cache"
        )
        whole.setdefault("sayso score", []).append(total)
        total, printed = time_process("-m", "sayso", "rouge", *flags)
        whole.setdefault("sayso rouge", []).append(total)
    perl = Perl(folder / "perl")
    total, expected = children_time(lambda: perl.run(*flags))
    inside["Perl"] = whole["Perl"] = [total]
    inside, whole = ({k: statistics.median(v) for k, v in side.items()} for side in (inside, whole))

    ours = next(iter(CONTENDERS))
    ascii_rows = [
        at
        for at, row in enumerate(rows)
        if "".join([row["response"], *row["references"]]).isascii()
    ]
    result = {
        "unit": f"CPU seconds on one thread: median of {REPEATS} runs; slow peers run once",
        "pairs": sum(len(row["references"]) for row in rows),
        "in_process": {name: round(seconds, 3) for name, seconds in inside.items()},
        "whole_process": {name: round(seconds, 3) for name, seconds in whole.items()},
        "times_faster": {
            f"{first} than {second}": round(side[second] / side[first], 2)
            for side, first, second in (
                (inside, ours, "rouge-score"),
                (inside, ours, "rouge-score-rs"),
                (inside, "sayso rouge155", "Perl"),
                (inside, "sayso rouge155", "rouge-score-rs"),
                (inside, "sayso.score", "rouge-score"),
                (inside, "sayso.score", "rouge-score-rs"),
                (whole, "sayso score", "rouge-score"),
                (whole, "sayso rouge", "Perl"),
            )
        },
        "same_output_as_perl": printed.decode() == expected,
        "ascii_rows": len(ascii_rows),
        "ascii_scores_that_differ_from_rouge_score": sum(
            mine[at] != theirs[at]
            for mine, theirs in zip(scores[ours], scores["rouge-score"], strict=True)
            for at in ascii_rows
        ),
    }
    text = json.dumps(result, indent=2)
    (ROOT / "benchmarks/results/rouge_speed.json").write_text(text + "\n")
    print(text)


if __name__ == "__main__":
    if sys.argv[1:]:
        time_here(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))

"""Train DialoGLUE's tasks, and score each model on its whole test set as the leaderboard does.

    OMP_NUM_THREADS=1 python benchmarks/dialoglue.py --work DIR [RUN...]

Each result is printed as a ratio to a published one, and saved as soon as it is known. Models
stay in DIR, so a killed run goes on. Start with an empty SAYSO_CACHE_DIR, or times will be too low.
"""

import argparse
import json
import logging
import statistics
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from sayso.api import nlu_evaluate, nlu_predict
from sayso.models.hardware import Hardware
from sayso.nlu.models.corpus import Sources, gather
from sayso.nlu.models.training import options_for, train_model

RESULTS = Path(__file__).parent / "results" / "dialoglue.json"
HARDWARE = Hardware("cpu")


@dataclass(frozen=True)
class Run:
    task: str
    shots: int | None = None
    published: float | None = None
    seeds: int = 1
    given: dict = field(default_factory=dict)


# Published: the best of DialoGLUE's own models for intents, its BERT for dstc8-10, else SPACE-2.
RUNS = {
    "banking-10": Run("banking", 10, 85.95, seeds=3),
    "hwu-10": Run("hwu", 10, 86.28, seeds=3),
    "clinc-10": Run("clinc", 10, 93.97, seeds=3),
    "banking": Run("banking", published=94.06),
    "hwu": Run("hwu", published=93.03),
    "clinc": Run("clinc", published=97.31),
    "restaurant8k": Run("restaurant8k", published=96.20),
    "dstc8": Run("dstc8", published=91.38),
    "top": Run("top", published=82.74),
    "multiwoz": Run("multiwoz", published=59.51),
    **{f"{task}-10": Run(task, 10) for task in ("restaurant8k", "top", "multiwoz")},
    "dstc8-10": Run("dstc8", 10, 45.05),
}
MINILM = {"model_name_or_path": "sentence-transformers/all-MiniLM-L6-v2"}
TUNED = MINILM | {"num_epochs": 3, "learning_rate": 1e-4}
VARIANTS = {
    "frozen": MINILM,
    "tuned": TUNED,
    "mlm": TUNED | {"mlm_pre": True, "mlm_during": True},
    "example": TUNED | {"example": True},
    "observers": TUNED | {"use_observers": True, "max_seq_length": 50},
}
RUNS |= {f"hwu-10-{name}": Run("hwu", 10, seeds=3, given=given) for name, given in VARIANTS.items()}


def read(path, default):
    return json.loads(path.read_text()) if path.exists() else default


@contextmanager
def timing(ledger):
    """Add up CPU seconds over all the attempts that a run takes."""
    started = time.process_time()
    try:
        yield
    finally:
        ledger.parent.mkdir(parents=True, exist_ok=True)
        ledger.write_text(str(read(ledger, 0) + time.process_time() - started))


def measure(name, run, work):
    corpus = gather(Sources(train=run.task, shots=run.shots))
    options = options_for(corpus, run.given)
    if corpus.kind == "intent":
        # A frozen encoder has no epoch to choose, and the variants all get the same three.
        corpus = replace(corpus, validation=[])
    scores = []
    for seed in range(run.seeds):
        folder = work / name / f"seed-{seed}"
        if not (folder / "nlu.json").exists():
            with timing(work / name / f"seconds-{seed}.json"):
                about = {"task": run.task, "shots": run.shots}
                train_model(corpus, replace(options, seed=seed), folder, HARDWARE, about=about)
        submission = work / name / f"submission-{seed}.json"
        if not submission.exists():
            nlu_predict.submit([str(folder)], submission, HARDWARE)
        scores.append(nlu_evaluate.evaluate([str(submission)]).results)
    # Later seeds find a frozen encoder's vectors in the cache, as a full run finds the 10-shot's.
    seconds = read(work / name / "seconds-0.json", 0)
    if options.top_layers == 0 and not run.shots:
        seconds += read(work / f"{name}-10" / "seconds-0.json", 0)
    values = [100 * rows[0]["value"] for rows in scores]
    return {
        "score": statistics.fmean(values),
        "by_seed": values,
        "published": run.published,
        "examples": len(corpus.train),
        "training_cpu_seconds": round(seconds),
        "first_seed": scores[0],
        "options": asdict(options),
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(RUNS))
    chosen = parser.parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("sayso").setLevel(logging.INFO)
    for name in chosen.runs or RUNS:
        kept = chosen.work / name / "result.json"
        if not kept.exists():
            kept.write_text(json.dumps(measure(name, RUNS[name], chosen.work)))
        result = read(kept, None)
        RESULTS.write_text(json.dumps(read(RESULTS, {}) | {name: result}, indent=2) + "\n")
        published = result["published"]
        ratio = f", {result['score'] / published:.3f} of {published}" if published else ""
        print(f"{name}: {result['score']:.2f}{ratio}, {result['training_cpu_seconds']} CPU s")


if __name__ == "__main__":
    main()

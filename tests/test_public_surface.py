"""Nothing public may be removed or renamed. Additions pass, and this pins them:

SAYSO_PIN=1 make test ARGS=tests/test_public_surface.py
"""

import json
import os
from pathlib import Path

import pytest
from support import surface
from support.reading import save, save_rows
from support.running import forget_plugins
from support.scripted_nli import by_words, script_nli
from support.tiny_training import corpus_rows, with_tiny_models

import sayso
from sayso.metrics.catalogue import METRICS

PINNED = Path(__file__).parent / "fixtures" / "public_surface.json"
QUICK = "--resamples 20"
# A run for each command that has --json.
RUNS = {
    "score": f"score rows.jsonl -m bleu,distinct {QUICK} -o out.csv",
    "score --explain": f"score few.jsonl -m {{faithfulness}}:as=f --explain {QUICK}",
    "meta": f"meta rows.jsonl --human overall -m ter {QUICK}",
    "meta, labels": f"meta rows.jsonl --human label -m rouge1 {QUICK}",
    "compare": f"compare rows.jsonl rows.jsonl -m rouge1,distinct --by id --fail-if-worse {QUICK}",
    "score --slice": f"score rows.jsonl -m rouge1 --slice label {QUICK}",
    "check": f"check {QUICK}",
    "bench": f"bench mine -m rouge1 --no-cache {QUICK}",
    "simulate": f"simulate rows.jsonl -m rouge1 {QUICK}",
    "q2": f"q2 few.jsonl -m {{q2}}:as=q {QUICK}",
    "demo": f"demo -m rouge1 {QUICK}",
    "metrics": "metrics rouge1",
    "data list": "data list",
    "refsets curve": f"refsets curve rows.jsonl --human overall --subsets 2 {QUICK}",
    "refsets correlate": "refsets correlate human.csv a.csv b.csv --standard a.csv",
    "refsets score": "refsets score systems models --comparison same-length -o scores",
    "refsets between": "refsets between models -o authors",
    "refsets humans": "refsets humans judged.txt --year 2002 -o judged.csv",
    "refsets convert": "refsets convert models --to see -o pages",
    "data fetch": "data fetch mine",
    "data export": "data export mine -o mine.csv",
    "cache": "cache",
    "train": "train {ruber} --corpus rows.jsonl --epochs 1 --examples 20 -o weights",
    "nlu train": "nlu train intents.jsonl --test_data_path intents.jsonl -o model "
    "--model_name_or_path {encoder} --num_epochs 1",
    "nlu evaluate": f"nlu evaluate intents.jsonl --true intent --predicted a --predicted b {QUICK}",
}
ON_PUBLIC_DATA = {
    "nlu data": "nlu data banking -o dialoglue",
    "nlu evaluate, a submission": f"nlu evaluate submission.json {QUICK}",
}


def missing_from(found, pinned):
    return [
        f"{name}: {fact}" for name in pinned for fact in pinned[name] if fact not in found[name]
    ]


def check(found, *, covers):
    """Compare with the pinned subjects that `covers` picks by name."""
    everything = json.loads(PINNED.read_text("utf-8"))
    pinned = {name: facts for name, facts in everything.items() if covers(name)}
    found = {name: set(facts) for name, facts in found}
    lost = [name for name in pinned if name not in found] or missing_from(found, pinned)
    assert not lost, "Users rely on these. Keep the old beside the new."
    if os.environ.get("SAYSO_PIN"):
        everything |= {name: sorted(facts) for name, facts in found.items()}
        lines = (
            f"{json.dumps(name)}: {json.dumps(everything[name])}" for name in sorted(everything)
        )
        PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    else:
        assert pinned


def test_names_signatures_flags_metrics_and_columns():
    check(surface.declared(), covers=lambda name: not name.startswith("json "))


@pytest.fixture
def inputs(monkeypatch):
    rows = [
        row | {"id": at, "item": at // 3, "system": "abc"[at % 3], "overall_raters": [at % 5, 2]}
        for at, row in enumerate(corpus_rows(30))
    ]
    save_rows("rows.jsonl", rows)
    save_rows("few.jsonl", rows[:2])
    intents = [{"text": row["response"], "intent": f"i{row['label']}"} for row in rows]
    save_rows("intents.jsonl", [one | {"a": "i0", "b": one["intent"]} for one in intents])
    save("human.csv", "system_name,050\nA,1\nB,2\nC,4\n")
    for name in ("a.csv", "b.csv"):
        scores = (f"{one}\nR1,{at},{at},{at}\n" for at, one in enumerate("ABC"))
        save(name, "ROUGE_type,050_r,050_p,050_f\n" + "".join(scores))
    for folder, authors in (("systems", "12"), ("models", "AB")):
        Path(folder).mkdir()
        for author in authors:
            save(f"{folder}/D1.M.050.A.{author}", "Rain fell.")
    rule = '[[rule]]\nmetric = "rouge1"\nmin = 0\nslice = "label"'
    save("sayso.toml", f'new = "rows.jsonl"\nold = ["rows.jsonl", "rows.jsonl"]\n{rule}')
    save("judged.txt", "D1 M a 050" + " 1" * 29)
    save("submission.json", json.dumps({"banking": ["card_arrival"] * 3080}))
    forget_plugins(monkeypatch)
    sayso.register(sayso.Dataset(name="mine", files=[], load=lambda _: rows, human="overall"))
    script_nli(monkeypatch, by_words)


@pytest.mark.parametrize("name", RUNS | ON_PUBLIC_DATA)
def test_json_keys(name, inputs, cli, tiny, request):
    if name in ON_PUBLIC_DATA:
        request.getfixturevalue("shared_data")
    models = {
        one: with_tiny_models(METRICS.get(one), tiny) for one in ("faithfulness", "q2", "ruber")
    }
    if name == "cache":
        cli("score", "few.jsonl", "-m", "length")
    arguments = (RUNS | ON_PUBLIC_DATA)[name].format(encoder=tiny.encoder, **models).split()
    printed = cli(*arguments, "--json").json
    if name == "score":
        printed["OUT.sayso.json"] = json.loads(Path("out.csv.sayso.json").read_bytes())
    check([(f"json {name}", surface.json_keys(printed))], covers=f"json {name}".__eq__)

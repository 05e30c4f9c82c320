"""Runs the examples in the manual.

A block with `title=NAME` is saved as that file. In a `console` block, each command must print the
lines below it, among others, and succeed unless `echo $?` follows. A `pycon` block is a doctest.
"""

import doctest
import re
import shlex
from importlib.resources import files
from pathlib import Path

import pytest
from support.labelling import filled, judged_log, write_csv, write_log
from support.manual import BLOCK, DOCS, ROOT
from support.reading import chat, load_rows, save, save_rows
from support.running import forget_plugins
from support.tiny_training import corpus_rows, with_tiny_models

import sayso
from sayso.io.columns import ALIASES
from sayso.io.table import Table
from sayso.io.writers import write_table
from sayso.metrics.catalogue import METRICS

WITHOUT_MODELS = [
    *("input.md", "scoring.md", "extending.md", "meta.md", "compare.md", "nlu.md"),
    *("large-jobs.md", "judge.md", "guides/gate-a-release.md"),
]
TRAINING_GUIDE = "training.md"
GUIDES = sorted(f"guides/{page.name}" for page in DOCS.glob("guides/*.md"))
WITH_MODELS = [
    pytest.param(page, marks=pytest.mark.real_models)
    for page in GUIDES
    if page not in WITHOUT_MODELS
]
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+))?", re.MULTILINE)


def run_session(text, cli, monkeypatch):
    for command, expected, status in STEP.findall(text.replace("\\\n", "")):
        settings, _, arguments = command.partition("sayso ")
        with monkeypatch.context() as patch:
            forget_plugins(patch)
            for setting in settings.split():
                patch.setenv(*setting.split("="))
            finished = cli(*shlex.split(arguments, comments=True), status=int(status or 0))
        printed = " ".join((finished.out + finished.err).split())
        for line in expected.splitlines():
            assert " ".join(line.split()) in printed, command


@pytest.mark.parametrize("page", WITHOUT_MODELS + WITH_MODELS)
def test_the_examples_do_what_the_page_says(page, cli, monkeypatch):
    blocks = BLOCK.findall((DOCS / page).read_text("utf-8"))
    assert "console" in {language for language, _, _ in blocks}
    for language, title, text in blocks:
        if title:
            save(title, text)
        elif language == "console":
            run_session(text, cli, monkeypatch)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
            assert not doctest.DocTestRunner().run(example).failed


def shell_session(page):
    """Write the commands in a page's `sh` blocks as a `console` block would have them."""
    blocks = BLOCK.findall(page.read_text("utf-8"))
    shell = "".join(text for language, _, text in blocks if language == "sh")
    commands = re.findall(r"^sayso .*\n", shell.replace("\\\n", ""), re.MULTILINE)
    assert commands
    return "".join(f"$ {command}" for command in commands)


def save_tables(rows, *names):
    for name in names:
        write_table(Path(name), Table.of(name, rows))


def test_the_training_guides_commands_run_on_tiny_models(cli, monkeypatch, tiny, trained):
    rows = [row | {"stars": row["overall"]} for row in corpus_rows()]
    save_tables(rows, "rated.csv")
    save_tables(rows[:8], "replies.csv", "old.csv", "new.csv")
    save_rows("chats.jsonl", [chat(*row["context"], row["response"]) for row in rows])
    intents = [{"text": row["response"], "intent": row["label"]} for row in rows]
    save_tables(intents, "intents.csv", "messages.csv")
    session = shell_session(DOCS / TRAINING_GUIDE).replace("-m deb,", f"-m {trained('deb')},")
    for name in ("quality", "deb"):
        small = with_tiny_models(METRICS.get(name), tiny)
        session = session.replace(f"train {name}", f"train {small} --epochs 1 --examples 40")
        session = session.replace(f"{name}:weights=our", f"{small}:weights=our")
    small = f"--model_name_or_path {tiny.encoder} --num_epochs 1"
    run_session(session.replace("nlu train", f"nlu train {small}"), cli, monkeypatch)


def test_the_path_to_a_corrected_rate_runs(cli, monkeypatch):
    for seed, name in enumerate(("log", "old", "new")):
        rows, truth = judged_log(120, seed=seed, language="en")
        chosen = sayso.sample(write_log(f"{name}.jsonl", rows), "judge", n=20).results
        write_csv(f"{name.replace('log', 'sample')}-labels.csv", filled(chosen, truth))
    session = shell_session(DOCS / "estimate.md").replace("faithfulness", "length")
    run_session(session, cli, monkeypatch)


@pytest.mark.real_models
def test_the_readmes_commands_run(cli, monkeypatch):
    """On six rows of the packaged example, which is the fewest that a gate accepts."""
    example = load_rows(files("sayso") / "example/support_bots.jsonl")
    rows = [row for row in example if row["system"] == "careful"][:6]
    rated = [row | {"rating": index % 5, "judge": index % 3} for index, row in enumerate(rows)]
    save_tables(rated, "replies.csv", "old.csv", "new.csv", "log.jsonl")
    labels = [{"id": row["id"], "label": index % 2} for index, row in enumerate(rows)]
    save_tables(labels, "sample-labels.csv")
    save("sayso.toml", 'new = "scored.jsonl"\n[[rule]]\nmetric = "faithfulness"\nmin = 0.1\n')
    save_rows("chats.jsonl", [chat(row["question"], row["response"]) for row in rows])
    run_session(shell_session(ROOT / "README.md"), cli, monkeypatch)
    for language, _, text in BLOCK.findall((ROOT / "README.md").read_text("utf-8")):
        if language == "python":
            exec(text, {})


def test_every_column_name_is_documented():
    page = (DOCS / "input.md").read_text("utf-8")
    assert [name for name in " ".join(ALIASES.values()).split() if f"`{name}`" not in page] == []

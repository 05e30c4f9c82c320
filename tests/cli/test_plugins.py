from pathlib import Path

import pytest
from support.reading import save
from support.running import forget_plugins, replies

import sayso

CLASS = """
from __future__ import annotations
import sayso

class Mine(sayso.Metric):
    name = "mine"
    scores_empty = True
    times: int = 1

    def score(self, records):
        print("a line of debugging")
        return [self.times * 7 for _ in records]
"""
FUNCTION = """
import sayso

@sayso.register
def mine(record):
    return 7
"""
DATA_SET = """
import sayso

TINY = sayso.Dataset(name="tiny", files=[], load=lambda paths: [{"response": "Hi"}], human="x")
"""


@pytest.fixture(autouse=True)
def fresh_registries(monkeypatch):
    forget_plugins(monkeypatch)


@pytest.fixture
def scored(cli):
    def run(code, metric="mine"):
        plugin = save("my.py", code)
        return cli("score", replies(), "--plugin", plugin, "-m", metric, "--json").results[0]

    return run


@pytest.mark.parametrize(
    ("code", "metric", "value"),
    [
        (CLASS, "mine", 7),
        (CLASS, "mine:times=2", 14),
        (CLASS + "sayso.register(Mine(times=3))", "mine", 21),
        (FUNCTION, "mine", 7),
    ],
    ids=["class", "option", "object", "function"],
)
def test_a_plugin_scores_and_its_prints_stay_out_of_the_json(scored, code, metric, value):
    assert scored(code, metric)["value"] == value


def test_an_edited_plugin_is_never_answered_from_the_cache(scored):
    before, after = scored(CLASS), scored(CLASS.replace("7", "8"))
    assert (before["value"], after["value"]) == (7, 8)
    assert before["signature"] != after["signature"]


def test_a_plugin_imports_the_files_beside_it(scored):
    save("beside_the_plugin.py", "NINE = 9")
    assert (
        scored("from beside_the_plugin import NINE" + FUNCTION.replace("7", "NINE"))["value"] == 9
    )


def test_a_plugin_adds_a_data_set(cli):
    cli("data", "export", "tiny", "--plugin", save("my.py", DATA_SET), "-o", "tiny.csv")
    assert "Hi" in Path("tiny.csv").read_text()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("x = 1\ndef broken(:\n", "(my.py, line 2)"),
        ("\n\nimport not_installed", "my.py, line 3: ModuleNotFoundError"),
        ("raise SystemExit(1)", "my.py, line 1: SystemExit"),
        ("def mine(response): return 1", "@sayso.register"),
        (CLASS.replace('"mine"', '"BLEU"'), "'BLEU' is a built-in metric"),
        (CLASS + "class Other(Mine): pass", "Mine and Other are both named 'mine'"),
    ],
    ids=["syntax", "import", "exit", "nothing", "built in", "twice"],
)
def test_a_broken_plugin_is_status_2_with_its_line(cli, code, said):
    assert said in cli("score", replies(), "--plugin", save("my.py", code), status=2).err


def test_a_missing_plugin(cli):
    assert "no such file" in cli("metrics", "--plugin", "my.py", status=2).err


def test_entry_points_load_and_a_broken_one_only_warns(cli, monkeypatch, tmp_path):
    Path("mine-1.0.dist-info").mkdir()
    save("mine-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    save(
        "mine-1.0.dist-info/entry_points.txt",
        "[sayso.metrics]\nbroken = not_installed:X\nmine = installed_package:Mine\n"
        "[sayso.datasets]\ntiny = installed_package:TINY\n",
    )
    save("installed_package.py", CLASS + DATA_SET)
    monkeypatch.syspath_prepend(tmp_path)
    finished = cli("score", replies(), "-m", "mine", "--json")
    assert finished.results[0]["value"] == 7
    assert "Skipped the sayso.metrics plugin 'broken'" in finished.err
    assert sayso.load_dataset("tiny") == [{"response": "Hi"}]


def test_registering_again_replaces_as_in_a_notebook():
    sayso.register(lambda response: 1)
    sayso.register(lambda response: 2)
    assert sayso.score(replies(), "lambda").results[0]["value"] == 2

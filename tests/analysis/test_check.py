"""`sayso check`, from its TOML file to its exit status."""

import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy.stats import binomtest
from support.manual import BLOCK, DOCS
from support.reading import save, save_rows
from support.running import forget_plugins

import sayso
from sayso import Metric, Score
from sayso.metrics.catalogue import METRICS

REFUSAL = "Sorry, I don't know."


class Grounded(Metric):
    """Like faithfulness: it has a threshold, and a refusal has no score."""

    name, needs, range, flag_threshold = "grounded", ("response", "source"), (0, 1), 0.5
    harmless_reasons = ("no claim",)

    def score(self, records):
        def grade(record):
            if record.response in (REFUSAL, "timeout"):
                failed = record.response == "timeout"
                return Score(None, reason="no verdict" if failed else "no claim", failed=failed)
            return (
                0.1 if record.source[0] not in record.response else 1 - len(record.response) / 999
            )

        return list(map(grade, records))


@pytest.fixture(autouse=True)
def grounded(monkeypatch):
    forget_plugins(monkeypatch)
    sayso.register(Grounded)


def judged(values, **columns):
    return [
        {"id": index, "judge": value, **{name: cells[index] for name, cells in columns.items()}}
        for index, value in enumerate(values)
    ]


def answers(response, count=12):
    facts = [f"Shop {index} opens at nine." for index in range(count)]
    return [
        {"id": index, "source": fact, "response": response.format(fact)}
        for index, fact in enumerate(facts)
    ]


def check(new, old=None, *, top=None, **rule):
    return sayso.check({**(top or {}), "rule": [{"metric": "judge", **rule}]}, new=new, old=old)


def write_gate(new, old=None, rules='[[rule]]\nmetric = "judge"', top=""):
    save_rows("new.jsonl", new)
    if old:
        save_rows("old.jsonl", old)
        top += '\nold = "old.jsonl"'
    return save("sayso.toml", f'new = "new.jsonl"\n{top}\n{rules}\n')


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ({"min": 0.9}, True),
        ({"min": 0.91}, False),
        ({"max": 0.9}, True),
        ({"max": 0.89}, False),
        ({"max_flagged": 0.1}, True),
        ({"max_flagged": 0.09}, False),
        ({"max_flagged": 0.89, "lower_is_better": True}, False),
        ({"min": 0.82, "use_interval": True}, True),
        ({"min": 0.83, "use_interval": True}, False),
    ],
)
def test_floors_and_ceilings(rule, passes):
    """The exact interval of 90 in 100 starts at 0.824."""
    result = check(judged(["pass"] * 90 + ["fail"] * 10), **rule)
    assert (result.passed, bool(result), result.failed) == (passes, passes, not passes)
    assert len(result.failures) == (not passes)


def test_the_interval_of_a_flagged_share_is_exact():
    [row] = check(judged([0.9] * 45 + [0.2] * 5), max_flagged=0.2, threshold=0.3).results
    assert (row["value"], row["low"], row["high"]) == pytest.approx(
        (0.1, *binomtest(5, 50).proportion_ci())
    )


def test_a_run_that_was_cut_off_fails(cli):
    write_gate(judged([1] * 10), judged([1] * 100))
    assert "lacks 90 of 100 rows" in cli("check", status=1).out
    write_gate(judged([1] * 10), judged([1] * 100), top="max_missing = 0.9")
    assert cli("check", "--json").json["gate"] == {"passed": True, "failures": []}


def test_missing_samples_of_an_input_are_missing_rows():
    rows = judged([1] * 10)
    assert "lacks 10 of 20 rows" in check(rows, rows + rows).failures[0]


@pytest.mark.parametrize(("margin", "passes"), [(0, False), (0.04, False), (0.05, True)])
def test_a_clear_loss_fails_beyond_its_margin(margin, passes):
    old = np.linspace(0.2, 0.9, 30)
    assert check(judged(old - 0.05), judged(old), margin=margin).passed is passes


def test_a_ceiling_alone_says_that_lower_is_better():
    slow, quick = judged(np.arange(20) + 5.0), judged(np.arange(20.0))
    assert check(quick, slow, max=99).passed
    assert check(slow, quick, max=99).failed


def test_a_loss_that_is_hidden_in_one_slice_fails():
    language = ["de"] * 20 + ["en"] * 180
    old = judged([1] * 20 + [0] * 12 + [1] * 168, language=language)
    new = judged([0] * 12 + [1] * 188)
    assert check(new, old, min=0.9).passed
    result = check(new, old, min=0.9, slice="language")
    assert [(row["test"], row["slice"]) for row in result.results if not row["passed"]] == [
        ("min", {"language": "de"}),
        ("loss", {"language": "de"}),
    ]
    assert check(new, old, min=0.9, slice="language", min_items=21).passed


def test_many_slices_give_no_more_false_alarms():
    generator, groups = np.random.default_rng(0), list(range(8)) * 15
    sides = (
        [judged(generator.normal(size=120), group=groups) for _ in range(2)] for _ in range(40)
    )
    failed = [check(*both, slice="group", top={"resamples": 400}).failed for both in sides]
    # Uncorrected, nine tests would fail one run in five.
    assert sum(failed) <= 3


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("Students get 20% off.", REFUSAL, True),
        ("{}", "{} Our support team is happy to help.", True),
        ("{}", "Students get 20% off.", False),
        (REFUSAL, "Students get 20% off.", False),
        ("{}", "", False),
    ],
)
def test_flags_decide_where_a_metric_has_a_threshold(old, new, passes, stored):
    sides = {"new.jsonl": answers(new), "old.jsonl": answers(old)}
    for name, rows in sides.items() if stored else ():
        sayso.score(rows, "grounded", output=name)
    assert check(*(sides if stored else sides.values()), metric="grounded").passed is passes


def test_the_mean_can_decide_instead():
    sides = answers("{} Our support team is happy to help."), answers("{}")
    assert check(*sides, metric="grounded", loss_in="mean").failed


def test_a_rule_on_answered_catches_a_bot_that_only_refuses():
    rules = [{"metric": "grounded", "max_flagged": 0.1, "min": 0.5}]
    sides = {"new": answers(REFUSAL), "old": answers("{}")}
    alone = sayso.check({"rule": rules}, **sides)
    assert alone.passed
    assert 'metric = "answered"' in " ".join(alone.to_dict()["notices"])
    [failure] = sayso.check({"rule": [*rules, {"metric": "answered"}]}, **sides).failures
    assert "answered went from 0% to 100%" in failure


@pytest.mark.real_models
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Students get a 20% discount.", REFUSAL),
        ("{}", "{} If you run into any trouble, our support team is happy to help."),
    ],
)
def test_faithfulness_lets_refusals_and_courtesies_pass(old, new):
    assert check(answers(new, 8), answers(old, 8), metric="faithfulness", max_flagged=0.1).passed


@pytest.mark.parametrize("stored", [False, True])
def test_rows_that_lost_their_source_are_no_refusals(stored):
    sides = {"new.jsonl": answers("{}"), "old.jsonl": answers("{}")}
    for row in sides["new.jsonl"][:10]:
        row["source"] = "" if not row["id"] else None
    for name, rows in sides.items() if stored else ():
        sayso.score(rows, "grounded", output=name)
    assert check(*(sides if stored else sides.values()), metric="grounded").failed


def test_blank_scores_do_not_pass_for_good_ones():
    patchy = judged([1] * 8 + [0] * 2 + [None] * 90)
    assert check(patchy, max_flagged=0.1).failed
    assert check(patchy, min=0.5, max_unscored=0.5).failed
    assert "unscored by judge" in check(patchy, judged([1] * 8 + [0] * 92)).failures[0]
    assert "no row is scored" in check(judged([None] * 9), min=0.5).failures[0]


def test_failed_calls_leave_the_gate_undecided(cli):
    rows = answers("{}")
    rows[0]["response"] = "timeout"
    rule = '[[rule]]\nmetric = "grounded"\nmax_flagged = 0.1'
    write_gate(rows, rules=rule)
    assert "undecided" in cli("check", status=3).err
    write_gate(rows, rules=rule + "\nmax_unscored = 0.1")
    assert "The gate passed." in cli("check").out


def test_must_pass_rows():
    critical = ["yes", "TRUE", "no", *[""] * 17]
    old = judged([1] * 20, critical=critical)
    assert check(judged([1, 1, 0, *[1] * 17], critical=critical), must_pass="critical").passed
    for second in (0, None):
        # OLD's mark holds, although NEW has dropped the column.
        result = check(judged([1, second, *[1] * 18]), old, must_pass="critical")
        assert result.failures == ["judge fails 1 of 2 must-pass rows (id 1)."]
        assert result.to_dict()["worst_rows"][0]["id"] == "1"
    [failure] = check(old[1:], old, top={"max_missing": 0.5}, must_pass="critical").failures
    assert "id 0 (missing)" in failure


def test_a_rule_on_a_corrected_rate_sees_through_a_lenient_judge():
    """People fail 30% of the rows. The judge ranks them well, but flags none."""
    generator = np.random.default_rng(0)
    good = generator.permutation(600) >= 180
    rows = judged(0.6 + 0.2 * good + 0.15 * generator.random(600))
    save_rows(
        "labels.jsonl", [{"id": index, "label": int(good[index])} for index in range(0, 600, 6)]
    )
    assert check(rows, max_flagged=0.2, threshold=0.5).passed
    result = check(rows, max_flagged=0.2, human="label", labels="labels.jsonl")
    [row] = result.results
    assert (result.failed, row["labelled"]) == (True, 100)
    assert 0.2 < row["low"] < 0.3 < row["high"] < 0.4
    assert "corrected by people's labels" in result.failures[0]
    assert check(rows, min=0.6, human="label", labels="labels.jsonl").passed
    save_rows(
        "labels.jsonl", [{"id": index, "label": 1} for index in np.flatnonzero(good)[:99].tolist()]
    )
    with pytest.raises(sayso.SaysoError, match="cannot rely on the labels"):
        check(rows, max_flagged=0.2, human="label", labels="labels.jsonl")


def test_the_guides_pytest_example_fails_and_passes():
    blocks = BLOCK.findall((DOCS / "guides/gate-a-release.md").read_text("utf-8"))
    files = {title: save(title, text) for _, title, text in blocks if title}
    example = runpy.run_path(files["test_gate.py"])["test_the_candidate_passes_the_gate"]
    with pytest.raises(AssertionError, match="must-pass row"):
        example()
    save("candidate.csv", files["released.csv"].read_text())
    example()


def test_a_gate_that_could_not_fail_does_not_pass(cli):
    write_gate(judged([0] * 4), judged([1] * 4))
    assert "could not have failed" in cli("check", status=2).err


RULE = '[[rule]]\nmetric = "judge"\n'


@pytest.mark.parametrize(
    ("top", "rules", "said"),
    [
        ("", RULE + "max_flaged = 0.1", "rule 1: there is no key 'max_flaged' .* 'max_flagged'"),
        ("", RULE + "max_flagged = 10", "max_flagged must be a share from 0 to 1"),
        ("", RULE + "max_flagged = 10%", "not valid TOML, at 'max_flagged'.* 10% as 0.1"),
        ("", RULE + 'min = "0.5"', "min must be a number without quotes"),
        ("", RULE + "min = nan", "min must be a number"),
        ("", RULE + "min = 0.9\nmax = 0.1", "min is above max"),
        ("", RULE + "min = 0\nmargin = -1", "margin must be a number from 0 up"),
        ("", RULE + 'min = 0\nold = "x"', "'old' here. Move it above the first"),
        ("", RULE + 'min = 0\nlabels = "x.csv"', "labels does nothing alone. Add human"),
        ("", RULE + 'min = 0\nslice = "lang"', "rule 1, key slice: .*Did you mean 'language'"),
        ("", RULE + 'must_pass = "vital"', "key must_pass: .*no column 'vital'"),
        ("", RULE + 'must_pass = "never"', "key must_pass: no row is true"),
        ("", RULE + "max_flagged = 0.1", "max_flagged needs .* Add threshold ="),
        ("", RULE, "rule 1 has nothing to test"),
        ("", "[[rule]]\nmin = 0", "the key metric is missing"),
        ("", '[[rule]]\nmetric = "jugde"\nmin = 0', "key metric: .*Did you mean 'judge'"),
        ("", '[[rule]]\nmetric = "judge,never"\nmin = 0', "a rule has one metric"),
        ("", '[rule]\nmetric = "judge"', "double brackets"),
        ("", '[[rules]]\nmetric = "judge"', "no key 'rules' .* Did you mean 'rule'"),
        ("margin = 0.1", RULE, r"'margin' here. Move it under a \[\[rule"),
        ("max_missing = 5", RULE, "max_missing must be a share"),
        ('old = "gone.csv"', RULE, "old names gone.csv, and there is no such file"),
        ('cache = "no"', RULE, "cache must be true or false"),
        ("workers = 0", RULE, "sayso.toml: workers must be a whole number from 1"),
        ('unit = "turn"', RULE, "unit must be one of last, turns, dialogue"),
    ],
)
def test_a_mistake_names_its_key_and_the_remedy(top, rules, said, cli):
    write_gate(judged([0.2, 0.7], language=["de", "en"], never=[0, 0]), rules=rules, top=top)
    assert re.search(said, cli("check", status=2).err.splitlines()[-1])


def test_paths_follow_the_file_and_flags_replace_its_keys(cli):
    Path("ci").mkdir()
    save_rows("ci/new.jsonl", [{"said": "a b", "reference": "a b"}] * 2)
    save_rows("other.jsonl", [{"said": "c", "reference": "a b"}] * 2)
    text = 'new = "new.jsonl"\nseed = 3\nmap = {response = "said"}\n'
    text += '[[rule]]\nmetric = "rouge1"\nmin = 1'
    save("ci/gate.toml", text.replace("\n", "\r\n"), "utf-8-sig")
    assert cli("check", "ci/gate.toml", "--json").json["seed"] == 3
    flags = ("--new", "other.jsonl", "--seed", 4, "--json")
    assert cli("check", "ci/gate.toml", *flags, status=1).json["seed"] == 4
    assert "is an input" in cli("check", "ci/gate.toml", "--junit", "ci/new.jsonl", status=2).err


def test_the_comment_and_the_junit_file_keep_text_as_text(cli):
    texts = ["@team | see #12 `x` \\| <b>", "<img src=x> [a](b) **c**\x1b\ufffe"] * 5
    rules = RULE + 'min = 0.5\nslice = "response"\n[[rule]]\nmetric = "length"\nmax = 99'
    write_gate(judged([0] * 10, response=texts), judged([1] * 10, response=texts), rules)
    results = cli("check", "--markdown", "c.md", "--junit", "j.xml", "--json", status=1).json[
        "results"
    ]
    page = MarkdownIt("commonmark").enable("table").render(Path("c.md").read_text("utf-8"))
    assert re.findall("<h[23]>(.*)</h", page) == [
        *("The gate failed.", "What moved", "Limits", "The worst rows")
    ]
    assert "<code>@team | see #12 `x` \\| &lt;b&gt;</code>" in page
    assert not re.search("<(img|a|b|strong)[ >]|@", re.sub("<code>.*?</code>", "", page))
    [suite] = ElementTree.parse("j.xml").getroot()
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert int(suite.get("tests")) == len(suite) == len(results)
    assert int(suite.get("failures")) == len(failed) == 4
    assert "judge: at least 0.5" in failed


@pytest.mark.parametrize("command", ["check", "compare v1.jsonl v2.jsonl v3.jsonl -m judge"])
def test_several_versions_give_a_trend(command, cli):
    for number, good in ((1, 10), (2, 14), (3, 18)):
        save_rows(f"v{number}.jsonl", judged([1] * good + [0] * (20 - good)))
    save("sayso.toml", f'new = "v3.jsonl"\nold = ["v1.jsonl", "v2.jsonl"]\n{RULE}')
    assert re.search(r"v2 +0.700 \[0.457, 0.881\]", cli(*command.split(), "--plots", "p").out)
    assert Path("p/01-judge-by-version.png").exists()
    trend = cli(*command.split(), "--json").json["trend"]
    assert {row["version"]: row["value"] for row in trend} == {"v1": 0.5, "v2": 0.7, "v3": 0.9}


def named(name, values, **columns):
    rows = judged(values, **columns)
    return [{name if key == "judge" else key: cell for key, cell in row.items()} for row in rows]


@pytest.mark.parametrize("name", ["correctness", "answered", "faithfulness", "judge"])
def test_a_column_of_ones_own_is_not_the_metric_of_its_name(name):
    new, old = (named(name, [grade] * 20, critical=[1] * 20) for grade in (1, 5))
    assert check(new, old, metric=name).failed
    assert check(named(name, [0.6] * 20), named(name, [0.9] * 20), metric=name).failed
    for rule in ({"max_flagged": 0.1}, {"must_pass": "critical"}):
        with pytest.raises(sayso.SaysoError, match="Add threshold ="):
            check(new, old, metric=name, **rule)
    patchy = named(name, [None] * 15 + [1] * 25, critical=[1] + [0] * 39)
    results = check(patchy, metric=name, max_unscored=0, must_pass="critical").results
    assert [(row["value"], row["passed"]) for row in results] == [(15 / 40, False), (1, False)]


def test_a_column_on_its_namesakes_scale_borrows_the_threshold_aloud():
    result = check(
        named("faithfulness", [0.9, 0.8, 0.7, 0.2]), metric="faithfulness", max_flagged=0
    )
    assert result.results[0]["value"] == 0.25
    assert "is flagged at 0.5" in " ".join(result.to_dict()["notices"])


def test_a_column_that_lost_its_sidecar_is_known_by_its_parts():
    beside = {f"faithfulness.{part}": [0] * 9 for part in METRICS.get("faithfulness").parts}
    beside["faithfulness.reason"] = ["no checkable claim"] * 8 + [None]
    rows = named("faithfulness", [None] * 9, **beside)
    assert check(rows, metric="faithfulness", max_unscored=1).results[0]["value"] == 1 / 9


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(("declared", "lost"), [(("a greeting",), 0.25), ((), 0.75)])
def test_only_the_nulls_that_a_metric_declares_harmless_pass(declared, lost, stored):
    class Mine(Metric):
        name, range, flag_threshold, harmless_reasons = "mine", (0, 1), 0.5, declared

        def score(self, records):
            texts = (record.response for record in records)
            return [0.9 if text == "fine" else Score(None, reason=text) for text in texts]

    sayso.register(Mine)
    rows = [{"response": text} for text in ("fine", "a greeting", "a greeting", "no claim")]
    if stored:
        sayso.score(rows, "mine", output="new.jsonl")
    [result] = check("new.jsonl" if stored else rows, metric="mine", max_unscored=1).results
    assert result["value"] == lost


@pytest.mark.parametrize("stored", [False, True])
def test_a_failed_call_is_lost_also_once_it_is_stored(stored):
    rows = [row | {"critical": not row["id"]} for row in answers("{}", 4)]
    rows[0]["response"], rows[1]["response"] = "timeout", "Students get 20% off."
    if stored:
        sayso.score(rows, "grounded", output="new.jsonl")
    rule = {"max_flagged": 0.3, "max_unscored": 0.5, "must_pass": "critical"}
    results = check("new.jsonl" if stored else rows, metric="grounded", **rule).results
    assert [row["value"] for row in results] == pytest.approx([1 / 3, 1 / 4, 1])


@pytest.mark.parametrize("order", [1, -1])
def test_olds_columns_hold_for_all_of_news_samples(order):
    old = judged([1] * 10, critical=[1] + [0] * 9, language=["de"] * 10)
    new = (judged([1] * 10) + judged([0] * 10))[::order]
    results = check(new, old, must_pass="critical", max_flagged=0.1, slice="language").results
    found = {(row["test"], "slice" in row): (row.get("value"), row["n"]) for row in results}
    assert (found["must_pass", False], found["max_flagged", True]) == ((0.5, 2), (0.5, 20))
    patchy = (judged([1] * 10) + judged([None] * 10))[::order]
    assert "unscored by judge" in check(patchy, old).failures[0]


def test_a_sample_of_pairs_keeps_each_inputs_samples():
    new = judged([1] * 10) + judged([0] * 10)
    [row] = sayso.compare(judged([1] * 10), new, metrics="judge", sample=8).results
    assert (row["n"], row["new_value"]) == (8, 0.5)


def test_a_run_without_a_verdict_leaves_no_earlier_one(cli):
    files = {"--markdown": "c.md", "--junit": "j.xml", "--html": "p.html"}
    flags = [word for pair in files.items() for word in pair]
    write_gate(judged([1] * 9), rules=RULE + "min = 0.5")
    cli("check", *flags)
    save("sayso.toml", "broken")
    cli("check", *flags, status=2)
    assert not any(Path(name).exists() for name in files.values())
    cli("check", "--markdown", "new.jsonl", status=2)
    assert Path("new.jsonl").exists()


def test_a_metrics_files_are_found_beside_the_config(cli):
    Path("ci").mkdir()
    save_rows("ci/new.jsonl", answers("{}"))
    save("ci/rubric.toml", "criterion = 3 3")
    rule = '[[rule]]\nmetric = "llm-judge:rubric=rubric.toml:model=m"\nmin = 0.5'
    save("ci/gate.toml", f'new = "new.jsonl"\n{rule}')
    assert f"The rubric {Path('ci/rubric.toml')}: " in cli("check", "ci/gate.toml", status=2).err

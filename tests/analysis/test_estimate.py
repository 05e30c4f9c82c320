import json
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from support.labelling import filled, judged_log, read_csv, write_csv, write_log

import sayso
from sayso import SaysoError

FIGURES = ("value", "low", "high", "labelled")


@pytest.fixture
def log():
    return judged_log()


@pytest.fixture
def labelled(log):
    return filled(sayso.sample(log[0], "judge", n=80).results, log[1])


def estimate(rows, labels=None, **options):
    return sayso.estimate(rows, "judge", human="label", labels=labels, **options)


def figures(result):
    return pytest.approx([result.results[0][key] for key in FIGURES], abs=1e-9)


def notices(result):
    return " ".join(result.to_dict()["notices"])


def test_from_a_log_to_a_corrected_rate(cli):
    rows, truth = judged_log(900, passing=0.6, lenient=0.25)
    cli("sample", write_log("log.jsonl", rows), "-m", "judge", "-n", 100, "-o", "sample.csv")
    chosen = read_csv("sample.csv")
    assert (len(chosen), {row["label"] for row in chosen}) == (100, {""})
    assert {"id", "context", "response"} < chosen[0].keys()
    assert "judge" not in chosen[0]
    write_csv("labels.csv", filled(chosen, truth))
    command = ("estimate", "log.jsonl", "-m", "judge", "--human", "label", "--labels", "labels.csv")
    [row] = cli(*command, "--json").results
    assert row["low"] < np.mean(list(truth.values())) < row["high"] < row["uncorrected"]
    assert row["uncorrected"] == pytest.approx(np.mean([row["judge"] for row in rows]))
    weights = [1 / float(row["sampling_probability"]) for row in chosen]
    given = [truth[row["response"]] for row in chosen]
    assert row["labels_only"] == pytest.approx(np.average(given, weights=weights))
    assert row["high"] - row["low"] < 0.8 * (row["labels_only_high"] - row["labels_only_low"])
    assert (row["n"], row["labelled"], row["system"], row["warning"]) == (900, 100, None, None)
    assert 50 < row["labels_saved"] < 400
    assert f"{row['value']:.0%} of responses" in cli(*command, "--html", "report.html").out


def test_the_seed_fixes_the_sample(log):
    first, same, other = (sayso.sample(log[0], "judge", seed=seed).results for seed in (0, 0, 1))
    assert first == same != other


def test_a_known_question_is_answered_in_its_own_words(log):
    rows = [{**row, "faithfulness": row["judge"]} for row in log[0]]
    labels = filled(sayso.sample(rows, "faithfulness").results, log[1])
    result = sayso.estimate(rows, "faithfulness", human="label", labels=labels)
    [row] = result.results
    said = f"{1 - row['value']:.0%} of responses have an unsupported claim (likely "
    assert repr(result).startswith(said + f"{1 - row['high']:.0%} to {1 - row['low']:.0%})")


def test_labels_find_their_rows_after_a_spreadsheet_and_in_any_order(log, labelled):
    mangled = [
        row
        | {"id": int(row["id"]), "label": ("no", "yes")[row["label"]]}
        | {"sampling_probability": str(row["sampling_probability"]).replace(".", ",")}
        for row in reversed(labelled)
    ]
    found = estimate(write_csv("log.csv", log[0]), write_csv("l.csv", mangled, delimiter=";"))
    assert [found.results[0][key] for key in FIGURES] == figures(estimate(log[0], labelled))
    turned = estimate(log[0][::-1], labelled).results[0]
    assert turned["value"] == pytest.approx(found.results[0]["value"])


def test_rows_need_no_id_and_may_be_copies(log):
    rows = [{key: row[key] for key in ("response", "judge")} for row in log[0][:30]] * 2
    labels = filled(sayso.sample(rows, "judge", n=999).results, log[1])
    [row] = estimate(rows, labels).results
    assert row["labelled"] == 60
    assert row["value"] == pytest.approx(np.mean([log[1][row["response"]] for row in rows]))


def test_each_turn_of_a_chat_gets_its_own_label():
    def chat(index):
        texts = (f"Hi {index}", f"Hello {index}", "And?", "More " * index)
        return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]

    rows = [{"id": index, "messages": chat(index)} for index in range(1, 21)]
    chosen = sayso.sample(rows, "length", n=40, unit="turns").results
    labels = [row | {"label": int(row["turn"] == 1)} for row in chosen]
    [row] = sayso.estimate(rows, "length", human="label", labels=labels, unit="turns").results
    assert (row["value"], row["labelled"], row["items"]) == (pytest.approx(0.5), 40, 20)


def test_without_probabilities_the_rows_are_taken_for_random_and_that_is_checked(log):
    rows, truth = log
    fair = estimate(filled(rows[:60], truth) + rows[60:])
    assert "taken for a simple random sample" in notices(fair)
    assert fair.results[0]["warning"] is None
    worst = sorted(rows, key=lambda row: row["judge"])
    picked = estimate(filled(worst[:60], truth) + worst[60:])
    assert picked.results[0]["biased"]
    assert repr(picked).startswith("Do not rely on this: the labelled rows differ")


def test_labels_missing_from_a_sample(log, labelled):
    stopped = estimate(log[0], labelled[:50] + [row | {"label": ""} for row in labelled[50:]])
    assert "No label yet in 30 of the sample's 80 rows" in notices(stopped)
    assert (stopped.results[0]["labelled"], stopped.results[0]["warning"]) == (50, None)
    choosy = estimate(log[0], [row | {"label": row["label"] or None} for row in labelled])
    assert "Label the rest" in choosy.results[0]["warning"]


def test_labels_from_outside_the_sample_are_left_out(log, labelled):
    taken = {row["id"] for row in labelled}
    extra = [{"id": row["id"], "label": 0} for row in log[0] if row["id"] not in taken][:20]
    both = estimate(log[0], [labelled, extra])
    assert [both.results[0][key] for key in FIGURES] == figures(estimate(log[0], labelled))
    assert "Left out 20 labelled rows" in notices(both)


def test_probabilities_may_stand_in_the_log_itself(log, labelled):
    by_id = {
        row["id"]: {key: row[key] for key in ("label", "sampling_probability")} for row in labelled
    }
    for others in ({}, {"sampling_probability": 0.2}):
        merged = estimate([row | by_id.get(row["id"], others) for row in log[0]])
        assert [merged.results[0][key] for key in FIGURES] == figures(estimate(log[0], labelled))
        assert not notices(merged).count("sample")


def test_a_log_that_has_changed_is_noticed(log, labelled):
    grown = estimate(log[0] + judged_log(seed=1)[0], labelled)
    assert "draw a new sample" in grown.results[0]["warning"]
    assert estimate(log[0][:200], labelled).results[0]["warning"] is None
    with pytest.raises(SaysoError, match="none of its rows is in"):
        estimate(judged_log(seed=1)[0], labelled)
    with pytest.raises(SaysoError, match="only the sample"):
        sayso.estimate(labelled, "length", human="label")


@pytest.mark.parametrize("value", [0, -0.1, 1.5, "often"])
def test_a_damaged_probability_names_its_row(log, labelled, value):
    labelled[2]["sampling_probability"] = value
    with pytest.raises(SaysoError, match=r"row 3, column 'sampling_probability'.*Restore"):
        estimate(log[0], labelled)


def test_several_raters_are_averaged_and_a_second_save_replaces_the_first(cli, log, labelled):
    ann = [row | {"rater": "Ann"} for row in labelled]
    ben = [
        row | {"label": row["label"] ^ (index < 9), "rater": "Ben"} for index, row in enumerate(ann)
    ]
    files = {"early.csv": [row | {"label": 0} for row in ann], "ann.csv": ann, "ben.csv": ben}
    flags = [part for name in files for part in ("--labels", write_csv(name, files[name]))]
    arguments = (
        write_log("log.jsonl", log[0]),
        "-m",
        "judge",
        "--human",
        "label",
        *flags,
        "--json",
    )
    found = cli("estimate", *arguments).json
    mean = [a | {"label": (a["label"] + b["label"]) / 2} for a, b in zip(ann, ben, strict=True)]
    assert [found["results"][0][key] for key in FIGURES] == figures(estimate(log[0], mean))
    alpha = krippendorff.alpha([[row["label"] for row in sheet] for sheet in (ann, ben)])
    assert found["raters"] == {"alpha": pytest.approx(alpha), "n": 80}
    assert cli("meta", *arguments, "--resamples", 20).json["rows"] == 80


@pytest.mark.parametrize("form", ["json", "min", "csv"])
def test_label_studios_exports(log, labelled, form):
    stars = [row | {"label": 2 + 3 * row["label"], "label_scale": None} for row in labelled]

    def annotation(rating, **more):
        result = [{"from_name": "label", "type": "rating", "value": {"rating": rating}}]
        result += [{"from_name": "label", "value": {"start": 0, "end": 2, "text": "An"}}]
        return {"completed_by": 7, "was_cancelled": False, "result": result, **more}

    tasks = [
        {"id": index, "data": row | {"label": ""}, "predictions": []}
        | {"annotations": [annotation(1, was_cancelled=True), annotation(row["label"])]}
        for index, row in enumerate(stars)
    ]
    flat = [
        row
        | {"id": index, "label": [{"rating": row["label"]}], "annotator": 7, "annotation_id": index}
        for index, row in enumerate(stars)
    ]
    Path("export.json").write_text(json.dumps(tasks if form == "json" else flat))
    write_csv("export.csv", [row | {"label": json.dumps(row["label"])} for row in flat])
    found = estimate(log[0], "export.csv" if form == "csv" else "export.json")
    assert [found.results[0][key] for key in FIGURES] == figures(estimate(log[0], stars))


def test_label_studios_choices_join_by_id(log):
    def task(row):
        value = {"choices": [("Bad", "Good")[row["label"]]]}
        annotation = {"completed_by": {"id": 1}, "result": [{"from_name": "label", "value": value}]}
        return {"id": 1, "data": {"id": row["id"]}, "annotations": [annotation]}

    labels = filled(log[0][:50], log[1])
    found = estimate(log[0], list(map(task, labels)), positive="Good")
    assert [found.results[0][key] for key in FIGURES] == figures(estimate(log[0], labels))


def test_a_top_up_keeps_the_labels_and_narrows_the_interval(cli, log, labelled):
    write_log("log.jsonl", log[0]), write_csv("first.csv", labelled)
    command = ("sample", "log.jsonl", "-m", "judge", "--labels", "first.csv", "-o", "second.csv")
    planned = cli(*command, "--precision", 0.055, "--json").json
    second = read_csv("second.csv")
    carried = {row["id"]: int(row["label"]) for row in second[:80]}
    assert carried == {row["id"]: row["label"] for row in labelled}
    assert {row["label"] for row in second[80:]} == {""}
    assert len({row["id"] for row in second}) == 80 + planned["added"] > 80
    assert sum(1 / float(row["sampling_probability"]) for row in second) == pytest.approx(400, 0.05)
    alone = estimate(log[0], write_csv("second.csv", filled(second, log[1])))
    assert alone.results[0]["high"] - alone.results[0]["low"] == pytest.approx(0.11, rel=0.15)
    for files in (["first.csv", "second.csv"], ["second.csv", "first.csv"]):
        both = estimate(log[0], files)
        assert [both.results[0][key] for key in FIGURES] == figures(alone)
        assert both.to_dict()["raters"] is None
    assert "holds labels, which would be lost" in cli(*command, status=2).err


def test_before_any_label_the_forecast_is_the_textbook_worst_case():
    found = sayso.sample(judged_log(2000)[0], "judge", precision=0.05).to_dict()
    assert [row["labels"] for row in found["needed"]] == [97, 385, 1068, None]
    assert found["added"] == 385


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"n": 0}, "-n must be"),
        ({"precision": 0}, "--precision must be"),
        ({"precision": 0.001}, "Even with all 400 rows"),
        ({"scale": "5-1"}, "lowest and the highest"),
        ({"metric": "judge,length"}, "one metric"),
        ({"metric": "distinct"}, "scores whole systems"),
        ({"output": "sample.docx"}, "names no format"),
    ],
)
def test_a_bad_request_for_a_sample(log, options, said):
    with pytest.raises(SaysoError, match=said):
        sayso.sample(log[0], **{"metric": "judge"} | options)


def test_a_sample_for_a_spreadsheet_holds_no_formula(log):
    rows = [row | {"response": "=1+1", "question": "- a list"} for row in log[0][:5]]
    sayso.sample(rows, "judge", output="sample.csv")
    chosen = read_csv("sample.csv")
    assert {(row["response"], row["context"]) for row in chosen} == {("'=1+1", "'- a list")}
    assert estimate(rows, [row | {"label": 1} for row in chosen]).results[0]["labelled"] == 5


def test_graded_labels_keep_their_scale(log):
    chosen = sayso.sample(log[0], "judge", n=30, scale="0-10").results
    [row] = estimate(log[0], [row | {"label": 8} for row in chosen]).results
    assert (row["value"], 6.9 < row["low"] < 7.3, 8.1 < row["high"] < 8.4) == (8, True, True)
    with pytest.raises(SaysoError, match="from 88 to 88, but its scale is 0 to 10"):
        estimate(log[0], [row | {"label": 88} for row in chosen])


def test_slices_and_systems_each_go_by_their_own_labels(cli):
    english, truth = judged_log(900, passing=0.9, language="en", system="a")
    # The judge cannot tell that German is worse.
    german, more = judged_log(100, passing=0.3, seed=1, lenient=0.3, language="de", system="b")
    rows = english + [
        row | {"id": f"de{index}", "question": f"{index}?"} for index, row in enumerate(german)
    ]
    labels = filled(sayso.sample(rows, "judge", slice="language").results, truth | more)
    assert sum(row["language"] == "de" for row in labels) == 25
    result = estimate(rows, labels, slice="language")
    whole, a, b, de, en = result.results
    assert [row["system"] for row in (whole, a, b)] == [None, "a", "b"]
    assert whole["low"] < np.mean(list((truth | more).values())) < whole["high"]
    assert de["low"] < np.mean(list(more.values())) < de["high"] < de["uncorrected"]
    assert (de["slice"], de["verdict"], de["small_slice"]) == ({"language": "de"}, "worse", True)
    assert (en["verdict"], en["small_slice"], en["value"]) == ("better", False, a["value"])
    assert de["p_adjusted"] == pytest.approx(2 * de["p"])
    assert "worse where language=de" in repr(result)
    only_english = estimate(
        rows, [row for row in labels if row["language"] == "en"], slice="language"
    )
    assert only_english.results[0]["biased"]
    assert (only_english.results[3]["value"], only_english.results[3]["labelled"]) == (None, 0)
    only_english.save_html("page.html")


def test_one_label_says_nothing(log):
    [row] = estimate(filled(log[0][:1], log[1]) + log[0][1:]).results
    assert (row["low"], row["high"], "rough" in row["warning"]) == (0, 1, True)


@pytest.fixture
def versions():
    """Write two versions of which the judge prefers the new, and a labelled sample of each."""

    def write(passing):
        for name, options in (
            ("old", {"seed": 2}),
            ("new", {"seed": 1, "lenient": 0.35, "passing": passing}),
        ):
            rows, truth = judged_log(**options)
            labels = filled(sayso.sample(write_log(f"{name}.jsonl", rows), "judge").results, truth)
            write_csv(f"{name}.csv", labels)
        return "compare", "old.jsonl", "new.jsonl", "-m", "judge", "--json"

    return write


def test_people_overrule_a_judge_that_favours_one_side(cli, versions):
    labels = ("--human", "label", "--labels", "new.csv", "--labels", "old.csv", "--fail-if-worse")
    command = versions(0.7)
    assert cli(*command).results[0]["verdict"] == "better"
    [row] = cli(*command, *labels).results
    assert (row["verdict"], row["old_labelled"], row["new_labelled"]) == ("unclear", 100, 100)
    assert row["low"] < 0 < row["high"] < row["uncorrected"]
    assert row["difference"] == pytest.approx(row["new_value"] - row["old_value"])
    found = cli(*versions(0.4), *labels, "--html", "page.html", status=1).json
    assert found["results"][0]["uncorrected"] > 0 > found["results"][0]["high"]
    assert "worse on label" in found["gate"]["failures"][0]
    assert "None of the labels is about old.jsonl" in cli(*command, *labels[:4], status=2).err


def test_labels_go_to_a_side_by_its_text_its_name_or_their_order(cli, versions):
    command = (*versions(0.4), "--human", "label")
    sides = {
        name: [
            {key: row[key] for key in ("id", "label", "response")}
            for row in read_csv(f"{name}.csv")
        ]
        for name in ("old", "new")
    }
    bare = {name: [{"id": r["id"], "label": r["label"]} for r in sides[name]] for name in sides}
    write_csv("texts.csv", sides["new"] + sides["old"])
    write_csv("names.csv", [row | {"system": name} for name in bare for row in bare[name]])
    write_csv("1.csv", bare["old"]), write_csv("2.csv", bare["new"])
    ways = (["texts.csv"], ["names.csv"], ["1.csv", "--labels", "2.csv"])
    first, *others = (cli(*command, "--labels", *way).results for way in ways)
    assert others == [first, first]
    means = [np.mean([int(row["label"]) for row in bare[name]]) for name in ("old", "new")]
    assert first[0]["labels_only"] == pytest.approx(means[1] - means[0])
    assert "nothing says which" in cli(*command, "--labels", "1.csv", status=2).err


def test_systems_in_one_file_are_labelled_in_pairs_and_compared_by_slice():
    (old, truth), (new, more) = judged_log(system="a"), judged_log(seed=1, passing=0.3, system="b")
    rows = [row | {"half": int(row["id"]) % 2} for row in old + new]
    labels = filled(sayso.sample(rows, "judge", n=160, paired=True).results, truth | more)
    assert (len(labels), len({row["id"] for row in labels})) == (160, 80)
    found = sayso.compare(rows, metrics="judge", human="label", labels=labels, slice="half").results
    assert [row["verdict"] for row in found] == ["worse"] * 3
    assert (
        found[0]["low"] < np.mean([*more.values()]) - np.mean([*truth.values()]) < found[0]["high"]
    )

import json
import random
from pathlib import Path

import numpy as np
import pytest
from support.tiny_faithfulness import seeded_faithfulness
from support.tiny_training import write_corpus

import sayso
from sayso.metrics.faithfulness.findings import tagged
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.verifier import Verifier
from sayso.scoring.selection import choose
from sayso.training.faithfulness.corpus import labelled_rows
from sayso.training.faithfulness.outside_rows import outside_rows
from sayso.training.faithfulness.perturbations import perturbed
from sayso.training.faithfulness.tagging import read_rows
from sayso.training.faithfulness.verifying import chosen_claims, train_verifier
from sayso.training.faithfulness.written import filled, written_rows
from sayso.training.job import Job

THINGS = ["cat", "dog", "shop", "train", "mat"]


def team_rows(count=120):
    """Every other response adds a number that its source lacks."""
    return [
        {
            "source": f"The {THINGS[at % 5]} left on day {at}. Rain fell.",
            "response": f"The {THINGS[at % 5]} left on day {at + 500 * (at % 2)}.",
            "label": 1 - at % 2,
            "spans": [str(at + 500)] * (at % 2),
        }
        for at in range(count)
    ]


def read(rows, human="label"):
    return list(labelled_rows(str(write_corpus(Path("rows.jsonl"), rows)), {}, human))


@pytest.mark.parametrize(
    "span", ["at six", [12, 18], {"start": 12, "end": 18}, {"text": "at six", "start": 0}]
)
def test_spans_survive_the_trimming_of_their_response(span):
    [row] = read([{"response": "\r\n  We open at six.", "source": "x", "spans": [span]}], None)
    assert not row.is_supported
    assert [row.record.response[one.start : one.end] for one in row.errors] == ["at six"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"label": 4}, r"line 2, column 'label': 4 is not 1 \(supported\) or 0"),
        ({"label": 0, "spans": ["noon"]}, "line 2, column 'spans': the response does not hold"),
        ({"label": 0, "spans": [[3, 99]]}, "no start and end within the response"),
        ({"label": 1, "spans": ["six"]}, "The label 1 must mean supported"),
    ],
)
def test_bad_labels_are_named(cells, message):
    with pytest.raises(sayso.SaysoError, match=message):
        read([team_rows(1)[0], {"response": "We open at six.", "source": "x", **cells}])


def test_a_written_answer_is_wrong_only_in_its_marked_slot():
    template = "It costs [[5||6]] euros[[|+, with tea]]."
    assert filled(template) == ("It costs 5 euros.", ())
    text, [error] = filled(template, 1)
    assert (text, text[error.start : error.end]) == ("It costs 5 euros, with tea.", ", with tea")
    assert error.kind == "not in the source"


def test_no_slot_is_left_in_the_written_rows():
    rows = list(written_rows(0, english=False))
    assert len(rows) > 3000
    assert not [
        row.record.response
        for row in rows
        if "[[" in row.record.response and "|" in row.record.response
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_perturbation_changes_only_what_it_marks(seed):
    right = "In May, Lena paid Omar 40 euros, and it is not late."
    wrong, errors = perturbed(right, "We met Priya on day 17.", random.Random(seed))
    assert wrong != right
    assert right.startswith(wrong[: errors[0].start])
    assert right.endswith(wrong[errors[-1].end :])


def test_a_rebuild_learns_and_a_refit_starts_from_it(cli, tiny, monkeypatch):
    write_corpus(Path("rows.jsonl"), team_rows())
    spec = f"faithfulness:model={tiny.nli}:encoder_model={tiny.encoder}:verifier_model={tiny.nli}"
    common = ["train", spec, "--corpus", "rows.jsonl", "--human", "label", "--json"]
    monkeypatch.setattr("sayso.training.faithfulness.run._ASIDE_IN_REBUILD", 0.4)
    built = cli(
        *common, "--corpus", "synthetic", "--examples", 120, "--epochs", 8, "-o", "all/english"
    )
    figures = {row["task"]: row["value"] for row in built.results}
    assert figures["rows.jsonl, new weights"] > 0.9

    monkeypatch.setattr("sayso.metrics.faithfulness.metric.SHIPPED", Path("all").resolve())
    tasks = [row["task"] for row in cli(*common, "-o", "ours").results]
    assert tasks == [
        f"rows.jsonl, {one}" for one in ("new weights", "packaged weights", "word overlap")
    ]
    rebuilt, refit = (json.loads(Path(f, "card.json").read_text()) for f in ("all/english", "ours"))
    assert refit["rows"]["tagger"] < 120
    assert refit["files"]["verifier.safetensors"] == rebuilt["files"]["verifier.safetensors"]

    # The folder remembers its models.
    good, bad = sayso.score(team_rows(202)[200:], "faithfulness:weights=ours:as=m").rows
    assert bad["m"] < 0.5 < good["m"]
    with pytest.raises(sayso.SaysoError, match=r"not fitted for preset=fast. Give preset=default"):
        sayso.score(team_rows(2), "faithfulness:weights=ours:preset=fast")


def findings_in(rows, tiny):
    metric = choose(seeded_faithfulness(tiny)).metric
    metric.configure(())
    return tagged(read_rows(rows, metric._pipeline.reader), metric._pipeline.tagger)


def new_job(folder, epochs=None):
    return Job((), (), (), Hardware("cpu"), 0, epochs, None, work_folder=folder, identity="")


def test_an_unmarked_error_is_laid_only_on_the_one_claim_that_can_hold_it(tiny, tmp_path):
    labels = {"Rain fell. The cat sat.": 1, "Rain fell. The dog sat.": 0, "It left. We shut.": 0}
    rows = read([{"response": text, "source": "x", "label": n} for text, n in labels.items()])
    claims = chosen_claims(rows, findings_in(rows, tiny), new_job(tmp_path))
    found = {claim.finding.reading.claim.text.text: claim.is_unsupported for claim in claims}
    assert found == {"Rain fell.": False, "The cat sat.": False, "The dog sat.": True}


def test_a_stored_verifier_has_learned_the_claims_and_words_that_were_marked(tiny, tmp_path):
    given = [
        {"response": f"The {thing} {verb}.", "source": f"The {thing} sat on day {day}."}
        | {"spans": ["left"] * (verb == "left")}
        for thing in THINGS[:4]
        for verb in ("sat", "left")
        for day in range(8)
    ]
    rows, job, files = read(given, None), new_job(tmp_path, epochs=60), locate(tiny.nli)
    tensors = train_verifier(chosen_claims(rows, findings_in(rows, tiny), job), files, job)
    pairs = [("The dog sat on day 9.", f"The dog {verb}.") for verb in ("sat", "left")]
    good, bad = Verifier.load(files, Hardware("cpu"), tensors).verify(pairs)
    assert good.risk < 0 < bad.risk
    assert max(bad.words, key=bad.words.get) == "left"


def test_too_few_labels_are_refused(cli, tiny):
    write_corpus(Path("rows.jsonl"), team_rows(8))
    failed = cli("train", "faithfulness", "--corpus", "rows.jsonl", "-o", "out", status=2)
    assert "4 supported and 4 unsupported rows" in failed.err


def test_rows_for_calibration_alone_are_none_that_accuracy_is_reported_on(shared_data):
    used = [(row.corpus, row.record.source, row.record.response) for row in outside_rows()]
    assert len(used) > 700
    reported = {row["response"].strip() for row in sayso.load_dataset("aggrefact-sample")}
    assert not reported & {response for _, _, response in used}
    rows = list(sayso.load_dataset("true-qags-xsum"))
    sample = np.random.RandomState(0).permutation(len(rows))[:200]
    own = {response for name, _, response in used if name == "true-qags-xsum"}
    assert len(own) > 30
    assert not own & {rows[at]["response"].strip() for at in sample}

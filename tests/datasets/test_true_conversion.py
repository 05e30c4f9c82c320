"""TRUE's sets from their raw sources, on small files written from TRUE's rules."""

import csv
import json
import re
import zipfile
from pathlib import Path

import pytest
from support.public_data import columns, put

import sayso
from sayso.datasets import true_conversion as convert

TRUE_COLUMNS = ("grounding", "generated_text", "label")


def test_frank_needs_a_majority_for_every_sentence_of_a_validation_summary():
    def entry(summary, *sentences, split="valid"):
        marks = [
            {f"annotator_{index}": codes for index, codes in enumerate(sentence)}
            for sentence in sentences
        ]
        return {"hash": "007", "model_name": "bart", "article": "A", "summary": summary} | {
            "split": split,
            "summary_sentences_annotations": marks,
        }

    fine, faulty = ["NoE"], ["EntE", "NoE"]
    entries = [
        entry("good", [fine, fine, faulty], [fine] * 3),
        entry("second bad", [fine] * 3, [fine, faulty, faulty]),
        entry("tie", [fine, faulty]),
        entry("held out", [fine] * 3, split="test"),
    ]
    put("frank/human_annotations_sentence.json", json.dumps(entries))
    rows = sayso.load_dataset("true-frank")
    assert columns(rows, *TRUE_COLUMNS) == [
        ("A", "good", 1),
        ("A", "second bad", 0),
        ("A", "tie", 0),
    ]
    assert columns(rows, "hash", "system", "source", "response")[0] == ("007", "bart", "A", "good")


def test_summeval_needs_a_five_from_every_expert():
    def entry(identifier, *marks):
        experts = [{"consistency": mark, "fluency": 1} for mark in marks]
        return {"id": identifier, "decoded": "text", "expert_annotations": experts}

    ratings = [entry("dm-test-a1", 5, 5, 5), entry("cnn-test-b2", 5, 4, 5)]
    put("summeval/model_annotations.aligned.jsonl", ratings)
    articles = [{"id": "b2", "article": "B"}, {"id": "a1", "article": " One.\n\n Two. \n"}]
    put("summeval/cnn_dailymail_test.jsonl", articles)
    rows = sayso.load_dataset("true-summeval")
    assert columns(rows, "id", "grounding", "label") == [("a1", "One. Two.", 1), ("b2", "B", 0)]


def test_mnbm_takes_each_workers_last_row_and_no_row_as_no_fault():
    spans = put(
        "spans.csv",
        "bbcid,system,summary,hallucination_type,worker_id\r\n"
        "1,Gold,one fault,extrinsic,wid_0\r\n"
        "1,PtGen,two faults,intrinsic,wid_0\r\n"
        "1,PtGen,two faults,extrinsic,wid_1\r\n"
        "1,PtGen,two faults,NULL,wid_2\r\n"
        "2,Gold,taken back,extrinsic,wid_0\r\n"
        "2,Gold,taken back,NULL,wid_0\r\n"
        "2,Gold,taken back,extrinsic,wid_1\r\n",
    )
    articles = put("xsum.jsonl", [{"id": "1", "document": "a\nb"}, {"id": 2, "document": "c"}])
    assert columns(convert.mnbm([spans, articles]), "model", *TRUE_COLUMNS) == [
        ("Gold", "a b", "one fault", 1),
        ("PtGen", "a b", "two faults", 0),
        ("Gold", "c", "taken back", 1),
    ]


def test_fever_joins_the_withheld_labels_and_skips_empty_contexts():
    claims = [(1, "a"), (2, ""), (3, "c"), (4, "d")]
    items = [{"cid": cid, "context": text, "query": "q", "label": "hidden"} for cid, text in claims]
    put("nli_fever/dev_fitems.jsonl", items)
    labels = [(4, "NOT ENOUGH INFO"), (3, "REFUTES"), (1, "SUPPORTS"), (1, "SUPPORTS")]
    put("nli_fever/labelled_dev.jsonl", [{"id": cid, "label": label} for cid, label in labels])
    rows = sayso.load_dataset("true-fever")
    assert columns(rows, "id", *TRUE_COLUMNS) == [
        ("1", "a", "q", 1),
        ("3", "c", "q", 0),
        ("4", "d", "q", 0),
    ]


def test_vitaminc_reads_the_development_split_from_the_archive(caplog):
    with zipfile.ZipFile(put("vitaminc/vitaminc.zip", ""), "w") as archive:
        for split, labels in (
            ("test", ["SUPPORTS"]),
            ("dev", ["REFUTES", "SUPPORTS", "NOT ENOUGH INFO"]),
        ):
            entries = [
                {"unique_id": f"{split}{index}", "evidence": "é", "claim": "c", "label": label}
                for index, label in enumerate(labels)
            ]
            archive.writestr(f"vitaminc/{split}.jsonl", "\n".join(map(json.dumps, entries)))
    rows = sayso.load_dataset("true-vitaminc")
    assert columns(rows, "id", "label") == [("dev0", 0), ("dev1", 1), ("dev2", 0)]
    assert columns(rows, "grounding", "generated_text")[0] == ("é", "c")
    assert "not yet been checked on the real file" in caplog.text
    assert "No checksum is known" in caplog.text


def test_dialfact_keeps_factual_claims_that_have_evidence():
    def entry(kind, label, *texts):
        evidence = [["title", "address", text, "0"] for text in texts]
        return {"type_label": kind, "response_label": label, "response": label} | {
            "evidence_list": evidence
        }

    entries = [
        entry("factual", "SUPPORTS", "a", "b"),
        entry("personal", "SUPPORTS", "a"),
        entry("factual", "REFUTES"),
        entry("factual", "NOT ENOUGH INFO", "c"),
    ]
    put("dialfact/valid_split.jsonl", entries)
    rows = sayso.load_dataset("true-dialfact")
    assert columns(rows, *TRUE_COLUMNS) == [("a b", "SUPPORTS", 1), ("c", "NOT ENOUGH INFO", 0)]


def test_qags_needs_a_majority_for_every_sentence():
    def sentence(text, answers):
        return {"sentence": text, "responses": [{"response": answer} for answer in answers.split()]}

    first = sentence("One.", "yes no yes")
    entries = [[first], [first, sentence("Two.", "no no yes")]]
    path = put("qags.jsonl", [{"article": "A", "summary_sentences": entry} for entry in entries])
    assert columns(convert.qags([path]), *TRUE_COLUMNS) == [("A", "One.", 1), ("A", "One. Two.", 0)]


@pytest.mark.parametrize(
    ("load", "content", "expected"),
    [
        (
            convert.begin,
            "evidence\tprevious turn\tresponse\tgold label\n"
            "e\tp\tr\tentailment\ne\tp\tok\tgeneric\n",
            [("e", "r", 1), ("e", "ok", 0)],
        ),
        (
            convert.q2,
            ",knowledge,dodeca_response,memnet_response,dodeca_label,memnet_label\n0,k,d,m,1,0\n",
            [("k", "d", 0), ("k", "m", 1)],
        ),
        (
            convert.paws,
            'id\tsentence1\tsentence2\tlabel\r\n1\t"a\tb\t1\r\n2\tc\td"\t0\r\n',
            [('"a', "b", 1), ("c", 'd"', 0)],
        ),
    ],
)
def test_delimited_sources(load, content, expected):
    assert columns(load([put("raw", content)]), *TRUE_COLUMNS) == expected


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("true-mnbm", "mnbm.csv"),
        ("true-fever", "fever.csv"),
        ("true-vitaminc", "vitc.csv"),
        ("true-frank", "frank_valid_download.csv"),
        ("true-qags-xsum", "qags_xsum_download.csv"),
    ],
)
def test_the_standard_csv_keeps_text_as_it_is(name, file):
    article = "word " * 40_000  # Beyond the csv module's default limit.
    put(f"true/{file}", f",grounding,generated_text,label\n0,{article},None,1.0\n1,b,N/A,0\n")
    rows = sayso.load_dataset(name)
    assert columns(rows, *TRUE_COLUMNS) == [(article, "None", 1), ("b", "N/A", 0)]
    assert set(rows[0]) == {"source", "response", *TRUE_COLUMNS}


@pytest.mark.parametrize("name", ["qags-cnndm", "qags-xsum", "begin", "q2", "paws"])
def test_rebuilt_sets_equal_the_standard_files(name, shared_data, monkeypatch):
    standard = sayso.load_dataset(f"true-{name}")
    folder = name.partition("-")[0]
    Path("raw").mkdir()
    Path("raw", folder).symlink_to(shared_data / folder)
    monkeypatch.setenv("SAYSO_DATA_DIR", "raw")
    assert sayso.load_dataset(f"true-{name}") == standard


def test_mnbm_labels_equal_the_published_ones_row_for_row(shared_data):
    spans = shared_data / "mnbm/hallucination_annotations_xsum_summaries.csv"
    with spans.open(encoding="utf-8", newline="") as stream:
        articles = {row["bbcid"] for row in csv.DictReader(stream)}
    blanks = put("xsum.jsonl", [{"id": article, "document": ""} for article in articles])
    published = shared_data / "published-scores/true/summac_conv_true_results.json"
    labels = [row["label"] for row in convert.mnbm([spans, blanks])]
    assert labels == json.loads(published.read_bytes())["mnbm"][1]


def test_mnbm_loads_with_aggrefacts_articles_and_says_that_it_is_an_excerpt(shared_data, caplog):
    rows = sayso.load_dataset("true-mnbm")
    assert (len(rows), sum(row["label"] for row in rows)) == (2495, 250)
    assert "true-mnbm is an excerpt" in caplog.text
    ours = {row["bbcid"]: re.findall("[a-z]+", row["source"]) for row in rows}
    # FRANK fetched its own copies. Some have share links, and one is another version.
    frank = {row["hash"]: row["source"] for row in sayso.load_dataset("true-frank")}
    alike = [
        sum(word in frank[key] for word in words) > 0.98 * len(words)
        for key, words in ours.items()
        if key in frank
    ]
    assert (len(alike), sum(alike)) == (74, 73)


def test_mnbm_takes_articles_from_every_sheet_and_leaves_out_summaries_without_one():
    from openpyxl import Workbook

    lines = (f"{number},Gold,summary {number},NULL,wid_0\n" for number in (1, 2, 3))
    spans = put("spans.csv", "bbcid,system,summary,hallucination_type,worker_id\n" + "".join(lines))
    workbook = Workbook()
    for cells in (("frank", 2, "other"), ("xsumfaith", 1, "a\nb"), ("xsumfaith", "3", "c")):
        sheet = workbook.create_sheet()
        sheet.append(("dataset", "id", "doc"))
        sheet.append(cells)
    del workbook["Sheet"]
    workbook.save("articles.xlsx")
    rows = convert.mnbm_with_aggrefact_articles([spans, Path("articles.xlsx")])
    assert columns(rows, *TRUE_COLUMNS) == [("a b", "summary 1", 1), ("c", "summary 3", 1)]


def test_dialfact_reads_its_authors_sample(shared_data):
    rows = list(convert.dialfact([shared_data / "dialfact/testsmall.jsonl"]))
    assert 200 < len(rows) <= 261  # The number of factual claims.
    assert {row["label"] for row in rows} == {0, 1}
    assert not any(row["grounding"].startswith("http") for row in rows)

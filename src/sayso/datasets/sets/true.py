"""The eleven sets of TRUE (Honovich et al., NAACL 2022). `label` is 1 for consistent.

Each loads from a pinned copy of TRUE's CSV, else from the file that TRUE's own script writes, else
from its raw sources.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from sayso.datasets import true_conversion as convert
from sayso.datasets.base import DataFile, Dataset, Rows
from sayso.datasets.parsing import read_csv
from sayso.datasets.pinned import Pinned
from sayso.datasets.sets import q2

_CONVERTED = Pinned(
    "asappresearch/scale-score", "ada43738521e51f470fe8bfab6764e3a123f89dd", "data/true", "true"
)
_FRANK = Pinned("artidoro/frank", "80a88fb12cc0bfc17ff6ee2c5ebb0c4f4dd8a5f4", "data", "frank")
_QAGS = Pinned("W4ngatang/qags", "47798e9b63344e2d3fb4df2def6edc18e9402d30", "data", "qags")
_MNBM = Pinned(
    "google-research-datasets/xsum_hallucination_annotations",
    "4abdbb2c807cb93c1df1188a1992d20a55cdcc34",
    "",
    "mnbm",
)
_MNBM_LABELS = _MNBM.file("hallucination_annotations_xsum_summaries.csv")
_AGGREFACT = Pinned(
    "Liyan06/AggreFact", "f0654b245232cd724d5caa5db4950abfb12d795e", "data", "llm/raw/mnbm-articles"
)
_BEGIN = Pinned("google/BEGIN-dataset", "6f881995bca5405918f3138b04f29fdd2a1b73ae", "", "begin")
_DIALFACT = Pinned(
    "salesforce/DialFact", "d400b250147e45c106b18e52254b1060f7c1575d", "data", "dialfact"
)
_VITAMINC = Pinned(
    "TalSchuster/talschuster.github.io",
    "152c9639f1e33ca295d0776b618c17884088f72f",
    "static",
    "vitaminc",
)
_PAWS = Pinned(
    "mizt07/paraphrase-generation", "cafd8a31128a70bfcafff4cec6135ab5d4517c30", "data/paws", "paws"
)
_SUMMEVAL_RATINGS = DataFile(
    "summeval/model_annotations.aligned.jsonl",
    "https://storage.googleapis.com/sfr-summarization-repo-research/"
    "model_annotations.aligned.jsonl",
)
_QAGS_CITATION = "Wang, Cho and Lewis, QAGS, ACL 2020"

Loader = Callable[[Sequence[Path]], Rows]


def _with_our_names(load: Loader) -> Loader:
    def load_renamed(paths: Sequence[Path]) -> Rows:
        for row in load(paths):
            kept = {("system" if key == "model" else key): value for key, value in row.items()}
            ours = {"source": row["grounding"], "response": row["generated_text"]}
            yield {**ours, **kept, "label": int(float(row["label"]))}

    return load_renamed


def _declare(
    name: str,
    description: str,
    citation: str,
    *,
    licence: str = "not stated",
    script_name: str | None = None,
    raw: Sequence[DataFile],
    load_raw: Loader,
    instructions: str = "",
    excerpt: tuple[Sequence[DataFile], Loader] | None = None,
) -> Dataset:
    stem = "vitc" if name == "vitaminc" else name.replace("-", "_")
    converted = _CONVERTED.file(f"{stem}.csv")
    standard = Dataset(
        name=f"true-{name}",
        description=description,
        files=[converted],
        load=_with_our_names(lambda paths: read_csv(paths[0])),
        human="label",
        licence=licence,
        citation=f"{citation}; Honovich et al., TRUE, NAACL 2022",
        checked=converted.sha256 is not None,
    )
    rebuilt = replace(
        standard,
        files=raw,
        load=_with_our_names(load_raw),
        checked=all(file.sha256 for file in raw),
        instructions=instructions,
    )
    if excerpt:
        files, load = excerpt
        part = replace(
            standard, files=files, load=_with_our_names(load), checked=True, excerpt=True
        )
        rebuilt = replace(rebuilt, fallback=part)
    from_script = replace(
        standard, files=[DataFile(f"true/{script_name or stem}_download.csv")], fallback=rebuilt
    )
    return replace(standard, fallback=from_script)


DATASETS = [
    _declare(
        "frank",
        "671 news summaries by nine systems.",
        "Pagnoni et al., FRANK, NAACL 2021",
        licence="MIT",
        script_name="frank_valid",
        raw=[_FRANK.file("human_annotations_sentence.json")],
        load_raw=convert.frank,
    ),
    _declare(
        "summeval",
        "1,600 summaries of CNN/Daily Mail articles.",
        "Fabbri et al., SummEval, TACL 2021",
        licence="MIT",
        raw=[_SUMMEVAL_RATINGS, DataFile("summeval/cnn_dailymail_test.jsonl")],
        load_raw=convert.summeval,
        instructions="Export the test split of the hub's cnn_dailymail 3.0.0 (id, article).",
    ),
    _declare(
        "mnbm",
        "2,500 summaries of XSum articles.",
        "Maynez et al., On Faithfulness and Factuality, ACL 2020",
        licence="CC BY 4.0 for the labels; not stated for the BBC's articles",
        raw=[_MNBM_LABELS, DataFile("mnbm/xsum_test.jsonl")],
        load_raw=convert.mnbm,
        instructions="Export the test split of the hub's xsum (id, document).",
        excerpt=(
            [
                _MNBM_LABELS,
                *(_AGGREFACT.file(f"AggreFact-Unified-{cut}.xlsx") for cut in ("val", "test")),
            ],
            convert.mnbm_with_aggrefact_articles,
        ),
    ),
    _declare(
        "qags-cnndm",
        "235 summaries of CNN/Daily Mail articles.",
        _QAGS_CITATION,
        raw=[_QAGS.file("mturk_cnndm.jsonl")],
        load_raw=convert.qags,
    ),
    _declare(
        "qags-xsum",
        "239 summaries of XSum articles.",
        _QAGS_CITATION,
        raw=[_QAGS.file("mturk_xsum.jsonl")],
        load_raw=convert.qags,
    ),
    _declare(
        "begin",
        "836 grounded replies. Generic ones count as inconsistent.",
        "Dziri et al., BEGIN, 2021",
        licence="CC BY 4.0",
        script_name="begin_dev",
        raw=[_BEGIN.file("dev_05_24_21.tsv")],
        load_raw=convert.begin,
    ),
    _declare(
        "q2",
        "1,088 grounded replies by two systems.",
        q2.CITATION,
        licence="MIT",
        raw=[q2.COPY.file("cross_annotation.csv")],
        load_raw=convert.q2,
    ),
    _declare(
        "dialfact",
        "8,689 claims made in conversation, with evidence.",
        "Gupta et al., DialFact, ACL 2022",
        licence="BSD 3-Clause (stated for the code)",
        script_name="dialfact_valid",
        raw=[_DIALFACT.file("valid_split.jsonl")],
        load_raw=convert.dialfact,
    ),
    _declare(
        "paws",
        "8,000 sentence pairs that share their words, labelled as paraphrases or not.",
        "Zhang, Baldridge and He, PAWS, NAACL 2019",
        licence="free for any purpose, with credit to Google",
        raw=[_PAWS.file("dev.tsv")],
        load_raw=convert.paws,
    ),
    _declare(
        "fever",
        "18,209 claims about Wikipedia, with evidence.",
        "Thorne et al., FEVER, 2018; Nie, Chen and Bansal, AAAI 2019",
        script_name="fever_dev",
        raw=[DataFile("nli_fever/dev_fitems.jsonl"), DataFile("nli_fever/labelled_dev.jsonl")],
        load_raw=convert.fever,
        instructions="Unpack https://www.dropbox.com/s/hylbuaovqwo2zav/nli_fever.zip, and export "
        "labelled_dev of the hub's fever v1.0 (id, label).",
    ),
    _declare(
        "vitaminc",
        "63,054 claims, with evidence from Wikipedia revisions.",
        "Schuster et al., VitaminC, NAACL 2021",
        licence="CC BY-SA 3.0",
        script_name="vitc_dev",
        raw=[_VITAMINC.file("vitaminc.zip")],
        load_raw=convert.vitaminc,
    ),
]

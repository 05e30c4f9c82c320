"""Feeds damaged input to sayso's own parsers: python scripts/fuzz.py [SECONDS] [SEED]

A finding is any error but a refusal, or a parse so slow that it cannot be linear. Each one's input
is saved in fuzz-findings/. Fix it, and keep it in tests/test_fuzz_findings.py.
"""

import contextlib
import io
import json
import logging
import random
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

from sayso.compat.duc import files as duc
from sayso.compat.duc import tables as study_tables
from sayso.compat.rouge import config as rouge_config
from sayso.compat.rouge import summary_files
from sayso.errors import InputError
from sayso.io import cells, numbers
from sayso.io.columns import map_fields
from sayso.io.entries import RecordReader
from sayso.io.formats.aligned import AlignedFiles
from sayso.io.readers import open_table
from sayso.io.source import Source
from sayso.io.writers import write_table
from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.metrics.faithfulness.units import Passage, units_of
from sayso.metrics.faithfulness.words import words_of
from sayso.metrics.spec import split_list
from sayso.nlu.data.own import read_examples
from sayso.nlu.scoring.submissions import read_submission
from sayso.records import FIELDS
from sayso.scoring.selection import choose
from sayso.training.corpus import read_corpus

SLOW_SECONDS = 2
PUMPED_BYTES = 60_000
PIECES = [
    *(bytes([byte]) for byte in b"\"'\\,;:|\t\r\n \0[]{}<>&=.-%#*/(0a\xff"),
    *(
        text.encode()
        for text in (
            *("\ufeff", "\u2028", "²", "٣", "İ", "é", "null", "None", "NaN", "-Infinity", "1e999"),
            *("9" * 5000, "\\ud800", "\\u0000", '""', "[]", "{}", "true", "sep=", "Total", "|||"),
            *('{"type": 1}', '"messages"', '"text"', '"role"', "response", "&#0;", "User: "),
            *("\\'", '\\"', "(source:", "<a>", ":a="),
        )
    ),
]
ROWS = [
    {"id": 1, "history": [{"role": "user", "text": "Hi"}], "response": "Yes", "source": ["a", "b"]},
    {"id": 2, "history": [], "response": "No", "source": [], "scores": {"x": 4.5}},
]
LOG = [
    {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
    {"role": "assistant", "tool_calls": [1]},
    {"role": "tool", "content": {"open": 9}},
    {"role": "assistant", "content": "At 9."},
]
GRID = """Title
id,history,response,references,rating
,,,,(1-5)
1,"User: Hi
Bot: Yo",Yes,"['a', 'b']",4
2,,"A ""b"" c","[""x""]",2
Total,,,,6
"""
CONFIGURATION = """<?xml version="1.0" encoding="utf-8"?><!DOCTYPE r [<!ENTITY e "x">]>
<ROUGE-EVAL><EVAL ID="1"><PEER-ROOT>&e;</PEER-ROOT><MODEL-ROOT>m</MODEL-ROOT>
<INPUT-FORMAT TYPE="SEE"/><PEERS><P ID="1">a</P></PEERS><MODELS><M ID="A">b</M></MODELS>
</EVAL></ROUGE-EVAL>"""
REPLY = """Hi Sam! I think it opens at 9 [1], but see [this](https://example.com) (Source: a.md).
## Fees
We ship to:
- **Peru**
| a | b |
|---|---|
| 1 | 2 |
Did you know? Yes, I love it.
Sources: Smith, J. et al. (2020), page 4
Thanks,
Anna"""
VALUES = """[null, true, -1, 1.5, 1e999, NaN, "", " ", "\\ud800", "[", [], {}, [[]], [null], [1, 2],
{"type": []}, [{"type": "text"}], {"role": {}}, {"0": 1}]"""
SLOTS = [
    [{"text": "at six", "slots": [{"slot": "time", "start": 3, "end": 6}]}],
    [{"userInput": {"text": "six"}, "labels": [{"slot": "t", "valueSpan": {"endIndex": 3}}]}],
    [{"text": "Hi", "intent": "greet"}],
]
STATE_LOG = [{"text": "Hi"}, {"text": "Yes", "dialog_act": {"A-B": [["a", "b"]]}, "metadata": {}}]
CORPORA = [
    "Hi __eou__ Yes __eou__\n",
    '{"context": ["Hi"], "positive_responses": ["a"], "adversarial_negative_responses": ["c"]}',
    '[{"persona": ["I sing"], "dialogue": [["Hi", "Yes"]]}]',
    '{"a": {"article_url": "", "content": [{"message": "Hi", "agent": 1}, {"message": "Yes"}]}}',
    "Dialog_ID,Type,Actor,Text\n1,utterance,a,Hi\n1,utterance,b,Yes\n",
    json.dumps({"messages": LOG}),
]
SHEET = "xl/worksheets/sheet1.xml"


def workbook_parts():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["question", "response", "rating"], ["Open?", "=A1", 4.5], [None, "No", True]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def parquet_file():
    saved = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), saved, compression="none")
    return saved.getvalue()


WORKBOOK = workbook_parts()


def table(data):
    found = open_table(data)
    list(RecordReader(found, map_fields(found, {}), FIELDS))
    write_table(Path("written.jsonl"), found)


def sheet(path):
    with zipfile.ZipFile("book.xlsx", "w") as archive:
        for name, content in (WORKBOOK | {SHEET: path.read_bytes()}).items():
            archive.writestr(name, content)
    table("book.xlsx")


def read_as_reply_and_source(text):
    texts = [one.text.text for one in sentences_of(text)] + [
        one.text for one in units_of(Passage(text))
    ]
    return [words_of(one, True) for one in texts]


def text_of(path):
    return path.read_text("utf-8", "replace")


def cell(path):
    for parse in (cells.as_texts, lambda text: cells.as_turns(text, transcript=True)):
        with contextlib.suppress(ValueError):
            parse(text_of(path))


def number(path):
    with contextlib.suppress(ValueError):
        numbers.parse_number(text_of(path))


def metric(path):
    for text in split_list([text_of(path)]):
        choose(text, allow_part=True).metric.configure(FIELDS)


def configuration(path):
    for evaluation in rouge_config.read_configuration(path):
        with contextlib.suppress(InputError):
            summary_files.read_summary(evaluation.references[0])


TARGETS = {
    "grid.csv": (table, [GRID, GRID.replace(",", "\t"), "sep=;\nresponse;x\nYes;1,5\n"]),
    "rows.json": (
        table,
        [
            *(json.dumps(one) for one in (ROWS, {"data": ROWS}, {"messages": LOG})),
            "\n".join(map(json.dumps, ROWS)),
            '{"responses": ["a", "b"], "contexts": [["x"], []], "model": "m"}',
            '{"response": {"0": "a", "1": "b"}, "id": {"0": 1, "1": 2}}',
        ],
    ),
    "sheet.xml": (sheet, [WORKBOOK[SHEET]]),
    "rows.parquet": (table, [parquet_file()]),
    "lines.txt": (lambda path: table(AlignedFiles(path, [path])), ["Yes\n\n['No']\r\n"]),
    "cell": (cell, ["['a' \"b\\'\"\n 'c']", "[{'role': 'user', 'text': None}]", "A: Hi ||| B: Yo"]),
    "number": (number, ["-1 234,5 %", "1,234.5e-3", "yes"]),
    "metric": (metric, ["rouge155:variant=W-1.2:alpha=0.5:as='a,b',ter:max_words=5,rougeL.recall"]),
    "page.html": (summary_files.read_summary, [summary_files.see_page("t", [b"One.", b"Two."])]),
    "configuration.xml": (configuration, [CONFIGURATION]),
    "list.txt": (lambda path: rouge_config.read_file_list(path, "SPL", "X"), ["# a\nb c d\n"]),
    "duc2001.txt": (
        lambda path: duc.read_judgements(path, 2001),
        ["d04 M a 050 a a A L 1 1 1 1 1 1 1 1 1 u 3 x\n"],
    ),
    "duc2002.txt": (lambda path: duc.read_judgements(path, 2002), ["d M a 050" + " 1" * 29]),
    "human.csv": (study_tables.read_human_scores, ["system_name,050,100\n7.0,0.5,-\nA,1,2\n"]),
    "rouge.csv": (study_tables.read_rouge_scores, ["ROUGE_type;050_r;050_p\nA\nR1;0,5;0,4\n"]),
    "reply.md": (lambda path: read_as_reply_and_source(text_of(path)), [REPLY]),
    "trees.txt": (read_examples, ["a\ta\t[IN:A go [SL:B now ] ]\n", "go:O now:B-SL_B <=> IN_A\n"]),
    "slots.json": (read_examples, [json.dumps(one) for one in SLOTS]),
    "my_dials.json": (read_examples, [json.dumps({"a": {"log": STATE_LOG}})]),
    "submission.json": (lambda path: read_submission(Source(path)), ['{"hwu": ["a"], "top": []}']),
    "corpus.txt": (lambda path: read_corpus(str(path), {}), CORPORA),
}


def reshaped(value, generator):
    """Replace one part of a JSON value, which changing bytes seldom does without breaking it."""
    if value and isinstance(value, dict | list) and generator.random() < 0.85:
        key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = reshaped(value[key], generator)
        return value
    return generator.choice([[value], {"text": value}, json.dumps(value), *json.loads(VALUES)])


def mutated(content, generator):
    if content.startswith((b"{", b"[")) and generator.random() < 0.7:
        with contextlib.suppress(ValueError):
            value = reshaped(json.loads(content), generator)
            return json.dumps(generator.choice([value, reshaped(value, generator)])).encode()
    for _ in range(generator.choice([1, 1, 2, 3, 6])):
        start = generator.randrange(len(content) + 1)
        end = start + generator.choice([0, 0, 1, 1, 2, 5, 20])
        other = generator.randrange(len(content) + 1)
        copied = content[other : other + generator.choice([1, 2, 3, 8, 30])]
        piece = generator.choice([b"", copied, *generator.choices(PIECES, k=2)])
        if piece and generator.random() < 0.1:
            piece = piece * (PUMPED_BYTES // len(piece)) + generator.choice(PIECES)
            end = generator.choice([end, len(content)])
        content = content[:start] + piece + content[end:]
    return content


class TooSlow(BaseException):
    """No Exception, so that the parsers cannot take it for bad input."""


def too_slow(*_):
    raise TooSlow


def finding(parse, path):
    """Name the fault and where in sayso it happened, if there is one."""
    signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
    try:
        parse(path)
    except InputError:
        pass
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "sayso" in Path(frame.filename).parts][-1]
        return f"{type(error).__name__}-{Path(last.filename).stem}-{last.name}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def main(seconds=180, seed=0):
    logging.disable(logging.WARNING)
    signal.signal(signal.SIGVTALRM, too_slow)
    generator, kept = random.Random(seed), Path("fuzz-findings").resolve()
    runs, spent, found = Counter(), Counter(dict.fromkeys(TARGETS, 0)), set()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        while spent.total() < seconds:
            name, started = min(spent, key=spent.__getitem__), time.process_time()
            parse, examples = TARGETS[name]
            example = generator.choice(examples)
            content = mutated(example.encode() if isinstance(example, str) else example, generator)
            Path(name).write_bytes(content)
            if (fault := finding(parse, Path(name))) and fault not in found:
                found.add(fault)
                kept.mkdir(exist_ok=True)
                (kept / f"{fault}-{name}").write_bytes(content)
                print(f"{name}: {fault}", flush=True)
            runs[name] += 1
            spent[name] += time.process_time() - started
    print(f"{runs.total():,} inputs to {len(runs)} parsers; findings: {len(found)}.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

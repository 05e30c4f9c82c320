"""`sayso rouge` must print what the Perl script prints, byte for byte."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from support.rouge import installed_perl, invented_word, random_flags, write_evaluations

from sayso.compat.rouge.bootstrap import average_of, resampled_sums


@pytest.fixture
def perl(tmp_path, missing):
    return installed_perl(tmp_path / "perl", missing)


@pytest.mark.parametrize("seed", range(12))
def test_random_texts_and_flags(cli, perl, seed):
    generator = random.Random(seed)
    file_format = ("SPL", "SEE", "ISI")[seed % 3]
    config = write_evaluations(Path("texts"), generator, count=11, file_format=file_format)
    arguments = [*random_flags(generator), "-d", "-a", config]
    assert cli("rouge", "-e", perl.data, *arguments).out == perl.run(*arguments)


def test_default_resamples_and_one_system(cli, perl):
    config = write_evaluations(Path("texts"), random.Random(0), count=25)
    assert cli("rouge", "-n1", "-mx", config, 12).out == perl.run("-n1", "-mx", config, 12)


@pytest.mark.parametrize("exceptions", ["wordnet", "none"])
def test_stems_of_invented_words(cli, perl, exceptions):
    """Each word meets all the others, so a stem that differs changes how many of them merge."""
    generator = random.Random(0)
    for name in "ab":
        words = [invented_word(generator) for _ in range(8000)]
        Path(name).write_text("\n".join([*words, "child" if name == "a" else "children"]))
    Path("list").write_text("# A comment.\n\n a  b \n")
    arguments = ["-n", 1, "-x", "-m", "-t", 2, "-z", "SPL", "list", "mine"]
    expected = perl.run(*arguments, exceptions=exceptions == "wordnet")
    assert cli("rouge", "--exceptions", exceptions, *arguments).out == expected


def test_repeated_ids_and_a_missing_summary(cli, perl):
    config = write_evaluations(Path("texts"), random.Random(3), count=4)
    text = config.read_text().replace('EVAL ID="2"', 'EVAL ID="1"').replace("PEERS", "peers")
    text = text.replace('EVAL ID="4"', 'EVAL ID="D4"').replace('<P ID="b"> 3.b </P>', "")
    config.write_text(text)
    arguments = ["-n", 1, "-r", 20, "-d", "-a", config]
    finished = cli("rouge", *arguments)
    assert finished.out == perl.run(*arguments)
    assert "two M elements share an ID" in finished.err
    assert "System b is in only 2 of the 3 evaluations" in finished.err


def test_an_installation_with_an_empty_table_is_pointed_out(cli, perl):
    config = write_evaluations(Path("texts"), random.Random(0), count=1)
    assert "--exceptions none" in cli("rouge", "-e", perl.empty_data, "-m", "-a", config).err
    assert "--exceptions none" not in cli("rouge", "-e", perl.data, "-m", "-a", config).err


def test_recorded_averages(shared_data):
    lines = (shared_data / "rouge-oracle/averages.jsonl").read_text().splitlines()
    assert lines
    for case in map(json.loads, lines):
        by_key = dict(zip(case["keys"], case["per_summary"], strict=True))
        for measure, expected in case["mean_low_high"].items():
            values = np.array([by_key[key][measure] for key in sorted(by_key)])
            means = resampled_sums(values, case["resamples"]) / len(values)
            assert [
                round(figure, 5) for figure in average_of(means, case["confidence"])[:3]
            ] == expected

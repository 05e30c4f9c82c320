import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

CONFIG = """<ROUGE-EVAL><EVAL ID="1"><PEER-ROOT>.</PEER-ROOT><MODEL-ROOT>.</MODEL-ROOT>
<INPUT-FORMAT TYPE="SPL"/><PEERS><P ID="a">summary</P></PEERS>
<MODELS><M ID="A">reference</M></MODELS></EVAL></ROUGE-EVAL>"""


@pytest.fixture(autouse=True)
def files(isolated):
    Path("summary").write_text("The children sat down.\n")
    Path("reference").write_text("The child sat.\n")
    Path("list").write_text("summary reference\n")
    Path("config.xml").write_text(CONFIG)


def test_output_lines(cli):
    assert cli("rouge", "-n", 1, "-x", "-d", "-z", "SPL", "list").out.splitlines() == [
        "-" * 45,
        "X ROUGE-1 Average_R: 0.66667 (95%-conf.int. 0.66667 - 0.66667)",
        "X ROUGE-1 Average_P: 0.50000 (95%-conf.int. 0.50000 - 0.50000)",
        "X ROUGE-1 Average_F: 0.57143 (95%-conf.int. 0.57143 - 0.57143)",
        "." * 45,
        "X ROUGE-1 Eval 1.X R:0.66667 P:0.50000 F:0.57143",
    ]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_list_with_other_line_ends(cli, newline):
    Path("list").write_text("summary reference\nreference summary\n", "utf-8-sig", newline=newline)
    counts = "M_count: 7 P_count: 7 H_count: 4"
    assert counts in cli("rouge", "-t", 2, "-z", "SPL", "list").out


@pytest.mark.parametrize(("exceptions", "recall"), [("wordnet", 1.0), ("none", 0.66667)])
def test_pyrouge_runs_through_the_home_folder(
    cli, missing, monkeypatch, tmp_path, exceptions, recall
):
    try:
        from pyrouge import Rouge155
    except ImportError:
        missing("needs the pyrouge package")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    cli("rouge", "--make-home", "my home", "--exceptions", exceptions)
    for name, copy in (("summary", "systems/1.txt"), ("reference", "models/A.1.txt")):
        Path(copy).parent.mkdir()
        shutil.copy(name, copy)
    wrapper = Rouge155(str(tmp_path / "my home"))
    wrapper.system_dir, wrapper.system_filename_pattern = "systems", r"(\d+).txt"
    wrapper.model_dir, wrapper.model_filename_pattern = "models", "[A-Z].#ID#.txt"
    scores = wrapper.output_to_dict(wrapper.convert_and_evaluate())
    assert scores["rouge_1_recall"] == scores["rouge_l_recall_cb"] == recall
    assert len(scores) == 8 * 3 * 3


def test_the_home_script_can_be_handed_to_perl(cli, missing):
    if not shutil.which("perl"):
        missing("needs perl")
    cli("rouge", "--make-home", "home")
    command = ["perl", "home/ROUGE-1.5.5.pl", "-a", "config.xml"]
    assert subprocess.check_output(command, text=True) == cli("rouge", "-a", "config.xml").out


def test_a_real_installation_is_never_overwritten(cli):
    for _ in range(2):
        cli("rouge", "--make-home", "home")
    Path("home/ROUGE-1.5.5.pl").write_text("#!/usr/bin/perl\n")
    assert "did not write it" in cli("rouge", "--make-home", "home", status=2).err
    assert Path("home/ROUGE-1.5.5.pl").read_text() == "#!/usr/bin/perl\n"


def test_the_stop_list_under_e_comes_first(cli, shared_data):
    arguments = ["-s", "-t", 2, "-a", "config.xml"]
    assert "M_count: 1 P_count: 1 H_count: 0" in cli("rouge", "-e", ".", *arguments).out
    Path("smart_common_words.txt").write_text("down\n")
    finished = cli("rouge", "-e", ".", *arguments)
    assert "M_count: 3 P_count: 3 H_count: 2" in finished.out
    assert "differs from ROUGE's own" in finished.err


def test_entities_are_expanded_only_from_inside_the_file(cli):
    body = CONFIG.replace(">summary<", ">&name;<")
    Path("name.txt").write_text("summary")
    Path("inside.xml").write_text(f'<!DOCTYPE r [<!ENTITY name "summary">]>{body}')
    Path("outside.xml").write_text(f'<!DOCTYPE r [<!ENTITY name SYSTEM "name.txt">]>{body}')
    assert "0.66667" in cli("rouge", "-a", "inside.xml").out
    assert "never read" in cli("rouge", "-a", "outside.xml", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give either"),
        ("config.xml", "or give -a"),
        ("config.xml b", "no system 'b'"),
        ("-3 HM -a config.xml", "Basic Elements"),
        ("-l 5 -b 5 -a config.xml", "not both"),
        ("-p 2 -a config.xml", "from 0 to 1"),
        ("-p nan -a config.xml", "from 0 to 1"),
        ("-c high -a config.xml", "from 0 to 100"),
        ("-w 0 -a config.xml", "above 0"),
        ("-x -a config.xml", "nothing to compute"),
        ("-a list", "-z SPL"),
        ("-a nowhere.xml", "nowhere.xml: cannot be read"),
        ("-z SIMPLE list", "SEE, SPL or ISI"),
    ],
)
def test_bad_usage(cli, arguments, message):
    assert message in cli("rouge", *arguments.split(), status=2).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (' ID="1"', "", "has no ID"),
        (' ID="A"', "", "EVAL 1: MODEL-ROOT needs a folder, and each M an ID"),
        ('<INPUT-FORMAT TYPE="SPL"/>', "", "EVAL 1: there is no INPUT-FORMAT"),
        (">reference<", ">absent<", "absent: cannot be read"),
        (CONFIG, "<other/>", "lists no summaries"),
    ],
)
def test_bad_configuration(cli, old, new, message):
    Path("config.xml").write_text(CONFIG.replace(old, new))
    assert message in cli("rouge", "-a", "config.xml", status=2).err


def test_files_that_would_score_wrongly_are_pointed_out(cli):
    assert "2 files with no words" in cli("rouge", "-w", 1.2, "-z", "SEE", "list").err
    for encoding in ("utf-8", "cp1252"):
        Path("summary").write_text("café", encoding)
        assert "1 file with letters outside ASCII" in cli("rouge", "-z", "SPL", "list").err
    Path("summary").write_text("text", "utf-16")
    assert "UTF-16" in cli("rouge", "-z", "SPL", "list", status=2).err

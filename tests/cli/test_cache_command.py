from pathlib import Path

from support.reading import save
from support.running import replies

from sayso.io.caches import VECTORS


def test_it_counts_the_scores_of_each_signature(cli):
    cli("score", replies(), "-m", "length,token-f1")
    shown = cli("cache", "--json").json
    assert shown["results"] == [
        {"signature": "length|version=1", "n": 4},
        {"signature": "token-f1|version=1|against=references", "n": 3},
    ]
    assert shown["bytes"] == Path(shown["folder"], "scores.sqlite").stat().st_size
    assert "length|version=1" in cli("cache").out


def test_looking_and_clearing_create_nothing(cli):
    assert "0 files" in cli("cache").out
    assert "0 files" in cli("cache", "clear").err
    assert not Path("cache").exists()


def test_clear_deletes_only_what_sayso_keeps_there(cli):
    cli("score", replies(), "-m", "length")
    for name in (VECTORS, "scores.sqlite-journal", "thesis.tex"):
        save(f"cache/{name}", "")
    Path("cache/matching-1/abc").mkdir(parents=True)
    save("cache/matching-1/abc/matching.safetensors", "")
    assert "4 files" in cli("cache", "clear").err
    assert [path.name for path in Path("cache").iterdir()] == ["thesis.tex"]


def test_the_remedy_for_a_corrupt_cache_works(cli):
    cli("score", replies(), "-m", "length")
    save("cache/scores.sqlite", "no database" * 100)
    assert "`sayso cache clear`" in cli("cache").err
    assert "`sayso cache clear`" in cli("score", replies(), "-m", "length").err
    cli("cache", "clear")
    assert "cache" not in cli("score", replies(), "-m", "length").err

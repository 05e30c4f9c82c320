import runpy
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "run_all.py"))


def test_the_page_shows_each_timing_as_it_is_saved():
    timings = SCRIPT["page"]().partition("## Other benchmarks")[0]
    assert "times faster" in timings
    assert timings in SCRIPT["PAGE"].read_text("utf-8"), "Run: python benchmarks/run_all.py --page"

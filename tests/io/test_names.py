import pytest

import sayso


@pytest.mark.parametrize(
    ("other", "is_alike"),
    [("GPT 4.1", True), ("gpt-4.1.", True), ("ｇｐｔ-4.1", True), ("gpt-41", False)],
)
def test_one_system_typed_in_two_ways_is_pointed_out(other, is_alike, caplog):
    rows = [{"response": "a", "system": name} for name in ("gpt-4.1", other)]
    assert len(sayso.score(rows, "length", resamples=2).results) == 2
    assert (f"'gpt-4.1' and {other!r} count as two systems" in caplog.text) == is_alike

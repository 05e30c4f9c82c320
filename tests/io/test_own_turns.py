import pytest

from sayso.io.chat import own_turns
from sayso.records import Turn


@pytest.mark.parametrize(
    ("speakers", "expected"),
    [
        ([None], []),
        ([None, None], [0]),
        ([None] * 5, [1, 3]),
        (["user", "user"], []),
        (["user", "assistant", "user", "user"], [1]),
        (["user", "assistant"], [1]),
        (["system", "system", "user"], [0, 1]),
        (["Ann", "Bo", "Ann", "Ann"], [1]),
    ],
)
def test_the_responders_turns_are_found(speakers, expected):
    assert own_turns([Turn("text", speaker) for speaker in speakers]) == expected

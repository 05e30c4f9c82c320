import pytest
from support.scoring import value
from support.scripted_models import Script

from sayso.metrics.consistency.e2e_nli import EndToEndNli


@pytest.mark.parametrize(
    ("response", "source", "expected"),
    [
        # {red, red, wine} and {red, wine, sold}: two shared.
        ("It ' s red , red wine !", "The red wine is sold.", 2 / 3),
        ("It is.", "It is.", 0),
        ("Цена 5 евро", "Ждать 5 дней", 1 / 3),
        ("cats dogs", ["Cats.", "Dogs."], 1),
    ],
)
def test_overlap_is_the_f1_of_content_words(response, source, expected):
    found = value("overlap", response, source=source, reference="Ignored.")
    assert found == pytest.approx(expected)


@pytest.fixture
def script(monkeypatch, tiny):
    script = Script(monkeypatch, tiny)
    monkeypatch.setattr(EndToEndNli, "nli", script)
    return script


@pytest.mark.parametrize(
    ("label", "expected"), [("entailment", 1), ("neutral", 0.5), ("contradiction", 0)]
)
def test_e2e_nli_scores_the_top_label(script, tiny, label, expected):
    script.labels["we open."] = label
    assert value(f"e2e-nli:model={tiny.nli}", "We open.", source=["A b.", "C d."]) == expected
    assert script.judged == [("a b. c d.", "we open.")]


def test_the_weakest_piece_of_a_long_response_decides(script, tiny):
    script.labels["we open."] = "contradiction"
    response = "The cat sat there. " * 40 + "We open."
    assert value(f"e2e-nli:model={tiny.nli}", response, source="We shut.") == 0

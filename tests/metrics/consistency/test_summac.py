import pytest
from support.scoring import scored, value
from support.scripted_nli import script_nli

SOURCE, RESPONSE = "Rain fell all day. Shops shut.", "It was very wet. Yes."
# Entailment and contradiction, for each source sentence and response sentence.
TABLE = {
    ("Rain fell all day.", "It was very wet."): (0.8, 0.1),
    ("Shops shut.", "It was very wet."): (0.2, 0.3),
    ("Rain fell all day.", "Yes."): (0.1, 0.5),
    ("Shops shut.", "Yes."): (0.4, 0.1),
}


@pytest.fixture
def metric(tiny, monkeypatch):
    script_nli(monkeypatch, lambda *pair: TABLE[pair])
    return f"summac:model={tiny.nli}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", ((0.8 - 0.3) + (0.4 - 0.5)) / 2),
        (":over_response=min", 0.4 - 0.5),
        (":over_source=mean", ((0.5 - 0.2) + (0.25 - 0.3)) / 2),
        (":use=entailment", (0.8 + 0.4) / 2),
        (":use=contradiction", (0.7 + 0.5) / 2),
        (":min_characters=11", 0.8 - 0.3),
    ],
)
def test_the_published_rule(metric, options, expected):
    assert value(metric + options, RESPONSE, source=SOURCE) == pytest.approx(expected)


def test_a_limit_on_source_units_is_counted_as_a_cut(metric):
    [row] = scored(f"{metric}:max_units=1", [{"response": RESPONSE, "source": SOURCE}])
    assert (row["m"], row["m.cut"]) == (pytest.approx((0.7 - 0.4) / 2), True)


@pytest.mark.parametrize(
    ("unit", "premises"),
    [
        ("two-sentences", ["Rain fell. Shops shut.", "Shops shut.\nWe left.", "We left."]),
        ("paragraph", ["Rain fell. Shops shut.", "We left."]),
        ("document", ["Rain fell. Shops shut.\nWe left."]),
    ],
)
def test_units(tiny, monkeypatch, unit, premises):
    asked = script_nli(monkeypatch, lambda *_: (0.5, 0.1))
    source = "Rain fell. Shops shut.\nWe left."
    value(f"summac:model={tiny.nli}:source_unit={unit}", "Yes.", source=source)
    assert [premise for premise, _ in asked] == premises

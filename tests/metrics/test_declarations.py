"""What a metric declares, and that sayso's new names never break a plugin's."""

import pytest
from support.running import column, forget_plugins, saying

import sayso
from sayso import Metric, Setting
from sayso.datasets.catalogue import DATASETS
from sayso.metrics.base import declaration
from sayso.metrics.catalogue import METRICS
from sayso.metrics.signature import Signature, can_be_cached, signature_of
from sayso.metrics.spec import default_label

FIRST_RELEASE = """
    name version description needs uses level range higher_is_better typical parts citation
    fidelity fidelity_note licence fitted_on explains scores_empty least_batch_characters
    configure prepare signature_details score score_system corpus_score
"""
LATER = sorted({name for name in vars(Metric) if name[0] != "_"} - set(FIRST_RELEASE.split()))


class Plain(Metric):
    name = "m"
    prompt: str = "a|b=c"
    timeout: Setting[int] = 5
    key: sayso.Secret = ""

    def score(self, records):
        return [0.25] * len(records)


@pytest.mark.parametrize("name", [*LATER, "concurrency", "rate", "max_cost"])
def test_a_plugins_option_keeps_a_name_that_sayso_took_later(name):
    own = type("Own", (Plain,), {"__annotations__": {name: float}, name: 0.5})
    [result] = sayso.score(saying("a"), own(**{name: "0.75"})).results
    assert f"|{name}=0.75|" in result["signature"]
    if name in LATER:
        assert declaration(own(), name) == getattr(Metric, name)


@pytest.mark.parametrize("name", LATER)
@pytest.mark.parametrize("value", ["text", lambda self: 1])
def test_so_does_its_method_or_constant(name, value):
    assert declaration(type("Own", (Plain,), {name: value})(), name) == getattr(Metric, name)


def test_a_plugin_may_have_the_name_of_a_newer_built_in(monkeypatch, caplog):
    forget_plugins(monkeypatch)
    assert "ragtruth-qa" in DATASETS
    mine = sayso.Dataset(name="ragtruth-qa", description="", files=[], load=list, human="h")
    assert DATASETS.get(sayso.register(mine).name) is mine
    assert "in place of the built-in" in caplog.text
    for name in {metric.name.lower() for metric in METRICS.all()} - set(METRICS.reserved):
        sayso.register(type("Own", (Plain,), {"name": name}))
        assert column(sayso.score(saying("a"), name), name) == [0.25]


def test_cacheable_overrules_the_guess_both_ways():
    class Local(Plain):
        cacheable = True

    metric = Plain()
    assert can_be_cached(metric)
    assert can_be_cached(Local())
    metric.cacheable = False
    assert not can_be_cached(metric)


def test_a_signature_is_read_back_from_its_text():
    signature = signature_of(Plain(timeout=1, key="sk")).without("code")
    assert str(signature) == "m|version=1|prompt='a|b=c'"
    assert Signature.parse(str(signature)) == signature
    other = Signature.parse("m|version=2|prompt='a|b=c'")
    assert signature.difference(other) == "version=1 against version=2"


def test_a_label_has_neither_settings_nor_secrets():
    assert default_label("m:key='a:b':prompt=x:timeout=3", Plain()) == "m:prompt=x"

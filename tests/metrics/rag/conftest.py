import pytest
from support.scripted_nli import by_words, script_nli
from support.tiny_faithfulness import script_detector, seeded_faithfulness


@pytest.fixture
def by_its_words(tiny, monkeypatch):
    """Write a metric whose checker supports a claim if the evidence has all of its words."""
    options = seeded_faithfulness(tiny, preset="default", trusts_nli=True).partition(":")[2]
    script_detector(monkeypatch)
    script_nli(monkeypatch, by_words)
    return lambda name: f"{name}:{options}"

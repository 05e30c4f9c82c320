"""An NLI model with known answers, for testing the rules built on one."""

from sayso.models.nli import Judgement, NliModel
from sayso.text.english import content_stems


def script_nli(monkeypatch, answer):
    """Make every model answer `answer(premise, hypothesis)`. Returns the pairs asked about."""
    asked = []

    def judge(_, pairs):
        asked.extend(pairs)
        return [Judgement(*answer(*pair), cut=False) for pair in pairs]

    monkeypatch.setattr(NliModel, "judge", judge)
    return asked


def by_words(premise, hypothesis):
    """Entailed if the premise has every content word, and otherwise neutral."""
    covered = set(content_stems(hypothesis)) <= set(content_stems(premise))
    return (0.99 if covered else 0.002), 0.002

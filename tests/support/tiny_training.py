"""Learned metrics trained in a moment, on tiny models and a made-up corpus."""

import json
import random

from sayso.api.train import run_training
from sayso.metrics.catalogue import METRICS
from sayso.metrics.faithfulness.metric import Faithfulness
from sayso.metrics.options import declared_options
from support.stand_in import lasting_judge
from support.tiny_faithfulness import seeded_faithfulness

_TOPICS = ["cat", "dog", "shop", "train", "rain", "mat"]
_WORDS = "the a and of to in on at is was it we you sat open shut fell left six nine five days"


def with_tiny_models(metric, tiny, *, only=None):
    """Write a metric with a tiny model for each option that names one by default."""
    spec = metric.name
    if metric.name == "llm-judge":
        return lasting_judge()
    if isinstance(metric, Faithfulness):
        return seeded_faithfulness(tiny).replace("faithfulness", metric.name, 1)
    for name, option in declared_options(metric).items():
        is_model = name.endswith("model") and not name.startswith("spacy")
        if is_model and option.default and (only is None or name in only):
            spec += f":{name}={tiny.standing_in(option.default)}"
    return spec


def corpus_rows(count=60):
    """Conversations that each keep to one topic, with all that any recipe asks for."""
    drawer = random.Random(0)

    def said(topic):
        return f"the {topic} {' '.join(drawer.sample(_WORDS.split(), drawer.randint(2, 5)))}."

    return [
        {
            "context": [said(topic) for _ in range(5)],
            "response": said(topic),
            "references": [said(topic), said(topic)],
            "source": [said(topic)],
            "label": number % 2,
            "overall": 1 + number % 5,
        }
        for number, topic in enumerate(drawer.choices(_TOPICS, k=count))
    ]


def write_corpus(path, rows=None):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows or corpus_rows()))
    return path


class TinyTraining:
    def __init__(self, tiny, folder):
        self._tiny, self._folder = tiny, folder
        self._corpus = write_corpus(folder / "corpus.jsonl")

    def __call__(self, name):
        metric, folder = METRICS.get(name), self._folder / name
        if not (folder / "card.json").exists():
            run_training(
                with_tiny_models(metric, self._tiny),
                [str(self._corpus)],
                folder,
                human="label" if name == "predictive-engage" else "overall",
                epochs=1,
                examples=40,
                overwrite=False,
                options={},
            )
        untrained = declared_options(metric).keys() - set(metric.trained_options)
        return f"{with_tiny_models(metric, self._tiny, only=untrained)}:weights={folder}"

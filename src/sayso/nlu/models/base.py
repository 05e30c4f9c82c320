"""What each task's model implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

import torch

from sayso.errors import InputError
from sayso.nlu.examples import SlotExample
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.run import Run

Example = TypeVar("Example")

KINDS = {
    "intent": "sayso.nlu.models.intents:IntentClassifier",
    "slot": "sayso.nlu.models.slots:SlotTagger",
    "top": "sayso.nlu.models.trees:TreeTagger",
    "state": "sayso.nlu.state.model:StateTracker",
}


class Model(torch.nn.Module, ABC, Generic[Example]):
    """An encoder and its heads. The constructor builds the heads from `labels` alone.

    A folder holds the encoder, `options`, `labels`, and the rest of `state_dict()`.
    """

    kind: ClassVar[str]

    def __init__(
        self, encoder: TrainableEncoder, options: NluOptions, labels: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self.encoder, self.options, self.labels = encoder, options, dict(labels)

    @classmethod
    @abstractmethod
    def recipe(cls, examples: Sequence[Example], given: Mapping[str, Any]) -> NluOptions:
        """Complete the options that a user has `given` with the defaults for these examples."""

    @classmethod
    @abstractmethod
    def labels_of(cls, examples: Sequence[Example]) -> dict[str, Any]:
        """Return what the heads' shapes and meanings depend on, as plain JSON values."""

    @abstractmethod
    def learn(self, examples: Sequence[Example], validation: Sequence[Example], run: Run) -> None:
        """Train through `run.fit`. `validation` may be empty."""

    @abstractmethod
    def figure(self, examples: Sequence[Example]) -> tuple[str, float]:
        """Name the task's own statistic, and give its value on labelled examples as a fraction."""

    @abstractmethod
    def submission(self, examples: Sequence[Example]) -> list[Any]:
        """Predict, in the form that the leaderboard takes."""

    def columns(self, utterances: Sequence[SlotExample]) -> dict[str, list[Any]]:
        """Predict for single utterances, as the columns that `sayso nlu predict` adds."""
        raise InputError("This model reads whole dialogues. Run it with `sayso nlu submit`.")


def model_class(kind: str) -> type[Model[Any]]:
    module, _, name = KINDS[kind].partition(":")
    found: type[Model[Any]] = getattr(import_module(module), name)
    return found

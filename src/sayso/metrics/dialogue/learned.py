"""What the metrics that use weights of our training have in common."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from sayso.errors import InputError
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import (
    ModelPath,
    OptionRole,
    declared_options,
    options_with_role,
    validate_options,
)
from sayso.models.locate import ModelFiles, locate
from sayso.models.weights import Weights, fingerprint

SHIPPED = Path(__file__).parent / "weights"
ENCODER_FOLDER = SHIPPED / "deb"
"""Holds the reply encoder, which the other packaged folders list but do not repeat."""


class LearnedMetric(NeuralMetric):
    """Weights fit the options that they were trained under, so their card supplies those."""

    weights: Annotated[
        ModelPath | None, "A folder written by `sayso train`. By default, the packaged weights."
    ] = None
    trained_options: ClassVar[tuple[str, ...]] = ("model",)
    """The options that the weights depend on: models, and how they are read."""
    sets_aside_rated_sets = False
    """Whether training keeps the rated sets' dialogues, and also fits weights without each set."""

    @cached_property
    def stored(self) -> Weights:
        stored = Weights.open(Path(self.weights or SHIPPED / self.name).expanduser())
        if stored.card["metric"] != self.name:
            raise InputError(
                f"{stored.folder} holds weights for {stored.card['metric']}, not {self.name}."
            )
        return replace(stored, lender=ENCODER_FOLDER)

    def uses_weights(self) -> bool:
        """False where an option puts published checkpoints in their place."""
        return True

    def set_aside(self, dataset: str) -> Sequence[str]:
        """Turn to weights fitted without a rated set, and name the sets that they did not see."""
        return ()

    @property
    def judges_whole_dialogues(self) -> bool:
        """Whether, given a whole dialogue, it has a better way than the mean over its turns."""
        return False

    def configure(self, fields: Collection[str]) -> None:
        if self.uses_weights():
            trained = {k: v for k, v in self.stored.card["options"].items() if k not in vars(self)}
            vars(self).update(validate_options(self.name, declared_options(self), trained))

    def models(self) -> dict[str, ModelFiles]:
        """Locate the model that each option names."""
        named = options_with_role(self, OptionRole.MODEL_PATH)
        return {name: locate(given) for name, given in named.items() if name != "weights"}

    def signature_details(self) -> Mapping[str, object]:
        models = self.models()
        details: dict[str, Any] = {name: files.identity for name, files in models.items()}
        if self.uses_weights():
            self._check_fit(models)
            details["weights"] = self.stored.identity
        return {**details, "precision": "float32"}

    def _check_fit(self, models: Mapping[str, ModelFiles]) -> None:
        for name, trained in self.stored.card["options"].items():
            given = getattr(self, name)
            if name in models:
                fits = fingerprint(models[name]) == self.stored.card["models"].get(name)
            else:  # A model that scoring will not load can lie anywhere.
                fits = given == trained or name in options_with_role(self, OptionRole.MODEL_PATH)
            if not fits:
                raise InputError(
                    f"{self.name}: its weights were trained with {name}={trained}, and would give "
                    f"meaningless scores with {given}"
                    f"{', whose files have changed' if given == trained else ''}. Train others "
                    f"with `sayso train {self.name}:{name}={given}`, and give them as weights=DIR."
                )

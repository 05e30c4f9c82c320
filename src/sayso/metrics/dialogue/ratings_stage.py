"""A last, linear stage that was fitted to the rated data sets, and again without each of them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sayso.metrics.dialogue.learned import LearnedMetric

if TYPE_CHECKING:
    from torch import Tensor

RATINGS = "ratings"
"""The name of the stage, and of its file."""
EVERY_SET = "all"
"""The name of the fit that leaves nothing out. Others take the name of a set that they do."""
RATED_SETS_LICENCE = "the ratings of USR and GRADE (no licence stated)"


class FittedToRatedSets(LearnedMetric):
    """Its weights hold a fit to all the rated sets, and one without each of them."""

    _fit = EVERY_SET

    def set_aside(self, dataset: str) -> Sequence[str]:
        left_out = self.stored.constants.get("left_out", {})
        self._fit = next((fit for fit in left_out if dataset in left_out[fit]), EVERY_SET)
        return list(left_out.get(self._fit, ()))

    def signature_details(self) -> Mapping[str, object]:
        without = None if self._fit == EVERY_SET else self._fit
        return {**super().signature_details(), "fitted_without": without}


class RatingsStageMetric(FittedToRatedSets):
    @property
    def has_ratings_stage(self) -> bool:
        return self.stored.has(RATINGS)

    @cached_property
    def _fits(self) -> "dict[str, Tensor]":
        return self.stored.tensors(RATINGS)

    def predicted_ratings(self, features: "Tensor") -> "Tensor":
        """In standard deviations from the mean of a rated set."""
        weights = self._fits[self._fit].to(features)
        return features @ weights[:-1] + weights[-1]

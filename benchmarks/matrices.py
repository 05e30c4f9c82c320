"""Simulated matrices, a line per item, in the forms that sayso analyses."""

import numpy as np

from sayso.analysis.levels.base import Study
from sayso.analysis.ratings import Rating
from sayso.scoring.layout import Layout
from sayso.scoring.measure import Measure
from sayso.stats.raters import Singles
from sayso.stats.resampling import Resampling


def table(**columns):
    """Return parallel lists, with an item and an id for each cell."""
    items, rows = next(iter(columns.values())).shape
    keys = {"item": np.repeat(np.arange(items), rows), "id": np.arange(items * rows)}
    return {name: values.ravel().tolist() for name, values in (keys | columns).items()}


def study_of(ratings, scores, *, systems=False, **resampling):
    """Return what `meta` reads from a file. With `systems`, each column is one system's."""
    rated = ~np.isnan(ratings)
    items, columns = np.nonzero(rated)
    names = [str(column) for column in range(ratings.shape[1])] if systems else [None]
    layout = Layout(names, columns * systems, items, items)
    rating = Rating("rating", ratings[rated], Singles(ratings[rated], np.arange(len(items))))
    measures = [Measure(name, values[rated], True) for name, values in scores.items()]
    return Study(rating, layout, Resampling(**resampling)), measures

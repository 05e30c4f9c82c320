"""What a metric declares, and what it returns."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sayso.metrics.options import declared_options, is_own_option, validate_options
from sayso.records import Record

Fidelity = Literal["exact", "retrained", "adapted", "stand-in", "original"]


@dataclass(frozen=True, slots=True)
class Score:
    """One record's score. With no `value`, `reason` says why."""

    value: float | None
    parts: Mapping[str, float | None] = field(default_factory=dict)
    reason: str | None = None
    cut: bool | int = False
    """Whether some of the text was left unread. For a whole system, in how many records."""
    warning: str | None = None
    """A doubt about the value. The run says how many rows had each one."""
    statistics: Sequence[float] = ()
    """Counts that add up over rows, from which `Metric.corpus_score` is computed."""
    explanation: Sequence[Mapping[str, Any]] = ()
    """What `--explain` shows: for each claim checked, its `score`, its `start` and `end` in the
    response, its `evidence` (`passage`, `start`, `end`) or None, and any further plain values."""
    note: str | None = None
    """Why the row got this value. It is written beside the score."""
    usage: Mapping[str, float] | None = None
    """What the call consumed, such as tokens. The run reports the totals."""
    cost: float | None = None
    failed: bool = False
    """There is no value because of a passing fault, so the next run asks again."""


class Metric:
    """Subclass this, fill in the declarations, and write `score`.

    Any further annotated attribute with a default is an option. `Annotated[int, "help"]` documents
    it, and `Literal` limits it to choices.
    """

    name: str = ""
    version: int = 1
    """Raise it whenever a change alters scores."""
    description: str = ""
    needs: tuple[str, ...] = ("response",)
    """A record that lacks one of these fields is left unscored. A name that is no field's asks
    for the column of that name, whose text is then in `Record.columns`."""
    uses: tuple[str, ...] = ()
    """Fields that are read if present. The metric sees no others, since these key the cache."""
    level: Literal["turn", "dialogue", "system"] = "turn"
    range: tuple[float, float] = (-math.inf, math.inf)
    higher_is_better: bool | None = True
    """None for a measure that is neither good nor bad."""
    flag_threshold: float | None = None
    """A row that scores this or worse is flagged, and `score` reports the share of such rows."""
    harmless_reasons: tuple[str, ...] = ()
    """The reasons for a null that mean there was nothing to flag. A gate lets such rows pass."""
    typical: str = ""
    parts: tuple[str, ...] = ()
    citation: str = ""
    fidelity: Fidelity = "original"
    """A stand-in lacks the key signal of its paper, and every run that uses one says so."""
    fidelity_note: str = ""
    licence: str = ""
    """The licence of the metric's weights or word lists, if it has any."""
    fitted_on: tuple[str, ...] = ()
    """The data sets whose rows, outside `--sample 200`, its weights were fitted on."""
    explains: bool = False
    """Whether its scores come with an `explanation`."""
    scores_empty: bool = False
    """Whether `score` handles empty responses. If not, they get the worst score, or else null."""
    scores_without_source: bool = False
    """Whether `score` also gets records whose `source` is empty, though it needs one: those whose
    retrieval found nothing, and those with `instructions` or `tool_calls`, if it uses them."""
    least_batch_characters: int = 0
    """How much text `score` should get at once, where small batches are slow."""
    cacheable: bool | None = None
    """Whether the signature holds all that a score depends on. By default, see `can_be_cached`."""

    def __init__(self, **options: Any) -> None:
        vars(self).update(validate_options(self.name, declared_options(self), options))

    def __repr__(self) -> str:
        return f"<metric {self.name}>"

    def configure(self, fields: Collection[str]) -> None:
        """Settle what depends on options, or on which fields the input has columns for."""

    def prepare(self, records: Iterable[Record]) -> None:
        """Take a first pass over the whole input, for a metric that needs one."""

    def signature_details(self) -> Mapping[str, object]:
        """Name whatever else changes the scores, beside the version and the options."""
        return {}

    def score(self, records: Sequence[Record]) -> Sequence[Score | float | None]:
        """Score each record, independently of the others."""
        raise NotImplementedError(f"{type(self).__name__} has no score method")

    def score_system(self, records: Sequence[Record]) -> Score | float | None:
        """Score all the records of one system, in place of `score`, if `level` is "system"."""
        raise NotImplementedError(f"{type(self).__name__} has no score_system method")

    def corpus_score(self, statistics: Sequence[float]) -> float:
        """Turn summed `Score.statistics` into a system's score, in place of the rows' mean."""
        raise NotImplementedError(f"{type(self).__name__} has no corpus_score method")


def worst_score(metric: Metric) -> float | None:
    """Return the bad end of a metric's range, if it has one."""
    if metric.higher_is_better is None:
        return None
    worst = metric.range[0] if metric.higher_is_better else metric.range[1]
    return float(worst) if math.isfinite(worst) else None


def declaration(metric: Metric, name: str) -> Any:
    """Read a declaration that is newer than some plugins, which may use its name for their own."""
    value, default = getattr(metric, name), getattr(Metric, name)
    fits = isinstance(value, tuple | list if isinstance(default, tuple) else int | float | None)
    return value if fits and not is_own_option(type(metric), name) else default


def takes_no_source(metric: Metric) -> bool:
    return declaration(metric, "scores_without_source") is True


def has_corpus_score(metric: Metric) -> bool:
    return type(metric).corpus_score is not Metric.corpus_score

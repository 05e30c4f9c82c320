"""Fitting a metric's last stage to the rated data sets, and again without each of them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from sayso.datasets.catalogue import RATED_DIALOGUE_SETS, SAME_DIALOGUES
from sayso.errors import InputError
from sayso.metrics.dialogue.ratings_stage import EVERY_SET, RATINGS
from sayso.notices import counted, notice
from sayso.stats.arrays import Codes, Flags, Floats
from sayso.training.conversations import conversation_of
from sayso.training.corpus import RATING
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.quality_heads import sister_sets
from sayso.training.rated_replies import RatedReply, agreement

_PENALTIES = 10 ** np.arange(0, 3.5, 0.5)
_FEWEST_REPLIES, _MOST_REPLIES = 20, 3000
_FOLDS, _FEWEST_GROUPS_AS_FOLDS = 5, 3
_SCORE_SPREAD = 5.0
"""Beside other features whose variances add up to 1, this leaves a score almost unpenalised."""
_FIRST_SISTER = {name: names[0] for names in SAME_DIALOGUES for name in names}

Balance = Callable[[Sequence[int], Sequence[int]], list[float]]
"""Gives rows' weights, from the replies' lengths and their rounded ratings."""


@dataclass(frozen=True)
class SetRatings:
    replies: Sequence[RatedReply]
    corpora: Sequence[str]
    sisters: Sequence[set[str]]
    """For each reply, the fits that must not see it."""


def split_off_rated_sets(name: str, job: Job) -> tuple[Job, SetRatings | None]:
    """If a corpus is a rated set, keep every rating from the stages that all the fits share."""
    parts = job.dialogues, job.validation, job.held_out
    every = [dialogue for part in parts for dialogue in part]
    if not any(dialogue.corpus in RATED_DIALOGUE_SETS for dialogue in every):
        return job, None
    rated = [dialogue for dialogue in every if RATING in dialogue.ratings]
    usable = [dialogue for dialogue in rated if dialogue.alternatives]
    if len(usable) < _FEWEST_REPLIES:
        raise InputError(
            f"{name} needs at least {_FEWEST_REPLIES} rated replies with a reference, and has "
            f"{len(usable)}. The USR and GRADE sets have references."
        )
    if lacking := len(rated) - len(usable):
        notice(f"{name}: left out {counted(lacking, 'rated row')} with no reference.")
    usable = usable[: job.limit(_MOST_REPLIES)]
    replies = [
        RatedReply(
            dialogue.turns[:-1],
            dialogue.turns[-1],
            dialogue.ratings[RATING],
            dialogue.alternatives,
            conversation_of(dialogue),
        )
        for dialogue in usable
    ]
    sisters = [
        names | ({_FIRST_SISTER[dialogue.corpus]} if dialogue.corpus in _FIRST_SISTER else set())
        for dialogue, names in zip(usable, sister_sets(usable, job.rated_sets), strict=True)
    ]

    def unrated(part: Sequence[CorpusDialogue]) -> list[CorpusDialogue]:
        others = [dialogue for dialogue in part if dialogue.corpus not in RATED_DIALOGUE_SETS]
        return [replace(dialogue, ratings={}) for dialogue in others or part]

    taught, checked, held_out = map(unrated, parts)
    shared = replace(job, dialogues=taught, validation=checked, held_out=held_out)
    return shared, SetRatings(replies, [dialogue.corpus for dialogue in usable], sisters)


def ridge(inputs: Floats, targets: Floats, folds: Codes) -> tuple[Floats, float]:
    """Return the weights, under the penalty that best predicts each fold from the others."""
    gram, errors = inputs @ inputs.T, np.zeros(len(_PENALTIES))

    def dual(rows: Flags, penalty: float) -> Floats:
        own = gram[np.ix_(rows, rows)]
        return np.linalg.solve(own + penalty * np.eye(len(own)), targets[rows]).astype(float)

    for held in (folds == fold for fold in np.unique(folds)):
        across = gram[np.ix_(held, ~held)]
        errors += [np.square(across @ dual(~held, p) - targets[held]).sum() for p in _PENALTIES]
    penalty = float(_PENALTIES[errors.argmin()])
    return inputs.T @ dual(np.ones(len(inputs), bool), penalty), penalty


def _conversation_folds(replies: Sequence[RatedReply]) -> Codes:
    return np.unique([reply.conversation for reply in replies], return_inverse=True)[1] % _FOLDS


@dataclass(frozen=True)
class _Fitter:
    rated: SetRatings
    features: Floats
    scores: int
    balance: Balance | None

    def fit(self, rows: Flags) -> tuple[Floats, float]:
        """Return the weights with the intercept last, and the penalty. No other row is read."""
        replies = [self.rated.replies[index] for index in np.flatnonzero(rows).tolist()]
        corpora, features = np.array(self.rated.corpora)[rows], self.features[rows]
        inputs, targets = features.copy(), np.array([reply.rating for reply in replies], float)
        # Each set has its own raters and scale, so only differences within a set teach.
        for own in (corpora == name for name in np.unique(corpora)):
            inputs[own] -= inputs[own].mean(0)
            targets[own] = (targets[own] - targets[own].mean()) / (targets[own].std() or 1)
        variances = inputs.var(0)
        variances[self.scores :] = variances[self.scores :].sum()
        variances[: self.scores] /= _SCORE_SPREAD**2
        spread = np.sqrt(np.maximum(variances, 1e-6))
        lengths = [len(reply.response.split()) for reply in replies]
        levels = targets.round().astype(int).tolist()
        roots = np.sqrt(self.balance(lengths, levels) if self.balance else np.ones(len(levels)))
        # A penalty that suits an unseen set is far larger than one for unseen rows of the same set.
        groups = np.unique(
            [_FIRST_SISTER.get(corpus, corpus) for corpus in corpora], return_inverse=True
        )[1]
        has_groups = groups.max() + 1 >= _FEWEST_GROUPS_AS_FOLDS
        folds = groups if has_groups else _conversation_folds(replies)
        weights, penalty = ridge(roots[:, None] * inputs / spread, roots * targets, folds)
        weights /= spread
        return np.append(weights, -features.mean(0) @ weights), penalty

    def finding(self, fits: dict[str, Floats]) -> HeldOutResult:
        """Score each set with a fit that did not see it, or else in folds of conversations."""
        corpora, replies = np.array(self.rated.corpora), self.rated.replies
        unseen_by = [fits.get(_FIRST_SISTER.get(name, "")) for name in self.rated.corpora]
        task = "each fitted without it"
        if any(fit is None for fit in unseen_by):
            folds, task = _conversation_folds(replies), f"cross-validated in {_FOLDS} folds"
            folded = {fold: self.fit(folds != fold)[0] for fold in np.unique(folds)}
            unseen_by = [folded[fold] for fold in folds]
        weights, ratings = np.array(unseen_by), np.array([reply.rating for reply in replies])
        found = (self.features * weights[:, :-1]).sum(1) + weights[:, -1]
        values = [
            agreement("", "spearman", found[own].tolist(), ratings[own].tolist()).value
            for own in (corpora == name for name in np.unique(corpora))
        ]
        task = f"people's ratings: the mean over {counted(len(values), 'set')}, {task}"
        return HeldOutResult(task, "spearman", float(np.mean(values)), 0.0, len(replies))


def with_ratings_stage(
    trained: Trained,
    job: Job,
    rated: SetRatings,
    features: torch.Tensor,
    *,
    scores: int,
    balance: Balance | None = None,
) -> Trained:
    """Add the stage. The first `scores` features are what the earlier stages learned to predict."""
    started, seen = time.monotonic(), set[str]().union(*rated.sisters)
    fitter = _Fitter(rated, features.cpu().double().numpy(), scores, balance)
    fits, penalties = dict[str, Floats](), dict[str, float]()
    for name in (EVERY_SET, *sorted(seen)):
        rows = np.array([name not in names for names in rated.sisters])
        if name == EVERY_SET or rows.sum() >= _FEWEST_REPLIES:  # Or else `bench` will say so.
            fits[name], penalties[name] = fitter.fit(rows)
    finding = fitter.finding(fits)
    job.stages[RATINGS] = {
        "examples": len(features),
        "parameters": len(fits[EVERY_SET]),
        "penalties": {name: round(penalty, 1) for name, penalty in penalties.items()},
        "seconds": round(time.monotonic() - started, 1),
    }
    constants = {
        "left_out": {names[0]: names for names in SAME_DIALOGUES if names[0] in fits},
        "fitted_on": [name for names in SAME_DIALOGUES if names[0] in seen for name in names],
    }
    return Trained(
        {**trained.files, RATINGS: {name: torch.from_numpy(array) for name, array in fits.items()}},
        [*trained.findings, finding],
        {**trained.constants, **constants},
    )

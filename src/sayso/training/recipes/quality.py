"""Fitting `quality`: its heads to rated replies, and its matcher to any unrated conversations."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import torch

from sayso.datasets.catalogue import SAME_DIALOGUES
from sayso.errors import InputError
from sayso.metrics.dialogue.learned import SHIPPED
from sayso.metrics.dialogue.on_encoder import ENCODER
from sayso.metrics.dialogue.quality import Heads, Quality, judged, stored_fits
from sayso.metrics.dialogue.quality_conversations import CONVERSATION
from sayso.metrics.dialogue.quality_signals import Models, signals_of
from sayso.metrics.dialogue.ratings_stage import EVERY_SET
from sayso.models.heads.reply_matcher import ReplyMatcher
from sayso.models.reply_encoder import ReplyEncoder
from sayso.models.weights import Weights, fingerprint
from sayso.notices import counted, inform, notice
from sayso.stats.arrays import Codes, Flags, Floats
from sayso.stats.correlation import WeightedSample
from sayso.stats.linear import Linear
from sayso.stats.resampling import Clusters, Estimate, Resampling, estimate
from sayso.training.conversations import conversation_of, marks
from sayso.training.corpus import RATING
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.on_encoder import started_from, starting_weights
from sayso.training.quality_conversations import RatedConversations, rates_whole_dialogue
from sayso.training.quality_heads import (
    FEWEST_RATINGS,
    RatedReplies,
    damaged_copy,
    ratings_of,
    sister_sets,
)
from sayso.training.rated_replies import agreement
from sayso.training.recipes.reply_matching import train_matcher
from sayso.training.vector_cache import corpus_vectors

_FOLDS = 5
_GAIN = "the refit minus the packaged weights"
_MOST_DAMAGED_COPIES = 600
_FEWEST_MATCHER_TURNS = 10_000
_MOST_CONVERSATIONS = 1000


def _measured(
    models: Models, rated: Sequence[CorpusDialogue], job: Job, *, is_public: bool
) -> RatedReplies:
    signals = signals_of(models, [(dialogue.turns[:-1], dialogue.turns[-1]) for dialogue in rated])
    corpora = np.unique([dialogue.corpus for dialogue in rated], return_inverse=True)[1]
    ratings = ratings_of(rated, "overall")
    liked, copied = np.zeros(len(rated), bool), dict[int, str]()
    # Each corpus by itself, so that a fit without one owes nothing to its ratings.
    for rows in (corpora == corpus for corpus in np.unique(corpora)):
        liked[rows] = ratings[rows] >= np.median(ratings[rows])
        random, members = job.random("damage"), np.flatnonzero(rows & liked).tolist()
        random.shuffle(members)
        copies = [
            (index, copy)
            for index in members
            if (copy := damaged_copy(rated[index].turns[-1], random))
        ]
        copied |= dict(copies[: math.ceil(_MOST_DAMAGED_COPIES / (corpora.max() + 1))])
    damaged = models.reply_states(list(copied.values())).astype(float)
    return RatedReplies(
        rated, corpora, signals, liked, damaged, np.array(list(copied), np.intp), is_public
    )


def _packaged_fits(metric: Quality, encoder: Weights | None) -> dict[str, dict[str, Linear]]:
    """The packaged heads are a start only for the models and the encoder that they read."""
    packaged, file = Weights.open(SHIPPED / metric.name), f"{ENCODER}.safetensors"
    models = {name: fingerprint(files) for name, files in metric.models().items()}
    is_same = encoder and encoder.card["files"][file] == packaged.card["files"].get(file)
    return stored_fits(packaged) if is_same and models == packaged.card["models"] else {}


def _fitted(replies: RatedReplies, rows: Flags, start: Heads) -> Heads:
    heads = replies.fit(rows, start)
    if not {"overall", "fluency"} <= heads.keys():
        raise InputError("Too few of the rated replies differ in context and have five words.")
    return heads


def _conversations(replies: RatedReplies) -> Codes:
    return np.unique(
        [conversation_of(dialogue) for dialogue in replies.dialogues], return_inverse=True
    )[1]


def _cross_validated(replies: RatedReplies, start: Heads, seed: int) -> Floats:
    """Score in folds, each with heads that saw no reply from its conversations."""
    keys = _conversations(replies)
    folds = (np.random.default_rng(seed).permutation(keys.max() + 1) % _FOLDS)[keys]
    scores = np.zeros(len(keys))
    for held in (folds == fold for fold in range(_FOLDS)):
        scores[held] = judged(_fitted(replies, ~held, start), replies.signals)["overall"][held]
    return scores


def _findings(
    replies: RatedReplies, sisters: list[set[str]], fits: dict[str, Heads], start: Heads, seed: int
) -> Iterator[HeldOutResult]:
    ratings, folded = ratings_of(replies.dialogues, "overall"), None
    for corpus in np.unique(replies.corpora):
        rows = replies.corpora == corpus
        members = np.flatnonzero(rows)
        name = replies.dialogues[members[0]].corpus
        left_out = sorted(set.intersection(*(sisters[index] for index in members)) & fits.keys())
        if left_out:
            scored = {"fitted without it": judged(fits[left_out[0]], replies.signals)["overall"]}
        else:
            folded = _cross_validated(replies, start, seed) if folded is None else folded
            scored = {f"cross-validated in {_FOLDS} folds": folded}
            if start:
                scored["with the packaged weights"] = judged(start, replies.signals)["overall"]
        clusters = Clusters(_conversations(replies)[rows], Resampling(seed))
        own = {how: scores[rows] for how, scores in scored.items()}
        found = _agreements(own, ratings[rows], clusters)
        for how, (value, low, high, _) in found.items():
            yield HeldOutResult(f"{name}, {how}", "spearman", value, 0.0, len(members), low, high)
        if _GAIN in found and not found[_GAIN].low > 0:
            notice(f"On {name}, the refit is not clearly ahead of the packaged weights.")


def _agreements(
    scored: dict[str, Floats], ratings: Floats, clusters: Clusters
) -> dict[str, Estimate]:
    """Correlate each set of scores with the ratings. Two sets also get their paired difference."""
    samples = [WeightedSample(scores, ratings) for scores in scored.values()]
    values, draws = clusters.bootstrap_rows(
        lambda weights: np.concatenate(
            [sample.compute(["spearman"], weights) for sample in samples]
        )
    )
    found = {
        how: estimate(values[index], draws[index], clusters.count)
        for index, how in enumerate(scored)
    }
    if len(scored) == 2:
        found[_GAIN] = estimate(values[0] - values[1], draws[0] - draws[1], clusters.count)
    return found


def _fit_conversations(
    conversations: RatedConversations, fits: dict[str, Heads]
) -> Iterator[HeldOutResult]:
    """Add a head to each fit, and report on the set that the fit leaves out."""
    ratings, groups = ratings_of(conversations.dialogues, "overall"), np.array(conversations.groups)
    for name, heads in fits.items():
        head = conversations.fit(heads, groups != name)
        fits[name] = {**heads, CONVERSATION: head}
        if (own := groups == name).any():
            scores = head(conversations.inputs(heads))[own].tolist()
            task = f"{name}, whole dialogues, fitted without it"
            yield agreement(task, "spearman", scores, ratings[own].tolist())


def _rated(
    everything: Sequence[CorpusDialogue], *, has_encoder: bool
) -> tuple[list[CorpusDialogue], list[CorpusDialogue]]:
    """The rated replies, and the rated conversations. Alone, those stand for their last reply."""
    rated = [dialogue for dialogue in everything if RATING in dialogue.ratings]
    whole = [dialogue for dialogue in rated if rates_whole_dialogue(dialogue)]
    if has_encoder and len(whole) < len(rated):
        rated = [dialogue for dialogue in rated if not rates_whole_dialogue(dialogue)]
    else:
        whole = []
    if len({dialogue.ratings[RATING] for dialogue in rated}) < 2 or len(rated) < FEWEST_RATINGS:
        raise InputError(
            f"quality is fitted to ratings, and there {'is' if len(rated) == 1 else 'are'} "
            f"{counted(len(rated), 'rated row')}. Name their column with --human, and give at "
            f"least {FEWEST_RATINGS} that are not all alike; a few hundred are better."
        )
    return sorted(rated, key=lambda dialogue: dialogue.turns), whole


def train(metric: Quality, job: Job) -> Trained:
    everything, encoder = [*job.dialogues, *job.validation, *job.held_out], starting_weights(metric)
    rated, whole = _rated(everything, has_encoder=encoder is not None)
    rated_corpora = {dialogue.corpus for dialogue in (*rated, *whole)}
    # Contexts that come with wrong replies are for testing, and DailyDialog holds them too.
    tests = {
        mark
        for dialogue in everything
        if dialogue.wrong_replies
        for mark in marks(dialogue.turns[:-1], ())
    }
    plain, unseen = (
        [
            dialogue
            for dialogue in part
            if dialogue.corpus not in rated_corpora
            and not dialogue.wrong_replies
            and tests.isdisjoint(marks(dialogue.turns, ()))
        ]
        for part in ([*job.dialogues, *job.validation], job.held_out)
    )
    turns = sum(len(dialogue.turns) for dialogue in plain)
    if 0 < turns < _FEWEST_MATCHER_TURNS:
        notice(
            f"The unrated conversations are not used: a new matcher needs "
            f"{_FEWEST_MATCHER_TURNS:,} turns, and they have {turns:,}."
        )
        plain = []
    if plain:
        inform("With a new matcher, the heads are fitted afresh and not from the packaged ones.")
        matcher, findings = train_matcher(job, plain, unseen)
    else:
        packaged = Weights.open(SHIPPED / metric.name).tensors("matcher")
        matcher, findings = ReplyMatcher.from_tensors(packaged), []
    sisters = sister_sets(rated, job.rated_sets)
    is_public = 2 * sum(map(bool, sisters)) > len(rated)
    files = {ENCODER: encoder.tensors(ENCODER)} if encoder else {}
    models = Models(
        lambda texts: corpus_vectors(metric.encoder, texts).numpy(),
        lambda texts: corpus_vectors(metric.reader, texts).numpy(),
        matcher,
        ReplyEncoder.load(metric.encoder_files, job.hardware, files[ENCODER]) if files else None,
    )
    replies = _measured(models, rated, job, is_public=is_public)
    conversations = (
        RatedConversations.measure(models, whole[: job.limit(_MOST_CONVERSATIONS)])
        if whole
        else None
    )
    # Heads that saw these very ratings would flatter the cross-validation.
    starts = {} if plain or is_public else _packaged_fits(metric, encoder)
    start = starts.get(EVERY_SET, {})
    fits = {EVERY_SET: _fitted(replies, np.ones(len(rated), bool), start)}
    groups = conversations.groups if conversations else ()
    seen = sorted((starts.keys() - {EVERY_SET}).union(*sisters, groups))
    for name in seen:
        with suppress(InputError):  # Nothing is left without that set, and `bench` will say so.
            others = np.array([name not in names for names in sisters])
            fits[name] = _fitted(replies, others, starts.get(name, start))
    findings += _findings(replies, sisters, fits, start, job.seed)
    findings += _fit_conversations(conversations, fits) if conversations else ()
    heads = {
        f"{fit}/{name}": torch.from_numpy(head.packed())
        for fit, fitted in fits.items()
        for name, head in fitted.items()
    }
    constants = {
        "left_out": {names[0]: names for names in SAME_DIALOGUES if names[0] in fits},
        "fitted_on": [name for names in SAME_DIALOGUES if names[0] in seen for name in names],
        "whole_dialogues": all(CONVERSATION in fit for fit in fits.values()),
        **started_from(encoder),
    }
    return Trained({**files, "matcher": matcher.state_dict(), "heads": heads}, findings, constants)


RECIPES = {"quality": train}

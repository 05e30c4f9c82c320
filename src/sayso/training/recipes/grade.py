"""GRADE learns to rank a reply above others that resemble it, in their words or their meaning."""

import math
from collections.abc import Sequence
from functools import partial

from torch import Tensor

from sayso.metrics.dialogue.grade import Grade, read_with_keywords
from sayso.models.concepts import Concepts
from sayso.models.sentence_vectors import SentenceEncoder
from sayso.training import contrasts
from sayso.training.contrasts import CHECKED, Contrast, some_replies
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import Job, Trained
from sayso.training.matching import matched_classifier
from sayso.training.negatives import SimilarInMeaning, SimilarInWords
from sayso.training.vector_cache import corpus_vectors

_MARGIN = 0.1
_EXCHANGES, _CONCEPT_DIALOGUES, _SMALLEST_POOL = 540, 12_000, 1200


def ranking_loss(right: Tensor, wrong: Tensor) -> Tensor:
    return (_MARGIN - right.sigmoid() + wrong.sigmoid()).relu().mean()


def train(metric: Grade, job: Job) -> Trained:
    concepts = Concepts.learn(one.turns for one in job.dialogues[:_CONCEPT_DIALOGUES])
    model = matched_classifier(metric.files, job, metric.new_head(concepts))
    read, random = partial(read_with_keywords, model, concepts), job.random("wrong replies")
    encoder = SentenceEncoder(metric.files, job.hardware)

    def against_similar(dialogues: Sequence[CorpusDialogue], count: int) -> list[Contrast]:
        pool, found = some_replies(dialogues, max(count, job.limit(_SMALLEST_POOL)), random), []
        for records in contrasts.by_corpus(pool):
            replies = [one.response for one in records]
            in_meaning = SimilarInMeaning(replies, corpus_vectors(encoder, replies))
            samplers = SimilarInWords(replies).draw, in_meaning.nearest
            right = records[: math.ceil(count * len(records) / len(pool))]
            wrong = [replies[samplers[at % 2](at, random)] for at in range(len(right))]
            found += contrasts.against(read, right, wrong)
        return found

    taught = against_similar(job.dialogues, job.limit(_EXCHANGES))
    contrasts.teach(job, "ranker", model, taught, ranking_loss)
    task = "the real reply over one that resembles it"
    found = contrasts.finding(task, model, against_similar(job.held_out, CHECKED))
    return Trained({"ranker": contrasts.tensors_of(model), "concepts": concepts.tensors()}, [found])


RECIPES = {"grade": train}

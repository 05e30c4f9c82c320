"""GRADE learns to rank a reply above others that resemble it, in their words or their meaning."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from torch import Tensor

from sayso.metrics.dialogue.grade import Grade, keywords_of
from sayso.models.concepts import Concepts
from sayso.models.heads.grade import GradeRanker
from sayso.models.sentence_vectors import SentenceEncoder
from sayso.records import Record
from sayso.training.contrasts import by_corpus, some_replies
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import Job, Trained
from sayso.training.negatives import SimilarInMeaning, SimilarInWords
from sayso.training.on_encoder import CHECKED, Rivals, fit_head, footing, head_finding, read_once
from sayso.training.vector_cache import corpus_vectors

_MARGIN = 0.1
_EXCHANGES, _CONCEPT_DIALOGUES, _SMALLEST_POOL = 2000, 12_000, 800


def ranking_loss(right: Tensor, wrong: Tensor) -> Tensor:
    return (_MARGIN - right.sigmoid() + wrong.sigmoid()).relu().mean()


def train(metric: Grade, job: Job) -> Trained:
    job, encoder, files, constants = footing(metric, job)
    concepts = Concepts.learn(dialogue.turns for dialogue in job.dialogues[:_CONCEPT_DIALOGUES])
    sentences, random = SentenceEncoder(metric.files, job.hardware), job.random("wrong replies")

    def against_similar(dialogues: Sequence[CorpusDialogue], count: int) -> Rivals:
        pool, found = some_replies(dialogues, max(count, job.limit(_SMALLEST_POOL)), random), []
        for records in by_corpus(pool):
            replies = [record.response for record in records]
            in_meaning = SimilarInMeaning(replies, corpus_vectors(sentences, replies))
            samplers = SimilarInWords(replies).draw, in_meaning.nearest
            for index, right in enumerate(records[: math.ceil(count * len(records) / len(pool))]):
                found.append(
                    (right, replace(right, response=replies[samplers[index % 2](index, random)]))
                )
        return found

    parts = [against_similar(job.dialogues, job.limit(_EXCHANGES))]
    parts += [against_similar(part, CHECKED) for part in (job.validation, job.held_out)]
    read = read_once(lambda records: encoder.read_records(records)[:2], parts)
    ranker, keywords = (
        GradeRanker(concepts, encoder.body.checkpoint),
        cache(partial(keywords_of, concepts)),
    )

    def logits(records: Sequence[Record]) -> Tensor:
        features, kinds = read(records)
        return ranker.rank(features, kinds, [*map(keywords, records)])

    fit_head(job, "ranker", ranker, logits, parts[:2], ranking_loss)
    found = head_finding("the real reply over one that resembles it", logits, parts[2])
    files |= {"ranker": ranker.state_dict(), "concepts": concepts.tensors()}
    return Trained(files, [found], constants)


RECIPES = {"grade": train}

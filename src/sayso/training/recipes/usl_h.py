"""USL-H trains classifiers of valid and of next utterances, and sets the scale of specificity."""

import re
from collections.abc import Callable, Sequence
from random import Random

import numpy as np
from torch import Tensor

from sayso.metrics.dialogue.usl_h import UslH, read_alone, read_masked
from sayso.models.cross_encoder import CrossEncoder
from sayso.models.heads.pairs import UtteranceHead
from sayso.models.heads.reply_head import ReplyHead
from sayso.models.heads.reply_judge import FEATURES
from sayso.models.masked_lm import MASK_GAP
from sayso.records import Record
from sayso.text.keywords import tagged_words
from sayso.training import contrasts
from sayso.training.contrasts import RANDOM_TASK, Contrast, random_rivals, some_replies
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import Job, Trained
from sayso.training.matching import new_classifier
from sayso.training.on_encoder import CHECKED, fit_head, footing, head_finding, read_once
from sayso.training.passages import garbled
from sayso.training.trainer import Schedule

_SCHEDULE = Schedule(epochs=1, batch_size=12, learning_rate=2e-3, warmup=0.05, decay=True, clip=1.0)
_UTTERANCES, _EXCHANGES, _SCALED = 1800, 1000, 120
_FINAL_PUNCTUATION = re.compile(r"\W+$")
_ARTICLE_OR_CLITIC = re.compile(r"\b(?:a|an|the) |'(?:s|m|d|ll|re|ve)\b", re.IGNORECASE)


def _main_words(text: str) -> str:
    return " ".join(word for word, tag in tagged_words(text) if tag[:2] in ("NN", "VB", "IN"))


def still_valid(text: str, random: Random) -> str:
    """Mostly leave the text alone, or else shorten it in a way that can still be understood."""
    edits: list[Callable[[str], str]] = [
        str,
        lambda text: _FINAL_PUNCTUATION.sub("", text),
        _main_words,
        lambda text: _ARTICLE_OR_CLITIC.sub("", text),
    ]
    return random.choices(edits, (7, 1, 1, 1))[0](text) or text


def _against_garbled(
    model: CrossEncoder, dialogues: Sequence[CorpusDialogue], count: int, random: Random
) -> list[Contrast]:
    found = []
    for text in (record.response for record in some_replies(dialogues, count, random)):
        whole, wrong = read_alone(model, text), read_alone(model, garbled(text, random))
        # One word cannot be shuffled, and damage may lie beyond what is read.
        if wrong.segments != whole.segments:
            found.append(Contrast(read_alone(model, still_valid(text, random)), wrong))
    return found


def _quartiles(metric: UslH, job: Job) -> list[float]:
    replies = some_replies(job.validation, _SCALED, job.random("quartiles"))
    clozes = [read_masked(metric.masked, record.response) for record in replies]
    found = metric.masked.surprisals(clozes, MASK_GAP)
    low, high = np.percentile([*map(sum, found)], (25, 75)).tolist()
    return [round(low, 3), round(max(high, low + 1), 3)]


def train(metric: UslH, job: Job) -> Trained:
    job, encoder, files, constants = footing(metric, job)
    constants |= {"quartiles": _quartiles(metric, job), "mask_gap": MASK_GAP}
    random, sensible = job.random("wrong replies"), ReplyHead(FEATURES)
    sizes = (
        (job.dialogues, job.limit(_EXCHANGES)),
        (job.validation, CHECKED),
        (job.held_out, CHECKED),
    )
    parts = [random_rivals(some_replies(*size, random), random) for size in sizes]
    read = read_once(lambda records: encoder.read_records(records)[:2], parts)

    def logits(records: Sequence[Record]) -> Tensor:
        return sensible.forward(*read(records))

    fit_head(job, "sensible", sensible, logits, parts[:2])
    findings = [head_finding(f"sensible: {RANDOM_TASK}", logits, parts[2])]
    # Word order is read in the lower layers, so these are adapted too.
    valid = new_classifier(metric.files, job, UtteranceHead, layers=None)
    taught = _against_garbled(valid, job.dialogues, job.limit(_UTTERANCES), random)
    contrasts.teach(job, "understandable", valid, taught, schedule=_SCHEDULE)
    held_out = _against_garbled(valid, job.held_out, CHECKED, random)
    task = "understandable: a valid utterance over a garbled one"
    findings.append(contrasts.finding(task, valid, held_out))
    files |= {"understandable": contrasts.tensors_of(valid), "sensible": sensible.state_dict()}
    return Trained(files, findings, constants)


RECIPES = {"usl-h": train}

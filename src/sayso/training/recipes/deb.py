"""DEB learns the next utterance, against random replies and any adversarial ones in the corpus."""

from collections.abc import Sequence

from sayso.metrics.dialogue.deb import Deb
from sayso.models.cross_encoder import EncodedTurns
from sayso.models.heads.pairs import PairHead
from sayso.records import Record
from sayso.training import contrasts
from sayso.training.contrasts import CHECKED, Contrast, Read
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import Job, Trained
from sayso.training.matching import matched_classifier

_RANDOM, _ADVERSARIAL = 450, 250


def _adversarial(read: Read, dialogues: Sequence[CorpusDialogue], count: int) -> list[Contrast]:
    """Use up each dialogue's wrong replies before the next one's, to spare the other contexts."""
    found = [
        (Record(right, one.turns[:-1]), wrong)
        for one in dialogues
        for right, wrong in zip((one.turns[-1], *one.alternatives), one.wrong_replies, strict=False)
    ][:count]
    return contrasts.against(read, [one for one, _ in found], [wrong for _, wrong in found])


def train(metric: Deb, job: Job) -> Trained:
    model = matched_classifier(metric.files, job, PairHead)

    def read(record: Record) -> EncodedTurns:
        return model.read(record.context, record.response)

    hard = _adversarial(read, job.dialogues, job.limit(_ADVERSARIAL))
    findings = [contrasts.next_utterance(job, "classifier", model, read, _RANDOM, hard)]
    if held_out := _adversarial(read, job.held_out, CHECKED):
        task = "classifier: a good reply over an adversarial one"
        findings.append(contrasts.finding(task, model, held_out))
    return Trained({"classifier": contrasts.tensors_of(model)}, findings)


RECIPES = {"deb": train}

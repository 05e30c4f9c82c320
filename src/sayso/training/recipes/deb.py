"""DEB is the reply encoder itself, which learns the next utterance against many wrong ones."""

from sayso.metrics.dialogue.deb import Deb
from sayso.metrics.dialogue.on_encoder import ENCODER
from sayso.models.reply_encoder import ReplyEncoder
from sayso.training.job import Job, Trained
from sayso.training.on_encoder import started_from, starting_from, starting_weights
from sayso.training.reply_encoding import encoder_findings, train_encoder


def train(metric: Deb, job: Job) -> Trained:
    start = starting_weights(metric)
    earlier = start.tensors(ENCODER) if start else None
    tensors = train_encoder(metric.files, starting_from(job, start), earlier)
    findings = encoder_findings(ReplyEncoder.load(metric.files, job.hardware, tensors), job)
    return Trained({ENCODER: tensors}, findings, started_from(start))


RECIPES = {"deb": train}

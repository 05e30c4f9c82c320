"""What large jobs ask of every metric that runs a model. A new one is picked up by itself."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from support.running import saying
from support.tiny_training import with_tiny_models
from torch.nn.utils.rnn import PackedSequence

import sayso
from sayso import Metric, SaysoError
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import OptionRole, declared_options
from sayso.models import sentence_vectors
from sayso.scoring.workers import serving
from sayso.scoring.workers.client import WorkerPool

NEURAL = [metric for metric in METRICS.all() if isinstance(metric, NeuralMetric)]
# Sentences of one length share a batch, and no rule of `correctness` settles the reference.
ROWS = [
    {
        "context": ["Is it open?", "Yes.", f"When is the {thing} there?"],
        "response": f"The {thing} left at five [1]. The {thing} sat at five [1].",
        "reference": f"Rain fell on a {thing}. Rain sat on a {thing}.",
        "source": f"Rain fell. The {thing} left at six. The shop shut.",
    }
    for thing in ("cat", "dog", "train")
]


@pytest.fixture(params=NEURAL, ids=lambda metric: metric.name)
def figures(request, tiny, trained):
    metric = request.param
    is_learned = isinstance(metric, LearnedMetric)
    spec = trained(metric.name) if is_learned else with_tiny_models(metric, tiny)

    def run():
        sentence_vectors._remembered.clear()
        result = sayso.score(ROWS, f"{spec}:as=m", cache=False, resamples=200)
        return [result.results[0]["value"], *(row.get("m") for row in result.rows)]

    return run


@pytest.mark.parametrize("metric", NEURAL, ids=lambda metric: metric.name)
def test_options_that_name_a_model_say_so(metric):
    for name, option in declared_options(metric).items():
        if name.endswith(("model", "weights")) and not name.startswith("spacy"):
            assert option.role is OptionRole.MODEL_PATH, name


class Elsewhere(WorkerPool):
    """A worker in this process, which sees no model folder but those that it is sent."""

    copies = None

    def _exchange(self, message, metric_name):
        return serving.serve(message)

    def _upload(self, folder):
        place = self.copies[folder] = Path(folder.content)
        place.mkdir(exist_ok=True)
        for file in folder.files:
            shutil.copy(folder.path / file, place)

    def close(self):
        serving.forget(self._name)


def test_the_same_scores_on_a_worker_whose_batches_run_out_of_memory(
    figures, tiny, monkeypatch, request
):
    expected, largest = figures(), [0]
    for limit in ("_ENOUGH_NODES", "_MOST_NODES"):  # Else a language model gets one input.
        monkeypatch.setattr(f"sayso.models.prefix_tree.{limit}", 1)

    def allocate(module, inputs):
        given, rows = inputs[0] if inputs else None, 1
        if isinstance(given, PackedSequence):
            rows = int(given.batch_sizes[0])
        elif isinstance(module, torch.nn.Embedding) and module.num_embeddings == vocabulary:
            # Beams make a batch of one prompt several wide, but a token long.
            rows = len(given) if given.dim() == 2 and given.shape[1] > 1 else 1
        if rows > 1:
            largest[0] = max(largest[0], rows)
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    vocabulary = json.loads(Path(tiny.encoder, "config.json").read_text())["vocab_size"]
    monkeypatch.setattr("sayso.api.session.open_pool", lambda *_: Elsewhere(1))
    monkeypatch.setattr(serving, "place_of", lambda folder, _: Elsewhere.copies.get(folder))
    monkeypatch.setattr(Elsewhere, "copies", {})
    with torch.nn.modules.module.register_module_forward_pre_hook(allocate):
        assert figures() == pytest.approx(expected, abs=1e-4)
    # flowscore reads one conversation at a time, so it has no batch to make smaller.
    assert (largest[0] > 1) != (request.node.callspec.id == "flowscore")


class Greedy(Metric):
    name = "greedy"
    fits: int = 2

    def score(self, records):
        if len(records) > self.fits:
            torch.empty(1 << 60, dtype=torch.uint8)
        return [len(record.response) for record in records]


def test_any_metrics_slice_is_halved_when_the_allocator_refuses(caplog):
    result = sayso.score(saying(*("x" * size for size in range(1, 30))), Greedy)
    assert [row["greedy"] for row in result.rows] == list(range(1, 30))
    assert caplog.text.count("retried smaller") == 1


def test_a_single_input_that_does_not_fit_says_what_to_do():
    with pytest.raises(SaysoError, match="Memory ran out on a single input"):
        sayso.score(saying("a"), Greedy(fits=0))

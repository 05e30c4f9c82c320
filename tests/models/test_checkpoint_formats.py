"""Checkpoints as papers publish them, and defaults that change."""

import hashlib
import io
import json
import shutil
from pathlib import Path

import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file
from support.manual import ROOT
from support.scoring import values

from sayso import SaysoError
from sayso.metrics.catalogue import METRICS
from sayso.metrics.options import declared_options
from sayso.metrics.signature import is_built_in
from sayso.models import fingerprints
from sayso.models.checkpoint import Checkpoint
from sayso.models.locate import files_in, locate
from sayso.models.weights import fingerprint

ROWS = [{"response": "The shop opens at nine.", "source": "It opens at six. Rain fell."}]


def pickled(folder, name="pickled", **others):
    copy = Path(shutil.copytree(folder, name))
    torch.save(load_file(copy / "model.safetensors") | others, copy / "pytorch_model.bin")
    (copy / "model.safetensors").unlink()
    return copy


def test_pickled_weights_score_as_their_safetensors_do_once_allowed(tiny, monkeypatch):
    first, second = pickled(tiny.nli), pickled(tiny.second_nli, "other")
    with pytest.raises(SaysoError, match="SAYSO_ALLOW_PICKLE=1"):
        values(f"summac:model={first}", ROWS)
    monkeypatch.setenv("SAYSO_ALLOW_PICKLE", "1")
    for copy, original in ((first, tiny.nli), (second, tiny.second_nli)):
        expected = values(f"summac:model={original}", ROWS)
        assert values(f"summac:model={copy}", ROWS) == pytest.approx(expected)
    assert fingerprint(locate(str(first))) != fingerprint(locate(str(second)))
    assert first / "pytorch_model.bin" in files_in(first)  # What a worker is sent.


def test_a_pickle_beside_safetensors_is_ignored(tiny, monkeypatch):
    monkeypatch.setenv("SAYSO_ALLOW_PICKLE", "1")
    copy = Path(shutil.copytree(tiny.nli, "copy"))
    (copy / "pytorch_model.bin").write_text("not read")
    assert locate(str(copy)).identity == locate(tiny.nli).identity
    Checkpoint(locate(str(copy)), "AutoModel", "cpu")


def test_a_pickle_with_more_than_tensors_is_refused(tiny, monkeypatch):
    monkeypatch.setenv("SAYSO_ALLOW_PICKLE", "1")
    with pytest.raises(SaysoError, match="more than tensors"):
        values(f"summac:model={pickled(tiny.nli, extra=Path('a'))}", ROWS)


@pytest.mark.parametrize(
    ("model", "file", "tokenizer_class", "auto_class"),
    [
        ("nli", "spm.model", "DebertaV2Tokenizer", "AutoModel"),
        ("text_to_text", "spiece.model", "T5Tokenizer", "AutoModelForSeq2SeqLM"),
        ("encoder", "spiece.model", "AlbertTokenizer", "AutoModel"),
    ],
)
def test_a_sentencepiece_vocabulary_needs_no_tokenizer_json(
    tiny, model, file, tokenizer_class, auto_class
):
    trained, text = io.BytesIO(), "the shop opens at nine and the train left at six"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([text] * 5),
        model_writer=trained,
        vocab_size=24,
        control_symbols=["[CLS]", "[SEP]"],
        minloglevel=2,
    )
    copy = Path(
        shutil.copytree(getattr(tiny, model), "copy", ignore=shutil.ignore_patterns("tok*"))
    )
    (copy / file).write_bytes(trained.getvalue())
    (copy / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": tokenizer_class}))
    tokenizer = Checkpoint(locate(str(copy)), auto_class, "cpu").tokenizer
    oracle = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    assert tokenizer.tokenize(text) == oracle.encode(text, out_type=str)


def test_a_private_copy_of_deberta_learns_as_stock_transformers_does(tiny):
    ours = Checkpoint(locate(tiny.nli), "AutoModel", "cpu").model
    stock = transformers.AutoModel.from_pretrained(tiny.nli)
    ids, outputs = torch.arange(5, 25).view(2, 10), []
    for model in (ours, stock):
        model(ids)[0][..., 0].sum().backward()
        torch.optim.SGD(model.parameters(), lr=0.05).step()
        with torch.no_grad():
            outputs.append(model(ids)[0])
    assert torch.allclose(*outputs, atol=1e-4)


def test_the_pinned_weights_get_no_notice_whatever_their_file_is_called(monkeypatch, caplog):
    Path("weights").write_bytes(b"1")
    pinned = {"a/same": hashlib.sha256(b"1").hexdigest(), "a/other": "0" * 64}
    monkeypatch.setattr(fingerprints, "pinned_checksums", lambda: pinned)
    for name in (*pinned, "a/no-default"):
        fingerprints.warn_if_changed(name, Path("weights"))
    assert [message.split()[3] for message in caplog.messages] == ["a/other"]


def test_each_default_model_is_pinned():
    defaults = {
        option.default
        for metric in filter(is_built_in, METRICS.all())
        for name, option in declared_options(metric).items()
        # checker's weights are not ours, and nothing was fitted or measured with them.
        if name.endswith("model") and "/" in (option.default or "") and metric.name != "checker"
    }
    missing = defaults - fingerprints.pinned_checksums().keys()
    assert not missing, f"Run: python scripts/pin_models.py {' '.join(missing)}"


def test_the_readme_announces_the_cuda_download_and_how_to_avoid_it():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert "GB of CUDA" in readme
    assert "pip install torch --index-url https://download.pytorch.org/whl/cpu" in readme

"""From a corpus and options to a model folder. The same call again goes on where it stopped."""

import hashlib
import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from sayso.errors import InputError
from sayso.io.atomic import write_text
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles, files_in, locate
from sayso.nlu.examples import Dialogue
from sayso.nlu.models.base import Model, model_class
from sayso.nlu.models.corpus import NluCorpus
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.folder import CARD, NLU_FOLDER, encoder_of, load_model, read_card, save_model
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.run import Run
from sayso.notices import inform, notice

_ONLY_FOR = {
    "example": "intent",
    "use_observers": "intent",
    "history": "state",
    "leak_labels": "state",
}


def options_for(corpus: NluCorpus, given: Mapping[str, Any]) -> NluOptions:
    for name, kind in _ONLY_FOR.items():
        if name in given and corpus.kind != kind:
            raise InputError(f"--{name} is for the task {kind!r}, and this is {corpus.kind!r}.")
    options = model_class(corpus.kind).recipe(corpus.train, given)
    if options.mlm_during and options.num_epochs == 1:
        if "num_epochs" in given:
            raise InputError("--mlm_during runs between epochs. Give --num_epochs 2 or more.")
        options = replace(options, num_epochs=2)
    if corpus.mlm_texts and not (options.mlm_pre or options.mlm_during):
        raise InputError("--mlm_data_path needs --mlm_pre or --mlm_during.")
    return options


def _encoder_files(name: str, vocabulary: Path | None, work: Path) -> ModelFiles:
    """Find the encoder. A BERT folder saved without its tokenizer takes `vocabulary`."""
    folder = Path(name).expanduser()
    if (folder / CARD).is_file():
        return encoder_of(folder)
    lacks_tokenizer = folder.is_dir() and not any(
        [*folder.glob("vocab.*"), *folder.glob("tokenizer.*")]
    )
    if vocabulary is None:
        try:
            return locate(name)
        except InputError as error:
            if not lacks_tokenizer:
                raise
            raise InputError(f"{error} A BERT vocab.txt can go in --token_vocab_path.") from None
    if not lacks_tokenizer:
        notice(f"--token_vocab_path is not used, since {name} has a tokenizer of its own.")
        return locate(name)
    if not vocabulary.is_file():
        raise InputError(f"{vocabulary}: no such file.")
    joined = work / "base"
    joined.mkdir(parents=True, exist_ok=True)
    for path in files_in(folder, ["model*.safetensors"]):
        shutil.copyfile(path, joined / path.name)
    shutil.copyfile(vocabulary, joined / "vocab.txt")
    return replace(locate(str(joined)), name=name)


def _reference(files: ModelFiles, options: NluOptions, temporary: Sequence[Path]) -> str:
    """Name the encoder so that it can be found from any working folder."""
    given = options.model_name_or_path
    if options.top_layers != 0:
        raise InputError(
            "--refer_to_encoder is for a frozen encoder, and these options train it. Leave the "
            "flag out, or add --top_layers 0."
        )
    if any(files.folder.is_relative_to(folder.resolve()) for folder in temporary):
        raise InputError(
            f"--refer_to_encoder needs a whole encoder outside the output folder, and {given} is "
            "not one. Leave the flag out."
        )
    if Path(files.name).expanduser().is_dir():
        return str(files.folder)
    return files.name if Path(given).expanduser().is_dir() else given


def run_identity(corpus: NluCorpus, encoder: str, options: NluOptions) -> str:
    """Stored folders are recognised by this hash, so its text keeps their class names."""
    described = f"{corpus.digest()} {encoder} {repr(options).removeprefix('Nlu')}"
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def measured(model: Model[Any], examples: Sequence[Any]) -> dict[str, Any]:
    statistic, value = model.figure(examples)
    return {
        "statistic": statistic,
        "value": value if math.isfinite(value) else None,
        "n": sum(
            len(example.exchanges) if isinstance(example, Dialogue) else 1 for example in examples
        ),
    }


def train_model(
    corpus: NluCorpus,
    options: NluOptions,
    folder: Path,
    hardware: Hardware,
    *,
    about: Mapping[str, Any],
    vocabulary: Path | None = None,
    overwrite: bool = False,
    refer_to_encoder: bool = False,
) -> Model[Any]:
    """Train and save, unless `folder` holds this very model. `about` goes into its card."""
    with TemporaryDirectory() as scratch:
        files = _encoder_files(options.model_name_or_path, vocabulary, Path(scratch))
        name = _reference(files, options, (folder, Path(scratch))) if refer_to_encoder else None
        identity = run_identity(corpus, files.identity + (" referred" if name else ""), options)
        has_model = (folder / CARD).exists() and not overwrite
        if has_model and read_card(folder)["training"].get("identity") == identity:
            inform(f"{folder} already holds this model.")
            return load_model(folder, hardware)
        NLU_FOLDER.check_output(folder, overwrite=overwrite)
        work = folder / NLU_FOLDER.work_folder
        run = Run(options, corpus.mlm_texts, work_folder=work, identity=identity)
        torch.manual_seed(options.seed)
        kind, encoder = model_class(corpus.kind), TrainableEncoder(files, options, hardware)
        model = kind(encoder, options, kind.labels_of(corpus.train)).to(encoder.device)
        inform(
            f"Training on {len(corpus.train):,} examples, with {files.name} on {encoder.device}."
        )
        write_text(run.work_folder / CARD, "{}\n")  # Marks the folder as sayso's.
        model.learn(corpus.train, corpus.validation, run)
    model.eval()
    training = {
        **about,
        "examples": len(corpus.train),
        "encoder": files.identity,
        "identity": identity,
        "validation": measured(model, corpus.validation) if corpus.validation else None,
    }
    save_model(model, folder, training | run.timings(), encoder_name=name)
    return model

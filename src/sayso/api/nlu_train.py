"""`sayso nlu train`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sayso.errors import InputError, require
from sayso.io import strict_json
from sayso.io.atomic import check_output, write_text
from sayso.models.hardware import Hardware
from sayso.nlu.models.corpus import NluCorpus, Sources, gather
from sayso.nlu.tasks import TASKS
from sayso.notices import collecting, inform, notice

if TYPE_CHECKING:
    from sayso.nlu.models.base import Model

OUTPUTS = "outputs.json"


def require_models(command: str) -> None:
    require("torch", "transformers", purpose=f"`sayso nlu {command}`")


def hardware_named(device: str, batch_tokens: int | None) -> Hardware:
    """Also take run.py's numbers: a GPU's if there is any GPU, and -1 for the CPU."""
    if device == "-1":
        device = "cpu"
    elif device.isdecimal():
        has_gpu = Hardware().torch_device().startswith("cuda")
        device = f"cuda:{device}" if has_gpu else "auto"
    return Hardware(device, batch_tokens)


def _stored_model(folder: Path, corpus: NluCorpus, hardware: Hardware) -> "Model[Any]":
    from sayso.nlu.models.folder import CARD, load_model

    if not (folder / CARD).exists():
        raise InputError(f"--num_epochs 0 scores the model in {folder}, and there is none.")
    model = load_model(folder, hardware)
    if model.kind != corpus.kind:
        raise InputError(f"{folder} is for the task {model.kind!r}, not {corpus.kind!r}.")
    return model


def train(
    sources: Sources,
    output: Path,
    given: Mapping[str, Any],
    hardware: Hardware,
    *,
    vocabulary: Path | None = None,
    repeat: int = 1,
    dump_outputs: bool = False,
    overwrite: bool = False,
    refer_to_encoder: bool = False,
) -> dict[str, Any]:
    """Train with the recipe's options but for those `given`. Test data is scored on request."""
    from sayso.nlu.models.folder import read_card
    from sayso.nlu.models.training import measured, options_for, train_model

    if repeat < 1:
        raise InputError(f"--repeat must be at least 1, not {repeat}.")
    output, rows = output.expanduser(), []
    with collecting() as notices:
        corpus = gather(sources)
        if dump_outputs and not corpus.test:
            raise InputError("--dump_outputs needs --test_data_path.")
        options = options_for(corpus, given)
        if repeat > 1 and corpus.kind == "intent" and options.top_layers == 0:
            notice("With a frozen encoder nothing is drawn, so every seed gives the same model.")
        task = sources.train if sources.train in TASKS else None
        about = {"task": task, "data": Path(sources.train).name, "shots": sources.shots}
        for seed in range(options.seed, options.seed + repeat):
            folder = output / f"seed-{seed}" if repeat > 1 else output
            if dump_outputs:
                inputs = filter(None, (sources.train, sources.validation, sources.test))
                check_output(folder / OUTPUTS, map(Path, inputs))
            scored = {"test": corpus.test if sources.test or dump_outputs else ()}
            if options.num_epochs:
                model = train_model(
                    corpus,
                    replace(options, seed=seed),
                    folder,
                    hardware,
                    about=about,
                    vocabulary=vocabulary,
                    overwrite=overwrite,
                    refer_to_encoder=refer_to_encoder,
                )
                figures = {"validation": read_card(folder)["training"]["validation"]}
                inform(f"The model is in {folder}.")
            else:
                model, figures = _stored_model(folder, corpus, hardware), {}
                scored = {"validation": corpus.validation, "test": corpus.test}
            figures |= {split: measured(model, some) for split, some in scored.items() if some}
            run = {"folder": str(folder), "seed": model.options.seed}
            rows += [
                {**run, "split": split, **figure} for split, figure in figures.items() if figure
            ]
            if dump_outputs:
                write_text(folder / OUTPUTS, strict_json.dumps(model.submission(corpus.test)))
    if not rows:
        inform("To score it, give --val_data_path or --test_data_path.")
    return {"results": rows, "notices": notices}

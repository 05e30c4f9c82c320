"""`sayso nlu train`, `predict` and `submit`. run.py's flags are spelled as there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sayso.cli.output import print_json
from sayso.cli.shared import AsJson, column_map
from sayso.errors import InputError
from sayso.notices import collecting, printable
from sayso.options import FileOptions


def _flag(name: str, metavar: str | None, text: str) -> Any:
    """Spell a flag with underscores, and also with hyphens like the rest of sayso's."""
    spellings = dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}"))
    return Option(*spellings, metavar=metavar, help=text, show_default=False)


Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N, mps, or a number.")]
BatchTokens = Annotated[
    int | None, Option(metavar="N", help="Tokens per batch when predicting. Lower saves memory.")
]
Columns = Annotated[
    list[str] | None,
    Option("--map", metavar="FIELD=COLUMN", help="Say which column holds text, intent or slots."),
]


@dataclass
class Data:
    shots: Annotated[
        int | None, _flag("shots", "K", "K examples an intent. 10 is each task's few-shot split.")
    ] = None
    task: Annotated[
        str | None, _flag("task", "KIND", "intent, slot, top or state, if the file leaves doubt.")
    ] = None
    train_data_path: Annotated[
        str | None, _flag("train_data_path", "FILE", "In place of NAME_OR_FILE.")
    ] = None
    val_data_path: Annotated[
        str | None, _flag("val_data_path", "FILE", "Examples to stop early on.")
    ] = None
    test_data_path: Annotated[
        str | None, _flag("test_data_path", "FILE", "Examples to score at the end.")
    ] = None
    mlm_data_path: Annotated[
        str | None, _flag("mlm_data_path", "FILE", "Text for MLM, or `pooled` for DialoGLUE's.")
    ] = None
    columns: Columns = None


@dataclass
class Recipe:
    """What is left out comes from the task's default recipe."""

    model_name_or_path: Annotated[
        str | None, _flag("model_name_or_path", "NAME", "The encoder: a hub id or a folder.")
    ] = None
    top_layers: Annotated[
        int | None, _flag("top_layers", "N", "Train only the encoder's top N layers.")
    ] = None
    num_epochs: Annotated[
        int | None, _flag("num_epochs", "N", "Epochs. 0 only scores the model in DIR.")
    ] = None
    learning_rate: Annotated[
        float | None, _flag("learning_rate", "X", "The encoder's peak learning rate.")
    ] = None
    train_batch_size: Annotated[
        int | None, _flag("train_batch_size", "N", "Examples per batch.")
    ] = None
    grad_accum: Annotated[int | None, _flag("grad_accum", "N", "Batches per step.")] = None
    adam_epsilon: Annotated[float | None, _flag("adam_epsilon", "X", "AdamW's epsilon.")] = None
    weight_decay: Annotated[float | None, _flag("weight_decay", "X", "AdamW's decay.")] = None
    max_grad_norm: Annotated[
        float | None, _flag("max_grad_norm", "X", "Clip gradients to this norm. -1 does not.")
    ] = None
    patience: Annotated[
        int | None, _flag("patience", "N", "Stop after N epochs with no gain on validation.")
    ] = None
    dropout: Annotated[float | None, _flag("dropout", "P", "Dropout, throughout.")] = None
    max_seq_length: Annotated[
        int | None, _flag("max_seq_length", "N", "Tokens that the encoder reads at once.")
    ] = None
    do_lowercase: Annotated[bool, _flag("do_lowercase", None, "Lower-case all text.")] = False
    mlm_pre: Annotated[bool, _flag("mlm_pre", None, "Three epochs of MLM first.")] = False
    mlm_during: Annotated[bool, _flag("mlm_during", None, "MLM between the epochs.")] = False
    example: Annotated[bool, _flag("example", None, "Example-driven intent training.")] = False
    use_observers: Annotated[
        bool, _flag("use_observers", None, "Pool an utterance through 20 observers.")
    ] = False
    history: Annotated[
        int | None, _flag("history", "N", "State tracking: earlier exchanges to read.")
    ] = None
    leak_labels: Annotated[
        bool, _flag("leak_labels", None, "State tracking: fill the inform memory from the gold.")
    ] = False
    seed: Annotated[int | None, _flag("seed", "N", "Seed of the training. Default: 0.")] = None

    def given(self) -> dict[str, Any]:
        return {
            k: value for k, value in vars(self).items() if value is not None and value is not False
        }


def train(
    data: Data,
    files: FileOptions,
    recipe: Recipe,
    output: Annotated[
        Path, Option("--output", "--output_dir", "-o", metavar="DIR", help="The model's folder.")
    ],
    name_or_file: Annotated[
        str | None, Argument(help="A DialoGLUE task, such as banking, or a file of examples.")
    ] = None,
    token_vocab_path: Annotated[
        Path | None, _flag("token_vocab_path", "FILE", "vocab.txt, for an encoder that has none.")
    ] = None,
    repeat: Annotated[int, _flag("repeat", "N", "Train N seeds, into DIR/seed-0 and so on.")] = 1,
    dump_outputs: Annotated[
        bool, _flag("dump_outputs", None, "Write the test predictions to DIR/outputs.json.")
    ] = False,
    overwrite: Annotated[bool, _flag("overwrite", None, "Replace the model in DIR.")] = False,
    refer_to_encoder: Annotated[
        bool, _flag("refer_to_encoder", None, "Name a frozen encoder in DIR, without copying it.")
    ] = False,
    logging_steps: Annotated[int | None, Option("--logging_steps", hidden=True)] = None,
    device: Device = "auto",
    batch_tokens: BatchTokens = None,
    as_json: AsJson = False,
) -> None:
    """Train an intent, slot, TOP or dialogue state model. Run it again to resume."""
    from sayso.api import nlu_train
    from sayso.nlu.models.corpus import Sources

    name = name_or_file or data.train_data_path
    if not name or (name_or_file and data.train_data_path):
        raise InputError("Give one task or file to train on: NAME_OR_FILE, or --train_data_path.")
    nlu_train.require_models("train")
    sources = Sources(
        train=name,
        validation=data.val_data_path,
        test=data.test_data_path,
        mlm=data.mlm_data_path,
        kind=data.task,
        shots=data.shots,
        **files,
        columns=column_map(data.columns),
    )
    result = nlu_train.train(
        sources,
        output,
        recipe.given(),
        nlu_train.hardware_named(device, batch_tokens),
        vocabulary=token_vocab_path,
        repeat=repeat,
        dump_outputs=dump_outputs,
        overwrite=overwrite,
        refer_to_encoder=refer_to_encoder,
    )
    if as_json:
        print_json("nlu train", result)
        return
    for row in result["results"]:
        value = "undefined" if row["value"] is None else f"{row['value']:.4f}"
        figure = f"{row['split']} {row['statistic']} {value} (n = {row['n']:,})"
        print(printable(f"{row['folder']}: {figure}"))


def predict(
    files: FileOptions,
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder from `sayso nlu train`.")],
    file: Annotated[str, Argument(help="A table with a `text` column; - is standard input.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Each row, with its prediction.")
    ],
    examples: Annotated[
        str | None, Option(metavar="FILE", help="Examples of more intents, with no retraining.")
    ] = None,
    columns: Columns = None,
    device: Device = "auto",
    batch_tokens: BatchTokens = None,
) -> None:
    """Add each row's intent, its confidence and whether it is out of scope, or its slots."""
    from sayso.api.nlu_train import hardware_named, require_models

    require_models("predict")
    from sayso.api import nlu_predict

    hardware = hardware_named(device, batch_tokens)
    nlu_predict.predict(
        folder,
        file,
        output,
        hardware,
        examples=examples,
        **files,
        columns=column_map(columns),
    )


def submit(
    folders: Annotated[
        list[str],
        Argument(metavar="DIR...", help="Model folders. TASK=DIR if trained from a file."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The JSON to write.")],
    few: Annotated[bool, Option("--few", help="Five few-shot runs of each task.")] = False,
    device: Device = "auto",
    batch_tokens: BatchTokens = None,
) -> None:
    """Predict DialoGLUE's test sets, and write a submission for its leaderboard."""
    from sayso.api.nlu_train import hardware_named, require_models

    require_models("submit")
    from sayso.api import nlu_predict

    with collecting():  # Five runs of a task would repeat each notice.
        nlu_predict.submit(folders, output, hardware_named(device, batch_tokens), few=few)

"""Small intent, slot and TOP tasks in the tiny encoder's vocabulary, and models trained on them."""

import json
import random
import tempfile
from pathlib import Path

import torch

from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.nlu.data.trees import from_tree
from sayso.nlu.examples import IntentExample, SlotExample, SlotSpan
from sayso.nlu.models.base import model_class
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.run import Run

_SCRATCH = tempfile.TemporaryDirectory()
CPU = Hardware("cpu")
TOPICS = {"1": ("cat", "dog"), "2": ("shop", "open"), "3": ("rain", "fell")}
NUMBERS = ("five", "six", "nine")
_FILLERS = ("the", "a", "we", "it", "is")


def intents(count, seed=0, topics=TOPICS):
    """The intents' names are numbers, which give nothing away."""
    draw, names = random.Random(seed), list(topics)
    return [
        IntentExample(
            " ".join([*draw.sample(_FILLERS, draw.randint(1, 2)), *draw.sample(topics[name], 2)]),
            name,
        )
        for name in (names[index % len(names)] for index in range(count))
    ]


def slots(count, seed=0):
    """A number is a time after `at` and a stay with `days`. Alone, it is what was asked for."""
    draw, examples = random.Random(seed), []
    for index in range(count):
        number, lead = draw.choice(NUMBERS), " ".join(draw.sample(_FILLERS, draw.randint(1, 3)))
        asked = draw.choice("xy")
        before, value, slot, requested = [
            (f"{lead} at ", number, "time", ()),
            (f"{lead} in ", f"{number} days", "stay", ()),
            ("", number, asked, (asked,)),
        ][index % 3]
        span = SlotSpan(slot, len(before), len(before) + len(value))
        examples.append(SlotExample(f"{before}{value}.", (span,), requested))
    return examples


def tree_texts(count, seed=0):
    draw = random.Random(seed)
    shapes = (
        "[IN:RAIN {} rain at [SL:TIME {} ] ]",
        "[IN:TRIP {} train to [SL:PLACE [IN:FIND [SL:KIND shop ] on {} ] ] ]",
    )
    return [
        shapes[index % 2].format(" ".join(draw.sample(_FILLERS, 2)), draw.choice(NUMBERS))
        for index in range(count)
    ]


def trees(count, seed=0):
    return [from_tree(tree) for tree in tree_texts(count, seed)]


def built(kind, examples, encoder, **given):
    cls = model_class(kind)
    options = cls.recipe(examples, {"model_name_or_path": encoder, **given})
    torch.manual_seed(options.seed)
    return cls(TrainableEncoder(locate(encoder), options, CPU), options, cls.labels_of(examples))


def new_run(options, mlm_texts=(), work=None):
    work = work or Path(tempfile.mkdtemp(dir=_SCRATCH.name))
    return Run(options, mlm_texts, work_folder=work, identity="")


def trained(kind, examples, encoder, *, validation=(), mlm_texts=(), work=None, **given):
    model = built(kind, examples, encoder, **given)
    model.learn(examples, validation, new_run(model.options, mlm_texts, work))
    return model.eval()


def weights(model):
    return torch.cat([tensor.flatten().float() for tensor in model.state_dict().values()])


def write_rows(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def read_rows(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def write_intents(name, examples):
    return write_rows(
        name, [{"text": example.text, "intent": example.intent} for example in examples]
    )


def write_slots(name, examples):
    rows = [
        {
            "text": example.text,
            "slots": [span._asdict() for span in example.spans],
            "requested_slots": example.requested,
        }
        for example in examples
    ]
    return write_rows(name, rows)

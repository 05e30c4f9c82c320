"""Time other back ends and precisions against sayso's, on the models of `faithfulness`.

    pip install onnx onnxruntime openvino
    python benchmarks/backends.py

One thread, CPU seconds, and inputs shaped like the metric's: claims for the encoder, and a claim
beside its evidence for the NLI model. Above 1, the other way is faster.
"""

import copy
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import onnxruntime
import openvino
import torch
import transformers
from measuring import processor, save
from onnxruntime.quantization import QuantType, quantize_dynamic

from sayso.models.checkpoint import load
from sayso.models.locate import locate

MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": ("AutoModel", (32, 28)),
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": ("AutoModelForSequenceClassification", (6, 90)),
}


class FirstOutput(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids, mask):
        return self.model(input_ids=ids, attention_mask=mask)[0]


def seconds(run, repeats=2):
    run()
    started = time.process_time()
    for _ in range(repeats):
        run()
    return (time.process_time() - started) / repeats


def exported_runs(model, ids, mask, folder):
    path, narrow = folder / "model.onnx", folder / "int8.onnx"
    axes = {name: {0: "rows", 1: "tokens"} for name in ("ids", "mask")}
    torch.onnx.export(
        model, (ids, mask), path, input_names=[*axes], dynamic_axes=axes, dynamo=False
    )
    quantize_dynamic(path, narrow, weight_type=QuantType.QInt8, op_types_to_quantize=["MatMul"])
    feed, options = {"ids": ids.numpy(), "mask": mask.numpy()}, onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name, file in (("onnxruntime", path), ("onnxruntime int8", narrow)):
        session = onnxruntime.InferenceSession(file, options)
        yield name, lambda session=session: session.run(None, feed)[0]
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = openvino.Core().compile_model(path, "CPU", settings)
    yield "openvino", lambda: compiled(feed)[0]


def measured(name, auto_class, shape):
    files = locate(name)
    ids = torch.randint(1000, 20000, shape, generator=torch.Generator().manual_seed(0))
    mask = torch.ones_like(ids)
    ours = FirstOutput(load(files, auto_class, "cpu").model)
    loader = getattr(transformers, auto_class)
    plain = FirstOutput(loader.from_pretrained(files.folder, dtype=torch.float32)).eval()
    half = copy.deepcopy(plain).bfloat16()
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        own, expected = seconds(lambda: ours(ids, mask)), ours(ids, mask).numpy()
        runs = {
            "transformers": lambda: plain(ids, mask).numpy(),
            "bfloat16": lambda: half(ids, mask).float().numpy(),
            **dict(exported_runs(plain, ids, mask, Path(folder))),
        }
        return {"tokens_a_second": round(ids.numel() / own)} | {
            way: {
                "speed": round(own / seconds(run), 2),
                "largest_change": round(float(abs(run() - expected).max()), 4),
            }
            for way, run in runs.items()
        }


if __name__ == "__main__":
    torch.set_num_threads(1)
    versions = {name: version(name) for name in ("torch", "onnxruntime", "openvino")}
    figures = {name: measured(name, *how) for name, how in MODELS.items()}
    save("backends", {"processor": processor(), "versions": versions, **figures})

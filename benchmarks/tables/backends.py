"""Inference back ends"""

from tables import table

TIMED = True
WAYS = {
    "transformers": "Plain transformers",
    "bfloat16": "bfloat16",
    "onnxruntime": "ONNX Runtime",
    "onnxruntime int8": "ONNX Runtime, int8",
    "openvino": "OpenVINO",
}


def section(result):
    models = {name.partition("/")[2]: one for name, one in result.items() if "/" in name}
    rows = [
        [name]
        + [f"{one[way]['speed']:.2f} ({one[way]['largest_change']:.3f})" for one in models.values()]
        for way, name in WAYS.items()
    ]
    return [
        "Speed against sayso's own way of running `faithfulness`'s models, on one thread. Above 1 "
        "is faster. In parentheses is the largest change in the model's output.",
        table(["Back end", *models], rows),
    ]

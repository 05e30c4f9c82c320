"""DialoGLUE's reference files, and small inputs in its formats."""

import gzip
import json
from pathlib import Path


def oracle(shared_data, name):
    content = (shared_data / "dialoglue" / name).read_bytes()
    return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)


def saved(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), "utf-8")
    return path


def turn_record(slots, dialogue, number, gold=(), **changes):
    """Write TripPy's record of a turn. `changes` gives a slot its gate's number and its value."""
    record = {"guid": ["test", dialogue, str(number)]}
    for slot in slots:
        gate, value = changes.get(slot, (0, "none"))
        record[f"class_prediction_{slot}"] = gate
        record[f"slot_prediction_{slot}"] = value
        record[f"slot_groundtruth_{slot}"] = dict(gold).get(slot, "none")
    return record

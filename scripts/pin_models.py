"""Records the checksum of default models' weights, as the hub serves them now.

    python scripts/pin_models.py OWNER/MODEL ...

Other weights give other scores, so pinning a model anew goes with raising its metrics' versions.
"""

import json
import sys
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_url

from sayso.models.fingerprints import PINNED, pinned_checksums

if __name__ == "__main__":
    checksums = pinned_checksums() | {
        name: get_hf_file_metadata(hf_hub_url(name, "model.safetensors")).etag
        for name in sys.argv[1:]
    }
    Path(str(PINNED)).write_text(json.dumps(checksums, indent=2, sort_keys=True) + "\n", "utf-8")

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support.processes import LOOPBACK_ONLY, started

LOCATE = LOOPBACK_ONLY + "from sayso.models.locate import locate; print(locate(sys.argv[1]).folder)"


@pytest.fixture
def files(tiny):
    return served_at("a/b/resolve/main", tiny.nli)


def served_at(address, folder):
    return {f"/{address}/{one.name}": one.read_bytes() for one in Path(folder).iterdir()}


def located(name, env):
    with started(LOCATE, name, env=env) as process:
        out, err = process.communicate()
    return Path(out.strip()) if process.returncode == 0 else None, err


@pytest.fixture
def mirror(files):
    """A hub that serves `files`, and a bare 404 for all else, listings included."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = files.get(self.path, b"")
            self.send_response(200 if content else 404)
            if content:
                self.send_header("X-Repo-Commit", "c" * 40)
                self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": "hub"}
        env |= {"HF_HUB_CACHE": "hub", "SAYSO_OFFLINE": "", "HF_HUB_OFFLINE": "0"}
        yield env | {"no_proxy": "*", "NO_PROXY": "*"}
        server.shutdown()


def test_a_model_downloads_from_a_mirror_with_no_file_listing(mirror, tiny):
    with started(LOCATE, "a/b", env=mirror) as process:
        out, err = process.communicate()
    assert process.returncode == 0, err
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        assert Path(out.strip(), name).read_bytes() == Path(tiny.nli, name).read_bytes()


def test_a_model_that_the_mirror_lacks_is_not_blamed_on_the_connection(mirror):
    with started(LOCATE, "a/other", env=mirror) as process:
        assert "no such model open to you (HTTP 404)" in process.communicate()[1]


def test_a_pull_requests_revision_is_no_folder(mirror, files, tiny):
    files |= served_at("a/b/resolve/refs%2Fpr%2F1", tiny.second_nli)
    for env in (mirror, mirror | {"SAYSO_OFFLINE": "1"}):
        folder, err = located("a/b@refs/pr/1", env)
        assert folder, err
        expected = Path(tiny.second_nli, "model.safetensors").read_bytes()
        assert (folder / "model.safetensors").read_bytes() == expected


def test_pickled_weights_are_fetched_only_once_allowed(mirror, files):
    files["/a/b/resolve/main/pytorch_model.bin"] = files.pop("/a/b/resolve/main/model.safetensors")
    assert "SAYSO_ALLOW_PICKLE=1" in located("a/b", mirror)[1]
    assert not list(Path("hub").rglob("*.bin"))
    folder, err = located("a/b", mirror | {"SAYSO_ALLOW_PICKLE": "1"})
    assert folder, err
    assert (folder / "pytorch_model.bin").is_file()


def test_other_weights_under_a_default_models_name_get_a_notice(mirror, files, tiny):
    name = "cross-encoder/nli-deberta-v3-xsmall"
    files |= served_at(f"{name}/resolve/main", tiny.nli)
    assert f"The weights of {name} are not those" in located(name, mirror)[1]
    assert "are not those" not in located("a/b", mirror)[1]

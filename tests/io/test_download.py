import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from sayso.errors import SaysoError
from sayso.io.download import download

CONTENT = b"response\nYes\n" * 10_000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
TARGET = Path("sets/file.csv")


class Scripted(BaseHTTPRequestHandler):
    """Answers each request with the next of the server's `answers`."""

    def do_GET(self):
        answer = self.server.answers.pop(0)
        if answer == "hang up":
            return
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Location", "/moved")
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        bodies = {200: CONTENT, "cut": CONTENT[:70_000], "other": CONTENT.upper()}
        self.wfile.write(CONTENT if answer == 302 else bodies.get(answer, b""))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/file.csv"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "answers", [[200], [302, 200], [503, 429, 200], ["cut", "other", 200], ["hang up", 200]]
)
def test_a_passing_fault_is_retried(server, answers):
    server.answers = list(answers)
    download(server.url, TARGET, CHECKSUM)
    assert TARGET.read_bytes() == CONTENT
    assert list(TARGET.parent.iterdir()) == [TARGET]
    assert server.answers == []
    Path("sets/plain").touch()
    assert TARGET.stat().st_mode == Path("sets/plain").stat().st_mode


@pytest.mark.parametrize(
    ("answers", "checksum", "said"),
    [
        ([404] * 3, CHECKSUM, "404 Client Error"),
        ([500] * 3, CHECKSUM, "500 Server Error"),
        (["other"] * 3, CHECKSUM, f"checksum is not {CHECKSUM}"),
        (["cut"] * 3, None, "60000 more expected"),
    ],
)
def test_a_lasting_fault_leaves_no_file(server, answers, checksum, said):
    server.answers = [*answers, 200]
    with pytest.raises(SaysoError, match=f"{server.url}: .*{said}.* save it as {TARGET}"):
        download(server.url, TARGET, checksum)
    assert list(TARGET.parent.iterdir()) == []
    assert server.answers == [200]


def test_only_web_addresses_are_fetched(tmp_path):
    (tmp_path / "local.csv").write_bytes(CONTENT)
    with pytest.raises(SaysoError, match="Could not download file:"):
        download((tmp_path / "local.csv").as_uri(), TARGET, CHECKSUM)

"""The protocol, end to end: `transformers serve` on loopback, with a real small model."""

import socket
import subprocess

import pytest
from support.processes import LOOPBACK_ONLY, closed_port, started, wait_for
from support.reading import save

import sayso
from sayso.models.locate import locate

# Not its main(), which asks the package index for a newer version.
SERVE = LOOPBACK_ONLY + "from transformers.cli.transformers import app; app()"
RUBRIC = """
criterion = "Does the response answer the question?"
examples = [
    {context = "Where are you?", response = "In Leeds.", score = 5, reason = "It answers."},
    {context = "How much is it?", response = "Blue.", score = 1, reason = "It does not answer."},
]
"""
ROWS = [
    {"question": "When do you open?", "response": "At nine."},
    {"question": "Is parking free?", "response": "Bananas."},
]


def is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@pytest.mark.real_models
def test_a_real_server_gives_each_row_a_grade_or_a_counted_null():
    """The model is far too small to judge, so nothing is asked of its grades."""
    save("own.toml", RUBRIC)
    model = str(locate("HuggingFaceTB/SmolLM2-135M-Instruct").folder)
    with closed_port() as port:
        flags = [
            model,
            "--host",
            "127.0.0.1",
            "--port",
            port,
            "--device",
            "cpu",
            "--dtype",
            "float32",
        ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": None, "env": {"HF_HUB_OFFLINE": "1"}}
    with started(SERVE, "serve", *flags, **quiet) as server:
        wait_for(lambda: server.poll() is not None or is_listening(port), seconds=600)
        judge = f"llm-judge:rubric=own.toml:model={model}:base_url=http://127.0.0.1:{port}/v1"
        result = sayso.score(ROWS, f"{judge}:max_tokens=60:concurrency=1:timeout=600")
    described = result.to_dict()["metrics"]["llm-judge"]
    print(result.rows, described, result.to_dict()["notices"])
    assert described["usage"]["requests"] == 2
    assert described["usage"]["input_tokens"] > 2 * 150
    assert described["usage"]["output_tokens"] > 0
    assert described["failed"] == [row["llm-judge"] for row in result.rows].count(None)
    for row in result.rows:
        assert row["llm-judge"] is not None or row["llm-judge.reason"].startswith("the verdict")
        assert row["llm-judge"] is not None or row["llm-judge.note"]

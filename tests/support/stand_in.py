"""A stand-in for a web service or an OpenAI-compatible endpoint, on loopback."""

import json
import math
import re
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(body)
            server.keys.add(self.headers["Authorization"])
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        answer = server.answer(body)
        with server.lock:
            server.in_flight -= 1
        if answer is None:
            self.close_connection = True
            return
        status, content = answer if isinstance(answer, tuple) else (200, answer)
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After", "0.01")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class StandIn(ThreadingHTTPServer):
    """`answer` turns a request's body into a body, a (status, body), or None to hang up."""

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.lock = answer, threading.Lock()
        self.requests, self.keys, self.in_flight, self.most_in_flight = [], set(), 0, 0
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that has stopped does not wait for its replies."""

    def __exit__(self, *raised):
        self.shutdown()
        self.server_close()


def fenced(body, name="response"):
    """Read one of the texts that a judge was shown."""
    found = re.search(rf"<({name}-\w+)>\n(.*)\n</\1>", body["messages"][-1]["content"], re.DOTALL)
    return found and found[2]


def completion(content, *, finish="stop", tokens=None, usage=(1000, 100), **message):
    """`tokens` are texts, or dicts of probabilities whose first key was written."""

    def entry(token):
        chances = token if isinstance(token, dict) else {token: 1}
        top = [{"token": text, "logprob": math.log(p)} for text, p in chances.items()]
        return {**top[0], "top_logprobs": top}

    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
        "logprobs": tokens and {"content": list(map(entry, tokens))},
    }
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return {"id": "1", "object": "chat.completion", "choices": [choice], "usage": counts}


def grade(score, reason="It fits.", **more):
    return completion(json.dumps({"reason": reason, "score": score}), **more)


def refusal(status, message, **error):
    return status, {"error": {"message": message, **error}}


def judge_at(server, **options):
    given = {"model": "m", "base_url": server.url, **options}
    return ":".join(["llm-judge", *(f"{name}={value}" for name, value in given.items())])


@cache
def lasting_judge():
    """For the tests of every metric: a judge whose grade follows from the response's length."""
    return judge_at(StandIn(lambda body: grade(1 + len(fenced(body)) % 5)), rubric="turn-fluent")

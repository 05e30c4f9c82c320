"""How close `llm-judge` comes to the ideal rate, against a stand-in on loopback."""

import os
import sys
import tempfile
import time
from pathlib import Path

from measuring import processor, save

import sayso

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.stand_in import StandIn, grade, judge_at

ROWS, CONCURRENCY, SECONDS_A_CALL = 500, 32, 1.0


def main():
    def answer(body):
        time.sleep(SECONDS_A_CALL)
        return grade(4)

    rows = [{"question": f"Question {n}?", "response": f"Answer {n}. " * 40} for n in range(ROWS)]
    with StandIn(answer) as server, tempfile.TemporaryDirectory() as cache:
        os.environ["SAYSO_CACHE_DIR"] = cache
        sayso.score(rows[:2], judge_at(server), cache=False)  # For the imports.
        server.requests.clear()
        started = time.monotonic()
        [result] = sayso.score(rows, judge_at(server, concurrency=CONCURRENCY)).results
        seconds = time.monotonic() - started
    assert result["n"] == len(server.requests) == ROWS
    ideal = ROWS * SECONDS_A_CALL / CONCURRENCY
    figures = {"rows": ROWS, "concurrency": CONCURRENCY, "most_in_flight": server.most_in_flight}
    figures |= {"seconds": seconds, "ideal_seconds": ideal, "share_of_ideal": ideal / seconds}
    save("judge_speed", {**figures, "processor": processor()})


if __name__ == "__main__":
    main()

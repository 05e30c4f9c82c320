"""A local worker's process: requests on standard input, replies on standard output."""

import logging
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

from sayso.notices import logger
from sayso.scoring.workers.serving import serve


def _listen(requests: IO[bytes], inbox: SimpleQueue[bytes]) -> None:
    """End the process when the client has gone, even in the middle of a slice."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logger.addHandler(logging.NullHandler())  # The client shows the notices.
    logger.propagate = False
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a metric prints or reads must stay out of the exchange.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            pickle.dump(serve(inbox.get()), replies)
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    main()

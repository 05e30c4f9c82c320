"""Setting up a local worker's process. It imports little, so that this happens at once."""

import logging
import os
import signal
import threading
import time

from sayso.notices import logger


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)


def set_up(parent: int) -> None:
    """Leave Ctrl-C, the notices and standard output to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logger.addHandler(logging.NullHandler())
    logger.propagate = False
    os.dup2(2, 1)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()

"""Runs commands in one process whose memory and processor time are capped.

It reads a JSON object of named argument lists, and prints each one's status and messages.
"""

import contextlib
import io
import json
import resource
import sys

MEMORY_BYTES = 2 << 30
PROCESSOR_SECONDS = 120

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))
    from sayso.cli.main import main

    outcomes = {}
    for name, arguments in json.load(sys.stdin).items():
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            try:
                main(arguments)
            except SystemExit as stop:
                outcomes[name] = [stop.code, printed.getvalue()]
    print(json.dumps(outcomes))

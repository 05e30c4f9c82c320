"""The entry point: commands, messages on standard error, and exit statuses."""

import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any

import typer

from sayso.cli import (
    bench,
    cache,
    check,
    compare,
    data,
    demo,
    estimate,
    meta,
    metrics,
    nlu,
    prefer,
    q2,
    refsets,
    rouge,
    score,
    simulate,
    train,
)
from sayso.cli.shared import with_option_groups
from sayso.errors import SaysoError
from sayso.notices import logger, printable
from sayso.version import __version__

_INTERRUPTED, _CLOSED_PIPE = 130, 141


def _fail(message: str, status: int) -> typer.Exit:
    print(printable(message), file=sys.stderr)
    return typer.Exit(status)


def _command(function: Callable[..., None]) -> Callable[..., None]:
    """Turn every failure into a line and a status. Status 1 is kept for a failed gate."""
    with_groups = with_option_groups(function)

    @wraps(with_groups)
    def guarded(**arguments: Any) -> None:
        try:
            with_groups(**arguments)
            sys.stdout.flush()
        except typer.Exit:
            raise
        except KeyboardInterrupt:
            raise _fail("Interrupted.", _INTERRUPTED) from None
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(_CLOSED_PIPE) from None
        except (Exception, SystemExit) as error:
            if os.environ.get("SAYSO_DEBUG"):
                raise
            if isinstance(error, SaysoError):
                raise _fail(f"error: {error}", error.exit_status) from None
            cause = f"{type(error).__name__}: {error}"
            raise _fail(f"error: {cause}. Set SAYSO_DEBUG=1 for a traceback.", 3) from None

    return guarded


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"sayso {__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Score dialogue, RAG and summarisation outputs, and check the metrics against people."""


def _group(*, no_args_is_help: bool = True) -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        no_args_is_help=no_args_is_help,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def build_app() -> typer.Typer:
    app = _group()
    app.callback()(_top)
    functions: list[Callable[..., None]] = [
        demo.demo,
        score.score,
        estimate.sample,
        estimate.estimate,
        meta.meta,
        compare.compare,
        check.check,
        prefer.prefer,
        bench.bench,
        metrics.metrics,
        simulate.simulate,
        q2.q2,
        rouge.rouge,
        train.train,
    ]
    for function in functions:
        app.command()(_command(function))
    data_commands: dict[str, Callable[..., None]] = {
        "list": data.list_sets,
        "fetch": data.fetch,
        "export": data.export,
    }
    for name, commands, summary in (
        ("refsets", refsets.SUBCOMMANDS, "Show what the choice of references does to a metric."),
        ("data", data_commands, "List, fetch and export public data sets."),
        ("nlu", nlu.SUBCOMMANDS, "Train and score intent, slot and dialogue state models."),
    ):
        group = _group()
        for subcommand, command in commands.items():
            group.command(subcommand)(_command(command))
        app.add_typer(group, name=name, help=summary)
    group = _group(no_args_is_help=False)
    group.callback(invoke_without_command=True)(_command(cache.show))
    group.command()(_command(cache.clear))
    app.add_typer(group, name="cache")
    return app


def _with_references_repeated(arguments: Sequence[str]) -> list[str]:
    """Read `--references A B` as `--references A --references B`, which the parser needs."""
    spelled: list[str] = []
    for argument in arguments:
        if spelled[-2:-1] == ["--references"] and not argument.startswith("-"):
            spelled.append("--references")
        spelled.append(argument)
    return spelled


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar swaps the stream to keep lines above itself.
        prefix = "note: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler, level, propagates = _StandardError(), logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        given = sys.argv[1:] if arguments is None else arguments
        build_app()(_with_references_repeated(given), prog_name="sayso")
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates

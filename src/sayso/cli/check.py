"""`sayso check`."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import sayso
from sayso.cli.output import Reporting
from sayso.notices import inform
from sayso.options import Options, flags_of

_VERDICT = re.compile(
    rb'## The gate (passed|failed)|<\?xml[^>]*>\s*<testsuites name="sayso check"'
    rb"|<!doctype html.*>The gate (passed|failed)\.<",
    re.DOTALL | re.IGNORECASE,
)


def _withdrawn(path: Path | None) -> Path | None:
    """Remove an earlier run's verdict, in case this one reaches none. Any other file is kept."""
    with suppress(OSError, RuntimeError):
        file = path and path.expanduser().resolve()
        if (
            file
            and file.is_file()
            and os.access(file, os.W_OK)
            and _VERDICT.match(file.read_bytes())
        ):
            file.unlink()
    return path


def _verdict_file(purpose: str) -> Any:
    # Eager, since a mistake in another flag ends the run too.
    return Option(metavar="FILE", help=purpose, callback=_withdrawn, is_eager=True)


def check(
    options: Options,
    reporting: Reporting,
    config: Annotated[Path, Argument(help="The gate's rules.")] = Path("sayso.toml"),
    new: Annotated[
        str | None, Option(metavar="FILE", help="The version to judge, in place of the config's.")
    ] = None,
    old: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Earlier versions, oldest first, in place of the config's."),
    ] = None,
    markdown: Annotated[
        Path | None, _verdict_file("Write the verdict as a pull-request comment.")
    ] = None,
    junit: Annotated[Path | None, _verdict_file("Write the verdict as JUnit XML.")] = None,
) -> None:
    """Judge a version by the rules in a TOML file. Exit with status 1 if it fails one."""
    _withdrawn(reporting.html)
    reporting.check([config, new, *(old or ())], others=[markdown, junit])
    # A flag that was left at its default does not replace the config's key.
    flags = flags_of(Options)
    given: Any = {name: value for name, value in options.items() if value != flags[name][1].default}
    result = sayso.check(config, new=new, old=old or None, **given)
    for path, save in ((markdown, result.save_markdown), (junit, result.save_junit)):
        if path:
            save(path)
            inform(f"Wrote {path}.")
    reporting.deliver(result)
    if result.failed:
        raise Exit(1)

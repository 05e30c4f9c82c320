"""The options that mean the same in every command.

Each is declared here alone. The keywords of the Python functions, their defaults and the flags of
the commands all come from these annotations.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Integral
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, cast, get_type_hints

from sayso.errors import InputError, did_you_mean

Unit = Literal["last", "turns", "dialogue"]
PairBy = Literal["auto", "item", "id", "row"]
ColumnMap = Mapping[str, str | Sequence[str] | None]


class Flag(NamedTuple):
    metavar: str | None
    help: str
    default: Any = None
    least: int | None = None
    """For a whole number, the lowest that is allowed."""


class FileOptions(TypedDict, total=False):
    """What a user can say about a file, so that it need not be guessed."""

    sheet: Annotated[str | int | None, Flag("NAME", "The sheet of a workbook.")]
    encoding: Annotated[str | None, Flag("NAME", "The text encoding.")]
    header_row: Annotated[
        int | None, Flag("N", "The header's line or row. Rows in doubt below it are then records.")
    ]
    delimiter: Annotated[
        str | None, Flag("CHAR", "What separates cells: a character, tab or space.")
    ]


class ReadOptions(FileOptions, total=False):
    map: Annotated[
        ColumnMap, Flag("FIELD=COLUMN", "Say which column holds a field. FIELD= unmaps.", {})
    ]
    unit: Annotated[
        Unit,
        Flag(None, "In chat logs: the last assistant turn, each of them, or the whole.", "last"),
    ]
    keep_reasoning: Annotated[
        bool, Flag(None, "Score <think> blocks and reasoning parts too.", False)
    ]


class ResamplingOptions(TypedDict, total=False):
    seed: Annotated[int, Flag("N", "Seed of intervals and tests.", 0, least=0)]
    resamples: Annotated[int, Flag("N", "Draws per interval or test.", 1000, least=2)]


class RunOptions(ResamplingOptions, total=False):
    sample: Annotated[int | None, Flag("N", "Use a fixed sample of N rows.", least=1)]
    device: Annotated[str, Flag("NAME", "auto, cpu, cuda, cuda:N or mps.", "auto")]
    batch_tokens: Annotated[
        int | None, Flag("N", "Tokens per model batch. Lower it to save memory.")
    ]
    workers: Annotated[int, Flag("N", "Score in N processes.", 1, least=1)]
    scheduler: Annotated[str | None, Flag("ADDRESS", "Score on this Dask scheduler's workers.")]
    cache: Annotated[bool, Flag(None, "Neither read nor keep scores.", True)]


class Options(ReadOptions, RunOptions, total=False):
    pass


@cache
def flags_of(group: Any) -> dict[str, tuple[Any, Flag]]:
    """Give the type and the flag of each option in one of the classes above."""
    hints = get_type_hints(group, include_extras=True)
    return {name: (hint.__origin__, hint.__metadata__[0]) for name, hint in hints.items()}


def _is_columns(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(name, str) for name in value)
    return isinstance(value, str | None)


def with_defaults(given: Mapping[str, Any], accepted: Any = Options) -> Options:
    """Check the options that were given, and fill in all the others. None means the default."""
    for name in given.keys() - flags_of(accepted).keys():
        hint = did_you_mean(name, flags_of(accepted))
        raise TypeError(f"Unexpected keyword argument {name!r}.{hint}")
    options = {}
    for name, (_, flag) in flags_of(Options).items():
        value = options[name] = flag.default if given.get(name) is None else given[name]
        if flag.least is None or value is None:
            continue
        if not isinstance(value, Integral) or int(value) < flag.least:
            raise InputError(
                f"--{name} must be a whole number from {flag.least} up, not {value!r}."
            )
    columns, scheduler = options["map"], options["scheduler"]
    if not isinstance(columns, Mapping) or not all(map(_is_columns, columns.values())):
        raise InputError(f'map must be like {{"response": "reply"}}, not {columns!r}.')
    if scheduler is not None:
        if not isinstance(scheduler, str) or not scheduler.strip():
            raise InputError(f"--scheduler must be like tcp://HOST:PORT: {scheduler!r}.")
        if options["workers"] > 1:
            raise InputError("Give --workers or --scheduler, not both: a cluster has its own.")
    return cast(Options, options)

"""Names for metrics and data sets: built in, from installed packages, or registered by the user."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from sayso.errors import InputError, did_you_mean
from sayso.notices import notice


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Named)


@dataclass(kw_only=True)
class Registry(Generic[T]):
    """Fills itself on first use, so that importing sayso reads nothing from disk."""

    kind: str
    listing_command: str
    entry_point_group: str
    built_in: Callable[[], Iterable[T]]
    convert: Callable[[object], T]
    reserved: Collection[str]
    """The first release's names. This never grows, so that a built-in that is added later cannot
    break a plugin of the same name."""
    _entries: dict[str, T] = field(default_factory=dict)
    _built_in_names: set[str] = field(default_factory=set)

    def _load(self) -> dict[str, T]:
        if not self._entries:
            self._entries = {entry.name.lower(): entry for entry in self.built_in()}
            self._built_in_names = set(self._entries)
            self._load_entry_points()
        return self._entries

    def _load_entry_points(self) -> None:
        from importlib.metadata import entry_points

        for point in entry_points(group=self.entry_point_group):
            try:
                self.add(point.load())
            except Exception as error:  # One broken package must not disable the rest.
                notice(f"Skipped the {point.group} plugin {point.name!r} ({point.value}): {error}")

    def add(self, value: object) -> None:
        """Register a value. It may replace the user's own earlier one, as in a notebook."""
        entries, entry = self._load(), self.convert(value)
        if entry.name.lower() in self.reserved:
            raise InputError(f"{entry.name!r} is a built-in {self.kind}. Choose another name.")
        if entry.name.lower() in self._built_in_names:
            notice(f"Your {self.kind} {entry.name!r} is used in place of the built-in one.")
        entries[entry.name.lower()] = entry

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._load()

    def get(self, name: str) -> T:
        if name not in self:
            hint = did_you_mean(name, (entry.name for entry in self.all()))
            raise InputError(
                f"Unknown {self.kind} {name!r}.{hint} `{self.listing_command}` lists them."
            )
        return self._entries[name.lower()]

    def all(self) -> list[T]:
        return list(self._load().values())

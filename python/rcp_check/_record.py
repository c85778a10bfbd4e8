"""JSON objects with attributes, and lists of them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

if TYPE_CHECKING:
    import pandas

RecordType = TypeVar("RecordType", bound="Record")
SHOWN_ROWS = 5


class Record(Mapping[str, Any]):
    """An object of the command's JSON. A field is read as `record.name` or as `record["name"]`."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        vars(self).update(fields)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __getattr__(self, name: str) -> Any:
        fields = ", ".join(self)
        raise AttributeError(f"{type(self).__name__} has no field {name!r}; it has {fields}")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={_abridged(self[name])}" for name in self)
        return f"{type(self).__name__}({fields})"

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain dictionaries and lists."""
        return {name: _plain(self[name]) for name in self}

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame of one row."""
        return Table([self]).to_pandas()


class Table(list[RecordType]):
    """A list of records."""

    def __init__(self, rows: Iterable[RecordType] = (), kind: type[Record] = Record) -> None:
        super().__init__(rows)
        self._kind = kind

    @overload
    def __getitem__(self, index: SupportsIndex) -> RecordType: ...

    @overload
    def __getitem__(self, index: slice) -> Table[RecordType]: ...

    def __getitem__(self, index: SupportsIndex | slice) -> RecordType | Table[RecordType]:
        if isinstance(index, slice):
            return Table(super().__getitem__(index), self._kind)
        return super().__getitem__(index)

    def __repr__(self) -> str:
        rows = [repr(row) for row in self[:SHOWN_ROWS]]
        if len(self) > SHOWN_ROWS:
            rows.append(f"<{len(self) - SHOWN_ROWS} more>")
        return f"[{', '.join(rows)}]"

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame with a row for each record.

        A nested field becomes a column such as `score.minutes`. A table without rows has
        the columns that its kind of record declares.
        """
        import pandas

        if not self:
            return pandas.DataFrame(columns=list(getattr(self._kind, "__annotations__", {})))
        return pandas.json_normalize([record.to_dict() for record in self])


def parse(kind: type[RecordType], text: str, **tables: type[Record]) -> RecordType:
    """Reads a report. `tables` gives the class of the rows of each of its main lists."""
    fields = {name: _wrapped(value) for name, value in json.loads(text).items()}
    for name, row_kind in tables.items():
        fields[name] = Table((row_kind(row) for row in fields[name]), row_kind)
    return kind(fields)


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({name: _wrapped(field) for name, field in value.items()})
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return Table(_wrapped(item) for item in value)
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, Table):
        return [record.to_dict() for record in value]
    return value


def _abridged(value: Any) -> str:
    if isinstance(value, Table) and value:
        return f"<table of {len(value)}>"
    return repr(value)

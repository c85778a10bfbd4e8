"""Puts the values of keywords in the form that the compiled half takes.

They often come from a data frame, where a whole number may be a float and a blank is NaN.
"""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat, Union

from . import _native
from ._errors import InputError

Path = Union[str, "os.PathLike[str]"]
Paths = Union[Path, Iterable[Path], None]
Names = Union[str, Iterable[str], None]
Whole = SupportsFloat
Counts = Union[Whole, Iterable[Whole], None]
Round = Union[str, float]
Setting = Union[str, SupportsFloat, Sequence[Union[int, str]], None]


def _is_blank(value: Any) -> bool:
    # By its spelling, since pandas need not be installed.
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))


def round_name(ruleset: Round | None) -> str | None:
    return None if _is_blank(ruleset) else str(ruleset)


def whole(keyword: str, value: Any) -> Any:
    """Makes a whole float an integer. The compiled half refuses what is still none."""
    if isinstance(value, bool):
        raise InputError(f"`{keyword}` cannot be {value}", [keyword])
    if _is_blank(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def listed(value: Any) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return list(value)
    return [] if _is_blank(value) else [value]


def names(value: Any) -> list[str]:
    """A list, or text with commas as the flag takes it."""
    return [name for item in listed(value) for name in str(item).split(",")]


def as_text(keyword: str, inputs: Mapping[str, Setting]) -> list[tuple[str, str]]:
    """The inputs as they would be typed after their flags."""
    if not isinstance(inputs, Mapping):
        raise InputError(f"`{keyword}` takes a dictionary, such as {{'count': 8}}", [keyword])
    known = _native.input_names()
    texts = []
    for name, value in inputs.items():
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"there is no input {name!r}{hint}")
        if not _is_blank(value):
            texts.append((name, "/".join(str(item) for item in listed(value))))
    return texts

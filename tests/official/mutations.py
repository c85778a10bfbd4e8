"""The ways in which one key of a log is dropped or changed."""

import math
from collections.abc import Iterator
from typing import Any

from passing_logs import Record, record

Mutation = tuple[str, list[Record]]
ODD_VALUES: list[Any] = [0, -1, 0.5, None, "", "other", True, [1, 2, 3], math.nan]
MINUTE = 60_000


def neighbours(value: Any) -> list[Any]:
    if isinstance(value, dict):
        changed = [{**value, name: other} for name in value for other in [*neighbours(value[name]), 1.0, math.nan]]
        return [*changed, *({k: v for k, v in value.items() if k != name} for name in value)]
    if isinstance(value, list):
        return [value[:1], [value[0] + 1, value[1]], [value[0], value[1] + 1]]
    if isinstance(value, int | float):
        return [
            value * 2,
            value / 2,
            value + 1,
            math.nextafter(value, math.inf),
            value * 1.001,
            float(value),
            str(value),
        ]
    return [value.upper()] if isinstance(value, str) else []


def candidates(value: Any, literals: list[Any]) -> list[Any]:
    """Odd values, near ones, and those on either side of each figure that the official rule names."""
    edges = [math.nextafter(x, to) for x in literals if not isinstance(x, str) for to in (-math.inf, math.inf)]
    plain = [*ODD_VALUES, *neighbours(value), *literals, *edges]
    nested = [{**value, name: x} for name in value for x in literals + edges] if isinstance(value, dict) else []
    return list({repr(x): x for x in plain + nested if repr(x) != repr(value)}.values())


def mutations(log: list[Record], key: str, literals: list[Any]) -> Iterator[Mutation]:
    places = [n for n, entry in enumerate(log) if entry["key"] == key]
    if not places:
        for value in candidates(1, literals):
            yield f"added as {value!r}", [*log, {"time_ms": log[-1]["time_ms"], **record(key, value)}]
        return
    first, last = places[0], places[-1]
    entry, others = log[last], [entry for entry in log if entry["key"] != key]

    def changed(at: list[int], **fields: Any) -> list[Record]:
        return [{**entry, **fields} if n in at else entry for n, entry in enumerate(log)]

    yield "dropped", others
    yield "last dropped", log[:last] + log[last + 1 :]
    yield "repeated", [*log[:last], entry, *log[last:]]
    yield "repeated at the end", [*log, entry]
    yield "repeated with another value", [*log[: last + 1], {**entry, "value": 7}, *log[last + 1 :]]
    yield "moved to the start", [log[n] for n in places] + others
    yield "moved to the end", others + [log[n] for n in places]
    if key.startswith(("init_", "run_")):
        for minutes in (-241, -31, 29, 31, 239, 241):
            yield f"shifted by {minutes} minutes", changed(places, time_ms=entry["time_ms"] + minutes * MINUTE)
    for value in candidates(entry["value"], literals) if len(places) < 10 else []:
        yield f"set to {value!r}", changed(places, value=value)
        if first != last:
            yield f"first set to {value!r}", changed([first], value=value)
            yield f"all but first set to {value!r}", changed(places[1:], value=value)
            yield f"every other set to {value!r}", changed(places[::2], value=value)
    for at in {first, last}:
        metadata = log[at]["metadata"]
        fields = [field for field in metadata if field not in ("file", "lineno")]
        yield f"record {at} without metadata", changed([at], metadata={})
        for field in fields:
            yield (
                f"record {at} without {field}",
                changed([at], metadata={k: v for k, v in metadata.items() if k != field}),
            )
            for value in [0, -1, "other", *neighbours(metadata[field])[:3]]:
                yield f"record {at} with {field} {value!r}", changed([at], metadata={**metadata, field: value})

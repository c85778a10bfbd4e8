"""The functions. Each puts its keywords in order and calls the compiled half."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from . import _native
from ._keywords import Counts, Names, Path, Paths, Round, Setting, Whole, as_text, listed, names, round_name, whole
from ._record import Table, parse
from ._reports import (
    CheckReport,
    Estimate,
    Finding,
    Inspection,
    LogRecord,
    Plan,
    PlanReport,
    PublishedReport,
    PublishedResult,
    Reference,
    Result,
)


def check(
    path: Path | Iterable[Path],
    *,
    ruleset: Round | None = None,
    only: Names = None,
    method: str | None = None,
    review: bool = False,
    strict: bool = False,
    werror: bool = False,
    allow: Names = None,
    deny: Names = None,
    config: Path | None = None,
    no_config: bool = False,
    data: Path | None = None,
    custom_rcps: Path | None = None,
    full_rcps: bool = False,
    bert_train_samples: bool = False,
    rcp_bypass: bool = False,
    seed_checker_bypass: bool = False,
) -> CheckReport:
    """Checks logs, results, packages, archives or whole rounds, as `rcp-check check` does."""
    keywords = {
        "ruleset": round_name(ruleset),
        "only": names(only),
        "method": method,
        "review": review,
        "strict": strict,
        "werror": werror,
        "allow": names(allow),
        "deny": names(deny),
        "config": config,
        "no_config": no_config,
        "data": data,
        "custom_rcps": custom_rcps,
        "full_rcps": full_rcps,
        "bert_train_samples": bert_train_samples,
        "rcp_bypass": rcp_bypass,
        "seed_checker_bypass": seed_checker_bypass,
    }
    report = _native.check(listed(path), keywords)
    return parse(CheckReport, report, results=Result, findings=Finding)


def reference(
    benchmark: Path,
    *,
    ruleset: Round | None = None,
    gbs: Whole | None = None,
    unpruned: bool = False,
    seed: Whole = 0,
    method: str | None = None,
    data: Path | None = None,
) -> Reference:
    """Looks up the RCPs of a benchmark or a file, as `rcp-check rcp show` does."""
    keywords = {
        "ruleset": round_name(ruleset),
        "gbs": whole("gbs", gbs),
        "unpruned": unpruned,
        "seed": whole("seed", seed),
        "method": method,
        "data": data,
    }
    return parse(Reference, _native.reference(os.fspath(benchmark), keywords), findings=Finding)


def inspect(
    log: Path,
    *,
    ruleset: Round | None = None,
    benchmark: str | None = None,
    gbs: Whole | None = None,
    count: Whole | None = None,
    config: Paths = None,
    strict: bool = False,
    data: Path | None = None,
) -> Inspection:
    """Reads the log of one run as far as it has been written, as `rcp-check inspect` does."""
    keywords = {
        "ruleset": round_name(ruleset),
        "benchmark": benchmark,
        "gbs": whole("gbs", gbs),
        "count": whole("count", count),
        "config": listed(config),
        "strict": strict,
        "data": data,
    }
    return parse(Inspection, _native.inspect(log, keywords), findings=Finding)


def estimate(
    *,
    config: Paths = None,
    system: Path | None = None,
    measured: Paths = None,
    measured_with: Mapping[str, Setting] | None = None,
    specs: Paths = None,
    profile: Path | None = None,
    data: Path | None = None,
    **inputs: Setting,
) -> Estimate:
    """Estimates step time, time to train and memory, as `rcp-check estimate` does.

    The inputs are its flags with underscores, such as `benchmark`, `accelerator`, `count`, `gbs`
    and `kv_heads`. `rcp-check estimate --help` describes them all.
    """
    keywords = {
        "config": listed(config),
        "system": system,
        "measured": listed(measured),
        "measured_with": as_text("measured_with", measured_with or {}),
        "specs": listed(specs),
        "profile": profile,
        "data": data,
        "inputs": as_text("inputs", inputs),
    }
    return parse(Estimate, _native.estimate(keywords), findings=Finding)


def plan(
    *,
    count: Counts = None,
    target_minutes: float | None = None,
    top: Whole | None = None,
    price: float | None = None,
    exhaustive: bool = False,
    config: Paths = None,
    system: Path | None = None,
    measured: Paths = None,
    measured_with: Mapping[str, Setting] | None = None,
    specs: Paths = None,
    profile: Path | None = None,
    data: Path | None = None,
    **inputs: Setting,
) -> PlanReport:
    """Searches batch size and layout for the best score, as `rcp-check plan` does.

    The inputs are those of `estimate`. Any that is given is held fixed.
    """
    keywords = {
        "count": [whole("count", each) for each in listed(count)],
        "target_minutes": target_minutes,
        "top": whole("top", top),
        "price": price,
        "exhaustive": exhaustive,
        "config": listed(config),
        "system": system,
        "measured": listed(measured),
        "measured_with": as_text("measured_with", measured_with or {}),
        "specs": listed(specs),
        "profile": profile,
        "data": data,
        "inputs": as_text("inputs", inputs),
    }
    return parse(PlanReport, _native.plan(keywords), plans=Plan, findings=Finding)


def published(
    *,
    ruleset: Round | Iterable[Round] | None = None,
    benchmark: Names = None,
    accelerator: Names = None,
    count: Counts = None,
    submitter: Names = None,
    division: str | None = None,
    data: Path | None = None,
) -> PublishedReport:
    """Lists published results, as `rcp-check published` does.

    A filter takes one value or several.
    """
    keywords = {
        "ruleset": names(ruleset),
        "benchmark": names(benchmark),
        "accelerator": names(accelerator),
        "count": [whole("count", each) for each in listed(count)],
        "submitter": names(submitter),
        "division": division,
        "data": data,
    }
    return parse(PublishedReport, _native.published(keywords), results=PublishedResult)


def read_log(path: Path) -> Table[LogRecord]:
    """Reads all mllog records of a file.

    A damaged record raises `Error`, so that none goes missing unnoticed.
    """
    return Table((LogRecord(fields) for fields in _native.read_log(path)), LogRecord)

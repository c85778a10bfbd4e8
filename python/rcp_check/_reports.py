"""The types of the reports. Each has all fields of the JSON, and declares the most wanted."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._record import Record, Table

if TYPE_CHECKING:
    import pandas


class Finding(Record):
    """Something that a check found, or that an estimate has to say."""

    code: str
    severity: str
    message: str
    path: str | None
    line: int | None
    note: str | None
    help: str | None
    rule: Record | None


class Result(Record):
    """The verdict on the runs of one benchmark on one system."""

    path: str
    ruleset: str
    benchmark: str | None
    batch_size: int | None
    submitter: str | None
    accelerator: str | None
    accelerator_count: int | None
    passed: bool
    rcp: Record
    score: Record
    runs: Table[Record]


class CheckReport(Record):
    """The verdict on everything that was checked. It is true only if it has passed."""

    passed: bool
    complete: bool
    results: Table[Result]
    findings: Table[Finding]

    def __bool__(self) -> bool:
        return self.passed

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame of the results."""
        return self.results.to_pandas()


class Reference(Record):
    """A benchmark's reference convergence points. The means are there if a batch size was given.

    It is false if the rules forbid that batch size, or no RCP covers it.
    """

    passed: bool
    benchmark: str
    ruleset: str
    unit: str
    reference_mean: float | None = None
    min_mean: float | None = None
    entries: Table[Record]
    findings: Table[Finding]

    def __bool__(self) -> bool:
        return self.passed

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame of the entries."""
        return self.entries.to_pandas()


class Inspection(Record):
    """How fast a run goes, and what is wrong with it. It is true only if it has passed."""

    passed: bool
    state: str
    benchmark: str | None
    steps_done: int | None
    step_seconds: float | None
    evaluations: Table[Record]
    findings: Table[Finding]

    def __bool__(self) -> bool:
        return self.passed


class Estimate(Record):
    """The time and memory of one job. It is false if the job does not fit in memory."""

    step_seconds: float
    time_to_train_minutes: float | None
    fits: bool | None
    range: Record
    findings: Table[Finding]

    def __bool__(self) -> bool:
        return self.fits is not False


class Plan(Record):
    """One way to run a job."""

    gbs: int
    mbs: int
    tp: int
    pp: int
    cp: int
    ep: int
    step_seconds: float
    time_to_train_minutes: float | None
    accelerator_hours: float | None
    cost: float | None
    megatron_flags: list[str]
    maxtext_settings: list[str]
    environment: Record
    left_to_add: list[str]


class PlanReport(Record):
    """The best ways to run a job, with the best first. It is false if none fits or meets the target."""

    succeeded: bool
    count: int | None
    plans: Table[Plan]
    scaling: Table[Record]
    findings: Table[Finding]

    def __bool__(self) -> bool:
        return self.succeeded

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame of the plans."""
        return self.plans.to_pandas()


class PublishedResult(Record):
    """One system's published result on one benchmark."""

    ruleset: str
    submitter: str
    system: str
    benchmark: str
    accelerator: str | None
    accelerator_count: int | None
    minutes: float | None


class PublishedReport(Record):
    """The published results that pass the filters, and the rounds that the data covers.

    It is false if there are no results.
    """

    rounds: list[str]
    results: Table[PublishedResult]

    def __bool__(self) -> bool:
        return bool(self.results)

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame of the results."""
        return self.results.to_pandas()


class LogRecord(Record):
    """One mllog record. Its value and metadata are plain Python values."""

    line: int
    time_ms: float
    event_type: str | None
    key: str
    value: Any
    metadata: Any

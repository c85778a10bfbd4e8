"""Processor time and peak memory of a command."""

import resource
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

Command = Sequence[str | Path]


class Measurement(NamedTuple):
    seconds: float
    peak_mib: float


def seconds_of_children() -> float:
    """User and system time of all threads. Unlike wall time, it hardly depends on other load."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(command: Command) -> float:
    start = seconds_of_children()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{command} exited with {done.returncode}: {done.stderr.decode()}")
    return seconds_of_children() - start


def peak_mib(command: Command) -> float:
    """Through GNU time, since a child of this process would be charged this process's memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        seconds(["time", "--quiet", "--format=%M", f"--output={report.name}", *command])
        return int(report.read()) / 1024


def measure(commands: list[Command], runs: int) -> list[Measurement]:
    """The median time of each command with a warm cache. They take turns, to share the noise."""
    peaks = [peak_mib(command) for command in commands]
    rounds = [[seconds(command) for command in commands] for _ in range(runs)]
    medians = [median(times) for times in zip(*rounds, strict=True)]
    return [Measurement(*figures) for figures in zip(medians, peaks, strict=True)]

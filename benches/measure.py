"""Wall time and peak memory of a command."""

import subprocess
import tempfile
import time
from statistics import median
from typing import NamedTuple


class Measurement(NamedTuple):
    seconds: float
    peak_mib: float


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
    if status not in (0, 1):
        raise RuntimeError(f"{command} exited with {status}")
    return time.perf_counter() - start


def peak_mib(command: list[str]) -> float:
    """Through GNU time, since a child of this process would be charged this process's memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        seconds(["time", "--quiet", "--format=%M", f"--output={report.name}", *command])
        return int(report.read()) / 1024


def measure(commands: list[list[str]], runs: int) -> list[Measurement]:
    """The median time of each command with a warm cache. They take turns, so that noise hits all alike."""
    peaks = [peak_mib(command) for command in commands]
    rounds = [[seconds(command) for command in commands] for _ in range(runs)]
    return [Measurement(median(times), peak) for times, peak in zip(zip(*rounds, strict=True), peaks, strict=True)]

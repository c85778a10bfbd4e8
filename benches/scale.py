#!/usr/bin/env python3
"""How processor time and memory grow with ten times the input. Needs 8 GiB of scratch space."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import Command, measure

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
RESULT = FIXTURES / "passing/results/paxml/gpt3"
PROGRESS_BAR = "\rEpoch 0:  42%|████▏     | 420/1000 [10:00<13:48, 1.43s/it, loss=2.71]".encode()
MIB = 1 << 20


def grown_round(folder: Path, copies: int, scratch: Path) -> Path:
    """Each package with every system `copies` times. Real copies, since a link is read only once."""
    target = scratch / folder.name
    for systems in folder.glob("*/systems"):
        package = target / systems.parent.name
        (package / "systems").mkdir(parents=True)
        for system in systems.with_name("results").iterdir():
            for copy in range(copies):
                name = f"{system.name}-{copy}"
                shutil.copytree(system, package / "results" / name)
                shutil.copy(systems / f"{system.name}.json", package / "systems" / f"{name}.json")
    return target


def padded_result(padding: bytes, times: int, target: Path) -> Path:
    """A passing result whose first log has `padding` before its last evaluation."""
    result = Path(shutil.copytree(RESULT, target / "gpt3"))
    lines = (result / "result_0.txt").read_bytes().splitlines(keepends=True)
    with open(result / "result_0.txt", "wb") as log:
        log.writelines([*lines[:-3], *[padding] * times, *lines[-3:]])
    return result


def cases(folder: Path, size: int, scratch: Path) -> Iterator[tuple[str, Command]]:
    """The arguments of each case, on inputs of `size` times the smaller size."""
    results = grown_round(folder, size, scratch)
    package = max(results.iterdir(), key=lambda package: len(list(package.glob("results/*/*"))))
    yield "check, the round", [results]
    yield "check --review, the round", [results, "--review"]
    yield "summary, the round", ["summary", results]
    yield "compare, the round", ["compare", results]
    yield "assemble, the round as a heap", ["assemble", results]
    yield "published add, the round", ["published", "add", results, "--to", scratch / "data"]
    yield "diff, the largest package", ["diff", package, package]
    yield "check, that package as .tar", [shutil.make_archive(str(package), "tar", package)]

    block = b"".join((RESULT / "result_0.txt").read_bytes().splitlines(keepends=True)[-10:-6])
    long = padded_result(block, size * 99_000 // block.count(b":::MLLOG"), scratch / "long")
    yield "check, 99,000 records", [long]
    yield "inspect, 99,000 records", ["inspect", long / "result_0.txt"]
    yield "diff, 99,000 records", ["diff", long / "result_0.txt", long / "result_0.txt"]

    bars = padded_result(PROGRESS_BAR * (MIB // len(PROGRESS_BAR)), size * 200, scratch / "bars")
    yield "check, a line of 200 MiB", [bars]

    _, header, row, *_ = (FIXTURES / "sim/runs.csv").read_text().splitlines(keepends=True)
    (scratch / "runs.csv").write_text(header + row * size * 10_000)
    yield "estimate --batch, 10,000 rows", ["estimate", "--batch", scratch / "runs.csv"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the rcp-check to measure")
    parser.add_argument("folder", type=Path, help="a whole round")
    parser.add_argument("--runs", type=int, default=3, help="runs of each; the median counts")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        pairs = zip(cases(args.folder, 1, Path(small)), cases(args.folder, 10, Path(large)), strict=True)
        print(f"{'':32}{'once':>11}{'ten times':>24}")
        for (name, once), (_, tenfold) in pairs:
            both = measure([[args.binary, *once], [args.binary, *tenfold]], args.runs)
            print(f"{name:32}" + "".join(f"{one.seconds:9.3f} s{one.peak_mib:9.0f} MiB" for one in both))


if __name__ == "__main__":
    main()

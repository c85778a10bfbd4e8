#!/usr/bin/env python3
"""Times the whole gate, the official package checker and ripgrep side by side on a folder of results."""

import argparse
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import Measurement, measure

OFFICIAL_MODULE = "mlperf_logging.package_checker"


def time_official(folder: Path, ruleset: str) -> float:
    """One process for each package, as it takes one. It writes into what it checks, so it gets a copy."""
    folder = folder.resolve()
    root = folder.parent if folder.name == "results" else folder
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(root, Path(scratch, "copy"), ignore=shutil.ignore_patterns(".git", "benchmarks"))
        packages = [systems.parent for systems in Path(copy).rglob("systems") if (systems.parent / "results").is_dir()]
        if not packages:
            sys.exit(f"{folder} holds no package with results/ and systems/, which the official checker needs")
        start = time.perf_counter()
        for package in packages:
            command = [sys.executable, "-m", OFFICIAL_MODULE, str(package), *ruleset.split("_")]
            if subprocess.run(command, cwd=scratch, capture_output=True, check=False).returncode:
                print(f"the official checker crashed on {package.name}, so its time is too short")
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the rcp-check to time")
    parser.add_argument("folder", type=Path, help="results/, a package or a whole round")
    parser.add_argument("--runs", type=int, default=20, help="runs of rcp-check and ripgrep; the median counts")
    parser.add_argument(
        "--skip-official", action="store_true", help="leave out the official checker, which takes minutes"
    )
    args = parser.parse_args()
    if not args.skip_official and importlib.util.find_spec("mlperf_logging") is None:
        sys.exit("run `pip install mlperf-logging` first, or pass --skip-official")

    ours = [args.binary, str(args.folder)]
    results = json.loads(subprocess.run([*ours, "--format", "json"], capture_output=True, check=False).stdout)[
        "results"
    ]
    gate, ripgrep = measure([ours, ["rg", "-c", ":::MLLOG", str(args.folder)]], args.runs)
    alone = sorted(measure([[args.binary, result["path"]] for result in results], args.runs))

    def show(name: str, measured: Measurement, remark: str = "") -> None:
        print(f"{name:32}{measured.seconds:9.3f} s{measured.peak_mib:8.1f} MiB  {remark}")

    show(f"rcp-check, {len(results)} results", gate)
    show("rg -c ':::MLLOG'", ripgrep, f"rcp-check takes {gate.seconds / ripgrep.seconds:.1f} times as long")
    show("rcp-check, the median result", alone[len(alone) // 2])
    show("rcp-check, the slowest result", alone[-1])
    if not args.skip_official:
        official = time_official(args.folder, results[0]["ruleset"])
        ratio = official / gate.seconds
        print(f"{'official package checker':32}{official:9.3f} s{'':14}rcp-check is {ratio:.0f} times faster")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Goes past each stated limit with 1 GiB of address space and 60 s of processor time."""

import argparse
import contextlib
import gzip
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measure import Command, seconds_of_children

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "fixtures"
LOG = (FIXTURES / "passing/results/paxml/gpt3/result_0.txt").read_text()
SCRIPT = (FIXTURES / "configs/pretrain_8b.sh").read_text()
CAPS = ["prlimit", f"--as={1 << 30}", "--cpu=60"]
MIB = 1 << 20
H100 = ["--accelerator", "h100-sxm"]
MODEL = ["--model", "llama31-8b", *H100]


class Case(NamedTuple):
    name: str
    arguments: Command
    # What the output must hold: the refusal, or else a sign that the work was done.
    expected: str


def write(name: str, *parts: str) -> Path:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as file:
        file.writelines(parts)
    return path


def record(key: str, value: str, metadata: str = "{}") -> str:
    head = '"namespace": "", "time_ms": 1700000000000, "event_type": "POINT_IN_TIME"'
    return f':::MLLOG {{{head}, "key": "{key}", "value": {value}, "metadata": {metadata}}}\n'


def log_with(*parts: str) -> Path:
    return write("result_0.txt", LOG, *parts)


def logs() -> Iterator[Case]:
    yield Case("a record of 200 MiB", [log_with(record("a", f'"{"x" * 200 * MIB}"'))], "limit of 1 MiB")
    yield Case("a record nested 100,000 deep", [log_with(record("a", "[" * 100_000))], "200 levels")
    many = record("cache_clear", "true") * 100_000
    yield Case("5,100,000 kept records", [log_with(*[many] * 51)], "5,000,000 records")
    large = (record("cache_clear", f'"{number:x>1000000}"') for number in range(600))
    yield Case("600 MB of kept records", [log_with(*large)], "512 MiB")
    keys = (record(f"key_{number}", "1") for number in range(2_000_000))
    yield Case("2,000,000 distinct keys", [log_with(*keys)], "PASSED")
    secrets = f"export HF_TOKEN=hf_{'Invented0' * 4}\n" * 2_000_000
    yield Case("2,000,000 secrets", [log_with(secrets), "--review"], "secret")

    console = (FIXTURES / "logs/megatron.log").read_text()
    yield Case("a console line of 500 MiB", ["inspect", write("a.log", "x" * 500 * MIB, "\n", console)], "Step")
    step = "iteration {:8}/ 9000000 | elapsed time per iteration (ms): 100.0 | global batch size: 8 |\n"
    steps = (step.format(number) for number in range(1, 2_000_000))
    yield Case("2,000,000 console steps", ["inspect", write("a.log", *steps)], "Step")
    silent = write("a.log", *["no log\n" * MIB] * 40)
    yield Case("280 MiB that is no log or config", ["estimate", "--config", silent, *H100], "16 MiB")


def packages() -> Iterator[Case]:
    package = Path(shutil.copytree(FIXTURES / "passing", "package"))
    for name in ["systems/paxml.json", "package_checker_params", "rcp-check.toml"]:
        write(f"package/{name}", *[" " * MIB] * 1500)
        yield Case(f"{Path(name).name} of 1.5 GB", [package], "16 MiB")
        (package / name).unlink()

    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as bomb, bomb.open("a", "w") as entry:
        entry.writelines([bytes(MIB)] * 1000)
    yield Case("a zip file that grows to 1 GB", ["bomb.zip"], "256 MiB")
    with tarfile.open("many.tar.gz", "w:gz") as many:
        for number in range(101_000):
            many.addfile(tarfile.TarInfo(str(number)), io.BytesIO())
    yield Case("a tar file with 101,000 entries", ["many.tar.gz"], "100,?000")
    long_name = tarfile.TarInfo("././@LongLink")
    long_name.type, long_name.size = tarfile.GNUTYPE_LONGNAME, 2000 * MIB
    with gzip.open("name.tar.gz", "wb", compresslevel=1) as packed:
        packed.writelines([long_name.tobuf(tarfile.GNU_FORMAT), *[b"a" * MIB] * 2000])
    yield Case("a tar entry with a name of 2 GB", ["name.tar.gz"], "1 MiB of names")

    Path("heap").mkdir()
    for number in range(101_000):
        Path("heap", str(number)).touch()
    yield Case("a heap of 101,000 files", ["assemble", "heap"], "100,?000")


def data() -> Iterator[Case]:
    entry = {"Benchmark": "gpt3", "BS": 8, "Epochs to converge": [1_200_000_000] * 6}
    entries = json.dumps({f"gpt3_ref_{size}": {**entry, "BS": size} for size in range(1, 100_000)})
    yield Case("100,000 RCP entries", ["rcp", "lint", write("rcps_gpt3.json", entries)], "200")
    values = json.dumps({"gpt3_ref_8": {**entry, "Epochs to converge": [1] * 4_000_000}})
    yield Case("an entry of 4,000,000 values", ["rcp", "lint", write("rcps_gpt3.json", values)], "150")
    write("wide/training_4.1.0/rcps_gpt3.json", json.dumps({"a": entry, "b": {**entry, "BS": 1 << 24}}))
    show = ["--data", "wide", "rcp", "show", "gpt3", "--ruleset", "4.1", "--interpolate"]
    yield Case("a table of 16,000,000 batch sizes", show, "1,?000,?000")

    rules = ["--data", "rules", "rules", "gpt3"]
    write("rules/rules/training/gpt3.toml", f'[[rules]]\nkey.a.formula = "{"(" * MIB}"')
    yield Case("a formula of 1 MiB", rules, "400")
    inventory = 'key.a.inventory = { field = "a", names = ["{0..999}{0..999}{0..999}"] }'
    write("rules/rules/training/gpt3.toml", f"[[rules]]\n{inventory}")
    yield Case("an inventory of 1,000,000,000 names", rules, "100,?000")


def simulator() -> Iterator[Case]:
    header = "model,accelerator,count,gbs,seq,step_seconds\n"
    rows = [f"llama31-8b,h100-sxm,8,{8 * size},4096,{size}\n" for size in range(1, 101_000)]
    yield Case("101,000 rows", ["estimate", "--batch", write("runs.csv", header, *rows)], "100,?000")
    yield Case("6,000 runs to fit", ["calibrate", write("runs.csv", header, *rows[:6000])], "5,?000")
    job = ["estimate", *MODEL, "--gbs", "16777216", "--seq", "8"]
    yield Case("a count of 16,777,217", [*job, "--count", "16777217"], "16,?777,?216")
    yield Case("5,000 layers", [*job, "--count", "8", "--layers", "5000"], "4,?096")
    yield Case("2,097,152 ranks listed", [*job, "--count", "2097152", "--format", "lm-simbench"], "1,?048,?576")
    counts = ",".join(str(8 * nodes) for nodes in range(1, 300))
    yield Case("a plan for 299 counts", ["plan", "--benchmark", "gpt3", *H100, "--count", counts], "256")


def config(name: str, file: str, text: str, expected: str) -> Case:
    return Case(name, ["estimate", "--config", write(file, text), *H100], expected)


def configs() -> Iterator[Case]:
    yield config("a script of 100 MiB", "a.sh", "#" * 100 * MIB, "16 MiB")
    yield config("JSON nested 100,000 deep", "a.json", '{"a":' * 100_000, "deep|nest")
    yield config("YAML nested 100,000 deep", "a.yaml", "a: " + "[" * 100_000, "deep|nest|recursion")
    yield config("TOML nested 100,000 deep", "a.toml", "a = " + "[" * 100_000, "deep|nest|recurs")
    yield config("a script nested 100,000 deep", "a.sh", "if a; then\n" * 100_000, "64")
    yield config("a function that calls itself", "a.sh", "f() { f; f; }\nf\n" + SCRIPT, "64")
    yield config("a script that sources itself", "a.sh", "source a.sh\nsource a.sh\n" + SCRIPT, "source")
    yield config("a value that doubles", "a.sh", "A=x\n" + "A=$A$A\n" * 60 + SCRIPT, "1 MiB")
    loop = "for a in 1 2 3 4 5 6 7 8 9; do\n"
    yield config("loops 20 deep", "a.sh", loop * 20 + "B=$a\n" + "done\n" * 20 + SCRIPT, "64 MiB")
    aliases = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
    yield config("aliases that triple", "a.yaml", "a0: &a0 [1]\n" + aliases, "200,?000")
    lookups = "".join(f"V{n + 1}=V{n}+V{n}\n" for n in range(60))
    yield config("arithmetic that doubles", "a.sh", f"V0=1\n{lookups}TP=$((V60))\n{SCRIPT}", "--tp")
    trimmed = f"A={'a' * 100_000}\nTP=${{A##{'*a' * 50_000}b}}\n"
    yield config("a pattern of 100 kB", "a.sh", trimmed + SCRIPT, "--tp")
    regex = "R='(a{1000}){1000}'\nif [[ a =~ $R ]]; then TP=1; else TP=4; fi\n"
    yield config("a regex of 1,000,000 states", "a.sh", regex + SCRIPT, "--tp")
    layout = SCRIPT.replace("--swiglu", "--pipeline-model-parallel-layout '((t*9999)*9999)*9999'")
    yield config("a layout of 10^12 layers", "a.sh", layout, "layout")
    flags = SCRIPT.replace("--swiglu", " ".join(f"--flag-{number}" for number in range(10_000)))
    yield config("10,000 unknown flags", "a.sh", flags, "flag-1")


def holds(binary: Path, case: Case) -> bool:
    start = seconds_of_children()
    timed = ["time", "--quiet", "--format=%M", "--output=peak", *CAPS, binary, *case.arguments]
    done = subprocess.run(timed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    seconds, peak_mib = seconds_of_children() - start, int(Path("peak").read_text()) / 1024
    print(f"{case.name:40}{seconds:7.2f} s{peak_mib:7.0f} MiB  exit {done.returncode}", flush=True)
    if done.returncode in (0, 1, 2) and re.search(case.expected, done.stdout):
        return True
    print(f"  expected {case.expected!r} in: {done.stdout[:600]}")
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the rcp-check to try")
    binary = parser.parse_args().binary.resolve()
    outcomes = []
    for cases in (logs, packages, data, simulator, configs):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            outcomes += [holds(binary, case) for case in cases()]
    print(f"{sum(outcomes)} of {len(outcomes)} limits hold")
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()

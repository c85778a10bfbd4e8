"""Ways to change a passing package. None of them says what the verdict should be."""

import gzip
import json
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

FIXTURE = Path(__file__).resolve().parents[2] / "fixtures" / "passing"
SYSTEM = "systems/paxml.json"
RESULT = "results/paxml/gpt3"
POWER = f"{RESULT}/power"
LOGS = f"{RESULT}/result_?.txt"
# The score of three runs is that of the middle one.
ONE_LOG = f"{RESULT}/result_0.txt"
SLOWEST_LOG = f"{RESULT}/result_1.txt"
FASTEST_LOG = f"{RESULT}/result_2.txt"
NODE = f"{POWER}/result_0/node_1.txt"
SWITCH = f"{POWER}/result_0/sw_0.txt"

Change = Callable[[Path], object]
TextEdit = Callable[[str], str]


@dataclass(frozen=True)
class Case:
    name: str
    changes: tuple[Change, ...]

    def build(self, package: Path) -> None:
        shutil.copytree(FIXTURE / "results" / "paxml", package / "results" / "paxml")
        (package / "systems").mkdir()
        shutil.copy(FIXTURE / SYSTEM, package / SYSTEM)
        for change in (edit(LOGS, shortened), delay_stop(SLOWEST_LOG), *self.changes):
            change(package)


def shortened(log: str) -> str:
    """Keeps the first and the last evaluations, since the official tools take long over each line."""
    lines = log.splitlines(keepends=True)
    evaluations = [index for index, line in enumerate(lines) if '"eval_accuracy"' in line]
    return "".join(lines[: evaluations[0] + 1] + lines[evaluations[-2] + 1 :])


def delay_stop(log: str) -> Change:
    """Makes a run clearly slower than the others, so that the score shows which runs count."""

    def later(found: re.Match[str]) -> str:
        return str(int(found[0]) + 20_000)

    return edit(log, lambda text: re.sub(r'\d+(?=, "event_type": "\w+", "key": "run_stop")', later, text))


def record(key: Any, value: Any = None, time_ms: Any = 1728036004000, **metadata: Any) -> str:
    fields = {"time_ms": time_ms, "event_type": "POINT_IN_TIME", "key": key, "value": value}
    return f":::MLLOG {json.dumps({**fields, 'metadata': {'file': 'p.py', 'lineno': 1, **metadata}})}\n"


def edit(pattern: str, change: TextEdit) -> Change:
    def apply(package: Path) -> None:
        files = list(package.glob(pattern))
        assert files, f"nothing matches {pattern}"
        for file in files:
            before = file.read_text()
            after = change(before)
            assert after != before, f"the edit leaves {file.name} as it is"
            file.write_text(after)

    return apply


def replace(pattern: str, new: str, count: int = 1) -> TextEdit:
    return lambda text: re.sub(pattern, new, text, count=count)


def append(line: str) -> TextEdit:
    return lambda text: text + line


def before(key: str, line: str) -> TextEdit:
    return lambda text: re.sub(f'(?m)^(?=.*"key": "{key}")', lambda _: line, text, count=1)


def drop(key: str) -> TextEdit:
    return replace(f'(?m)^.*"key": "{key}".*\n', "", count=0)


def repeat(key: str) -> TextEdit:
    return replace(f'(?m)^.*"key": "{key}".*\n', r"\g<0>\g<0>")


def set_value(key: str, value: str, count: int = 0) -> TextEdit:
    return replace(f'("key": "{key}", "value": )[^,]*', rf"\g<1>{value}", count)


def in_record(key: str, pattern: str, new: str) -> TextEdit:
    return replace(f'("key": "{key}".*){pattern}', rf"\g<1>{new}")


def write(path: str, contents: str | bytes) -> Change:
    def apply(package: Path) -> None:
        (package / path).parent.mkdir(parents=True, exist_ok=True)
        (package / path).write_bytes(contents.encode() if isinstance(contents, str) else contents)

    return apply


def recode(path: str, change: Callable[[bytes], bytes]) -> Change:
    return lambda package: (package / path).write_bytes(change((package / path).read_bytes()))


def folder(path: str) -> Change:
    return lambda package: (package / path).mkdir(parents=True)


def link(path: str, target: str) -> Change:
    return lambda package: (package / path).symlink_to(target)


def move(old: str, new: str) -> Change:
    return lambda package: (package / old).rename(package / new)


def copy(old: str, new: str) -> Change:
    return lambda package: shutil.copy(package / old, package / new)


def remove(path: str) -> Change:
    def apply(package: Path) -> None:
        if (package / path).is_dir():
            shutil.rmtree(package / path)
        else:
            (package / path).unlink()

    return apply


def set_field(name: str, value: Any) -> Change:
    return edit(SYSTEM, lambda text: json.dumps({**json.loads(text), name: value}, indent=1))


def make_open(package: Path) -> None:
    for pattern in (LOGS, SYSTEM):
        edit(pattern, replace('"closed"', '"open"'))(package)


def time_of(log: Path, key: str) -> int:
    found = re.search(rf'"time_ms": (\d+).*"key": "{key}"', log.read_text())
    assert found
    return int(found[1])


def add_power(package: Path) -> None:
    """Two nodes and a switch."""
    for log in package.glob(LOGS):
        start, stop = time_of(log, "run_start"), time_of(log, "run_stop")
        for node in range(2):
            lines = [record("power_measurement_start", None, start), record("conversion_eff", 0.94, start)]
            lines += [record("power_reading", 5000 + node, time) for time in ((start + stop) // 2, stop)]
            lines += [record("power_measurement_stop", None, stop)]
            write(f"{POWER}/{log.stem}/node_{node}.txt", "".join(lines))(package)
        write(f"{POWER}/{log.stem}/sw_0.txt", record("interconnect_power_est", 300, start))(package)


def to_utf16(data: bytes) -> bytes:
    return data.decode().encode("utf-16")


RECODINGS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": gzip.compress,
    "UTF-16": to_utf16,
    "a byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "no final newline": lambda data: data.rstrip(),
    "emptied": lambda _: b"",
}

# What may stand in any file of records.
ODD_LINES = {
    "a bare marker in the console's text": "+ grep :::MLLOG out\n",
    "a cut record": record("note")[:60] + "\n",
    "a record without time_ms": ':::MLLOG {"key": "x", "value": 1, "metadata": {}}\n',
    "a record without a value": ':::MLLOG {"time_ms": 1, "key": "x", "metadata": {}}\n',
    "a record without metadata": ':::MLLOG {"time_ms": 1, "key": "x", "value": 1}\n',
    "a record without a key": ':::MLLOG {"time_ms": 1, "value": 1, "metadata": {}}\n',
    "a record that is a list": ":::MLLOG [1]\n",
    "a record that is a number": ":::MLLOG 5\n",
    "a time that is null": record("x", time_ms=None),
    "a time that is a word": record("x", time_ms="noon"),
    "a time in quotes": record("x", time_ms="1728036004000"),
    "a key that is null": record(None),
    "a key that is a number": record(3),
    "a key that is a list": record(["a"]),
    "a lone surrogate": record("x", "caf\udce9"),
    "a value that is NaN": record("x", float("nan")),
    "metadata that is null": ':::MLLOG {"time_ms": 1, "key": "x", "value": 1, "metadata": null}\n',
    "text behind a record": record("x").rstrip() + " done\n",
    "a colour code behind a record": record("x").rstrip() + "\x1b[0m\n",
    "two records on a line": record("x").rstrip() + record("y"),
    "the marker in a value": record("x", "a :::MLLOG b"),
}

LOG_EDITS: dict[str, TextEdit] = {
    **{name: before("init_stop", line) for name, line in ODD_LINES.items()},
    "a record of the run hidden by the next": replace(r'("key": "opt_name".*)\n', r"\1"),
    "no seed": drop("seed"),
    "its seed twice": repeat("seed"),
    "a seed in quotes": replace(r'("seed", "value": )(\d+)', r'\1"\2"'),
    "a fraction in quotes as seed": replace(r'("seed", "value": )(\d+)', r'\1"\2.5"'),
    "a seed with an underscore": replace(r'("seed", "value": )(\d+)', r'\1"1_\2"'),
    "a seed that is null": set_value("seed", "null"),
    "a seed without its line": in_record("seed", r', "lineno": \d+', ""),
    "a seed whose line is null": in_record("seed", r'"lineno": \d+', '"lineno": null'),
    "a seed whose line is a list": in_record("seed", r'"lineno": \d+', '"lineno": [1]'),
    "a seed whose file is an object": in_record("seed", r'"file": "[^"]*"', '"file": {}'),
    "no batch size": drop("global_batch_size"),
    "a batch size in quotes": set_value("global_batch_size", '"6144"'),
    "a batch size as a float": set_value("global_batch_size", "6144.0"),
    "a second batch size": before("init_stop", record("global_batch_size", 3072)),
    "a later key like the batch size": before("init_stop", record("eval_global_batch_size", 64)),
    "an earlier key like the batch size": before("seed", record("eval_global_batch_size", 64)),
    "a later key like the benchmark": before("init_stop", record("submission_benchmark_version", "1")),
    "no benchmark": drop("submission_benchmark"),
    "an unknown benchmark": set_value("submission_benchmark", '"gpt4"'),
    "no division": drop("submission_division"),
    "an unknown division": set_value("submission_division", '"other"'),
    "a key like an evaluation": before("init_stop", record("target_eval_accuracy", 2.69)),
    "a key like an evaluation, with a position": before("init_stop", record("best_eval_accuracy", 3, epoch_num=0)),
    "a late key like an evaluation": before("run_stop", record("best_eval_accuracy", 3, epoch_num=0)),
    "two watched words in one record": before("seed", record("dump", "global_batch_size, eval_accuracy")),
    "a run_stop like an evaluation": in_record("run_stop", '"status"', '"eval_accuracy": 2, "epoch_num": 1, "status"'),
    "an evaluation without epoch_num": in_record("eval_accuracy", "epoch_num", "samples_count"),
    "an evaluation's position in quotes": in_record("eval_accuracy", r'"epoch_num": (\d+)', r'"epoch_num": "\2"'),
    "an evaluation that is null": set_value("eval_accuracy", "null", count=1),
    "an evaluation in quotes": set_value("eval_accuracy", '"2.8"', count=1),
    "no evaluation": drop("eval_accuracy"),
    "no run_start": drop("run_start"),
    "run_start twice": repeat("run_start"),
    "a later run_start": replace(r'(?m)^(.*"time_ms": )(\d+)\d{4}(, .*"run_start".*\n)', r"\g<0>\g<1>\g<2>9999\3"),
    "no run_stop": drop("run_stop"),
    "run_stop twice": repeat("run_stop"),
    "a run_stop without a status": replace(', "status": "success"', ""),
    "an aborted run": replace('"success"', '"aborted"'),
    "an evaluation that is NaN": set_value("eval_accuracy", "NaN", count=1),
    "a wrong hyperparameter": set_value("opt_adam_beta_1", "0.8"),
}

POWER_EDITS: dict[str, TextEdit] = {
    **{name: append(line) for name, line in ODD_LINES.items()},
    "readings in quotes": set_value("power_reading", '"5000"'),
    "a reading that is null": set_value("power_reading", "null", count=1),
    "a reading that is NaN": set_value("power_reading", "NaN", count=1),
    "a word as reading after the stop": append(record("power_reading", "n/a", 2e12)),
    "a word as reading before the start": append(record("power_reading", "n/a", 1)),
    "negative readings": set_value("power_reading", "-5000"),
    "readings of zero": set_value("power_reading", "0"),
    "readings in milliwatts": set_value("power_reading", "5000000"),
    "no readings": drop("power_reading"),
    "text behind a reading": replace(r'("power_reading".*)\n', r"\1 W\n"),
    "a reading hidden by the next": replace(r'("power_reading".*)\n', r"\1"),
    "an efficiency in quotes": set_value("conversion_eff", '"0.94"'),
    "an efficiency in percent": set_value("conversion_eff", "94"),
    "no efficiency": drop("conversion_eff"),
    "no start": drop("power_measurement_start"),
    "no stop": drop("power_measurement_stop"),
}

SWITCH_EDITS: dict[str, TextEdit] = {
    "an estimate in quotes": set_value("interconnect_power_est", '"300"'),
    "a negative estimate": set_value("interconnect_power_est", "-300"),
    "no estimate": replace("interconnect_power_est", "note"),
    "a word behind the estimate": append(record("conversion_eff", "n/a")),
    "a record without time_ms": append(ODD_LINES["a record without time_ms"]),
}


def case(name: str, *changes: Change) -> Case:
    return Case(name, changes)


def log_cases() -> Iterator[Case]:
    for division, start in (("closed", ()), ("open", (make_open,))):
        yield case(f"{division}: unchanged", *start)
        for name, change in LOG_EDITS.items():
            yield case(f"{division}, one log: {name}", *start, edit(ONE_LOG, change))
        for name, recoding in RECODINGS.items():
            yield case(f"{division}, one log: {name}", *start, recode(ONE_LOG, recoding))
    for name in ("a cut record", "text behind a record", "the marker in a value", "an aborted run"):
        yield case(f"open, the slowest log: {name}", make_open, edit(SLOWEST_LOG, LOG_EDITS[name]))
        yield case(f"open, the fastest log: {name}", make_open, edit(FASTEST_LOG, LOG_EDITS[name]))
    yield case("open, the slowest log: gzip", make_open, recode(SLOWEST_LOG, gzip.compress))
    for name, change in LOG_EDITS.items():
        yield case(f"closed, every log: {name}", edit(LOGS, change))
    bypass = write(f"{RESULT}/package_checker_params", "seed-checker-bypass")
    for name in ("a cut record", "a record without time_ms", "its seed twice", "no seed", "text behind a record"):
        yield case(f"seeds bypassed, one log: {name}", bypass, edit(ONE_LOG, LOG_EDITS[name]))
    cut_evaluation = before("init_stop", record("eval_accuracy", 3)[:-20] + "\n")
    yield case("seeds bypassed, one log: a cut evaluation", bypass, edit(ONE_LOG, cut_evaluation))
    failed = edit(SLOWEST_LOG, LOG_EDITS["a wrong hyperparameter"])
    for name in ("text behind a record", "the marker in a value", "a cut record"):
        yield case(f"open, beside a failed run: {name}", make_open, failed, edit(ONE_LOG, LOG_EDITS[name]))


def power_cases() -> Iterator[Case]:
    power = partial(with_power, "power")
    run = f"{POWER}/result_0"
    yield power("unchanged")
    for name, change in POWER_EDITS.items():
        yield power(f"a node with {name}", edit(NODE, change))
    for name, change in SWITCH_EDITS.items():
        yield power(f"a switch with {name}", edit(SWITCH, change))
    for name, recoding in RECODINGS.items():
        yield power(f"a node, {name}", recode(NODE, recoding))
        yield power(f"a switch, {name}", recode(SWITCH, recoding))
    for name in ("node_1.txt.bak", "node_2", "node_-1.txt", "nodes.csv", "switch_info.md", "total.txt", "sw_1.log"):
        yield power(f"also {name}", copy(NODE, f"{run}/{name}"))
    for name in ("node1.txt", "node_gpu01.txt", "node_1.log", "node_01.txt", "node_a_1.txt", "node_5.txt", "n_1.txt"):
        yield power(f"a node named {name}", move(NODE, f"{run}/{name}"))
    yield power("a folder as a node", remove(NODE), folder(NODE))
    yield power("a node's log missing in one run", remove(NODE))
    yield power("a node's log missing in the slowest run", remove(f"{POWER}/result_1/node_1.txt"))
    yield power("a switch's log missing in one run", remove(SWITCH))
    yield power("a run without a folder", remove(run))
    yield power("a run with an empty folder", remove(run), folder(run))
    yield power("a file for a run's folder", remove(run), write(run, ""))
    yield power("a folder for no run", folder(f"{POWER}/result_9"))
    dotted = (move(ONE_LOG, f"{RESULT}/result_v1.1.txt"), move(run, f"{POWER}/result_v1.1"))
    yield power("a dot in a run's name", *dotted)
    bracketed = (move(ONE_LOG, f"{RESULT}/result_[x].txt"), move(run, f"{POWER}/result_[x]"))
    yield power("brackets in a run's name", *bracketed)
    failed = edit(ONE_LOG, LOG_EDITS["a wrong hyperparameter"])
    yield power("a failed run without a folder", failed, remove(run))
    yield power("a failed run without a start", failed, edit(NODE, POWER_EDITS["no start"]))
    yield power("a failed run with a stray name", failed, copy(NODE, f"{run}/nodes.csv"))
    yield power("a failed run whose node is gzipped", failed, recode(NODE, gzip.compress))
    yield case("power: an empty folder", folder(POWER))
    yield case("power: a file", write(POWER, ""))


def with_power(group: str, name: str, *changes: Change) -> Case:
    return case(f"{group}: {name}", add_power, *changes)


def system_cases() -> Iterator[Case]:
    fields = ("number_of_nodes", "accelerators_per_node", "host_processors_per_node", "hw_notes", "framework")
    for field in fields:
        for value in ("", " 8 ", "1.0", "1_0", 8, 1.5, True, None, ["a"]):
            yield case(f"system: {field} is {value!r}", set_field(field, value))
    for field in ("status", "division", "submitter", "cooling"):
        for value in (None, ["a"], 3):
            yield case(f"system: {field} is {value!r}", set_field(field, value))
    yield case("system: NaN in a field", set_field("cooling", float("nan")))
    for name, recoding in RECODINGS.items():
        yield case(f"system: {name}", recode(SYSTEM, recoding))
    yield case("system: Latin-1", recode(SYSTEM, lambda data: data.replace(b"{", b'{"x": "\xe9",', 1)))
    yield case("system: missing", remove(SYSTEM))
    yield case("system: a list", write(SYSTEM, "[]"))
    yield case("system: another that is malformed", write("systems/other.json", "{"))
    yield case("system: another that lacks fields", write("systems/other.json", "{}"))
    yield case("system: another that is a folder", folder("systems/other.json"))
    yield case("system: notes beside it", write("systems/notes.txt", "{"))
    unused = (copy(SYSTEM, "kept"), set_field("number_of_nodes", ""), move(SYSTEM, "systems/other.json"))
    yield case("system: an unused one with an empty count", *unused, move("kept", SYSTEM))
    yield case("system: an idle one with an empty count", *unused, move("kept", SYSTEM), folder("results/other"))


def side_file_cases() -> Iterator[Case]:
    for contents in ('{"private_id": "a-b"}', '{"private_id": 3}', "{}", "", "{", "[]", "3", '"id"', "\ufeff{}"):
        yield case(f"privateid.json holds {contents!r}", write("results/paxml/privateid.json", contents))
    yield case("privateid.json is a folder", folder("results/paxml/privateid.json"))
    scaling = f"{RESULT}/scaling.json"
    factors = ('{"scaling_factor": 1.0}', '{"scaling_factor": 1.1}', '{"scaling_factor": "1"}', "{}", "", "[1.0]")
    for division, start in (("closed", ()), ("open", (make_open,))):
        for contents in (*factors, '\ufeff{"scaling_factor": 1.0}'):
            yield case(f"{division}: scaling.json holds {contents!r}", *start, write(scaling, contents))
        yield case(f"{division}: scaling.json is a folder", *start, folder(scaling))
    reused = edit(LOGS, set_value("seed", "7"))
    for place in (RESULT, "results/paxml"):
        params = f"{place}/package_checker_params"
        for contents in ("seed-checker-bypass", "seed-checker-bypass\n", " seed-checker-bypass"):
            yield case(f"{params} holds {contents!r}, needed", reused, write(params, contents))
        yield case(f"{params} has a final newline, not needed", write(params, "rcp-bypass\n"))
        yield case(f"{params} has a byte order mark", write(params, "\ufeffrcp-bypass"))
        yield case(f"{params} is UTF-16", write(params, "rcp-bypass".encode("utf-16")))
        yield case(f"{params} is a folder", folder(params))


def layout_cases() -> Iterator[Case]:
    for path in ("results/old", "results/paxml/notes", "results/paxml/bert", f"{RESULT}/old", f"{RESULT}/result_3.txt"):
        yield case(f"an empty folder {path}", folder(path))
    yield case("a folder of notes as a system", write("results/notes/a/README.md", "x"))
    yield case("a folder of notes as a benchmark", write("results/paxml/notes/README.md", "x"))
    yield case("an idle system", copy(SYSTEM, "systems/idle.json"), folder("results/idle"))
    names = ("README.md", "my notes.md", ".DS_Store", "docs/a b.md", "docs/.hidden", "benchmarks/gpt3/.env")
    for path in (*names, "results/README.md", f"{RESULT}/result_old.log"):
        yield case(f"a file {path}", write(path, "x"))
    yield case("a large file", lambda package: sparse_file(package / "data.bin", (50 << 20) + 1))
    yield case("a file at the limit", lambda package: sparse_file(package / "data.bin", 50 << 20))
    yield case("a log named otherwise", move(ONE_LOG, f"{RESULT}/result_b.txt"))
    yield case("a log named .gz", recode(ONE_LOG, gzip.compress), move(ONE_LOG, f"{ONE_LOG}.gz"))
    for name in ("pax[1]", "pax[", "pax*", "pax.v1"):
        renamed = (move("results/paxml", f"results/{name}"), move(SYSTEM, f"systems/{name}.json"))
        yield case(f"a system named {name}", *renamed)
    for path, target in {
        "results/latest": ".",
        "results/paxml/bert": ".",
        "results/paxml/root": "../..",
        f"{RESULT}/again": ".",
        "loop": "loop",
        "nowhere": "missing",
        "system.json": SYSTEM,
        "described": "systems",
    }.items():
        yield case(f"a link {path} to {target}", link(path, target))
    yield case("a log that is a link", move(ONE_LOG, f"{RESULT}/run.log"), link(ONE_LOG, "run.log"))


def sparse_file(path: Path, size: int) -> None:
    with path.open("wb") as file:
        file.truncate(size)


def all_cases() -> list[Case]:
    return [*log_cases(), *power_cases(), *system_cases(), *side_file_cases(), *layout_cases()]

"""Builds a log that passes, for a round, benchmark and division, from the rule files in rcp/."""

import itertools
import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RULES = Path(__file__).resolve().parents[2] / "rcp" / "rules"
Record = dict[str, Any]
Rule = dict[str, Any]

# Keys that others are computed from, and the events of a run, in the order in which they are logged.
FIRST = ["cache_clear", "init_start", "submission_benchmark", "submission_division", "global_batch_size"]
FIRST += ["num_prompts_per_step", "opt_base_learning_rate", "opt_learning_rate_warmup_steps"]
LAST = ["init_stop", "run_start", "staging_start", "staging_stop", "block_start", "epoch_start", "epoch_stop"]
LAST += ["eval_start", "eval_accuracy", "eval_error", "averaged_validation_loss", "eval_stop", "block_stop", "run_stop"]
BATCH_SIZE = 18432
GENERATIONS_PER_PROMPT = 16


def in_range(rounds: str, version: str) -> bool:
    def number(text: str) -> tuple[int, ...]:
        return tuple(int(part) for part in text.split(".")[:2])

    for span in rounds.replace(" ", "").split(","):
        low, high = span.split("..") if ".." in span else (span, span)
        if number(low or "0.0") <= number(version) <= number(high or "999.0"):
            return True
    return False


def blocks(ruleset: str, name: str, division: str) -> list[Rule]:
    suite, version = ruleset.split("_")
    path = RULES / suite / f"{name}.toml"
    every = tomllib.loads(path.read_text())["rules"] if path.exists() else []
    return [b for b in every if in_range(b.get("rounds", ".."), version) and b.get("division", division) == division]


def merged(chosen: list[Rule]) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for block in chosen:
        short = {key: {"equals": value} for key, value in block.get("equals", {}).items()}
        for key, rule in [
            *((key, {}) for key in block.get("present", [])),
            *short.items(),
            *block.get("key", {}).items(),
        ]:
            rules.setdefault(key, {}).update(rule)
    return rules


def compute(formula: Any, known: dict[str, Any]) -> Any:
    functions = {"__builtins__": {}, "ceil": math.ceil, "floor": math.floor, "sqrt": math.sqrt}
    return eval(formula, functions, known) if isinstance(formula, str) else formula


def example(test: Rule, known: dict[str, Any]) -> Any:
    """A value that passes the test."""
    if "fields" in test:
        fields = {name: example(field, known) for name, field in test["fields"].items()}
        return [40, fields["1"]] if "1" in fields else fields
    if "any_of" in test:
        return example(test["any_of"][0], known)
    if "equals" in test or "one_of" in test:
        return test.get("one_of", [test.get("equals")])[0]
    if "length" in test or "min_length" in test:
        return [10, 20]
    if "formula" in test:
        return compute(test["formula"], known)
    if step := test.get("multiple_of", test.get("power_of_two_times")):
        return step * 2
    low, high = (compute(test.get(a, test.get(b)), known) for a, b in (("gt", "ge"), ("lt", "le")))
    if high is not None:
        return ((low or 0) + high) / 2
    return 4 if low is None else low + (0.01 if 0 < low < 1 else 1)


def expand(pattern: str) -> list[str]:
    def choices(part: str) -> list[str]:
        span = re.fullmatch(r"(\d+)\.\.(\d+)", part)
        return [str(n) for n in range(int(span[1]), int(span[2]) + 1)] if span else part.split(",")

    return ["".join(parts) for parts in itertools.product(*map(choices, re.split(r"[{}]", pattern)))]


def record(key: str, value: Any, **metadata: Any) -> Record:
    return {"key": key, "value": value, "metadata": {"file": "train.py", "lineno": 1, **metadata}}


def records_of(key: str, rule: Rule, known: dict[str, Any]) -> list[Record]:
    if "inventory" in rule:
        names = [name for pattern in rule["inventory"]["names"] for name in expand(pattern)]
        return [record(key, None, **{rule["inventory"]["field"]: name}) for name in names]
    value = known.setdefault(key, example(rule.get("some", rule), known))
    metadata: dict[str, Any] = dict.fromkeys([*rule.get("metadata", []), *rule.get("metadata_any", [])], 1)
    metadata |= {field: 1 for fields in rule.get("metadata_with", {}).values() for field in fields}
    if key == "run_stop":
        metadata["status"] = "success"
    if "first" in rule:
        metadata[rule["first"]["field"]] = compute(rule["first"]["formula"], known)
    if steps := rule.get("progression"):
        start, step = compute(steps["start"], known), compute(steps["step"], known)
        return [record(key, value, **{steps["field"]: start + n * step}) for n in range(2)]
    return [record(key, value, **metadata) for _ in range(2 if "some" in rule else 1)]


def passing_logs(ruleset: str, benchmark: str, division: str) -> Iterator[list[Record]]:
    """One log for each choice that switches on other rules, such as the optimizer."""
    own = blocks(ruleset, benchmark, division)
    conditions = sorted({item for block in own for item in block.get("when", {}).items()})
    for choice in itertools.product(*(list(group) for _, group in itertools.groupby(conditions, lambda item: item[0]))):
        active = [block for block in own if set(block.get("when", {}).items()) <= set(choice)]
        rules = merged(blocks(ruleset, "common", division)) | merged(active)
        known: dict[str, Any] = {"submission_benchmark": benchmark, "submission_division": division, **dict(choice)}
        known |= {"global_batch_size": BATCH_SIZE, "num_prompts_per_step": BATCH_SIZE // GENERATIONS_PER_PROMPT}
        order = [*FIRST, *(key for key in rules if key not in FIRST + LAST), *LAST]
        by_key = {key: records_of(key, rules[key], known) for key in order if key in rules}
        for join in (block["join"] for block in active if "join" in block):
            by_key[join["key"]] = [
                record(join["key"], example(test, known), **{join["by"]: position, join["name"]: metric})
                for position in range(1, join["at_least"] + 1)
                for metric, test in join["some"].items()
            ]
        log = [entry for entries in by_key.values() for entry in entries]
        yield [{"time_ms": 1_700_000_000_000 + 1000 * n, **entry} for n, entry in enumerate(log)]

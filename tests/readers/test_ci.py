"""The GitHub Action's script and the pre-commit hooks, run as their hosts would."""

import gzip
import os
import shlex
import shutil
import subprocess

import pytest
import yaml
from conftest import BINARY, ROOT, run

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.fixture
def gzipped(tmp_path):
    """A package that passes here, and that the official checker cannot read."""
    root = shutil.copytree(ROOT / "fixtures/passing", tmp_path / "my package")
    log = root / "results/paxml/gpt3/result_0.txt"
    log.write_bytes(gzip.compress(log.read_bytes()))
    return root


def run_action(folder, **inputs):
    values = {f"${{{{ inputs.{name} }}}}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    runner = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "RUNNER_TEMP": str(folder)}
    runner["GITHUB_STEP_SUMMARY"] = str(folder / "summary")
    for step in ACTION["runs"]["steps"]:
        env = runner | {name: values[value] for name, value in step.get("env", {}).items()}
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(shell, cwd=folder, env=env, capture_output=True, text=True, check=False)
    return done


def test_the_action_denies_official_checker_differs(gzipped):
    done = run_action(gzipped, output="a report.sarif\nreport.xml\n")
    assert done.returncode == 1
    assert "::error file=results/paxml/gpt3/result_0.txt,title=official-checker-differs::" in done.stdout
    assert "FAILED" in (gzipped / "summary").read_text()
    assert (gzipped / "a report.sarif").exists() and (gzipped / "report.xml").exists()


def test_the_actions_inputs_reach_the_check(gzipped):
    assert run_action(gzipped, deny="").returncode == 0
    assert run_action(gzipped, deny="", strict="true").returncode == 1
    assert run_action(gzipped, allow="key-repeated, official-checker-differs").returncode == 0
    assert run_action(gzipped, path="results/node\nresults/megatron", ruleset="4.1").returncode == 0
    (gzipped / "rcp-check.toml").write_text("strict = true")
    assert [run_action(gzipped, deny="", **{"no-config": flag}).returncode for flag in ("false", "true")] == [1, 0]
    assert run_action(gzipped, path="$(touch ran)").returncode == 2
    assert not (gzipped / "ran").exists()


def test_the_pre_commit_hooks(gzipped):
    manifest = ROOT / ".pre-commit-hooks.yaml"
    subprocess.run(["pre-commit", "validate-manifest", manifest], check=True)
    check, lint = (
        [*shlex.split(hook["entry"])[1:], *hook.get("args", [])] for hook in yaml.safe_load(manifest.read_text())
    )
    assert [run(*check, cwd=folder).returncode for folder in (ROOT / "fixtures/passing", gzipped)] == [0, 1]
    assert [run(*lint, f"rcp/training_{round}.0/rcps_gpt3.json").returncode for round in ("4.0", "4.1")] == [0, 1]

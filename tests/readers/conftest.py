import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("RCP_CHECK", ROOT / "target/release/rcp-check")).resolve()
HOSTILE = '<img src=x onerror=alert(1)> ]]> [a](b) | *é* & "q" 100%'


def run(*arguments, cwd=ROOT):
    return subprocess.run([BINARY, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, check=False)


@pytest.fixture
def package(tmp_path):
    """Four results. One converges too fast, and one has a name made of markup."""
    root = tmp_path / "package"
    shutil.copytree(ROOT / "fixtures/passing", root)
    shutil.copytree(ROOT / "fixtures/too-fast/results/paxml", root / "results/paxml", dirs_exist_ok=True)
    (root / "results/megatron-7168").rename(root / "results" / HOSTILE)
    (root / "systems/megatron-7168.json").rename(root / "systems" / f"{HOSTILE}.json")
    log = root / "results/megatron/gpt3/result_1.txt"
    log.write_text(log.read_text().replace('"adam"', '"<script>alert(1)</script>\\u001b\\u0000"'))
    return root

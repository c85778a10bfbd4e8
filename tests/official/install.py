"""Makes the official checker importable, by installing it from PyPI into a virtual environment."""

import importlib.util
import os
import subprocess
import sys
import venv
from pathlib import Path

ENVIRONMENTS = Path(__file__).resolve().parents[2] / "target" / "official"


def python_with(release: str) -> Path:
    """An interpreter that has `mlperf-logging` at a version, or at `latest`."""
    folder = ENVIRONMENTS / release
    if not folder.exists():
        venv.create(folder, with_pip=True)
    python = folder / "bin" / "python"
    requirement = "mlperf-logging" if release == "latest" else f"mlperf-logging=={release}"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--upgrade", requirement], check=True)
    return python


def restart_with(release: str) -> None:
    """Returns if this interpreter has the checker; otherwise runs the script again in one that has."""
    if importlib.util.find_spec("mlperf_logging") is None:
        python = python_with(release)
        os.execv(python, [str(python), *sys.argv])

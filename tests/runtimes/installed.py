"""Other people's runtimes, where .ci/runtimes puts them."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.tools import require

HERE = Path(__file__).parent
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_FOLDER = Path(os.environ.get("TINYMGM_RUNTIMES") or _CACHE / "tinymgm-runtimes")


def installed(part):
    """The part's folder. Skip where it is missing; under CI, fail."""
    if not (_FOLDER / part / ".installed").exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"not installed: run .ci/runtimes {part}")
    return _FOLDER / part


def node_environment():
    require("node")
    return os.environ | {"NODE_PATH": str(installed("makecode") / "node_modules")}


def node(script, *arguments, cwd=None):
    """Runs one of the scripts in node/, and returns what it printed."""
    command = ["node", HERE / "node" / script, *arguments]
    environment = node_environment() | ({"HOME": str(cwd)} if cwd else {})  # MakeCode keeps its settings there.
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout

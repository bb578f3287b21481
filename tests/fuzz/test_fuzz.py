"""A short, seeded run of every fuzzer."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzz import TARGETS
from tests.tools import require

RUNS = 2000


def has_libfuzzer():
    runtimes = subprocess.run(["clang", "--print-runtime-dir"], capture_output=True, text=True).stdout.strip()
    return any(Path(runtimes).glob("*clang_rt.fuzzer*"))


@pytest.mark.parametrize("target", TARGETS)
def test_nothing_is_found(target, tmp_path):
    module = importlib.import_module(f"tests.fuzz.{target}")
    in_c, runs = hasattr(module, "c_files"), getattr(module, "RUNS", RUNS)
    if in_c:
        require("clang")
    if not (has_libfuzzer() if in_c else importlib.util.find_spec("atheris")) and os.environ.get("CI") != "true":
        pytest.skip("not installed: " + ("clang's libFuzzer" if in_c else "atheris"))
    result = subprocess.run(
        [sys.executable, "-m", "tests.fuzz", target, "--runs", str(runs), "--seed", "1"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert result.returncode == 0, result.stderr[-4000:]
    assert f"Done {runs} runs" in result.stderr

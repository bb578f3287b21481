"""The package as users install it."""

import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = {"host/tinymgm": "tinymgm", "codegen/tinymgm_codegen": "tinymgm_codegen", "firmware": "tinymgm_firmware"}


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts]


def test_a_wheel_holds_every_file_and_runs_the_demo_elsewhere(tmp_path):
    for name in PACKAGES:
        shutil.copytree(ROOT / name, tmp_path / "copy" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "copy")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, tmp_path / "copy"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in PACKAGES.items()
        for path in sources(folder)
    }

    # -S leaves out the hook by which an editable install finds the checkout.
    paths = os.pathsep.join([str(tmp_path / "installed"), *site.getsitepackages(), site.getusersitepackages()])
    demo = [sys.executable, "-S", "-m", "tinymgm", "demo"]
    result = subprocess.run(demo, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True)
    assert "decisions identical" in result.stdout, result.stderr

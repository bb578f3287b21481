import argparse
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.fuzz import TARGETS

CLANG = ["clang", "-std=c99", "-g", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-I."]
ATHERIS = """
import sys, atheris
with atheris.instrument_imports(include=["tinymgm", "tinymgm_codegen", "tests"]):
    from tests.fuzz.{target} import fuzz
atheris.Setup(sys.argv, fuzz)
atheris.Fuzz()
"""


def fuzzer(name, target, folder):
    """The command that starts libFuzzer on the target."""
    if not hasattr(target, "c_files"):
        return [sys.executable, "-c", ATHERIS.format(target=name)]
    files = target.c_files()
    for file, text in files.items():
        (folder / file).write_text(text, encoding="utf-8")
    subprocess.run([*CLANG, *(file for file in files if file.endswith(".c")), "-o", "fuzzer"], cwd=folder, check=True)
    return [folder / "fuzzer"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description="Exits with 0 if nothing is found.")
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--runs", type=int, default=-1, help="stop after this many inputs")
    parser.add_argument("--seed", type=int, default=0, help="default: a new one each time")
    parser.add_argument("--replay", type=Path, help="run one input, such as the crash-* file of a finding")
    options = parser.parse_args()
    target = import_module(f"tests.fuzz.{options.target}")
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(target.seeds()):
            (corpus / str(number)).write_bytes(seed)
        limits = [f"-max_total_time={options.seconds}", f"-runs={options.runs}", f"-seed={options.seed}", "-timeout=30"]
        inputs = [options.replay] if options.replay else [*limits, corpus]
        return subprocess.run([*fuzzer(options.target, target, Path(scratch)), *inputs]).returncode


sys.exit(main())

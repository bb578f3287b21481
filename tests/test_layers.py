"""Which package may import which, as docs/architecture.md draws it, and that one name means one thing."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A package may import those before it in the list, and none after it.
LAYERS = [
    "tinymgm_codegen.model",
    "tinymgm_codegen.targets",
    "tinymgm_codegen.build",
    "tinymgm.signals",
    "tinymgm.reading",
    "tinymgm.folder",
    "tinymgm.reference",
    "tinymgm.training",
    "tinymgm.estimator",
    "tinymgm.evaluation",
    "tinymgm.mining",
    "tinymgm.reports",
    "tinymgm.device",
    "tinymgm.demo",
    "tinymgm.studio",
    "tinymgm.cli",
]
ALSO_FORBIDDEN = {
    "tinymgm_codegen.model": ["jinja2", "tinymgm_codegen.sources"],
    "tinymgm.reference": ["cffi", "tinymgm_codegen.targets", "tinymgm_codegen.build"],
}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", LAYERS)
def test_imports_run_one_way(package):
    forbidden = LAYERS[LAYERS.index(package) + 1 :] + ALSO_FORBIDDEN.get(package, [])
    forbidden += ["click"] * (package != "tinymgm.cli")
    folder = ROOT / ("codegen" if package.startswith("tinymgm_codegen") else "host") / package.replace(".", "/")
    paths = list(folder.rglob("*.py"))
    assert paths
    for path in paths:
        for name in imported_names(path):
            assert not f"{name}.".startswith(tuple(f"{other}." for other in forbidden)), f"{path} imports {name}"


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_text("utf-8")) for top in ("host", "codegen") for path in (ROOT / top).rglob("*.py")]
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert names
    assert [name for name, count in names.items() if count > 1] == []

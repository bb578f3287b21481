import json

import pytest

from tests.commands import tinymgm
from tests.models import random_model
from tinymgm_codegen.model.file import save_model
from tinymgm_codegen.targets.c import c_files
from tinymgm_codegen.targets.export import default_name

MODEL = random_model(3, views=6)


def run_export(tmp_path, *options, stem="model"):
    save_model(MODEL, tmp_path / f"{stem}.mgm")
    return tinymgm("export", f"{tmp_path}/{stem}.mgm", "-o", f"{tmp_path}/out", *options)


def test_format_c_is_the_flat_folder_named_after_the_file(tmp_path):
    assert run_export(tmp_path, stem="my wrist-2").exit_code == 0
    written = {path.name: path.read_text("utf-8") for path in (tmp_path / "out").iterdir()}
    assert written == c_files(MODEL, "my_wrist_2")


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("walk", "walk"),
        ("10k", "model_10k"),
        ("走路", "model"),
        ("café", "cafe"),
        ("mgm", "model_mgm"),
        ("x" * 99, "x" * 40),
    ],
)
def test_default_names_are_valid(stem, name):
    assert default_name(stem) == name


@pytest.mark.parametrize("options", [["--name", "../up"], ["--name", ""], ["--name", "board", "--format", "arduino"]])
def test_a_bad_name_writes_nothing(tmp_path, options):
    result = run_export(tmp_path, *options)
    assert result.exit_code == 1 and "--name" in result.output and not (tmp_path / "out").exists()


def test_an_edited_example_is_kept(tmp_path):
    run_export(tmp_path, "--format", "arduino")
    sketch = tmp_path / "out/examples/Classify/Classify.ino"
    sketch.write_text("mine")
    assert json.loads(run_export(tmp_path, "--format", "arduino", "--json").stdout)["kept"] == [str(sketch)]
    assert sketch.read_text() == "mine"


@pytest.mark.parametrize("layout", ["arduino", "platformio", "zephyr", "esp-idf"])
def test_a_library_does_not_overwrite_another_projects_files(tmp_path, layout):
    assert run_export(tmp_path, "--format", layout).exit_code == 0
    assert run_export(tmp_path, "--format", layout).exit_code == 0
    (tmp_path / "out/src/model.h").unlink()
    result = run_export(tmp_path, "--format", layout, "--name", "other")
    assert result.exit_code == 1 and "folder of its own" in result.output
    assert not (tmp_path / "out/src/other.h").exists()

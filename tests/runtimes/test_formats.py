"""What the formats that hold a model's bytes have in common."""

import pytest

from tests.models import random_model
from tests.paper_models import random_paper_model
from tests.runtimes.subjects import export
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.targets import thumb


def test_bin_is_the_models_bytes_and_replaces_only_its_own_file(tmp_path):
    for model in (random_model(1), random_model(2)):
        assert export(model, "bin", tmp_path).exit_code == 0
        assert (tmp_path / "wave.bin").read_bytes() == model_bytes(model)
    (tmp_path / "firmware.bin").write_bytes(b"mine")
    assert export(model, "bin", tmp_path, name="firmware").exit_code == 1
    assert (tmp_path / "firmware.bin").read_bytes() == b"mine"


@pytest.mark.parametrize("layout", ["bin", "makecode", "micropython"])
def test_the_paper_preset_is_refused(tmp_path, layout):
    result = export(random_paper_model(1), layout, tmp_path)
    assert result.exit_code == 1 and "paper preset" in result.output and not list(tmp_path.glob("wave.*"))


@pytest.mark.parametrize("layout", ["makecode", "micropython"])
def test_an_export_needs_no_program_but_pythons_own_packages(tmp_path, monkeypatch, layout):
    monkeypatch.setenv("PATH", str(tmp_path))
    thumb.thumb_code.cache_clear()
    assert export(random_model(1, views=2), layout, tmp_path).exit_code == 0


@pytest.mark.parametrize("layout", ["makecode", "micropython"])
def test_a_missing_compiler_is_named(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(thumb, "zig_command", lambda: None)
    thumb.thumb_code.cache_clear()
    result = export(random_model(1, views=2), layout, tmp_path)
    assert result.exit_code == 1 and 'pip install ".[firmware]"' in result.output

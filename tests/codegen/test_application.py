import subprocess

import pytest

from tests.models import random_model
from tests.tools import require
from tests.wires import BoardWire, bench  # noqa: F401  (a fixture)
from tinymgm.bridge import open_link
from tinymgm.device import desktop
from tinymgm.device.protocol import Store
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.targets.application import application_files, storage_size


@pytest.mark.parametrize("compiler", [["gcc"], ["clang"], ["avr-gcc", "-mmcu=atmega328p"]], ids=lambda words: words[0])
@pytest.mark.parametrize("shape", [None, {"window": None}, {"learnable": True, "views": 2}], ids=str)
def test_it_compiles_without_a_warning(tmp_path, compiler, shape):
    require(compiler[0])
    files = application_files(
        shape and random_model(1, **shape), "state", journal_ram=4096 * (compiler[0] != "avr-gcc")
    )
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    flags = ["-std=c99", "-fsyntax-only", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    sources = [name for name in files if name.startswith("app") and name.endswith(".c")]
    result = subprocess.run([*compiler, *flags, *sources], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("name", ["app", "Board", "app_model", "app_clips"])
def test_a_model_may_not_take_the_name_of_a_firmware_file(name):
    with pytest.raises(InputError, match="another --name"):
        application_files(random_model(1), name)


@pytest.mark.parametrize(("shortfall", "state"), [(0, Store.KEPT), (8, Store.ABSENT)])
def test_the_storage_is_just_what_the_firmware_needs(bench, monkeypatch, shortfall, state):  # noqa: F811
    model = random_model(1, learnable=True, views=2)
    monkeypatch.setattr(desktop, "PAGE_SIZE", 4)
    bench.plug(BoardWire(desktop.DesktopBoard(model, storage=bytes(storage_size(model, 4) - shortfall))))
    with open_link("wire") as link:
        link.save()
        assert link.status.store == state

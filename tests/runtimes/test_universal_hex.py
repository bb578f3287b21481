import json

import pytest

from tests.boards import firmware, require_compiler
from tests.commands import tinymgm
from tests.models import random_model
from tests.runtimes.installed import node
from tinymgm_codegen.build.universal import _section
from tinymgm_codegen.model.file import save_model


def test_the_foundations_package_splits_it_into_our_two_images(tmp_path):
    require_compiler("microbit-v1")
    model = random_model(1, views=4)
    save_model(model, tmp_path / "a.mgm")
    result = tinymgm("build", tmp_path / "a.mgm", "--board", "microbit", "-o", tmp_path / "both.hex")
    assert "v1 and the micro:bit v2" in result.stdout
    # The package states the upper half of the first address, which our images leave at its default of 0.
    assert json.loads(node("split.js", tmp_path / "both.hex")) == {
        "9900": ":020000040000FA\n" + firmware(model, "microbit-v1").read_text(),
        "9903": ":020000040000FA\n" + firmware(model, "microbit-v2").read_text(),
    }
    content = (tmp_path / "both.hex").read_bytes()
    assert content.index(b":020000040000FA\n:0400000A9903C0DE") % 512 == 0


@pytest.mark.parametrize("last", range(1, 17))
def test_a_section_of_any_length_ends_with_a_block(last):
    for records in range(13):
        image = f":10000000{'00' * 16}F0\n" * records + f":{last:02X}000000{'00' * last}{256 - last:02X}\n"
        section = _section(image, 0x9900, 0)
        assert len(section) % 512 == 0 and max(map(len, section.split())) <= 43


def test_an_elf_cannot_hold_both(tmp_path):
    result = tinymgm("build", "--board", "microbit", "-o", tmp_path / "both.elf")
    assert result.exit_code == 1 and ".hex" in result.output and not list(tmp_path.iterdir())

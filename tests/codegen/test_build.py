import io
import json
import shutil

import pytest
from elftools.elf.elffile import ELFFile
from msgspec.structs import replace

from tests.boards import firmware, require_compiler, require_emulator, wrist_model
from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tinymgm import bridge
from tinymgm.emulators import emulate
from tinymgm_codegen.build import toolchains
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.firmware import build_firmware, cautions
from tinymgm_codegen.build.images import flash_used, ram_used, read_flash
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.model.file import save_model

BARE_METAL = [name for name, board in BOARDS.items() if board.builder == "bare-metal"]
AVR_RAM = 0x800000  # where the linker puts it


@pytest.fixture
def strict(monkeypatch):
    warnings = ("-Wall", "-Wextra", "-Wconversion", "-Werror")
    monkeypatch.setattr(toolchains, "BARE_METAL_FLAGS", toolchains.BARE_METAL_FLAGS + warnings)


@pytest.mark.parametrize("board", BARE_METAL)
def test_builds_without_warnings(strict, tmp_path, board):
    require_compiler(board)
    for model in (None, random_model(0, learnable=True, views=4)):
        used = build_firmware(model, board, tmp_path / "a.elf")
        assert flash_used((tmp_path / "a.elf").read_bytes()) <= used.flash <= BOARDS[board].flash.size


@pytest.mark.parametrize("board", ["microbit-v1", "qemu-m4", "qemu-rv32"])
def test_ziglang_alone_builds_firmware_that_verifies(strict, board):
    require_emulator(board)
    model = random_model(5, learnable=True, views=4)
    with emulate(board, firmware(model, board, zig=True)) as port:
        assert bridge.verify(model, [random_samples(0, 600)], port).passed


def test_hex_and_elf_hold_the_same_flash():
    images = [read_flash(firmware(None, "microbit-v2", suffix), BOARDS["microbit-v2"]) for suffix in (".hex", ".elf")]
    assert images[0] == images[1]


def test_on_an_avr_the_tables_stay_in_flash():
    content = firmware(wrist_model(), "uno", ".elf").read_bytes()
    symbols = ELFFile(io.BytesIO(content)).get_section_by_name(".symtab").iter_symbols()
    tables = [symbol for symbol in symbols if "mgm_bytes" in symbol.name and symbol["st_size"] > 1000]
    assert tables and all(symbol["st_value"] < AVR_RAM for symbol in tables)
    assert len(wrist_model().labels) == 7 and ram_used(content) + BOARDS["uno"].ram.stack <= 2048 - 512


@pytest.mark.parametrize(
    ("board", "options"),
    [
        ("microbit-v1", {"classes": 40, "views": 20, "learnable": True}),
        ("uno", {"classes": 19, "views": 20}),
        ("uno", {"classes": 100, "views": 20}),
    ],
)
def test_a_model_that_does_not_fit_is_refused_with_the_sizes(tmp_path, board, options):
    require_compiler(board)
    (tmp_path / "a.hex").write_text("earlier")
    sizes = f"B of flash and [\\d,]+ B of RAM, and the board has {BOARDS[board].flash.size:,}"
    with pytest.raises(InputError, match=sizes):
        build_firmware(random_model(0, **options), board, tmp_path / "a.hex")
    assert (tmp_path / "a.hex").read_text() == "earlier"


@pytest.mark.parametrize(("board", "remedy"), [("microbit-v2", r"\[firmware\]"), ("uno", "arduino-cli")])
def test_missing_tools_are_named(tmp_path, monkeypatch, board, remedy):
    monkeypatch.setattr(shutil, "which", lambda program: None)
    monkeypatch.setattr(toolchains, "zig_command", lambda: None)
    with pytest.raises(TinymgmError, match=remedy):
        build_firmware(None, board, tmp_path / "a.hex")


@pytest.mark.parametrize(
    ("changes", "word"), [({"peak": 12000}, "clip"), ({"gravity": False}, "gravity"), ({"unit": "raw"}, "only answer")]
)
def test_a_sensor_that_cannot_serve_the_model_is_cautioned_of(changes, word):
    model = random_model(0)
    assert not cautions(model, BOARDS["microbit-v1"])
    model = replace(model, signal=replace(model.signal, **changes))
    assert word in cautions(model, BOARDS["microbit-v1"])[0] and not cautions(model, BOARDS["qemu-m4"])


def test_the_command_reports_sizes_and_refuses_other_suffixes(tmp_path):
    require_compiler("microbit-v1")
    save_model(random_model(0), tmp_path / "m.mgm")
    command = ["build", f"{tmp_path}/m.mgm", "--board", "microbit-v1", "--json", "-o"]
    result = json.loads(tinymgm(*command, f"{tmp_path}/a.HEX").stdout)
    assert result["flash_bytes"] == len(read_flash(tmp_path / "a.HEX", BOARDS["microbit-v1"]))
    refusal = tinymgm(*command, f"{tmp_path}/m.mgm")
    assert refusal.exit_code == 1 and ".hex or an .elf" in refusal.output

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import pytest
from msgspec.structs import replace

from tests.boards import EMULATED, firmware, require_emulator, wrist_model
from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.tables import MG, plain, write
from tests.test_docs import ROOT, blocks, commands, run
from tinymgm import bridge
from tinymgm.demo import excerpt
from tinymgm.device.protocol import Sensor, Store
from tinymgm.device.teaching import teach
from tinymgm.emulators import emulate
from tinymgm.reading.plain import plain_csv
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model.file import save_model


@pytest.mark.parametrize("board", EMULATED)
def test_every_core_gives_the_references_scores(board):
    require_emulator(board)
    recordings = [each.samples[:300].astype(np.int16) for each in excerpt() if each.subject == "2"]
    with emulate(board, firmware(wrist_model(), board)) as port:
        assert port.startswith("socket://127.0.0.1:") or Path(port).is_char_device()
        result = bridge.verify(wrist_model(), recordings, port)
    assert result.passed and result.decisions == 4 * len(recordings)


@pytest.mark.parametrize("window", [256, None])
def test_a_16_bit_int_does_not_overflow_on_extremes(window):
    require_emulator("uno")
    model = random_model(window or 1, classes=5, window=window, views=12)
    extremes = np.random.default_rng(0).choice([-32768, 32767], (150, 3)).astype(np.int16)
    recordings = [extremes.repeat(4, axis=0), extremes, np.full((600, 3), -32768, np.int16), random_samples(0, 1500)]
    with emulate("uno", firmware(model, "uno")) as port:
        assert bridge.verify(model, recordings, port).passed


def test_verify_fails_on_one_changed_table_entry(tmp_path):
    require_emulator("microbit-v1")
    model, built = wrist_model(), firmware(wrist_model(), "microbit-v1", ".elf")
    save_model(model, tmp_path / "model.mgm")
    tables = model.scorer.tables.copy()
    tables[0, 0, 0] ^= 1
    other = replace(model, scorer=replace(model.scorer, tables=tables))
    with mock.patch.object(type(model), "hash", model.hash):
        build_firmware(other, "microbit-v1", tmp_path / "changed.elf")
    # Whatever the first cell stands for, these visit it.
    np.savetxt(
        tmp_path / "all.csv",
        np.column_stack([np.arange(6000) / 50, np.concatenate([each.samples[:300] for each in excerpt()[:20]])]),
        "%g",
        ",",
        header="time_s,x_mg,y_mg,z_mg",
        comments="",
    )

    def verify(path):
        with emulate("microbit-v1", path) as port:
            return tinymgm("verify", f"{tmp_path}/model.mgm", f"{tmp_path}/all.csv", "--port", port)

    assert verify(built).exit_code == 0
    result = verify(tmp_path / "changed.elf")
    assert result.exit_code == 1 and "score of" in result.output and "expected" in result.output


def test_qemus_i2c_stub_is_not_taken_for_a_sensor():
    require_emulator("microbit-v1")
    with emulate("microbit-v1", firmware(None, "microbit-v1")) as port, bridge.open_link(port) as link:
        assert link.status.sensor == Sensor.MISSING


@pytest.mark.parametrize("suffix", [".elf", ".hex"])
def test_a_v1_image_needs_nothing_but_plain_qemu(suffix):
    require_emulator("microbit-v1")
    path = firmware(wrist_model(), "microbit-v1", suffix)
    load = ["-kernel", path] if suffix == ".elf" else ["-device", f"loader,file={path}"]
    serial = ["-display", "none", "-monitor", "none", "-serial", "tcp:127.0.0.1:0,server=on,wait=on,nodelay=on"]
    with subprocess.Popen(["qemu-system-arm", "-M", "microbit", *load, *serial], stderr=subprocess.PIPE) as qemu:
        try:
            port = qemu.stderr.readline().decode().rsplit(":", 1)[1].split(",")[0]
            assert bridge.verify(wrist_model(), [random_samples(0, 500)], f"socket://127.0.0.1:{port}").passed
        finally:
            qemu.kill()


def test_a_lesson_is_stored_in_qemus_flash():
    require_emulator("microbit-v1")
    model = random_model(2, learnable=True, views=4)
    with emulate("microbit-v1", firmware(model, "microbit-v1")) as port:
        with bridge.open_link(port) as link:
            teach(link, "new", [random_samples(1, 300)])
            assert link.status.store == Store.KEPT
        result = bridge.verify(model, [random_samples(2, 300)], port)
    assert result.passed and result.taught


def test_one_option_verifies_in_an_emulator(tmp_path):
    require_emulator("qemu-m4")
    save_model(random_model(0), tmp_path / "model.mgm")
    (tmp_path / "take.csv").write_text(plain_csv(excerpt()[0]))
    arguments = ["verify", f"{tmp_path}/model.mgm", f"{tmp_path}/take.csv", "--emulate", "qemu-m4", "--json"]
    assert json.loads(tinymgm(*arguments).stdout)["passed"]


@pytest.mark.skipif(sys.platform == "win32", reason="a process there is not told that it is being ended")
def test_a_terminated_verify_stops_its_emulator(tmp_path):
    require_emulator("qemu-m4")
    save_model(random_model(0), tmp_path / "model.mgm")
    write(tmp_path / "long.csv", plain(np.tile(MG, (200, 1))))
    command = [sys.executable, "-m", "tinymgm", "verify", "model.mgm", "long.csv", "--emulate", "qemu-m4"]
    with psutil.Popen(command, cwd=tmp_path) as verify:
        emulators = []
        while not emulators and verify.poll() is None:
            time.sleep(0.02)
            with suppress(psutil.NoSuchProcess):  # a compiler that has just finished
                emulators = [child for child in verify.children() if "qemu" in child.name() and child.num_threads() > 1]
        verify.terminate()
    left = [each for each in emulators if each.is_running()]
    for each in left:
        each.kill()
    assert emulators and not left


def test_the_fixture_serves_a_users_test(tmp_path):
    require_emulator("microbit-v1")
    save_model(random_model(0), tmp_path / "model.mgm")
    (tmp_path / "test_mine.py").write_text(
        "from tinymgm.bridge import open_link\n"
        "def test_board(tinymgm_emulator):\n"
        "    with open_link(tinymgm_emulator('model.mgm')) as link:\n"
        f"        assert link.status.model_hash == {random_model(0).hash}\n"
    )
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "tinymgm.pytest_plugin"]
    assert "1 passed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("board", "name", "content", "message"),
    [
        ("pico", "a.hex", b"", "no board 'pico'"),
        ("uno", "a.bin", b"", "suffix"),
        ("uno", "a.hex", None, "cannot read"),
        ("uno", "a.hex", b"hello", "damaged"),
        ("uno", "a.elf", b"\x7fELF\x01\x01", "damaged"),
        ("uno", "a.hex", b"", "not firmware for"),
        ("qemu-rv32", "a.hex", b":0100000000FF\n", "not firmware for"),
    ],
)
def test_what_cannot_run_is_refused(tmp_path, board, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TinymgmError, match=message), emulate(board, tmp_path / name):
        pass


def test_a_missing_emulator_is_named(tmp_path, monkeypatch):
    (tmp_path / "a.hex").write_bytes(b":0100000000FF\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TinymgmError, match="qemu-system-arm is missing"), emulate("qemu-m4", tmp_path / "a.hex"):
        pass


def test_the_boards_page_runs(tmp_path, monkeypatch):
    """Its `flash` commands need a physical board."""
    require_emulator("microbit-v1")
    require_emulator("qemu-rv32")
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/boards.md"
    save_model(random_model(0), "model.mgm")
    (tmp_path / "walk.csv").write_text(plain_csv(excerpt()[0]))
    for arguments in commands(page):
        if arguments[0] != "flash":
            run(arguments)
    (tmp_path / "test_mine.py").write_text(*blocks(page, "python"))
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "tinymgm.pytest_plugin"]
    assert "1 passed" in subprocess.run(command, capture_output=True, text=True).stdout

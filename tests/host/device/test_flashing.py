"""Flashing against a stand-in for the board's drive, with the application loop on this computer as the board."""

import json
import os
import select
import shutil
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.boards import firmware, require_emulator
from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.simulated.uno import Uno
from tests.tools import require
from tinymgm import bridge
from tinymgm.device import flashing, uploading
from tinymgm.device.ports import open_port
from tinymgm.device.session import NoAnswerError, Session
from tinymgm.device.teaching import teach
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model.file import load_model, save_model

# It speaks the protocol of the Uno's own, whose Debian build overflows the flash.
BOOTLOADER = Path("/usr/share/arduino/hardware/arduino/avr/bootloaders/atmega/ATmegaBOOT_168_atmega328.hex")
OLD, NEW = random_model(1, learnable=True, views=2), random_model(2, views=2)


def usb(device, vid, pid, serial_number=None):
    return SimpleNamespace(device=device, vid=vid, pid=pid, serial_number=serial_number, description="a board")


class Desk:
    """The ports and drives of a computer. `program` is the model that its board runs."""

    def __init__(self, folder):
        self.folder, self.ports, self.drives, self.received = folder, [], [], None
        self.program, self.lesson, self.foreign = None, None, False

    def plug_microbit(self, device, unique_id, mode="Interface"):
        drive = self.folder / f"drive-{device}"
        drive.mkdir()
        (drive / "DETAILS.TXT").write_text(f"# DAPLink\nUnique ID: {unique_id}   \r\nDaplink Mode: {mode}\r\n")
        self.ports.append(usb(device, 0x0D28, 0x0204, unique_id.upper()))  # as Windows gives it
        self.drives.append(SimpleNamespace(mountpoint=str(drive), fstype="FAT"))
        return drive

    @contextmanager
    def open_link(self, port):
        if self.foreign:
            raise NoAnswerError("no answer")
        with open_port("emu://", self.program) as opened, bridge.Link(Session(opened)) as link:
            if self.lesson is not None:
                teach(link, "wave", [self.lesson])
            yield link

    def flash(self, model, *options, then=None, failure=None):
        """The board runs `then` once a file has come to its drive."""
        save_model(model, self.folder / "model.mgm")
        drive, done = Path(self.drives[0].mountpoint), threading.Event()

        def interface():
            while not done.wait(0.02):
                for path in drive.glob("*.hex"):
                    if path.read_text().endswith(":00000001FF\n"):
                        self.received, self.program = path.read_text(), then or model
                        self.lesson, self.foreign = None, False
                        (drive / "FAIL.TXT").write_text(failure) if failure else (drive / "FAIL.TXT").unlink(True)
                        path.unlink()

        thread = threading.Thread(target=interface)
        thread.start()
        try:
            return tinymgm("flash", f"{self.folder}/model.mgm", *options)
        finally:
            done.set()
            thread.join()


@pytest.fixture
def desk(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    monkeypatch.setattr(uploading.list_ports, "comports", lambda: desk.ports)
    monkeypatch.setattr(uploading.psutil, "disk_partitions", lambda: desk.drives)
    monkeypatch.setattr(flashing, "open_link", desk.open_link)
    monkeypatch.setattr(flashing.platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")
    return desk


@pytest.fixture
def microbit(desk, monkeypatch):
    """For tests of what surrounds the build, which is not repeated."""
    firmware(None, "microbit-v1")
    desk.plug_microbit("COM5", "9901ab")
    monkeypatch.setattr(flashing, "build_firmware", lambda model, board, path: shutil.copy(firmware(None, board), path))
    return desk


@pytest.mark.parametrize(("unique_id", "board"), [("9900ab", "microbit-v1"), ("9906ab", "microbit-v2")])
def test_the_board_gets_the_hex_of_its_version(desk, unique_id, board):
    desk.ports.append(usb("COM1", 0x1234, 0x0001))
    (desk.plug_microbit("COM5", unique_id) / "FAIL.TXT").write_text("error: from an earlier day")
    desk.foreign, expected = True, firmware(NEW, board).read_text()
    result = json.loads(desk.flash(NEW, "--json").stdout)
    assert result == {"board": board, "port": "COM5", "hash": f"{NEW.hash:08x}", "saved": None}
    assert desk.received == expected


def test_the_boards_own_failure_is_reported(microbit):
    result = microbit.flash(NEW, failure="error: The transfer timed out.\r\ntype: transient, user\r\n")
    assert result.exit_code == 1 and "The transfer timed out.; type: transient" in result.output


def test_the_hash_is_checked_afterwards(microbit):
    result = microbit.flash(NEW, then=OLD)
    assert result.exit_code == 1 and f"hash {OLD.hash:08x}, not {NEW.hash:08x}" in result.output


def test_what_was_learned_is_saved_though_the_models_file_was_replaced(microbit):
    saved = []
    for seed in (0, 1):
        assert microbit.flash(OLD).exit_code == 0
        microbit.lesson = random_samples(seed, 200)
        with microbit.open_link("COM5") as link:
            counts = link.counts()
        saved.append((json.loads(microbit.flash(NEW, "--json").stdout)["saved"], counts))
    for path, counts in saved:
        assert load_model(path).taught_labels == ("wave",) and load_model(path).counts == counts != OLD.counts


def test_nothing_is_flashed_if_what_was_learned_cannot_be_saved(microbit, monkeypatch):
    microbit.program, microbit.lesson = OLD, random_samples(0, 200)
    result = microbit.flash(NEW)
    assert result.exit_code == 1 and "not flashed from this computer" in result.output and not microbit.received

    with monkeypatch.context() as patch:
        patch.setattr(flashing, "save_model", lambda model, path: save_model(model, path.parent / "model.mgm" / "x"))
        result = microbit.flash(OLD)
    assert result.exit_code == 1 and "not flashed" in result.output and not microbit.received
    assert microbit.flash(NEW, "--erase").exit_code == 0 and microbit.received


def test_nothing_is_flashed_through_a_port_that_cannot_be_opened(microbit, monkeypatch):
    monkeypatch.setattr(flashing, "open_link", lambda port: bridge.open_link(f"{microbit.folder}/absent"))
    result = microbit.flash(NEW)
    assert result.exit_code == 1 and "not flashed" in result.output and not microbit.received


def test_a_drive_is_matched_to_its_port(desk):
    first, second = desk.plug_microbit("COM5", "9900ab"), desk.plug_microbit("COM6", "9904cd")
    assert uploading.find_target(port="COM6").drive == uploading.find_target("microbit-v2").drive == second
    for choice, message in [
        ({}, "2 boards"),
        ({"port": "COM6", "drive": first}, "another board"),
        ({"port": "COM6", "board": "microbit-v1"}, "is a micro:bit v2"),
        ({"port": "emu://", "board": "microbit-v1"}, "--drive"),
        ({"port": "COM6", "drive": desk.folder}, "not the drive"),
    ]:
        with pytest.raises(TinymgmError, match=message):
            uploading.find_target(**choice)


def test_either_of_macoss_names_for_a_port_finds_the_board(desk):
    desk.ports.append(usb("/dev/cu.usbmodem1101", 0x2341, 0x0043))
    assert uploading.find_target(port="/dev/tty.usbmodem1101").board.name == "uno"


def test_a_board_in_maintenance_mode_is_never_written_to(desk):
    drive = desk.plug_microbit("COM5", "9906ab", mode="Bootloader")
    with pytest.raises(TinymgmError, match="maintenance"):
        uploading.find_target()
    desk.ports.clear()  # in truth it has no serial port then
    for choice in ({}, {"drive": drive}):
        with pytest.raises(TinymgmError, match="maintenance"):
            uploading.find_target(**choice)


def test_an_uno_is_found_and_a_clone_must_be_named(desk):
    with pytest.raises(TinymgmError, match="no board"):
        uploading.find_target()
    desk.ports.append(usb("COM3", 0x1A86, 0x7523))
    with pytest.raises(TinymgmError, match="--board"):
        uploading.find_target()
    assert uploading.find_target("uno").port == "COM3"
    desk.ports.append(usb("COM4", 0x2341, 0x0043))
    assert (uploading.find_target().board.name, uploading.find_target().port) == ("uno", "COM4")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize("tool", ["avrdude", "arduino-cli"])
def test_the_uploaders_own_failure_is_reported(desk, monkeypatch, tool):
    desk.ports.append(usb("COM4", 0x2341, 0x0043))
    (desk.folder / tool).write_text('#!/bin/sh\necho "not in sync: $*" >&2\nexit 1\n')
    (desk.folder / tool).chmod(0o700)
    monkeypatch.setenv("PATH", str(desk.folder))
    with pytest.raises(TinymgmError, match=f"{tool} failed.*not in sync.*COM4.*a.hex"):
        uploading.upload(desk.folder / "a.hex", uploading.find_target())


def test_avrdude_flashes_a_simulated_uno_through_its_bootloader(tmp_path):
    require("avrdude")
    require_emulator("uno")
    board, done = Uno("uno", BOOTLOADER, None), threading.Event()
    board.chip.reset_into(0x7800)
    cable, port = os.openpty()

    def run_board():
        """The chip is held until the first byte, since its bootloader waits only a second."""
        while not done.is_set():
            if select.select([cable], [], [], 0.001)[0]:
                board.send(os.read(cable, 1024))
            elif not board.now:
                continue
            board.run(0.004)
            os.write(cable, board.output)
            board.output.clear()

    thread = threading.Thread(target=run_board)
    thread.start()
    try:
        save_model(NEW, tmp_path / "model.mgm")
        options = ["--board", "uno", "--port", os.ttyname(port), "--erase"]
        result = tinymgm("flash", f"{tmp_path}/model.mgm", *options)
    finally:
        done.set()
        thread.join()
        os.close(cable), os.close(port)
    assert result.exit_code == 0 and f"hash {NEW.hash:08x}" in result.output and "no accelerometer" in result.output

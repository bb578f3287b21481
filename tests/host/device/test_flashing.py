"""Flashing against a stand-in for the board's drive, with the application loop on this computer as the board."""

import errno
import json
import lzma
import os
import select
import shutil
import sys
import tarfile
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import platformdirs
import psutil
import pytest
import serial
from intelhex import IntelHex
from msgspec.structs import replace
from serial.tools import list_ports

from tests.boards import firmware, gesture_model, made, require_emulator
from tests.commands import tinymgm
from tests.firmware.app.test_journal import worn_board
from tests.models import random_model, random_samples
from tests.simulated.uno import Uno
from tests.tools import require
from tests.wires import Bench, BoardWire, LinesWire, Wire, fail
from tinymgm import bridge
from tinymgm.device import flashing, uploading
from tinymgm.device.desktop import DesktopBoard
from tinymgm.device.teaching import teach
from tinymgm.emulators import emulate
from tinymgm.folder.inbox import waiting_clips
from tinymgm.reference import Stream
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model.file import load_model, save_model

# It speaks the protocol of the Uno's own, whose Debian build overflows the flash.
BOOTLOADER = Path("/usr/share/arduino/hardware/arduino/avr/bootloaders/atmega/ATmegaBOOT_168_atmega328.hex")
OLD, NEW = random_model(1, learnable=True, views=2), random_model(2, views=2)


def usb(device, vid, pid, serial_number=None):
    return SimpleNamespace(device=device, vid=vid, pid=pid, serial_number=serial_number, description="a board")


class Desk:
    """The ports and drives of a computer, and what each port leads to."""

    def __init__(self, folder, bench):
        self.folder, self.bench, self.ports, self.drives, self.wires = folder, bench, [], [], {}
        self.received = []

    def plug_microbit(self, device, unique_id, mode="Interface"):
        """It runs some other program, which says nothing."""
        drive = self.folder / f"drive-{device}"
        drive.mkdir()
        (drive / "DETAILS.TXT").write_text(f"# DAPLink\nUnique ID: {unique_id}   \r\nDaplink Mode: {mode}\r\n")
        self.ports.append(usb(device, 0x0D28, 0x0204, unique_id.upper()))  # as Windows gives it
        self.drives.append(SimpleNamespace(mountpoint=str(drive), fstype="FAT", device="/dev/sdb"))
        self.connect(Wire(), device)
        return drive

    def connect(self, wire, device="COM5"):
        self.wires[device], wire.port, wire.bench = wire, device, self.bench

    def partitions(self, all=False):
        """As on macOS, where psutil keeps only the mounts of a device file unless it is asked for all."""
        return [drive for drive in self.drives if all or drive.device.startswith("/dev/")]

    def flash(self, model, *options, then=None, failures=()):
        save_model(model, self.folder / "model.mgm")
        return self.run_flash([self.folder / "model.mgm", *options], then or model, failures)

    def run_flash(self, arguments, then, failures=()):
        """A board runs `then` once a file has come to its drive. The first files meet with the `failures`."""
        done, failures, self.received = threading.Event(), list(failures), []

        def interface():
            while not done.wait(0.02):
                for path in self.folder.glob("drive-*/*.hex"):
                    if path.read_text().endswith(":00000001FF\n"):
                        self.received.append(path.read_text())
                        self.connect(BoardWire(DesktopBoard(then)), path.parent.name.removeprefix("drive-"))
                        report = path.with_name("FAIL.TXT")
                        report.write_text(failures.pop(0)) if failures else report.unlink(True)
                        path.unlink()

        thread = threading.Thread(target=interface)
        thread.start()
        try:
            return tinymgm("flash", *arguments)
        finally:
            done.set()
            thread.join()

    def teach(self, samples, device="COM5"):
        with bridge.open_link(device) as link:
            teach(link, "wave", [samples])
            return link.counts()


@pytest.fixture
def desk(tmp_path, monkeypatch):
    desk, real = Desk(tmp_path, Bench(monkeypatch)), serial.serial_for_url
    monkeypatch.setattr(serial, "serial_for_url", lambda url, *a, **k: desk.wires.get(url) or real(url, *a, **k))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(list_ports, "comports", lambda: desk.ports)
    monkeypatch.setattr(psutil, "disk_partitions", desk.partitions)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")
    return desk


@pytest.fixture
def microbit(desk, monkeypatch):
    """For tests of what surrounds the build, which is not repeated."""
    firmware(None, "microbit-v1")
    desk.plug_microbit("COM5", "9901ab")
    monkeypatch.setattr(
        flashing, "build_firmware", lambda model, board, path, *_: shutil.copy(firmware(None, board), path)
    )
    return desk


@pytest.mark.parametrize(("unique_id", "board"), [("9900ab", "microbit-v1"), ("9906ab", "microbit-v2")])
def test_the_board_gets_the_hex_of_its_version(desk, unique_id, board):
    desk.ports.append(usb("COM1", 0x1234, 0x0001))
    (desk.plug_microbit("COM5", unique_id) / "FAIL.TXT").write_text("error: from an earlier day")
    expected = firmware(NEW, board).read_text()
    result = json.loads(desk.flash(NEW, "--json").stdout)
    assert result == {"board": board, "port": "COM5", "hash": f"{NEW.hash:08x}", "saved": None, "clips": 0}
    assert desk.received == [expected]


TRANSIENT, LASTING = (
    "error: The transfer timed out.\r\ntype: transient, user\r\n",
    "error: Too large.\r\ntype: user\r\n",
)


@pytest.mark.parametrize(
    ("failures", "copies", "words"),
    [([TRANSIENT], 2, "runs"), ([TRANSIENT] * 2, 2, "timed out.; type: transient"), ([LASTING], 1, "Too large.")],
)
def test_a_transient_failure_gets_one_retry_and_others_are_reported(microbit, failures, copies, words):
    result = microbit.flash(NEW, failures=failures)
    assert (result.exit_code, len(microbit.received)) == (words != "runs", copies) and words in result.output


def test_the_hash_is_checked_afterwards(microbit):
    result = microbit.flash(NEW, then=OLD)
    assert result.exit_code == 1 and f"hash {OLD.hash:08x}, not {NEW.hash:08x}" in result.output


def test_what_was_learned_is_saved_though_the_models_file_was_replaced(microbit):
    saved = []
    for seed in (0, 1):
        assert microbit.flash(OLD).exit_code == 0
        counts = microbit.teach(random_samples(seed, 200))
        saved.append((json.loads(microbit.flash(NEW, "--json").stdout)["saved"], counts))
    for path, counts in saved:
        assert load_model(path).taught_labels == ("wave",) and load_model(path).counts == counts != OLD.counts


def test_nothing_is_flashed_if_what_was_learned_cannot_be_saved(microbit, monkeypatch):
    microbit.connect(BoardWire(DesktopBoard(OLD)))
    microbit.teach(random_samples(0, 200))
    result = microbit.flash(NEW)
    assert result.exit_code == 1 and "not flashed from this computer" in result.output and not microbit.received

    with monkeypatch.context() as patch:
        patch.setattr(flashing, "write_numbered_file", lambda *_: fail(TinymgmError("the disk is full"))())
        result = microbit.flash(OLD)
    assert result.exit_code == 1 and "not flashed" in result.output and not microbit.received
    assert microbit.flash(NEW, "--erase").exit_code == 0 and microbit.received


def test_the_journal_is_fetched_first_and_nothing_is_flashed_if_that_fails(microbit):
    for options, inbox in [((), "recordings"), (("-o", "elsewhere"), "elsewhere")]:
        microbit.connect(BoardWire(worn_board()))
        assert json.loads(microbit.flash(NEW, "--json", *options).stdout)["clips"] == 4
        assert len(waiting_clips(Path(inbox))) == 4
    Path("blocked").mkdir()
    Path("blocked/inbox").write_text("a file")
    microbit.connect(BoardWire(worn_board()))
    result = microbit.flash(NEW, "-o", "blocked")
    assert result.exit_code == 1 and "not flashed" in result.output and not microbit.received


def test_lessons_follow_their_label_through_one_update_after_another_or_are_named(microbit, monkeypatch):
    def upload(path, target):
        microbit.connect(BoardWire(DesktopBoard(built[path])))

    def flash(model, *options):
        result = microbit.flash(model, *options)
        with bridge.open_link("COM5") as link:
            return result.stderr, bridge.read_taught(link, model)

    built, model = {}, gesture_model(learnable=True)
    monkeypatch.setattr(flashing, "build_firmware", lambda model, board, path, *_: built.update({path: model}))
    monkeypatch.setattr(flashing, "upload", upload)
    flash(model)
    with bridge.open_link("COM5") as link:
        teach(link, "twist", [made(["twist"] * 3)])
    for labels in [("loop", "punch"), ("jab", "loop")]:
        said, on_board = flash(replace(model, labels=labels))
        assert "follow their labels" in said and on_board.all_labels == (*labels, "twist")
        assert [each.event for each in Stream(on_board).push(made(["twist"] * 2))] == ["twist"] * 2
    assert "cannot take the board's lessons of twist" in flash(OLD)[0]
    assert [load_model(path).taught_labels for path in Path().glob("learned-*")] == [("twist",)]


def test_lessons_that_came_with_an_unknown_models_firmware_are_not_dropped_in_silence(microbit):
    microbit.connect(BoardWire(DesktopBoard(OLD)))
    taught = OLD.with_taught(["wave"], microbit.teach(random_samples(0, 200)))
    for on_board in (OLD, taught):
        microbit.connect(BoardWire(DesktopBoard(on_board)))
        result = microbit.flash(NEW)
        assert result.exit_code == 0 and ("are left out" in result.stderr) == (on_board is taught)


class HungWire(BoardWire):
    """The board answers only after a break has reset it."""

    def open(self):
        super().open()
        self.deaf_seconds = 1e9

    def send_break(self):
        self.deaf_seconds = 0


def test_a_silent_board_is_reset_and_greeted_again_and_its_silence_is_told(microbit):
    result = microbit.flash(NEW)
    assert result.exit_code == 0 and "did not answer, even after a reset, so nothing was saved" in result.stderr

    microbit.connect(BoardWire(board := DesktopBoard(OLD)))
    counts = microbit.teach(random_samples(0, 200))
    microbit.connect(HungWire(board))
    result = microbit.flash(OLD, "--json")
    assert load_model(json.loads(result.stdout)["saved"]).counts == counts and "did not answer" not in result.stderr


def test_nothing_is_flashed_through_a_port_that_cannot_be_opened(microbit):
    microbit.wires["COM5"].open = fail(serial.SerialException(errno.EBUSY, "could not open port"))
    result = microbit.flash(NEW)
    assert result.exit_code == 1 and "not flashed" in result.output and not microbit.received


def test_a_silent_board_that_was_given_a_learnable_model_needs_erase(microbit):
    assert microbit.flash(OLD).exit_code == 0
    microbit.connect(Wire())
    result = microbit.flash(NEW)
    assert result.exit_code == 1 and "--erase" in result.output and not microbit.received

    microbit.plug_microbit("COM6", "9901cd")
    assert microbit.flash(NEW, "--port", "COM6").exit_code == 0
    assert microbit.flash(NEW, "--port", "COM5", "--erase").exit_code == 0
    microbit.connect(Wire())
    assert microbit.flash(NEW, "--port", "COM5").exit_code == 0


def test_a_silent_board_that_was_taught_here_needs_erase(microbit):
    microbit.connect(BoardWire(DesktopBoard(OLD, random_samples(0, 600) // 16 + np.arange(600, dtype="i2")[:, None])))
    assert tinymgm("teach", "wave", "--countdown", 0).exit_code == 0
    microbit.connect(Wire())
    assert microbit.flash(NEW).exit_code == 1 and not microbit.received


class SpoiledWire(BoardWire):
    """Every answer is damaged in one way."""

    def __init__(self, board, spoil):
        super().__init__(board)
        self.spoil = spoil

    def incoming(self, size):
        return (answer := super().incoming(size)) and self.spoil(answer)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda answer: answer[:5] + answer[6:],
        lambda answer: bytes([answer[0], answer[1] ^ 0x80]) + answer[2:],
        lambda answer: answer[:-1],
        lambda answer: bytes(byte ^ 0x10 * (index % 3 == 0) for index, byte in enumerate(answer[:-1])) + b"\0",
    ],
)
def test_a_board_whose_answers_come_damaged_needs_erase(microbit, spoil):
    microbit.connect(SpoiledWire(DesktopBoard(OLD), spoil))
    result = microbit.flash(NEW)
    assert result.exit_code == 1 and "--erase" in result.output and not microbit.received


class EchoWire(Wire):
    echo = b""

    def write(self, data):
        self.echo += data

    def incoming(self, size):
        echo, self.echo = self.echo, b""
        return echo


@pytest.mark.parametrize(
    "wire",
    [EchoWire, lambda: LinesWire(["x:12", "y:-980"] * 999, 50), lambda: LinesWire(["\0\0\x78\0\0\x18\0"] * 999, 50)],
)
def test_a_board_with_another_program_takes_one_command(microbit, wire):
    microbit.connect(wire())
    assert microbit.flash(NEW).exit_code == 0


@pytest.mark.parametrize("kind", ["lifs", "fskit"])
def test_the_drive_is_found_as_newer_macos_mounts_it(desk, kind):
    drive = desk.plug_microbit("COM5", "9906ab")
    desk.drives[0].fstype, desk.drives[0].device = kind, "msdos://disk4/MICROBIT"
    assert uploading.find_target().drive == drive


def test_a_class_set_is_flashed_in_one_go_and_one_bad_board_stops_no_other(microbit, monkeypatch):
    built, build = [], flashing.build_firmware
    monkeypatch.setattr(flashing, "build_firmware", lambda *job: (built.append(job[1]), build(*job)))
    microbit.ports.append(usb("COM1", 0x1234, 0x0001))
    for device, unique_id in (("COM6", "9900cd"), ("COM7", "9906ef")):
        microbit.plug_microbit(device, unique_id)
    assert microbit.flash(OLD, "--all").exit_code == 0
    assert built == ["microbit-v1", "microbit-v2"] and len(microbit.received) == 3

    lessons = {device: microbit.teach(random_samples(int(device[3]), 200), device) for device in ("COM6", "COM7")}
    microbit.connect(Wire(), "COM5")
    result = microbit.flash(NEW, "--port", "COM5", "--port", "COM6", "--port", "COM7", "--json")
    assert result.exit_code == 1 and "1 of 3 boards failed" in result.stderr
    reports = map(json.loads, result.stdout.splitlines())
    assert {each["port"]: load_model(each["saved"]).counts for each in reports} == lessons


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


@pytest.mark.parametrize(("release", "same_model"), [("0.1.0", False), ("0.1.0", True), ("0.2.0", True)])
def test_the_lessons_of_a_board_with_older_firmware_are_saved(tmp_path, monkeypatch, release, same_model):
    """That release trained model.mgm, built firmware.hex of it, and wrote a store and taught.mgm after a lesson."""
    require("qemu-system-arm")
    monkeypatch.chdir(tmp_path)
    fixtures = Path(__file__).parents[2] / ("codegen/version-1" if release == "0.1.0" else "firmware/app/version-2")
    with tarfile.open(fixtures / "taught-microbit.tar.xz") as archive:
        for member in archive:
            Path(member.name).write_bytes(archive.extractfile(member).read())
    if release == "0.1.0":
        Path("store.bin").write_bytes(lzma.decompress((fixtures / "taught-store.bin.xz").read_bytes()))
    image, store = IntelHex("firmware.hex"), Path("store.bin").read_bytes()
    image.puts(2**18 - len(store), store)
    image.write_hex_file("firmware.hex")
    save_model(NEW, "new.mgm")
    drive = Desk(tmp_path, None).plug_microbit("COM5", "9901ab")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.setattr(flashing, "build_firmware", lambda *_: None)
    monkeypatch.setattr(flashing, "upload", lambda *_: fail(TinymgmError("the upload was reached"))())

    with emulate("microbit-v1", "firmware.hex") as port:
        board_hash = load_model("model.mgm").hash
        if release == "0.1.0":
            assert "flash it again, which keeps its lessons" in tinymgm("monitor", "--port", port).stderr
        if not same_model:  # This is where 0.1.0's flash kept a copy.
            Path("data/flashed").mkdir(parents=True)
            shutil.copy("model.mgm", f"data/flashed/{board_hash:08x}.mgm")
        result = tinymgm("flash", "model.mgm" if same_model else "new.mgm", "--port", port, "--drive", drive)
    assert "the upload was reached" in result.stderr
    (saved,), expected = map(load_model, tmp_path.glob("learned-*.mgm")), load_model("taught.mgm")
    assert (saved.hash, saved.taught_labels, saved.counts) == (board_hash, expected.taught_labels, expected.counts)
    assert saved.taught_labels and any(saved.counts)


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

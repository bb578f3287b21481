"""Finding the drive of a micro:bit v1.3 that still has its factory firmware, DAPLink 0234."""

from types import SimpleNamespace

import psutil
import pytest
from serial.tools import list_ports

from tinymgm.device.uploading import find_target
from tinymgm_codegen.errors import TinymgmError

FACTORY = "DAPLink Firmware - see https://mbed.com/daplink\r\nVersion: 0234\r\nBuild:   Oct 12 2015 14:53:22\r\n"


@pytest.fixture
def plug(tmp_path, monkeypatch):
    ports, mounts = [], []
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)

    def plug(device, serial, details=FACTORY, mounted=True):
        (drive := tmp_path / device).mkdir()
        (drive / "DETAILS.TXT").write_text(details)
        ports.append(SimpleNamespace(device=device, vid=0x0D28, pid=0x0204, serial_number=serial, description=""))
        mounts.extend([SimpleNamespace(mountpoint=str(drive), fstype="vfat")] * mounted)
        return drive

    return plug


def test_its_drive_is_found_among_those_of_newer_boards(plug):
    updated = plug("COM3", "99000000AA", "Unique ID: 99000000aa\r\nInterface Version: 0249")
    drive = plug("COM4", "99000000BB")
    plug("COM5", "99040000CC", "Unique ID: 99040000cc")
    for target in (find_target(port="COM4"), find_target(port="COM4", drive=drive)):
        assert (target.board.name, target.drive) == ("microbit-v1", drive)
    assert find_target(port="COM3").drive == updated
    for other in ("COM3", "COM5"):
        with pytest.raises(TinymgmError, match="another board"):
            find_target(port=other, drive=drive)


@pytest.mark.parametrize("mounted", [True, False])
def test_of_two_such_boards_neither_is_erased_on_a_guess(plug, mounted):
    drive = plug("COM4", "99000000BB")
    plug("COM5", "99000000CC", mounted=mounted)
    for given in (None, drive):
        with pytest.raises(TinymgmError, match=r"one micro:bit v1\.3 at a time"):
            find_target(port="COM5", drive=given)


def test_its_bootloaders_drive_is_refused_even_where_a_drive_has_no_name(plug):
    (drive := plug("COM4", "99000000BB")).joinpath("HELP_FAQ.HTM").touch()
    with pytest.raises(TinymgmError, match="maintenance"):
        find_target(port="COM4", drive=drive)

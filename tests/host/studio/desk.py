"""Runs the tinymgm command on a computer whose only USB port may hold a micro:bit. That board is really emu://.

Usage: desk.py DESK ARGUMENTS... The board is plugged in while DESK/sensor.csv exists, and feels the motion in it.
Its clock stands still while DESK/frozen exists.
For benchmarks, DESK/speed speeds it up, DESK/opened tells when it started, and DESK/played how many ms it has run.
"""

import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import serial
from serial.tools import list_ports

PORT, UNIQUE_ID = "COM5", "9906ab"


def pretend(desk):
    from tinymgm.device import flashing, protocol_emu

    sensor, drive, flashed = desk / "sensor.csv", desk / "drive", {"model": None}
    speed = desk / "speed"
    drive.mkdir(exist_ok=True)
    (drive / "DETAILS.TXT").write_text(f"Unique ID: {UNIQUE_ID}\n")
    port = SimpleNamespace(device=PORT, name=PORT, vid=0x0D28, pid=0x0204, serial_number=UNIQUE_ID)
    port.description = "micro:bit"

    class Cable(protocol_emu.Serial):
        def open(self):
            super().open()
            (desk / "opened").write_text(str(time.time() - (time.monotonic() - self._clock)))

        def read(self, size=1):
            if (desk / "frozen").exists():
                self._clock = time.monotonic()
            if speed.exists():
                (desk / "played.new").write_text(str(self.board.world.millis))
                (desk / "played.new").replace(desk / "played")
            if not sensor.exists():
                raise OSError("device disconnected")
            return super().read(size)

    def serial_for_url(url, *arguments, do_not_open, real=serial.serial_for_url, **options):
        if url != PORT:
            return real(url, *arguments, do_not_open=do_not_open, **options)
        cable = Cable(None, *arguments, **options)
        cable.port = f"emu://?sensor={sensor}&speed={speed.read_text() if speed.exists() else 1}"
        cable.model = flashed["model"]
        return cable

    def build_firmware(model, board, path, *_):
        flashed["built"] = model

    def upload(firmware, target):
        flashed["model"] = flashed["built"]

    list_ports.comports = lambda: [port] if sensor.exists() else []
    psutil.disk_partitions = lambda all: [SimpleNamespace(mountpoint=str(drive), fstype="vfat")]
    serial.serial_for_url, flashing.build_firmware, flashing.upload = serial_for_url, build_firmware, upload


if __name__ == "__main__":
    from tinymgm.cli import main

    pretend(Path(sys.argv[1]))
    main(sys.argv[2:])

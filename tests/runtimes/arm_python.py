"""MicroPython on QEMU's Cortex-M3."""

import socket
import subprocess
from contextlib import contextmanager

import serial

from tests.runtimes.installed import installed
from tests.tools import require

PIECE_BYTES = 1024
# This port has no disk and no clock, so files live in a dictionary, and sleeping only moves a made-up time.
_STAND_INS = """
import io, os, sys, vfs
FILES = {}
class Written(io.IOBase):
    def __init__(self, path): self.path = path; FILES[path] = b""
    def write(self, data): FILES[self.path] += data
    def __enter__(self): return self
    def __exit__(self, *error): pass
class Disk:
    def mount(self, *options): pass
    def chdir(self, path): pass
    def stat(self, path):
        if path.lstrip("/") not in FILES: raise OSError(2)
        return (0x8000, 0, 0, 0, 0, 0, len(FILES[path.lstrip("/")]), 0, 0, 0)
    def open(self, path, mode):
        return Written(path) if "w" in mode else io.BytesIO(FILES[path.lstrip("/")])
class Clock:
    now = 0
    def ticks_us(self): return self.now
    def ticks_ms(self): return self.now // 1000
    def ticks_add(self, a, b): return a + b
    def ticks_diff(self, a, b): return a - b
    def sleep_ms(self, ms): self.now += 1000 * ms
vfs.mount(Disk(), "/")
sys.modules["time"] = Clock()
"""


class Board:
    """Talks to the raw REPL, as mpremote does."""

    def __init__(self, url, monitor):
        self.url = url
        self.port = serial.serial_for_url(url, timeout=120)
        monitor.write(b"cont\n")
        self.port.read_until(b">>> ")
        monitor.write(b"\n")  # QEMU notices that the UART was switched on only when something else wakes it.
        self.port.write(b"\x01")
        self.port.read_until(b"to exit\r\n>")
        self.run(_STAND_INS)

    def start(self, script):
        self.port.write(script.encode() + b"\x04")
        assert self.port.read(2) == b"OK"

    def run(self, script):
        """What the script printed. An exception on the board is raised here as a RuntimeError."""
        self.start(script)
        printed, error = (self.port.read_until(end).removesuffix(end).decode() for end in (b"\x04", b"\x04>"))
        if error:
            raise RuntimeError(error)
        return printed.replace("\r\n", "\n")

    def put(self, name, content):
        """In pieces, since the board's heap may have no room for the whole file in hexadecimal."""
        self.run(f"import gc; FILES[{name!r}] = None; gc.collect(); FILES[{name!r}] = bytearray({len(content)})")
        for start in range(0, len(content), PIECE_BYTES):
            piece = content[start : start + PIECE_BYTES]
            self.run(f"FILES[{name!r}][{start}:{start + len(piece)}] = bytes.fromhex({piece.hex()!r})")


@contextmanager
def arm_python():
    require("qemu-system-arm")
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = ["qemu-system-arm", "-M", "mps2-an385", "-display", "none", "-monitor", "stdio", "-S", "-nic", "none"]
        command += ["-semihosting", "-kernel", installed("micropython") / "firmware.elf", "-serial", "chardev:serial"]
        command += ["-chardev", f"socket,id=serial,fd={server.fileno()},server=on,wait=on,nodelay=on"]
        process = subprocess.Popen(
            command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[server.fileno()]
        )
        try:
            yield Board(f"socket://127.0.0.1:{server.getsockname()[1]}", process.stdin)
        finally:
            process.kill()
            process.wait()

"""A board that starts with anything in its storage."""

from pathlib import Path

from tests.models import random_model
from tinymgm.device.desktop import desktop_files

RAW, SEALED, DAMAGED = range(3)


def c_files():
    model = random_model(2, classes=2, window=16, learnable=True, views=1)
    return desktop_files(model) | {"store_fuzzer.c": Path(__file__).with_suffix(".c").read_text("utf-8")}


def seeds():
    return [
        bytes([RAW]) + b"MGMS\x02\x00\xfd\xff",
        bytes([SEALED]) + b"wave".ljust(32, b"\0") + b"x" * 32 + bytes(600) + bytes(range(256)),
        bytes([DAMAGED, 8, 0, 255, 0, 4, 1]),
    ]

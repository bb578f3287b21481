"""Firmware that broadcasts, advertisements made apart from it, and Home Assistant's reading of any."""

import functools
import tempfile
import time
from pathlib import Path

import platformdirs
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from tests.boards import require_compiler
from tinymgm.device import pairing
from tinymgm_codegen.build.firmware import build_firmware

ADDRESS, KEY, HASH = "F1:22:33:44:55:66", bytes(range(16)), 0x1234ABCD
PRESSES = (
    "press",
    "double_press",
    "triple_press",
    "long_press",
    "long_double_press",
    "long_triple_press",
    "hold_press",
)
_FOLDER = tempfile.TemporaryDirectory()


@functools.cache
def broadcasting_hex(name, model):
    require_compiler(name)
    path = Path(tempfile.mkdtemp(dir=_FOLDER.name), "firmware.hex")
    build_firmware(model, name, path, broadcast=True)
    return path


@pytest.fixture(autouse=True)
def own_key_file(tmp_path, monkeypatch):
    """Keeps the tests, and the programs that they start, away from the user's keys."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data/tinymgm")


def remember(labels, key=KEY, address=ADDRESS, model_hash=HASH):
    with pairing.changing_paired_boards() as boards:
        boards[address] = pairing.PairedBoard(key.hex(), model_hash, list(labels), 100)


def objects_for(index, counter, model_hash=HASH):
    buttons = [[0x3A, (1, 2, 3, 4, 5, 6, 0x80)[index % 7] if index // 7 == button else 0] for button in range(3)]
    return bytes([0, counter % 256, 0x09, 77, *buttons[0], *buttons[1], *buttons[2], 0xF1]) + model_hash.to_bytes(
        4, "little"
    )


def pdu_of(service_data, address=ADDRESS):
    fields = bytes([2, 1, 6, 3 + len(service_data), 0x16, 0xD2, 0xFC]) + service_data
    return bytes([0x42, 6 + len(fields)]) + bytes.fromhex(address.replace(":", ""))[::-1] + fields


def sealed(objects, counter, key=KEY, address=ADDRESS):
    count = counter.to_bytes(4, "little")
    secret = AESCCM(key, 4).encrypt(bytes.fromhex(address.replace(":", "")) + b"\xd2\xfc\x45" + count, objects, None)
    return pdu_of(b"\x45" + secret[:-4] + count + secret[-4:], address)


def event(index, counter, key=KEY, address=ADDRESS, model_hash=HASH):
    return sealed(objects_for(index, counter, model_hash), counter, key, address)


def counter_of(pdu):
    return int.from_bytes(pdu[-8:-4], "little")


def home_assistants_events(frames, key):
    """The class of each event that its parser fires, from (seconds, PDU) pairs."""
    from bthome_ble import BTHomeBluetoothDeviceData
    from habluetooth import BluetoothServiceInfoBleak

    parser, classes, started = BTHomeBluetoothDeviceData(bindkey=key), [], time.monotonic()
    for seconds, pdu in frames:
        assert pdu[:2] == bytes([0x42, len(pdu) - 2]) and pdu[8:15] == bytes([2, 1, 6, len(pdu) - 12, 0x16, 0xD2, 0xFC])
        address, data = pdu[7:1:-1].hex(":").upper(), {"0000fcd2-0000-1000-8000-00805f9b34fb": pdu[15:]}
        heard = BluetoothServiceInfoBleak(
            address, address, -60, {}, data, [], "test", None, None, False, started + seconds, None
        )
        for fired in parser.update(heard).events.values():
            classes.append(
                7 * (int(fired.device_key.key.removeprefix("button_")) - 1) + PRESSES.index(fired.event_type)
            )
    return classes

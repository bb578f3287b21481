"""Lets pyserial open emu://?model=FILE&sensor=RECORDING&store=FILE&speed=N as a port. Every setting is optional."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import serial

from tinymgm.device.desktop import JOURNAL_SIZE, DesktopBoard
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.files import locked, write_file
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.file import load_model
from tinymgm_codegen.targets.application import GYROSCOPE_CHANNELS

_SETTINGS = ("model", "sensor", "store", "speed")
_MOST_SPEED = 100
_MOST_SENSOR_HZ = 4000
_LONGEST_LEAP_MS = 1000
_POLL_SECONDS = 0.001
_LAST_CLIP_MS = 2000
STORE_WAIT_SECONDS = 20
# A store's file holds the store and then, once it has been used, the journal and this.
_JOURNAL_TAG = b"tinymgm journal"


class Serial(serial.SerialBase):
    """The serial port of an emu:// board. Each time that it is opened, the board starts as if just switched on."""

    model: Model | None = None  # the model that the board runs if the URL names none

    def open(self) -> None:
        settings = _settings(self.port)
        model = load_model(Path(settings["model"])) if "model" in settings else self.model
        self._speed = _speed(settings.get("speed", "1"))
        self._store = Path(settings["store"]) if "store" in settings else None
        samples, rate_hz = _sensor(Path(settings["sensor"])) if "sensor" in settings else (None, 50.0)
        with ExitStack() as stack:
            try:
                if self._store:  # Each command writes the whole store back, so two at once would undo lessons.
                    stack.enter_context(locked(self._store, STORE_WAIT_SECONDS))
            except TimeoutError as error:
                busy = "another command is using this emu:// board; stop it, and try again"
                raise TinymgmError(f"{self._store}: {busy}") from error
            store, journal = _stored(self._store, model) if self._store and self._store.exists() else (None, None)
            self.board = DesktopBoard(model, samples, rate_hz, store, journal)
            self._store_lock = stack.pop_all()
        self._stored = self._content()
        self._sent = bytearray()
        self._clock = time.monotonic()
        self.is_open = True

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            # With its sensor silent, the board ends the clips that are waiting for more samples.
            self.board.world.sample_count = 0
            self.board.run(_LAST_CLIP_MS)
            self.board.close()
            with self._store_lock:
                if self._store and self._content() != self._stored:
                    write_file(self._store, self._content())

    def _content(self) -> bytes:
        journal = self.board.journal
        return bytes(self.board.storage + (journal + _JOURNAL_TAG if journal.strip(b"\xff") else b""))

    def write(self, data: bytes) -> int:
        self._require_open()
        self._sent += self.board.run(received=bytes(data))
        return len(data)

    def read(self, size: int = 1) -> bytes:
        timeout = serial.serialutil.Timeout(self.timeout)
        while self.in_waiting < size and not timeout.expired():
            time.sleep(_POLL_SECONDS)
        data = bytes(self._sent[:size])
        del self._sent[:size]
        return data

    @property
    def in_waiting(self) -> int:
        """How many bytes are ready. The board's time passes only in this call, so a busy host misses nothing."""
        self._require_open()
        if not self._sent:
            elapsed = int((time.monotonic() - self._clock) * 1000 * self._speed)
            self._clock += elapsed / 1000 / self._speed
            self._sent += self.board.run(min(elapsed, _LONGEST_LEAP_MS))
        return len(self._sent)

    def reset_input_buffer(self) -> None:
        self._sent.clear()

    def _require_open(self) -> None:
        if not self.is_open:
            raise serial.PortNotOpenError()

    def _no_wires(self) -> None:
        """Does nothing, since an emulated port has no baud rate, no output buffer and no control lines."""

    _reconfigure_port = reset_output_buffer = _update_dtr_state = _update_rts_state = _update_break_state = _no_wires


def _settings(url: str) -> dict[str, str]:
    """The URL's settings, by name. They hold file names, so a + stays a +, and is not a space as in a web form."""
    parts = [part.partition("=") for part in url[len("emu://") :].removeprefix("?").split("&") if part]
    if not all(name in _SETTINGS and value for name, _, value in parts):
        raise InputError(f"{url}: write it as emu://?model=FILE&sensor=RECORDING&store=FILE&speed=N, or with fewer")
    return {name: unquote(value) for name, _, value in parts}


def _speed(text: str) -> int:
    if text not in map(str, range(1, _MOST_SPEED + 1)):
        raise InputError(f"the speed of emu:// must be a whole number from 1 to {_MOST_SPEED}, not {text}")
    return int(text)


def _stored(path: Path, model: Model | None) -> tuple[bytes | None, bytes | None]:
    """Raises if the file holds anything that a save would overwrite, such as the lessons of another model.

    The journal suits any model, and a model that does not learn leaves the store as it is.
    """
    store, journal = path.read_bytes(), None
    if store.endswith(_JOURNAL_TAG) and (start := len(store) - len(_JOURNAL_TAG) - JOURNAL_SIZE) >= 0:
        store, journal = store[:start], store[start : start + JOURNAL_SIZE]
    if not store or (journal and b"MGMS" not in store):
        return None, journal
    if b"MGMS" not in store:
        raise InputError(f"{path}: is not the store of an emu:// board; name a new file")
    if model and model.learns and model.hash.to_bytes(4, "little") not in store:
        raise InputError(
            f"{path}: holds the lessons of another model; name a new file, after saving them with: "
            "tinymgm teach --model THAT_MODEL --save FILE"
        )
    return store, journal


def _sensor(path: Path) -> tuple[np.ndarray, float]:
    """The samples to play, and their rate. A gyroscope is included if every recording has one, in a known unit."""
    from tinymgm.reading import read  # It is slow to import, and a board without a sensor does not need it.

    try:
        recordings = read(path)
    except InputError as error:
        raise InputError(f"{error} (emu:// reads this file as its sensor, with no options)") from None
    rate_hz = recordings[0].rate_hz
    alike = all(each.samples.shape[1] == 3 and abs(each.rate_hz / rate_hz - 1) < 0.01 for each in recordings)
    if not alike or rate_hz > _MOST_SENSOR_HZ:
        raise InputError(f"{path}: the sensor of emu:// plays x, y and z at one rate of up to {_MOST_SENSOR_HZ} Hz")
    with suppress(InputError):
        wider = read(path, channels=6)
        if all(each.channels[3:] == GYROSCOPE_CHANNELS for each in wider):
            recordings = wider
    return to_int16(np.concatenate([each.samples for each in recordings])), rate_hz

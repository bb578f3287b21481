"""Receiving the samples and decisions that a board sends live from its own sensor."""

import struct
import time

from tinymgm.device import protocol
from tinymgm.device.frames import Message
from tinymgm.device.link import Link
from tinymgm.device.protocol import BoardDecision, Kind, LiveSample, Sensor
from tinymgm.device.source import LiveSource, Sample
from tinymgm_codegen.errors import InputError, TinymgmError

MOST_RATE_HZ = 400  # The line has room for 500 samples a second, and needs some for answers and decisions.
_RENEW_SECONDS = 0.5
_NEAR_MISS = struct.Struct("<IBB")
_PAUSE_SECONDS = 0.5
_FAULTS: dict[int, str] = {
    Sensor.MISSING: "the board has no sensor that answers; check its wiring "
    "(for emu://, add ?sensor=RECORDING; in your own firmware, call mgm_link_report_sample)",
    Sensor.SILENT: "the board's sensor has stopped giving samples; check its wiring",
    Sensor.UNSUITED: "the board's model takes channels that its sensor does not measure; "
    "feed it recordings, or flash another model",
}


def _elapsed_ms(earlier: int, later: int) -> int:
    """The milliseconds between two readings of a board's clock, which wraps at 32 bits.

    The result may be a little below zero, since the times of samples that waited in the sensor's buffer are estimates.
    """
    return (later - earlier + 2**31) % 2**32 - 2**31


class Listener(LiveSource):
    def __init__(
        self, link: Link, channels: int | None = None, rate_hz: float | None = None, sensitivity: int | None = None
    ) -> None:
        """Start listening. `channels` is 3 for acceleration, 6 to add the gyroscope, or None for those of the model.

        At another rate than its model's, a board decides nothing. It takes back its own rate and sensitivity when the
        host leaves.
        """
        super().__init__(link.name, rate_hz or link.status.rate_millihz / 1000)
        self.link, millihz = link, round(1000 * (rate_hz or 0))
        if sensitivity is not None and link.status.version < 3:
            raise TinymgmError(f"{self.name}: the board's firmware is too old to take a sensitivity; flash it again")
        if rate_hz and millihz != link.status.rate_millihz and not 1 <= rate_hz <= MOST_RATE_HZ:
            raise InputError(f"{self.name}: a board records at 1 to {MOST_RATE_HZ} Hz; give a --rate in that range")
        self._wishes = struct.pack("<BI", protocol.OWN_SENSITIVITY if sensitivity is None else sensitivity, millihz)
        # What the latest poll received, as pairs of (the board's number for the deciding sample, the decision).
        self.decisions: list[tuple[int, BoardDecision]] = []
        self.near_misses: list[tuple[int, int, int]] = []  # likewise, as (sample's number, class, confidence)
        self._latest: tuple[int, int] | None = None  # the latest sample's number and time in ms, as the board gave them
        self._place, self._seconds = 0, 0.0
        # A decision may take several messages. For the one now arriving: its sample's number, and its bytes so far.
        self._parts: tuple[bytes, bytes] = (b"", b"")
        if millihz not in (0, link.status.rate_millihz):
            self._renew()  # The board changes its rate after it has answered.
        link.session.live_messages()  # Drop any messages that were meant for an earlier listener.
        self._renew()
        if link.status.sensor in (Sensor.MISSING, Sensor.UNSUITED):
            raise TinymgmError(f"{self.name}: {self.fault}")
        if millihz not in (0, link.status.rate_millihz):
            raise TinymgmError(
                f"{self.name}: the board cannot record at {rate_hz:g} Hz; "
                f"give a lower --rate, or none for its {link.status.rate_millihz / 1000:g} Hz"
            )
        self.channels = channels or len(link.description.signal.channels)
        if self.channels > link.status.channels:
            raise TinymgmError(
                f"{self.name}: the board sends no gyroscope's values; "
                "if it has a gyroscope, flash a recorder (tinymgm flash), and otherwise take 3 channels"
            )

    @property
    def fault(self) -> str | None:
        return _FAULTS.get(self.link.status.sensor)

    def poll(self) -> list[Sample]:
        # A board stops sending if it hears no request for a while, so LISTEN is repeated. The wait is timed by the
        # board's clock as well as the host's, since emu:// can run faster than real time.
        if max(time.monotonic() - self._renewed[0], self._seconds - self._renewed[1]) > _RENEW_SECONDS:
            self._renew()
        samples, self.decisions, self.near_misses = [], [], []
        for message in self.link.session.live_messages():
            if message.kind == Kind.LIVE_DECISION:
                self._add_part(message)
            elif message.kind == Kind.LIVE_NEAR_MISS:
                self.near_misses += [_NEAR_MISS.unpack(message.body)] if len(message.body) == _NEAR_MISS.size else []
            elif (live := protocol.unpack_live_sample(message.body)) and len(live.values) >= self.channels:
                samples.append(self._sample(live))
        return samples

    def place_of(self, number: int) -> int:
        """A recent sample's place (its position in the stream, counting lost ones), from the board's number for it."""
        return self._place + number - self._latest[0] if self._latest else 0

    def _renew(self) -> None:
        """Ask the board again to send live messages. Its answer also tells of a sensor's fault, or of a restart."""
        self.link.command(Kind.LISTEN, self._wishes)
        self._renewed = time.monotonic(), self._seconds

    def _sample(self, live: LiveSample) -> Sample:
        number, millis, values, after_overrun = live
        if self._latest:
            steps, seconds = (number - self._latest[0]) % 2**32, _elapsed_ms(self._latest[1], millis) / 1000
            rate_hz = self.link.status.rate_millihz / 1000
            # Samples that the board itself missed leave no gap in its numbers, so they are counted from the time.
            if after_overrun or seconds > 2 * steps / rate_hz + _PAUSE_SECONDS:
                steps = max(steps, round(seconds * rate_hz))
            self._place += steps
            self._seconds += seconds
        self._latest = number, millis
        self.meter.add(self._seconds, self._place)
        return self._place, values[: self.channels]

    def _add_part(self, message: Message) -> None:
        number, chunk = message.body[:4], message.body[4:]
        start = self._parts[1] if self._parts[0] == number else b""
        if len(start) == message.sequence * protocol.CHUNK:
            self._parts = number, start + chunk
            if len(start + chunk) == protocol.decision_size(self.link.status):
                self.decisions.append((int.from_bytes(number, "little"), protocol.unpack_decision(start + chunk)))

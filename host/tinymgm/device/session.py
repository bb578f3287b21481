"""One request at a time over an unreliable line, each sent again until it is answered or the time is up."""

import time
from contextlib import suppress

import serial

from tinymgm.device.frames import Decoder, Message, encode
from tinymgm.device.protocol import Kind, Refusal
from tinymgm_codegen.errors import TinymgmError

# How long to wait for a silent board. An Uno restarts when its port is opened, and hears nothing for 2 s.
GIVE_UP_SECONDS = 6.0
PATIENCE_SECONDS = 0.25
# A very noisy line would crawl on for hours. So each damaged try at a request adds one to a tally, each answer takes
# _BEARABLE_TRIES off it, and the session gives up when the tally reaches _MOST_EXCESS_TRIES.
_BEARABLE_TRIES = 20
_MOST_EXCESS_TRIES = 400
_MOST_PATIENCE_SECONDS = 2.0
_POLL_SECONDS = 0.0002
_OVERHEARD_BYTES = 2**16
_LIVE_KINDS = (Kind.LIVE_SAMPLE, Kind.LIVE_DECISION, Kind.LIVE_NEAR_MISS)


class LinkError(TinymgmError):
    """The link failed, which says nothing about the model."""


class NoAnswerError(LinkError):
    pass


class RefusedError(LinkError):
    pass


class Session:
    def __init__(self, port: serial.SerialBase) -> None:
        self.port = port
        self.name: str = port.port
        self.retries = 0
        self.greeted = False
        self.overheard = b""  # the bytes received up to the first answer, which show what else the board may be running
        self._live: list[Message] = []
        self._decoder = Decoder()
        self._sequence = 0
        self._round_trip = 0.01
        self._answer_seconds = 0.0  # how long the latest request took, from its first sending
        self._excess_tries = 0
        self._lossy = False

    def request(
        self, kind: Kind, body: bytes = b"", *, patience: float = PATIENCE_SECONDS, limit: float | None = None
    ) -> bytes:
        """Send a request until it is answered, and return the answer's body.

        `patience` is the seconds to wait before sending it again, and `limit` the seconds after which to give up.
        """
        self._sequence = (self._sequence + 1) % 256
        frame = encode(Message(kind, self._sequence, body))
        started = time.monotonic()
        deadline = started + (limit or GIVE_UP_SECONDS + patience)
        damaged = False
        while time.monotonic() < deadline and self._excess_tries < _MOST_EXCESS_TRIES:
            self._write(frame)
            answer, damage = self._await_answer(self._usual_patience() if patience == PATIENCE_SECONDS else patience)
            if answer:
                self._answer_seconds = time.monotonic() - started
                self._excess_tries = max(0, self._excess_tries - _BEARABLE_TRIES)
                return self._accepted(answer, kind)
            if damage and self.greeted:
                self._lossy = damaged = True
                self._excess_tries += 1
            self.retries += 1
        raise NoAnswerError(f"{self.name}: {self._failure(damaged)}")

    def live_messages(self) -> list[Message]:
        """What the board has sent unasked since the last call."""
        self._receive()
        messages, self._live = self._live, []
        return messages

    def read(self) -> bytes:
        try:
            return self.port.read(2**16)
        except OSError as error:
            raise self._unplugged(error) from error

    def reset_board(self) -> None:
        """Restart a micro:bit, whose USB chip does that at a break on the line. Other boards ignore it."""
        with suppress(OSError):  # Some ports cannot send a break.
            self.port.send_break()

    def _usual_patience(self) -> float:
        # On a line that has damaged frames before, silence more likely means a lost frame than a busy board.
        if self._lossy:
            return min(PATIENCE_SECONDS, 0.02 + 6 * self._round_trip)
        # Wait longer for a slow board, such as an emulated one. It answers every repeated request too, so each
        # repeat would put it further behind.
        return min(max(PATIENCE_SECONDS, 2 * self._answer_seconds), _MOST_PATIENCE_SECONDS)

    def _write(self, frame: bytes) -> None:
        try:
            self.port.write(frame)
        except serial.SerialTimeoutException as error:
            raise LinkError(f"{self.name}: the link failed: the board takes no bytes; reset it") from error
        except OSError as error:
            raise self._unplugged(error) from error

    def _unplugged(self, error: OSError) -> LinkError:
        return LinkError(f"{self.name}: the board was unplugged or its port closed ({error}); connect it again")

    def _receive(self) -> list[Message | None]:
        received = self.read()
        if not self.greeted:
            self.overheard = (self.overheard + received)[-_OVERHEARD_BYTES:]
        messages = self._decoder.decode(received)
        self._live += [each for each in messages if each and each.kind in _LIVE_KINDS]
        return messages

    def _await_answer(self, patience: float) -> tuple[Message | None, bool]:
        sent = time.monotonic()
        until, damaged = sent + patience, False
        while True:
            now = time.monotonic()
            for message in self._receive():
                if message is None or message.kind == Kind.SEND_AGAIN:
                    # The request is sent again after a short wait, in which the rest of a broken frame can arrive.
                    until, damaged = min(until, now + 2 * self._round_trip + 0.001), True
                elif message.kind in (Kind.ANSWER, Kind.REFUSAL) and message.sequence == self._sequence:
                    self._round_trip += (min(now - sent, 0.05) - self._round_trip) / 8
                    return message, damaged
            if now > until:
                return None, damaged
            time.sleep(_POLL_SECONDS + (now - sent) / 16)

    def _accepted(self, answer: Message, kind: Kind) -> bytes:
        self.greeted = True
        if answer.kind == Kind.ANSWER:
            return answer.body
        if answer.body == bytes([Refusal.NOT_GREETED]):
            raise LinkError(f"{self.name}: the board was reset in mid-stream; check its cable and power, and try again")
        if answer.body == bytes([Refusal.NOT_FED]):
            raise LinkError(f"{self.name}: the link paused so long that the board went back to its sensor; try again")
        raise RefusedError(f"{self.name}: the board refused the request {kind.name}; flash it again: tinymgm flash")

    def _failure(self, damaged: bool) -> str:
        if self.greeted and damaged:
            return "the link failed: too many bytes are lost or damaged; try another cable or USB port"
        if self.greeted:
            return "the link failed: the board stopped answering; if it was not unplugged, reset it"
        if self.overheard:
            return (
                "the link failed: bytes come, but no greeting from tinymgm's firmware; "
                "flash it (tinymgm flash), or check the cable and --port"
            )
        return "no answer from a board; check --port, and that the board was flashed (tinymgm flash)"

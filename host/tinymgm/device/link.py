"""A board that runs tinymgm's firmware, and what can be asked of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import msgspec
import numpy as np

from tinymgm.device import protocol
from tinymgm.device.frames import MAX_BODY
from tinymgm.device.ports import find_port, open_port
from tinymgm.device.protocol import BoardDecision, Kind, Status
from tinymgm.device.session import PATIENCE_SECONDS, LinkError, RefusedError, Session
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.limits import MAX_LABEL_BYTES, MAX_MODEL_BYTES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import Description, describe
from tinymgm_codegen.model.decider import AS_TRAINED

_SAVE_SECONDS = 5.0
_OWN_REQUEST_SECONDS = 1.0  # The board may have to finish a clip first.


class Link:
    """A connection to a board. Use it in a `with`, at whose end the board goes back to classifying its own sensor."""

    def __init__(self, session: Session, oldest: int = 2) -> None:
        """`oldest` may be 1 only to read what a board was taught, which every version of the link does alike."""
        self.session = session
        self.name = session.name
        self._held = False
        self.command(Kind.HELLO)
        if self.status.version < oldest:
            raise TinymgmError(
                f"{self.name}: the board's firmware is from tinymgm 0.1; flash it again, which keeps its lessons"
            )

    def __enter__(self) -> "Link":
        return self

    def __exit__(self, *exception: object) -> None:
        # HELLO also says goodbye. A board that misses it goes back to its sensor by itself after 15 s.
        with suppress(LinkError):
            self.session.request(Kind.HELLO, limit=2 * PATIENCE_SECONDS)

    def command(self, kind: Kind, body: bytes = b"", patience: float = PATIENCE_SECONDS) -> None:
        """Send a request that the board answers with its status, and keep that answer in `status`."""
        answer = self.session.request(kind, body, patience=patience)
        if answer and answer[0] > protocol.VERSION:
            raise LinkError(
                f"{self.name}: the board speaks version {answer[0]} of the protocol, "
                f"and this tinymgm only knows up to {protocol.VERSION}; update tinymgm"
            )
        if not (status := protocol.unpack_status(answer)):
            raise self._broken()
        self.status: Status = status
        self._held = kind >= Kind.RESET

    def offers(self, kind: Kind, body: bytes = b"") -> bytes | None:
        """The answer to a request that not all firmware knows, or None if this board's does not."""
        if self.status.version < 3:
            return None
        try:
            self.hold()
            return self.session.request(kind, body, patience=_OWN_REQUEST_SECONDS)
        except RefusedError:
            return None

    def require_model(self, model: Model | None = None) -> None:
        """Raise unless the board holds this model, or any model if none is given."""
        way = "emu://?model=FILE" if self.name.startswith("emu://") else "tinymgm flash MODEL, or in your own firmware"
        if not self.status.model_hash:
            raise TinymgmError(f"{self.name}: the board holds no model; give it one with: {way}")
        if model and self.status.model_hash != model.hash:
            raise TinymgmError(
                f"{self.name}: the board holds another model (hash {self.status.model_hash:08x}, "
                f"not {model.hash:08x}); give it this one with: {way}"
            )

    @cached_property
    def description(self) -> Description:
        if not self.status.model_hash:
            return describe(None)
        try:
            return msgspec.json.decode(self._read(Kind.READ_DESCRIPTION, 2**20), type=Description)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise LinkError(f"{self.name}: the board's firmware is damaged ({error}); flash it again") from error

    def labels(self) -> list[str]:
        """The labels in order of class number: first the trained classes, and then the taught ones."""
        texts = (self._read(Kind.READ_LABEL, MAX_LABEL_BYTES, bytes([index])) for index in range(self.status.classes))
        return [text.decode(errors="replace") for text in texts]

    def reset(self, sensitivity: int = AS_TRAINED) -> None:
        """Have the board ignore its sensor and start a new stream, for the host to feed. What was taught stays."""
        self.command(Kind.RESET, bytes([sensitivity]))
        self._previous: np.ndarray | int = 0
        self._fed = 0

    def hold(self) -> None:
        if not self._held:
            self.reset()

    def feed(
        self, samples: np.ndarray, lesson: int | None = None, stops: Iterable[int] = ()
    ) -> Iterator[tuple[int, BoardDecision]]:
        """Send int16 samples, and yield (samples since the reset, decision) for each decision that the board makes.

        If `lesson` is a class's number, the samples are taught to that class too. At a decision the board drops the
        rest of the message, which must be sent again. To avoid that, give as `stops` the sample counts, since the
        reset, at which decisions are due: a message then ends at each.
        """
        self.hold()
        kind, prefix = (Kind.FEED, b"") if lesson is None else (Kind.LEARN, bytes([lesson]))
        channels, first = samples.shape[1], self._fed
        steps, sent = np.diff(samples, axis=0, prepend=self._previous).astype(np.int16).ravel(), 0
        for end in sorted({*(channels * (stop - first) for stop in stops), len(steps)}):
            while due := steps[sent:end][:MAX_BODY].tolist():
                answer = self.session.request(kind, prefix + protocol.pack_steps(due, MAX_BODY - len(prefix)))
                self.expect(bool(answer and answer[0]))
                sent += answer[0]
                if len(answer) > 1:
                    yield first + sent // channels, self._decision(answer[1:])
        self._previous, self._fed = samples[-1:] if len(samples) else self._previous, first + len(samples)

    def finish(self) -> BoardDecision:
        """The decision on all the samples since the reset."""
        return self._decision(self.session.request(Kind.FINISH))

    def counts(self) -> bytes:
        self.hold()
        return self._read(Kind.READ_COUNTS, MAX_MODEL_BYTES)

    def add_class(self, label: str) -> int:
        self.hold()
        index = self.status.classes
        self.command(Kind.ADD_CLASS, bytes([index]) + label.encode())
        return index

    def forget(self, index: int) -> None:
        self.hold()
        self.command(Kind.FORGET, bytes([index]))

    def save(self) -> None:
        """Have the board store what it was taught. `status.store` then says how that went."""
        self.hold()
        self.command(Kind.SAVE, patience=_SAVE_SECONDS)

    def _decision(self, start: bytes) -> BoardDecision:
        size = protocol.decision_size(self.status)
        content = self._read(Kind.READ_DECISION, size, start=start)
        self.expect(len(content) == size)
        return protocol.unpack_decision(content)

    def _read(self, kind: Kind, most: int, prefix: bytes = b"", start: bytes = b"") -> bytes:
        content = bytearray(start)
        while len(content) < most:
            chunk = self.session.request(kind, prefix + len(content).to_bytes(4, "little"))
            content += chunk
            if len(chunk) < protocol.CHUNK:
                break
        return bytes(content)

    def expect(self, well_formed: bool) -> None:
        if not well_formed:
            raise self._broken()

    def _broken(self) -> LinkError:
        return LinkError(f"{self.name}: the link failed: the board's answer breaks the protocol; flash it again")


@contextmanager
def open_link(port: str | None, model: Model | None = None) -> Iterator[Link]:
    """Connect to the board on `port`, or to the one that is plugged in. An emu:// that names no model runs `model`."""
    with open_port(port or find_port(), model) as opened, Link(Session(opened)) as link:
        yield link

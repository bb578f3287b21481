"""A host that lives in a simulated board's time, so that no test depends on this computer's speed."""

import numpy as np

from tinymgm.device import protocol
from tinymgm.device.frames import Decoder, Message, encode
from tinymgm.device.protocol import Kind


class Host:
    def __init__(self, board):
        """Asks for live samples while the board is still starting, and so gets them all."""
        self.board, self.sequence = board, 0
        board.run(0.005)
        self.send(Kind.HELLO)
        self.send(Kind.LISTEN)

    def send(self, kind, body=b""):
        self.sequence = (self.sequence + 1) % 256
        self.board.send(encode(Message(kind, self.sequence, body)))

    def heard(self, kind):
        messages = Decoder().decode(bytes(self.board.output))
        assert None not in messages
        return [message for message in messages if message.kind == kind]

    def ask(self, kind, body=b""):
        self.send(kind, body)
        for _ in range(100):
            self.board.run(0.02)
            if (answers := self.heard(Kind.ANSWER)) and answers[-1].sequence == self.sequence:
                return answers[-1].body
        raise AssertionError(f"no answer to {kind.name}")

    def status(self):
        return protocol.Status(*protocol.STATUS.unpack(self.ask(Kind.LISTEN)))

    def listen(self, seconds):
        end = self.board.now + seconds * 1e6
        while self.board.now < end:
            self.status()
            self.board.run(min(5, (end - self.board.now) / 1e6))

    def live(self):
        """Rows of number, milliseconds, x, y, z and overrun."""
        rows = [protocol.LIVE_SAMPLE.unpack(message.body) for message in self.heard(Kind.LIVE_SAMPLE)]
        return np.array(rows, int).reshape(-1, 6)

    def samples(self):
        return self.live()[:, 2:5].astype(np.int16)

    def decisions(self):
        """By the number of their sample."""
        parts = {}
        for message in self.heard(Kind.LIVE_DECISION):
            number = int.from_bytes(message.body[:4], "little")
            parts[number] = parts.get(number, b"") + message.body[4:]
        return {number: protocol.unpack_decision(content) for number, content in parts.items()}

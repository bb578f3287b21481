"""A host that lives in a simulated board's time, so that no test depends on this computer's speed."""

import numpy as np

from tinymgm.device import protocol
from tinymgm.device.frames import Decoder, Message, encode
from tinymgm.device.protocol import Kind


class Host:
    def __init__(self, board):
        """Asks for live samples while the board is still starting, and so gets them all."""
        self.board, self.sequence = board, 0
        self.decoder, self.decoded, self.messages = Decoder(), 0, []
        board.run(0.005)
        self.send(Kind.HELLO)
        self.send(Kind.LISTEN)

    def send(self, kind, body=b""):
        self.sequence = (self.sequence + 1) % 256
        self.board.send(encode(Message(kind, self.sequence, body)))

    def heard(self, kind):
        self.messages += self.decoder.decode(bytes(self.board.output[self.decoded :]))
        self.decoded = len(self.board.output)
        assert None not in self.messages
        return [message for message in self.messages if message.kind == kind]

    def ask(self, kind, body=b""):
        """As the real host does, it sends a request again after a quarter of a second without an answer."""
        self.send(kind, body)
        for step in range(1, 200):
            self.board.run(0.02)
            if step % 12 == 0:
                self.board.send(encode(Message(kind, self.sequence, body)))
            if (answers := self.heard(Kind.ANSWER)) and answers[-1].sequence == self.sequence:
                return answers[-1].body
        raise AssertionError(f"no answer to {kind.name}")

    def status(self):
        return protocol.unpack_status(self.ask(Kind.LISTEN))

    def listen(self, seconds):
        end = self.board.now + seconds * 1e6
        while self.board.now < end:
            self.status()
            self.board.run(min(5, (end - self.board.now) / 1e6))

    def live(self):
        return [protocol.unpack_live_sample(message.body) for message in self.heard(Kind.LIVE_SAMPLE)]

    def samples(self):
        return np.array([sample.values for sample in self.live()], np.int16)

    def decisions(self):
        """By the number of their sample."""
        parts = {}
        for message in self.heard(Kind.LIVE_DECISION):
            number = int.from_bytes(message.body[:4], "little")
            parts[number] = parts.get(number, b"") + message.body[4:]
        return {number: protocol.unpack_decision(content) for number, content in parts.items()}

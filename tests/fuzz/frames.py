"""The host's frame decoder, and its readers of the bodies that a board sends."""

from tinymgm.device import protocol
from tinymgm.device.frames import MAX_BODY, Decoder, Message, encode


def seeds():
    return [encode(Message(0x80, size, bytes(range(size)))) * 2 for size in (0, 1, 16, MAX_BODY)]


def fuzz(data):
    messages = Decoder().decode(data)
    assert all(encode(message) in data for message in messages if message)

    decoder, step = Decoder(), 1 + len(data) % 70
    pieces = [decoder.decode(data[start : start + step]) for start in range(0, len(data), step)]
    assert [message for piece in pieces for message in piece] == messages

    status = protocol.unpack_status(data)
    assert status is None or status.version == data[0]
    live = protocol.unpack_live_sample(data)
    assert live is None or len(live.values) in (3, 6)
    if len(data) >= 4 and len(data) % 2:  # The link has checked the size before it unpacks a decision.
        assert len(protocol.unpack_decision(data).scores) == len(data) // 4 - 1

    good = Message(0x80, len(data) % 256, data[:MAX_BODY])
    assert decoder.decode(b"\0" + encode(good))[-1] == good

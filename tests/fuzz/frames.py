"""The host's frame decoder."""

from tinymgm.device.frames import MAX_BODY, Decoder, Message, encode


def seeds():
    return [encode(Message(0x80, size, bytes(range(size)))) * 2 for size in (0, 1, 16, MAX_BODY)]


def fuzz(data):
    messages = Decoder().decode(data)
    assert all(encode(message) in data for message in messages if message)

    decoder, step = Decoder(), 1 + len(data) % 70
    pieces = [decoder.decode(data[start : start + step]) for start in range(0, len(data), step)]
    assert [message for piece in pieces for message in piece] == messages

    good = Message(0x80, len(data) % 256, data[:MAX_BODY])
    assert decoder.decode(b"\0" + encode(good))[-1] == good

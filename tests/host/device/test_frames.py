import random
import struct

import pytest

from tinymgm.device import protocol
from tinymgm.device.desktop import DesktopBoard
from tinymgm.device.frames import MAX_BODY, Decoder, Message, encode
from tinymgm.device.protocol import Kind, Refusal, pack_steps


def answers(board, frame):
    return Decoder().decode(board.run(received=frame))


def test_the_greeting_has_the_documented_bytes():
    hello = encode(Message(Kind.HELLO, 1))
    assert hello.hex(" ") == "07 01 01 28 13 c5 2f 00"
    (answer,) = answers(DesktopBoard(None), hello)
    assert answer == Message(Kind.ANSWER, 1, bytes.fromhex("03 00000000 00 00 00 02 01 50c30000 ff7f 03"))


def test_no_single_fault_passes_either_decoder():
    frame = encode(Message(Kind.HELLO, 9, random.Random(0).randbytes(MAX_BODY - 2) + b"\0\0"))
    assert len(frame) == 63
    board = DesktopBoard(None)
    for at in range(len(frame) - 1):
        for put in (b"", frame[at : at + 1] * 2, *(bytes([frame[at] ^ 1 << bit]) for bit in range(8))):
            spoiled = frame[:at] + put + frame[at + 1 :]
            assert set(Decoder().decode(spoiled)) == {None}
            assert {answer.kind for answer in answers(board, spoiled)} == {Kind.SEND_AGAIN}
    assert answers(board, frame)[0].kind == Kind.ANSWER


@pytest.mark.parametrize(("greet", "reason"), [(False, Refusal.NOT_GREETED), (True, Refusal.NOT_FED)])
def test_samples_out_of_turn_are_refused(greet, reason):
    board = DesktopBoard(None)
    if greet:
        answers(board, encode(Message(Kind.HELLO, 1)))
    assert answers(board, encode(Message(Kind.FEED, 2, b"\x08abc"))) == [Message(Kind.REFUSAL, 2, bytes([reason]))]


def test_steps_take_the_narrowest_width():
    assert pack_steps([-128, 127], MAX_BODY) == bytes([8, 0, 255])
    assert pack_steps([1, -2, 300], MAX_BODY).hex(" ") == "0a 01 fa c7 32"
    assert pack_steps([-32768] * 99, MAX_BODY) == bytes([16]) + bytes(54)


def test_repetitions_pass_65_535_and_version_2_is_still_read():
    start = struct.pack("<bbHiB", 1, -1, 5, -7, 88)
    assert protocol.unpack_decision(start) == (1, -1, 5, (-7,), 88)
    assert protocol.unpack_decision(start + b"\2\0").repetitions == 2 * 65_536 + 5

"""The constants of the serial link. The host uses them as they are, and mgm_protocol.h is generated from them."""

from enum import IntEnum

VERSION = 2
MAX_FRAME = 63  # bytes on the line: what an Uno's serial buffer holds
CHUNK = 48  # bytes of something long that one message carries


class Kind(IntEnum):
    HELLO = 0x01
    LISTEN = 0x02
    READ_DESCRIPTION = 0x03
    READ_LABEL = 0x04
    RESET = 0x05
    # These need a RESET first, which takes the model away from the sensor.
    FEED = 0x06
    FINISH = 0x07
    READ_DECISION = 0x08
    READ_COUNTS = 0x09
    LEARN = 0x0A
    ADD_CLASS = 0x0B
    FORGET = 0x0C
    SAVE = 0x0D
    # These come from the board.
    ANSWER = 0x80
    REFUSAL = 0x81
    SEND_AGAIN = 0x82
    LIVE_SAMPLE = 0x83
    LIVE_DECISION = 0x84


class Refusal(IntEnum):
    NOT_GREETED = 1
    NOT_FED = 2
    BAD_REQUEST = 3


class Store(IntEnum):
    EMPTY = 0
    KEPT = 1
    ABSENT = 2  # there is no storage, or too little
    NEWER = 3  # it holds a later format, which is neither read nor overwritten
    FAILED = 4


class Sensor(IntEnum):
    WORKS = 0
    MISSING = 1
    SILENT = 2
    STUCK = 3  # only boards that speak version 1 say this, and they say it of a still sensor too
    UNSUITED = 4  # it does not measure the channels that the model takes

"""The constants of the serial link. The host uses them as they are, and mgm_protocol.h is generated from them."""

from enum import IntEnum

VERSION = 3
MAX_FRAME = 63  # the most bytes that a frame takes on the line, which is what an Uno's serial buffer holds
CHUNK = 48  # Long data, such as the counts, is sent in parts of at most this many bytes.
OWN_SENSITIVITY = 255  # in place of a sensitivity, this leaves the firmware its own
JOURNAL_VERSION = 1
JOURNAL_BLOCK = 256  # in bytes


class Kind(IntEnum):
    HELLO = 0x01
    LISTEN = 0x02
    READ_DESCRIPTION = 0x03
    READ_LABEL = 0x04
    RESET = 0x05
    # The requests from FEED on need a RESET first, which makes the board ignore its own sensor.
    FEED = 0x06
    FINISH = 0x07
    READ_DECISION = 0x08
    READ_COUNTS = 0x09
    LEARN = 0x0A
    ADD_CLASS = 0x0B
    FORGET = 0x0C
    SAVE = 0x0D
    # The link leaves the requests from here on to the firmware around it.
    READ_JOURNAL = 0x20
    ERASE_JOURNAL = 0x21
    BROADCAST_KEY = 0x23
    # The kinds above are a host's requests. Those below are sent by the board.
    ANSWER = 0x80
    REFUSAL = 0x81
    SEND_AGAIN = 0x82
    LIVE_SAMPLE = 0x83
    LIVE_DECISION = 0x84
    LIVE_NEAR_MISS = 0x85


class Refusal(IntEnum):
    NOT_GREETED = 1
    NOT_FED = 2
    BAD_REQUEST = 3


class Store(IntEnum):
    EMPTY = 0
    KEPT = 1
    ABSENT = 2  # there is no storage, or too little
    NEWER = 3  # the store is in a later format, so it is neither read nor overwritten
    FAILED = 4


class Sensor(IntEnum):
    WORKS = 0
    MISSING = 1
    SILENT = 2
    UNSUITED = 4  # the sensor does not measure the channels that the model takes


class Why(IntEnum):
    """Why the journal has a clip. The wearer asked for those from WRONG on."""

    EVENT = 0
    NEAR_MISS = 1
    ANOMALY = 2
    WRONG = 3
    MISSED = 4
    TAKE = 5

"""The USB interface chip of a micro:bit v2 as the I2C bus sees it, after the micro:bit's I2C protocol specification."""

ADDRESS, CALL_PIN = 0x70, 25
BUSY = bytes([0x20, 0x39])


class Interface:
    """Like the KL27 of a v2.0, it dozes between messages and loses the one that wakes it."""

    def __init__(self, board):
        self.board, self.properties = board, {}
        self.answer, self.awake_until = b"", 0.0

    def hold_reset(self):
        self.call(bytes([0x11, 0x09, 1, 0x03]))

    def call(self, answer):
        self.answer = answer
        low = self.board.gpio.held_low
        self.board.gpio.hold_low(low | {CALL_PIN} if answer else low - {CALL_PIN})

    def start(self, address, reading, now):
        if address != ADDRESS:
            return False
        self.hears, self.awake_until = now < self.awake_until, now + 15_000
        self.request, self.unread = [], iter(self.answer or BUSY if self.hears else b"")
        if reading and self.hears:
            self.call(b"")
        return True

    def write(self, byte):
        self.request.append(byte)
        if self.hears and len(self.request) == 4 and self.request[0] == 0x12:
            self.properties[self.request[1]] = byte
            self.call(bytes([0x13, self.request[1]]))

    def read(self):
        return next(self.unread, 0)

"""The USB interface chip of a micro:bit v2 as the I2C bus sees it.

It follows the micro:bit's I2C protocol and power management specifications, and DAPLink's microbitv2.c.
"""

ADDRESS, CALL_PIN = 0x70, 25
BUSY = bytes([0x20, 0x39])
POWER_SOURCE, POWER_MODE, LED_IN_SLEEP, POWER_DOWN = 0x04, 0x07, 0x08, 0x08
USB_PLUGGED_IN, LONG_PRESS = bytes([0x11, 0x09, 1, 0x02]), bytes([0x11, 0x09, 1, 0x03])


class Interface:
    """Like the KL27 of a v2.0, it dozes between messages and loses the one that wakes it.

    It has room for one message, which the next replaces. It gets its power with the board, and is slower to start.
    """

    def __init__(self, board):
        self.board, self.answer = board, b""
        self.ready_at, self.awake_until = 950_000, 0.0
        self.lights_led = True  # whether the red LED stays on while the chip sleeps or is off
        self.powered_down = False

    def release_reset(self, was_held, announce_after=20_000):
        """Letting go of the button restarts the board, so this must come before the board runs."""
        assert self.board.now == 0
        self.ready_at = 0
        if was_held:
            self.board.after(announce_after, self.call, LONG_PRESS)

    def plug_in_usb(self):
        self.lights_led = self.board.usb = True
        self.call(USB_PLUGGED_IN)

    def call(self, answer):
        self.answer = answer
        low = self.board.gpio.held_low
        self.board.gpio.hold_low(low | {CALL_PIN} if answer else low - {CALL_PIN})

    def start(self, address, reading, now):
        if address != ADDRESS or now < self.ready_at or self.powered_down:
            return False
        self.hears, self.awake_until = now < self.awake_until, now + 15_000
        self.request, self.unread = [], iter(self.answer or BUSY if self.hears else b"")
        if reading and self.hears:
            # It switches off only once its answer to that request has been read.
            self.powered_down = self.answer == bytes([0x13, POWER_MODE])
            self.call(b"")
        return True

    def write(self, byte):
        self.request.append(byte)
        if self.hears and len(self.request) == 4 and self.request[0] == 0x12:
            self.board.after(2000, self.obey, *self.request[1:])
        elif self.hears and self.request == [0x10, POWER_SOURCE]:
            self.board.after(2000, self.call, bytes([0x11, POWER_SOURCE, 1, 3 if self.board.usb else 2]))

    def obey(self, setting, size, value):
        assert size == 1 and (setting == LED_IN_SLEEP or (setting, value) == (POWER_MODE, POWER_DOWN))
        if setting == LED_IN_SLEEP:
            self.lights_led = bool(value)
        self.call(bytes([0x13, setting]))

    def read(self):
        return next(self.unread, 0)

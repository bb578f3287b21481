"""How much of the time each part of a simulated micro:bit draws current."""

PARTS = ("core", "bus", "crystal", "uart", "leds")
SETTLING_SECONDS = 16  # after a reset the serial port waits 15 s for a host


def shares_on(board, seconds):
    """Runs the board for that long, and returns for each part the share of the time for which it was on."""
    start, before = board.now, {part: board.on_for(part) for part in PARTS}
    board.run(seconds)
    return {part: (board.on_for(part) - before[part]) / (board.now - start) for part in PARTS}

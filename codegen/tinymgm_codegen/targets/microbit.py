"""What MakeCode and MicroPython have in common on a micro:bit, where both stand on the same drivers."""

from tinymgm_codegen.model.signal import Signal
from tinymgm_codegen.targets.application import needed_range_mg, takes_motion

SENSOR_RATE_HZ = 50  # the accelerometer's rate, which neither MakeCode nor MicroPython can change
_FASTEST_HZ = 1.1 * SENSOR_RATE_HZ  # The fastest model that is accepted, as a sensor's own clock may be 10% out.
_RANGES_G = (2, 4, 8)

# The pictures that the starter programs show, by their names in MakeCode and in MicroPython.
ICONS = (
    *("Heart", "Yes", "No", "Happy", "Sad", "Duck", "House", "Ghost", "Diamond", "Square", "Triangle", "Target"),
    *("Butterfly", "Giraffe", "Skull", "Umbrella", "Snake", "Rabbit", "Cow", "Sword", "Tortoise", "Pitchfork"),
    *("Chessboard", "Rollerskate", "TShirt", "StickFigure", "Angry", "Asleep", "Surprised", "Silly"),
)


def range_g(signal: Signal) -> int:
    """The narrowest range that holds all that training saw, or else the widest."""
    return next((each for each in _RANGES_G if 1000 * each >= needed_range_mg(signal)), _RANGES_G[-1])


def why_sensor_cannot_feed(signal: Signal) -> str | None:
    """A cause and the way out, or None if the micro:bit's own sensor gives what the model takes."""
    if not takes_motion(signal) or len(signal.channels) != 3:
        return "the model does not take x, y and z acceleration alone; train on recordings from a micro:bit"
    if signal.gravity is False:
        return "the model was trained without gravity, which a micro:bit measures; train on recordings from a micro:bit"
    if signal.rate_hz > _FASTEST_HZ:
        return (
            f"the model takes {signal.rate_hz:g} samples a second, and here a micro:bit measures {SENSOR_RATE_HZ};"
            f" train with --model-rate {SENSOR_RATE_HZ}"
        )
    return None

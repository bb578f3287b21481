"""The micro:bit's sensor limits and icons. They are the same in MakeCode and MicroPython, which share its drivers."""

from tinymgm_codegen.model.signal import Signal
from tinymgm_codegen.targets.application import needed_range_mg, takes_motion

SENSOR_RATE_HZ = 50  # the accelerometer's rate, which neither MakeCode nor MicroPython can change
_FASTEST_HZ = 1.1 * SENSOR_RATE_HZ  # The highest rate that a model may take, as a sensor's clock may be 10% out.
_RANGES_G = (2, 4, 8)

# The pictures that the starter programs show, by their names in MakeCode and in MicroPython.
ICONS = (
    *("Heart", "Yes", "No", "Happy", "Sad", "Duck", "House", "Ghost", "Diamond", "Square", "Triangle", "Target"),
    *("Butterfly", "Giraffe", "Skull", "Umbrella", "Snake", "Rabbit", "Cow", "Sword", "Tortoise", "Pitchfork"),
    *("Chessboard", "Rollerskate", "TShirt", "StickFigure", "Angry", "Asleep", "Surprised", "Silly"),
)


def range_g(signal: Signal) -> int:
    """The accelerometer range to set, in g: the narrowest that holds all that training saw, or else the widest."""
    return next((each for each in _RANGES_G if 1000 * each >= needed_range_mg(signal)), _RANGES_G[-1])


def why_sensor_cannot_feed(signal: Signal) -> str | None:
    """A message that says why the micro:bit's sensor does not suit the model and what to do, or None if it suits."""
    if not takes_motion(signal) or len(signal.channels) != 3:
        return "the model does not take x, y and z acceleration alone; train on recordings from a micro:bit"
    if signal.gravity is False:
        return "the model was trained without gravity, which a micro:bit measures; train on recordings from a micro:bit"
    if signal.rate_hz > _FASTEST_HZ:
        return (
            f"the model takes {signal.rate_hz:g} samples a second, and here a micro:bit measures {SENSOR_RATE_HZ};"
            f" train with --model-rate {SENSOR_RATE_HZ}, or for a machine on recordings from a micro:bit"
        )
    return None

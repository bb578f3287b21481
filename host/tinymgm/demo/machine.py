"""Made-up recordings of a washing machine, as a sensor on its lid would measure them."""

import numpy as np

from tinymgm.signals.recording import AXES, Recording

RATE_HZ = 200.0
_GRAVITY_MG = np.array([0.0, 0.0, -1000.0])
_NOISE_MG = 4

# For each state, its vibrations: the pitch in Hz, and the milli-g along x, y and z.
STATES: dict[str, list[tuple[float, tuple[int, int, int]]]] = {
    "off": [],
    "washing": [(0.9, (25, 10, 5)), (47, (12, 12, 20))],
    "spinning": [(19, (150, 120, 40)), (38, (30, 25, 30))],
}
FAULT = "unbalanced"  # a state for the model never to have seen
_VIBRATIONS = STATES | {FAULT: [(19, (520, 130, 45)), (38, (35, 25, 30))]}


def running(state: str, seconds: float, rng: np.random.Generator) -> Recording:
    """The machine in one of STATES, or in FAULT. Its speed and its strength waver a little."""
    time = np.arange(round(seconds * RATE_HZ))[:, None] / RATE_HZ
    samples = rng.normal(_GRAVITY_MG, _NOISE_MG, (len(time), 3))
    for hz, sizes in _VIBRATIONS[state]:
        waver = np.sin(0.7 * time + rng.uniform(0, 2 * np.pi))
        samples += np.sin(2 * np.pi * hz * (time + 0.01 * waver) + [0, 1.5, 0.7]) * sizes * (1 + 0.04 * waver)
    return Recording(np.rint(samples).astype(np.int16), RATE_HZ, "mg", AXES, state, gravity=True)

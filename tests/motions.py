"""Made-up wrist motions that a working trainer can tell apart."""

import numpy as np

# Per class: where gravity points, how far each axis swings (mg), and how often (Hz).
MOTIONS = {
    "circle": ((0, 0, 1000), (500, 500, 0), 1.0),
    "shake": ((0, 700, 700), (900, 100, 100), 3.0),
    "wave": ((1000, 0, 0), (100, 600, 200), 1.5),
}


def motion(rng, label, seconds, rate_hz=50):
    gravity, swing, pace = MOTIONS[label]
    phase = 2 * np.pi * pace * rng.uniform(0.9, 1.1) * np.arange(round(seconds * rate_hz))[:, None] / rate_hz
    wave = np.sin(phase + rng.uniform(0, 6) + np.array([0, np.pi / 2, 1])) * swing * rng.uniform(0.8, 1.2)
    return gravity + rng.normal(0, 40, 3) + wave + rng.normal(0, 15, wave.shape)


def motions(seed, people=4, seconds=20, rate_hz=50):
    """One recording in mg for each class and person, with the labels and the people."""
    rng = np.random.default_rng(seed)
    labels = list(MOTIONS) * people
    persons = [f"person{index // len(MOTIONS)}" for index in range(len(labels))]
    return [motion(rng, label, seconds, rate_hz) for label in labels], labels, persons

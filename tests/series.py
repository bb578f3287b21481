"""Simulated series whose regimes and periods are known."""

import numpy as np
from scipy.optimize import linear_sum_assignment

# Each regime gives the next value from the last one and a standard normal shock.
THREE_REGIMES = {
    "levels": [
        lambda last, shock: -3 + shock,
        lambda last, shock: shock,
        lambda last, shock: 3 + shock,
    ],
    "dynamics": [
        lambda last, shock: 0.9 * last + 0.3 * shock,
        lambda last, shock: -0.8 * last + 0.5 * shock,
        lambda last, shock: 2 * shock,
    ],
    "curves": [
        lambda last, shock: 2 * np.cos(2 * last) + 0.3 * shock,
        lambda last, shock: 1.5 - 1.7 * abs(last) % 4 + 0.3 * shock,
        lambda last, shock: -2 * np.sin(2.5 * last) + 0.3 * shock,
    ],
}


def switching(kind, seed, length=3000, stay=150):
    """The values, and the regime of each. A regime lasts `stay` steps on average."""
    rng = np.random.default_rng(seed)
    regimes = np.cumsum((rng.random(length) < 1 / stay) * rng.integers(1, 3, length)) % 3
    values = [0.0]
    for regime, shock in zip(regimes, rng.normal(size=length), strict=True):
        values.append(THREE_REGIMES[kind][regime](values[-1], shock))
    return np.array(values[1:]), regimes


def share_right(truth, found):
    """Under the best one-to-one naming of what was found."""
    counts = np.zeros((truth.max() + 1, found.max() + 1))
    np.add.at(counts, (truth, found), 1)
    return counts[linear_sum_assignment(counts, maximize=True)].sum() / len(truth)


def wave(seed, period, length=2000, noise=0.2):
    return np.sin(2 * np.pi * np.arange(length) / period) + np.random.default_rng(seed).normal(0, noise, length)


def wave_in_noise(seed, period, start, end, length=3000):
    values = np.random.default_rng(seed).normal(0, 0.7, length)
    values[start:end] = wave(seed, period, end - start, noise=0.1)
    return values


def peaks_in_noise(seed, period, position, length=2000):
    """White noise, but for a low, a high and a low value around one position of each cycle."""
    values = np.random.default_rng(seed).normal(size=length)
    for offset, value in ((-1, -1), (0, 2), (1, -1)):
        values[(position + offset) % period :: period] = value
    return values

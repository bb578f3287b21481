"""Finds rhythms: stretches in which most states recur after about the same lag. The pace may drift.

A state is one of the nine ways in which two successive steps can go up, stay the same or go down. Its excess at a lag
is 1 if it recurs there and 0 if not, less the chance that it would recur anyway.
"""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import correlate, find_peaks

from tinymgm.mining.cycles import Period
from tinymgm.mining.states import nine_states

FIRST_INDEPENDENT_LAG = 3  # States that are fewer steps apart than this are made from some of the same values.
FINE_LAGS = range(4, 25)
# Slow rhythms are sought at these lags, after averaging each 2, 4, 8 or more samples into one, which lessens noise.
COARSE_LAGS = range(7, 17)
FEWEST_STATES = 24
DRIFT = 0.08
LEAST_EXCESS = 0.25  # In a rhythm, the share of states that recur is at least this much above chance.
CHANCE_DEVIATION = 0.62  # In white noise, a sum of n excesses has a standard deviation of this times the root of n.


def find_rhythms(values: np.ndarray, dead_band: float, false_alarms: float) -> list[Period]:
    """The rhythms in `values` (samples, channels). Where they overlap, the one with most summed excess is kept."""
    least_evidence = CHANCE_DEVIATION * np.sqrt(2 * np.log(values.size / false_alarms))
    candidates = [found for channel in values.T for found in _candidates(channel, dead_band, least_evidence)]
    free = np.ones(len(values), bool)
    rhythms = []
    for _, scale, rhythm in sorted(candidates, key=itemgetter(0), reverse=True):
        openings = _runs(free[rhythm.start : rhythm.end]) + rhythm.start
        start, end = max(openings.tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
        if end - start >= max((rhythm.end - rhythm.start) / 2, 3 * rhythm.length):
            length = _fundamental(uniform_filter1d(values[start:end], scale, axis=0), rhythm.length)
            if length:
                free[start:end] = False
                rhythms.append(replace(rhythm, length=length, start=start, end=end))
    return _joined(rhythms)


def _joined(rhythms: list[Period]) -> list[Period]:
    """Joins rhythms that follow each other closely at much the same pace, so that a stumble does not end one."""
    joined: list[Period] = []
    for rhythm in sorted(rhythms, key=lambda each: each.start):
        last = joined[-1] if joined else None
        if last and rhythm.start - last.end <= 3 * last.length and abs(rhythm.length / last.length - 1) <= DRIFT:
            spans = [last.end - last.start, rhythm.end - rhythm.start]
            length = round(float(np.average([last.length, rhythm.length], weights=spans)), 1)
            recurrence = float(np.average([last.recurrence, rhythm.recurrence], weights=spans))
            joined[-1] = replace(last, length=length, end=rhythm.end, recurrence=recurrence)
        else:
            joined.append(rhythm)
    return joined


def _candidates(values: np.ndarray, dead_band: float, least_evidence: float) -> Iterator[tuple[float, int, Period]]:
    """Yields each rhythm's summed excess, how many samples were averaged into one to find it, and the rhythm."""
    scale = 1
    while len(values) >= FEWEST_STATES:
        states = nine_states(values, dead_band)
        for lag, recurs, excess in _recurrences(states, FINE_LAGS if scale == 1 else COARSE_LAGS):
            runs = _runs(uniform_filter1d(excess, max(3 * lag, FEWEST_STATES)) > LEAST_EXCESS)
            sums = np.diff(np.concatenate([[0], excess.cumsum()])[runs]).ravel()
            proven = sums > least_evidence * np.sqrt(np.diff(runs).ravel())
            for (first, last), total in zip(runs[proven].tolist(), sums[proven], strict=True):
                end = len(values) if last == len(excess) else last + lag + 2
                recurrence = float(recurs[first:last].mean())
                yield total * scale, scale, Period(lag * scale, first * scale, end * scale, None, recurrence)
        values = (values[:-1:2] + values[1::2]) / 2
        scale *= 2


def _recurrences(states: np.ndarray, lags: range) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yields each lag, whether each state recurs at that lag, and each state's excess.

    The chance of recurring anyway is the state's share of a run of `lag` states just after it. So stillness and steady
    climbs, whose states always recur, have an excess of 0.
    """
    visits = np.zeros(len(states), np.int8)
    for length in range(1, min(lags.stop, len(states) // 3)):
        farthest = FIRST_INDEPENDENT_LAG + length - 1
        count = len(states) - farthest
        visits = visits[:count] + (states[:count] == states[farthest:])
        if length in lags:
            recurs = states[:count] == states[length : length + count]
            yield length, recurs, recurs - visits / length


def _fundamental(values: np.ndarray, rough: float) -> float | None:
    """The shortest lag at which the values repeat nearly as well as at the best one.

    `rough` is a first guess, which may be a multiple of the true period, or half of it.
    """
    wave = values - uniform_filter1d(values, 2 * round(rough), axis=0)
    lags = np.arange(min(round(2.4 * rough), len(wave) // 2))
    products = sum(correlate(channel, channel, method="fft")[len(wave) - 1 + lags] for channel in wave.T)
    energies = np.concatenate([[0], np.sum(wave**2, axis=1).cumsum()])
    likeness = 2 * products / (energies[len(wave) - lags] + energies[-1] - energies[lags])
    peaks = find_peaks(likeness, height=0, prominence=likeness[1:].max() / 2)[0]
    if not len(peaks):
        return None
    before, at, after = likeness[peaks - 1], likeness[peaks], likeness[peaks + 1]
    # How far each true peak lies from its whole lag: the top of a parabola through the three points.
    offsets = (after - before) / (2 * (2 * at - before - after))
    heights = at + (after - before) * offsets / 4
    first = np.argmax(heights >= 0.85 * heights.max())
    return round(float(peaks[first] + offsets[first]), 1)


def _runs(mask: np.ndarray) -> np.ndarray:
    """The start and end of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)

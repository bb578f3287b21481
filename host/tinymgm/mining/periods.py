"""Finds a series' periods, and where each holds. A full period holds all the time, and a partial one does not.

Two searches are merged: for cycles, which have a fixed whole number of steps, and for rhythms, whose pace may drift.
"""

from dataclasses import replace

import numpy as np

from tinymgm.mining.cycles import NEARLY_ALL, Period, find_cycles, near_multiples
from tinymgm.mining.rhythms import find_rhythms
from tinymgm.mining.trace import Trace

FALSE_ALARMS = 0.01  # the accepted chance, in each of the two searches, of finding a period in white noise
SEARCHED_CHANNELS = 3


def find_periods(trace: Trace, dead_band: float) -> list[Period]:
    """Finds the periods, starting with the one that holds for the longest stretch."""
    liveliest = np.argsort(-trace.values.std(axis=0))[:SEARCHED_CHANNELS] if trace.rate_hz else [trace.main_index]
    rhythms = find_rhythms(trace.values[:, liveliest], dead_band, FALSE_ALARMS)
    cycles = find_cycles(trace.main, dead_band, FALSE_ALARMS)
    cycles = [cycle for cycle in cycles if not any(_explains(rhythm, cycle) for rhythm in rhythms)]
    rhythms = [rhythm for rhythm in rhythms if not any(_related(rhythm, cycle) for cycle in cycles)]
    return [
        replace(each, full=each.positions is None and each.end - each.start >= NEARLY_ALL * len(trace))
        for each in sorted(rhythms + cycles, key=lambda each: each.start - each.end)
    ]


def _related(rhythm: Period, cycle: Period) -> bool:
    """Whether the rhythm and the cycle overlap in time, and one's length is about a multiple of the other's."""
    shared = min(rhythm.end, cycle.end) - max(rhythm.start, cycle.start)
    overlap = shared > min(rhythm.end - rhythm.start, cycle.end - cycle.start) / 2
    return overlap and near_multiples(rhythm.length, cycle.length)


def _explains(rhythm: Period, cycle: Period) -> bool:
    """Whether the cycle is only a side effect of the rhythm, and so should not be reported.

    A wave of 12.5 steps also repeats after 25, and a wave whose pace drifts fits a fixed length for a while.
    """
    span_ratio = (rhythm.end - rhythm.start) / (cycle.end - cycle.start)
    return _related(rhythm, cycle) and span_ratio > (0.5 if rhythm.length < cycle.length / 1.5 else 1.5)

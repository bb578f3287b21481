"""Finds cycles: periods of a whole number of steps, in which some positions keep to one state.

A state is one of the nine ways in which two successive steps can go up, stay the same or go down. A position is a
step's number modulo the cycle's length.
"""

from dataclasses import dataclass
from math import gcd

import numpy as np
from scipy.special import bdtrc, rel_entr

from tinymgm.mining.states import STATES, nine_states

LONGEST_CYCLE = 400
FEWEST_CYCLES = 5
PRICE = 2.5  # Each position of a cycle costs this much log likelihood, so that a period beats its own multiples.
NEARLY_ALL = 0.9
LEAST_RECURRENCE = 0.45
# A position keeps to a state if (the state's share there - its overall share) / (1 - its overall share) reaches this.
LEAST_LIFT = 0.25


@dataclass(frozen=True)
class Period:
    length: float  # in steps
    start: int
    end: int  # one past the last step at which it holds
    # The steps, modulo the length, at which it holds; None for all. A state is at the middle one of its three values.
    positions: tuple[int, ...] | None
    recurrence: float  # the share of states at those positions that recur one period later
    full: bool = False  # whether it holds at all positions and throughout the series


def find_cycles(values: np.ndarray, dead_band: float, false_alarms: float) -> list[Period]:
    """Finds the cycles in which some positions have one state more often than chance would give.

    In white noise, states that are a whole cycle apart are independent, so a binomial test can judge each position.
    """
    states = nine_states(values, dead_band)
    lengths = range(2, min(LONGEST_CYCLE, len(states) // FEWEST_CYCLES) + 1)
    chance = np.bincount(states, minlength=STATES) / len(states)
    smallest = false_alarms / max(sum(lengths) * int(np.count_nonzero(chance)), 1)
    candidates: list[tuple[float, int, np.ndarray, np.ndarray]] = []
    for length in lengths:
        cells = _turns(states, length) + STATES * np.arange(length)
        counts = np.bincount(cells.ravel(), minlength=length * STATES).reshape(length, STATES)  # (positions, states)
        turns = len(states) // length
        usual = (counts - turns * chance).argmax(axis=1)
        odds = bdtrc(counts[np.arange(length), usual] - 1, turns, chance[usual])
        if odds.min() < smallest or any(length % candidate[1] == 0 for candidate in candidates):
            gain = rel_entr(counts, turns * chance).sum() - PRICE * (length + 4 * np.log(length))
            candidates.append((gain, length, usual, odds <= max(smallest, odds.min())))
    cycles: list[Period] = []
    tried: list[int] = []
    for _, length, usual, proven in sorted(candidates, key=lambda candidate: -candidate[0]):
        # Skip a length that may only echo a stronger one: one that shares a factor with it or, as a pace may drift, is
        # near a multiple or a divisor of it.
        if all(gcd(length, other) == 1 and not near_multiples(length, other) for other in tried):
            tried.append(length)
            cycles.extend(_locate(values, states, usual, proven, chance[usual]))
    return cycles


def near_multiples(first: float, second: float) -> bool:
    ratio = max(first, second) / min(first, second)
    return abs(ratio - round(ratio)) < 0.12


def _locate(
    values: np.ndarray, states: np.ndarray, usual: np.ndarray, proven: np.ndarray, chance: np.ndarray
) -> list[Period]:
    """Where the cycle holds, as a list of one Period, or an empty list if it holds too briefly or weakly.

    `usual` is each position's likeliest state, and `proven` marks the positions that passed the test against chance.
    First comes the stretch in which the proven positions keep to their states, then all positions that do so in it.
    """
    length = len(usual)
    turns = _turns(states, length)
    lifts = ((turns == usual) - chance) / (1 - chance)
    held = lifts[:, proven].mean(axis=1)
    first, last = _best_run(held - max(held.mean(), 2 * LEAST_LIFT) / 2)
    if last - first < FEWEST_CYCLES:
        return []
    lift = lifts[first:last].mean(axis=0)
    holds = lift >= max(LEAST_LIFT, 0.8 * lift.max())
    recurs = turns[first + 1 : last] == turns[first : last - 1]
    if not holds.any() or recurs[:, holds].mean() < LEAST_RECURRENCE:
        return []
    start, end = first * length, len(values) if last == len(turns) else last * length + 2
    if holds.mean() >= NEARLY_ALL or _is_noisy_wave(_turns(values[start:end], length)):
        return [Period(length, start, end, None, float(recurs.mean()))]
    middles = np.flatnonzero(np.roll(holds, 1))
    return [Period(length, start, end, tuple(middles.tolist()), float(recurs[:, holds].mean()))]


def _is_noisy_wave(turns: np.ndarray) -> bool:
    """Whether the values repeat at every position, apart from noise. `turns` has a row of values for each repeat.

    States alone would miss such a wave, since they are random wherever it is flat.
    """
    levels = turns.mean(axis=0)
    noises = np.diff(turns, axis=0).std(axis=0) / np.sqrt(2)
    distinct = np.abs(levels - np.median(levels)) > noises.mean() * max(0.3, 2 / np.sqrt(len(turns)))
    return distinct.mean() > 0.55 and np.quantile(noises, 0.1) > np.quantile(noises, 0.9) / 3


def _turns(steps: np.ndarray, length: int) -> np.ndarray:
    return steps[: len(steps) - len(steps) % length].reshape(-1, length)


def _best_run(scores: np.ndarray) -> tuple[int, int]:
    sums = np.concatenate([[0], scores.cumsum()])
    last = int((sums - np.minimum.accumulate(sums)).argmax())
    return int(sums[: last + 1].argmin()), last

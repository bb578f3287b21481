"""The repetition counter in Python's integers: the twin of firmware/scorer/mgm_counter.h, which explains it."""

import numpy as np

from tinymgm_codegen.model.counter import COUNTER_CHANNELS, FULL_WEIGHT, Counter
from tinymgm_codegen.model.decider import UNKNOWN

PAUSE_TICKS = 42
TRUST_NEEDED = 4
MOST_TRUST = 6
MOST_HELD = 16


class Tally:
    """Gives repetitions to the class that the wearer is believed to be doing, and drops those of unknown motion."""

    def __init__(self, steady: int, slots: int) -> None:
        self.by_class = [0] * slots
        self._steady = steady
        self._label = self._belief = self._seen = self._settled = 0

    def settle(self, labels: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """The repetitions of all classes together after each decision.

        `labels` has each decision's class or UNKNOWN, and `totals` the repetitions of any motion up to that decision.
        """
        if not self._steady:
            return totals
        return np.array([self._settle(*each) for each in zip(labels.tolist(), totals.tolist(), strict=True)], np.int64)

    def _settle(self, label: int, total: int) -> int:
        least, most = -2 * self._steady, 3 * self._steady - 2
        idle, self._seen = self._seen == total and label == UNKNOWN, total
        if label != UNKNOWN:
            self._label, self._belief = label, min(self._belief + 1, most)
        elif idle and self._belief <= 0:
            self._belief = min(self._belief + 1, 0)
        else:
            self._belief = max(self._belief - 1, least)
        if self._belief >= self._steady:
            self.by_class[self._label] += total - self._settled
        if self._belief >= self._steady or self._belief == least or (idle and not self._belief):
            self._settled = total
        return self.overall(total)

    def overall(self, total: int) -> int:
        return sum(self.by_class) if self._steady else total


class EventTally(Tally):
    """For a way to decide whose every decision is one repetition of its class."""

    def __init__(self, slots: int) -> None:
        super().__init__(steady=1, slots=slots)

    def _settle(self, label: int, total: int) -> int:
        self.by_class[label] += 1
        return self.overall(total)


class CounterReference:
    def __init__(self, counter: Counter) -> None:
        self._tick_samples, self._shift, self._dead_band = counter.arguments
        self._unfinished = np.empty((0, COUNTER_CHANNELS), np.int16)
        self._fast: list[int] = []
        self._slow: list[int] = []
        self._weights = [0] * COUNTER_CHANNELS
        self._size = self._total = 0
        self._end_set()

    def push(self, samples: np.ndarray) -> np.ndarray:
        """The repetitions so far, after each sample. `samples` is int16, of shape (count, three or more channels)."""
        waiting = len(self._unfinished)
        samples = np.concatenate([self._unfinished, samples[:, :COUNTER_CHANNELS]])
        whole = len(samples) - len(samples) % self._tick_samples
        self._unfinished = samples[whole:].copy()
        sums = samples[:whole].reshape(-1, self._tick_samples, COUNTER_CHANNELS).sum(axis=1, dtype=np.int64)
        totals = [self._total]
        for tick in (sums >> self._shift).tolist():
            self._decide(self._embed(tick))
            totals.append(self._total)
        return np.array(totals)[np.arange(waiting + 1, len(samples) + 1) // self._tick_samples]

    def _end_set(self) -> None:
        self._period = self._since = self._before = self._held = self._trust = 0
        self._moving = self._rising = False

    def _embed(self, tick: list[int]) -> int:
        self._fast = [fast + (new - fast >> 1) for new, fast in zip(tick, self._fast or tick, strict=True)]
        self._slow = [slow + (fast - slow >> 2) for fast, slow in zip(self._fast, self._slow or tick, strict=True)]
        own_steps = [fast - slow for fast, slow in zip(self._fast, self._slow, strict=True)]
        step = sum(own * weight for own, weight in zip(own_steps, self._weights, strict=True))
        votes = [FULL_WEIGHT if (own < 0) == (step < 0) else -FULL_WEIGHT for own in own_steps]
        self._weights = [weight + (vote - weight >> 4) for vote, weight in zip(votes, self._weights, strict=True)]
        return step

    def _decide(self, step: int) -> None:
        size = abs(step)
        self._size += size - self._size >> (1 if size > self._size else 3)
        self._since += self._moving
        if self._since > PAUSE_TICKS:
            self._end_set()
        if size <= self._dead_band or (self._moving and (step > 0) == self._rising):
            return
        distance = self._since + self._before << 4
        early = distance * 8 < self._period * 7
        if size > (self._size if early else self._size >> 1):
            self._moving, self._rising = True, step > 0
            self._turn(distance, faint=size <= self._dead_band + (self._dead_band >> 1))

    def _turn(self, distance: int, faint: bool) -> None:
        if self._period:
            error = distance - self._period
            if abs(error) > self._period >> 2:
                self._trust = max(self._trust - 1, 0)
            elif not faint or self._trust >= TRUST_NEEDED:
                self._trust = min(self._trust + 1, MOST_TRUST)
            self._period += error >> 2
        elif self._before:
            self._period = distance
        self._before, self._since = self._since, 0
        self._held = min(self._held + 1, MOST_HELD)
        if self._trust >= TRUST_NEEDED:
            self._total += self._held >> 1
            self._held &= 1

"""A spotting model's timing, set from how long and how lively the gestures are: its tick, its rest and its waits."""

from dataclasses import dataclass

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm.reference.scorer import whole_ticks
from tinymgm.training.everyday import moving_span
from tinymgm.training.job import Job
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.bank import NO_REST, Rest
from tinymgm_codegen.model.decider import Spotting

# A gesture should last about this many ticks, to suit the views' lags and how fast a spotting model's scores fade.
GESTURE_TICKS = 24
# The shortest and the longest tick. Shorter ticks would cost the board more and gain nothing.
TICK_SECONDS = (0.08, 0.5)
# Training keeps at most 2 ** LARGEST_SHIFT samples of each tick, which show its mean and detail well enough.
LARGEST_SHIFT = 3
WAIT_SECONDS = 0.5
# After an event a model gives no other for half the length of a gesture, kept within these limits.
QUIET_SECONDS = (0.2, 0.8)
REST_SHARE, MOST_REST_MOTION, REST_AFTER = 0.15, 60, 6
MEASURED_TAKES = 400


@dataclass(frozen=True)
class Pace:
    tick_shift: int  # The model's tick has 2 ** tick_shift samples.
    stride: int  # Training takes one sample in this many.
    # How much a gentle gesture moves in a tick: the upper quartile of each gesture's motion, then the tenth percentile.
    brisk: float
    rest: Rest
    way: Spotting

    @property
    def tick(self) -> int:
        """How many samples of each tick training keeps."""
        return (1 << self.tick_shift) // self.stride

    def ticks_of(self, pieces: list[np.ndarray]) -> Ticks:
        """The ticks of pieces that hold one sample in `stride`. Each piece starts from a reset."""
        return _ticks_of(pieces, self.tick, self.rest)


def pace_for(job: Job) -> Pace:
    rate_hz, takes = job.signal.rate_hz, job.recordings[:: len(job.recordings) // MEASURED_TAKES + 1]
    gestures = [take[slice(*moving_span(take, rate_hz))] for take in takes]
    seconds = float(np.median(list(map(len, gestures)))) / rate_hz
    tick_shift = max(round(np.log2(np.clip(seconds / GESTURE_TICKS, *TICK_SECONDS) * rate_hz)), 0)
    ticks = _ticks_of(gestures, 1 << tick_shift, NO_REST)
    brisk = float(np.quantile([np.quantile(each, 0.75) for each in np.split(ticks.motion, ticks.starts[1:])], 0.1))
    rest = Rest(int(min(REST_SHARE * brisk, MOST_REST_MOTION)), REST_AFTER)
    waits = WAIT_SECONDS, float(np.clip(seconds / 2, *QUIET_SECONDS))
    way = Spotting(*(max(round(wait * rate_hz / (1 << tick_shift)), 1) for wait in waits))
    return Pace(tick_shift, 1 << max(tick_shift - LARGEST_SHIFT, 0), brisk, rest, way)


def _ticks_of(pieces: list[np.ndarray], tick: int, rest: Rest) -> Ticks:
    whole = [whole_ticks(piece, tick) for piece in pieces]
    lengths = np.array([len(piece) for piece in whole]) // tick
    return Ticks(to_int16(np.concatenate(whole, dtype=np.float32)), lengths, tick.bit_length() - 1, 3, rest)

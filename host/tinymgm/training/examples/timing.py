"""How a bank divides a stream: its tick, the spans that it judges, and when it rests."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm.reference.scorer import whole_ticks
from tinymgm.training.job import Job
from tinymgm.training.recipes import Preset, SpottingRecipe, WindowRecipe
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.bank import NO_REST, Rest, Source
from tinymgm_codegen.model.decider import Bursts, Spotting, Windows

MOST_WINDOW_TICKS = 2048
MEASURED_TICKS = 2000  # At most this many ticks of a recording are measured, as more would only cost time.
BURST_SHARE = 0.45  # A tick is part of a burst if it moves this share of what a gentle gesture does.
BURST_GAP_SECONDS = 0.55
FEWEST_GESTURE_TICKS = 5
LONGEST_KNOCK_SECONDS = 1.2
KNOCK_DETAIL = 0.6  # Its details exceed this share of its motion, where those of smooth motion have under half.
WAIT_SECONDS = 0.4  # An event waits this long for a higher peak.
QUIET_SECONDS = (0.2, 0.8)  # After an event a model gives no other for half a gesture's length, within these limits.
# Spotting rests after 6 ticks that move under 15% of what a gentle gesture does, and under 60.
SPOTTING_REST, SPOTTING_REST_SHARE = Rest(motion=60, after=6), 0.15
# Windows rest after 2 ticks that are among the calmest 15% for every class, which loses no accuracy.
WINDOWS_REST_AFTER, WINDOWS_REST_SHARE = 2, 0.15


class Timing(NamedTuple):
    tick_shift: int  # A tick has 2 ** tick_shift samples.
    way: Windows | Bursts | Spotting
    rest: Rest = NO_REST
    gentle: float = 0  # the motion in a tick of a gentle gesture

    @property
    def window(self) -> int | None:
        """The length of a window in ticks, or None if the model decides in another way."""
        return self.way.longest if isinstance(self.way, Windows) else None


def ticks_of(pieces: Sequence[np.ndarray], tick_shift: int, job: Job, rest: Rest = NO_REST) -> Ticks:
    """The ticks of the pieces, end to end. Each piece starts from a reset."""
    whole = [whole_ticks(piece, 1 << tick_shift) for piece in pieces]
    lengths = np.array([len(piece) for piece in whole]) >> tick_shift
    # Rounding a few pieces at a time spares a copy of them all in floats.
    samples = np.concatenate([to_int16(np.vstack(whole[at : at + 64], dtype="f4")) for at in range(0, len(whole), 64)])
    return Ticks(samples, lengths, tick_shift, job.signal.motion_channels, rest)


def window_timing(job: Job, recipe: WindowRecipe, preset: Preset) -> Timing:
    """The tick is the longest that still shows a limb's motion and gives a span enough ticks."""
    longest = min(preset.tick_seconds * job.signal.rate_hz, (job.window or np.median(job.lengths)) / recipe.ticks)
    tick_shift = int(np.clip(np.log2(max(longest, 2 * (job.window or 0) / MOST_WINDOW_TICKS, 1)), 0, 14))
    if not preset.statistics:
        return Timing(tick_shift, spans_for(job, tick_shift))
    motions = _motions(job.recordings, tick_shift, job)
    by_class = (np.concatenate(list(compress(motions, job.classes == index))) for index in range(len(job.labels)))
    calm = min(np.quantile(motion, WINDOWS_REST_SHARE) for motion in by_class)
    return Timing(tick_shift, spans_for(job, tick_shift), Rest(int(calm), WINDOWS_REST_AFTER))


def spans_for(job: Job, tick_shift: int) -> Windows | Bursts:
    tick = 1 << tick_shift
    if job.window:
        # Rounding to whole ticks must not make the window longer than a typical recording that would have filled it.
        hop, held = round(job.window / tick / 2), np.median(job.lengths)
        return Windows(max(min(hop, int(held) // tick // 2) if held >= job.window else hop, 1))
    motions = _motions(job.recordings, tick_shift, job)
    moving = max(round(BURST_SHARE * _gentle(motions)), 1)
    bursts = [int(np.ptp(active)) + 1 for motion in motions if len(active := np.flatnonzero(motion >= moving))] or [1]
    gap = int(np.clip(round(BURST_GAP_SECONDS * job.signal.rate_hz / tick), 1, MEASURED_TICKS))
    shortest = max(int(np.quantile(bursts, 0.05) * 0.5), 1)
    return Bursts(moving, gap, shortest, longest=int(np.quantile(bursts, 0.99) * 1.5) + gap)


def spotting_timing(job: Job, recipe: SpottingRecipe, gestures: list[np.ndarray], classes: np.ndarray) -> Timing:
    """`gestures` have no calm ends. The tick suits a class of middling length, unless that would hide the shortest."""
    lengths, rate_hz = np.array([len(each) for each in gestures]), job.signal.rate_hz
    by_class = np.array([np.median(lengths[classes == index]) for index in np.unique(classes)]) / rate_hz
    seconds = float(np.exp(np.log(by_class).mean()))
    tick_seconds = np.clip(min(seconds / recipe.ticks, by_class.min() / FEWEST_GESTURE_TICKS), *recipe.tick_seconds)
    tick_shift = max(round(np.log2(tick_seconds * rate_hz)), 0)
    # A tap or a knock is brief, and happens mostly within a tick, where averaging hides it. It gets a shorter one.
    ticks = ticks_of(gestures, tick_shift, job)
    excess = np.bincount(
        np.repeat(classes, ticks.lengths), ticks.source(Source("roughness")) - KNOCK_DETAIL * ticks.motion
    )
    tick_shift -= bool(((excess > 0) & (by_class < LONGEST_KNOCK_SECONDS)).any())
    gentle = _gentle(_motions(gestures, tick_shift, job))
    rest = Rest(int(min(SPOTTING_REST_SHARE * gentle, SPOTTING_REST.motion)), SPOTTING_REST.after)
    waits = WAIT_SECONDS, float(np.clip(seconds / 2, *QUIET_SECONDS))
    way = Spotting(*(max(round(wait * rate_hz / (1 << tick_shift)), 1) for wait in waits))
    return Timing(tick_shift, way, rest, gentle)


def _motions(recordings: list[np.ndarray], tick_shift: int, job: Job) -> list[np.ndarray]:
    ticks = ticks_of([each[: MEASURED_TICKS << tick_shift] for each in recordings], tick_shift, job)
    return np.split(ticks.motion, ticks.starts[1:])


def _gentle(motions: list[np.ndarray]) -> float:
    """How much a gentle gesture moves in a tick: each gesture's upper quartile, and the tenth percentile of those."""
    return float(np.quantile([np.sort(motion)[len(motion) * 3 // 4] for motion in motions], 0.1))

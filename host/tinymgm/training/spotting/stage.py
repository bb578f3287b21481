"""The streams that a spotting model trains on: gestures set into everyday motion, and motion with no gestures in it."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from tinymgm.reference.embed import Ticks
from tinymgm.training.augment import stretch
from tinymgm.training.everyday import Everyday, Scene, moving_span, scenes
from tinymgm.training.job import Job
from tinymgm.training.spotting.pace import GESTURE_TICKS, Pace
from tinymgm.training.spotting.variants import WEARER, Variants
from tinymgm.training.wearing import as_worn

PIECE_TICKS = 160
# For this many ticks at a piece's start the scores are still settling, so no event there counts as false.
SETTLING_TICKS = 16
PAUSED_SHARE, PAUSE_SECONDS = 0.55, (0.1, 1.5)
AFTER_SECONDS = 1.3  # A scene is cut off this long after its gesture ends.
ANYHOW_SHARE = 0.25
# `_lively` prefers a piece of everyday motion in proportion to its motion raised to this power.
LIVELINESS = 0.7
# If the user gave motion to ignore, there are up to this many pieces of it for each piece of everyday motion.
IGNORED_SHARE = 0.25
MOST_IGNORED_COPIES = 30
STILL_SHARE = 0.02
TYPICAL_GESTURES = 400


@dataclass(frozen=True)
class Stage:
    """The ticks of many pieces, end to end, and where the gestures lie in them.

    Gesture i moves from tick starts[i] to tick stops[i], and is a varied copy of the job's recording sources[i].
    """

    ticks: Ticks
    idle: np.ndarray  # Whether an event on each tick would be false.
    sources: np.ndarray
    starts: np.ndarray
    stops: np.ndarray


class Stager:
    def __init__(self, job: Job, pace: Pace, rng: np.random.Generator) -> None:
        self.job, self.pace, self.rng = job, pace, rng
        self.variants = Variants(job, pace.stride, rng)
        self.signal = replace(job.signal, rate_hz=job.signal.rate_hz / pace.stride)
        self.length = PIECE_TICKS * pace.tick
        self._worn = self.variants.gestures(self.variants.sources(np.arange(TYPICAL_GESTURES) % len(job.labels)))
        self.everyday = Everyday(self.signal, self._worn)

    def gesture_ticks(self) -> Ticks:
        """The ticks of some typical gestures, without their calm ends and with no everyday motion around them."""
        return self.pace.ticks_of([each[slice(*moving_span(each, self.signal.rate_hz))] for each in self._worn])

    def stage(self, gestures: int, ticks: int, strangers: int) -> Stage:
        """A stage of `gestures` scenes, shared equally by the classes, and of motion that should give no event.

        That motion is about `ticks` ticks of everyday motion, some still or ignored motion, and `strangers` made-up
        gestures of no class.
        """
        sources = self.variants.sources(np.arange(gestures) % len(self.job.labels))
        made = self._scenes(self.variants.gestures(sources)) if gestures else []
        others = [scene.samples for scene in self._scenes(self.variants.strangers(strangers))] if strangers else []
        count = ticks // PIECE_TICKS
        others += [*self._lively(count), *self._still(count), *self._ignored(count)]
        return self._joined(made, sources, others)

    def held_out(self, ticks: int) -> Stage:
        """A stage to set the threshold on: about `ticks` ticks of held-out people's everyday motion.

        Pieces of any recordings that the user asked to ignore are added.
        """
        count = ticks // PIECE_TICKS
        everyday = Everyday(self.signal, self._worn, split="validation").draw(count, self.length, self.rng, anyhow=0)
        return self._joined([], np.zeros(0, np.int64), [*everyday.samples, *self._ignored(count)])

    def _joined(self, made: list[Scene], sources: np.ndarray, others: list[np.ndarray]) -> Stage:
        ticks = self.pace.ticks_of([scene.samples for scene in made] + others)
        spans = np.array([(scene.start, scene.stop) for scene in made], np.int64).reshape(-1, 2) // self.pace.tick
        starts, stops = (spans + ticks.starts[: len(made), None]).T
        idle = ticks.numbers >= SETTLING_TICKS
        for middle, end in zip((starts + stops) // 2, ticks.starts[1:], strict=False):
            idle[middle:end] = False
        return Stage(ticks, idle, sources, starts, stops)

    def _scenes(self, gestures: list[np.ndarray]) -> list[Scene]:
        rng, rate_hz = self.rng, self.signal.rate_hz
        pauses = rng.uniform(*PAUSE_SECONDS, (len(gestures), 2)) * (rng.random((len(gestures), 1)) < PAUSED_SHARE)
        made = scenes(self.everyday, gestures, pauses, rng, GESTURE_TICKS * self.pace.tick / rate_hz)
        after = max(round(AFTER_SECONDS * rate_hz), 4 * self.pace.tick)
        return [scene._replace(samples=scene.samples[: scene.stop + after]) for scene in made]

    def _lively(self, count: int) -> np.ndarray:
        """`count` pieces of everyday motion, mostly lively ones, as calm motion is seldom taken for a gesture."""
        pieces = self.everyday.draw(2 * count, self.length, self.rng, ANYHOW_SHARE).samples
        motion = np.abs(np.diff(pieces[:, :: 2 * self.pace.tick, :3], axis=1)).sum(axis=(1, 2))
        return pieces[np.argsort(motion**LIVELINESS * self.rng.random(len(pieces)))[count:]]

    def _still(self, count: int) -> list[np.ndarray]:
        """A few pieces in which the board lies still, in a posture in which some gesture starts or ends."""
        takes = self.rng.integers(len(self._worn), size=int(count * STILL_SHARE))
        return [np.tile(self._worn[take][-(take % 2)], (2 * SETTLING_TICKS * self.pace.tick, 1)) for take in takes]

    def _ignored(self, count: int) -> list[np.ndarray]:
        """Varied pieces of the recordings to ignore, enough to go with `count` pieces of everyday motion."""
        recordings, rng, stride = self.job.ignored, self.rng, self.pace.stride
        if not recordings:
            return []
        lengths = np.array([len(recording) for recording in recordings]) / stride
        pieces = np.maximum(lengths / self.length, 1)
        count = int(min(count * IGNORED_SHARE, MOST_IGNORED_COPIES * pieces.sum())) + 1
        sources = rng.choice(len(recordings), count, p=pieces / pieces.sum())
        speeds = np.exp(rng.uniform(-WEARER.speed, WEARER.speed, count))
        # Each piece starts SETTLING_TICKS early, with stillness if need be, so that none of a short recording falls in
        # the ticks on which false events are not counted.
        settling = SETTLING_TICKS * self.pace.tick
        sizes = np.minimum(lengths[sources] / speeds + 2 * settling, self.length).astype(np.int64)
        starts = (
            rng.random(count) * np.maximum(lengths[sources] - (sizes - 2 * settling) * speeds, 0) - settling * speeds
        )
        samples = stretch(recordings, sources, starts * stride, speeds * stride, sizes)
        varied = np.split(samples, np.cumsum(sizes)[:-1])
        as_worn(varied, self.job, rng, WEARER)
        return varied

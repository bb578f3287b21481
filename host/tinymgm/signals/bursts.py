"""Finding the repetitions of a gesture in a take: bursts of motion with pauses between them.

Everything here takes arrays of (samples, channels) whose first three channels are acceleration in milli-g.
The swing at a sample is the standard deviation of the acceleration around it.
A take's usual burst is its median one, with energetic bursts counting more.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from tinymgm.signals.recording import Recording

ENOUGH_REPETITIONS = 5  # About this many repetitions are needed to train a gesture.
LONGEST_GESTURE_SECONDS = 10
MARGIN_SECONDS = 0.5  # A repetition keeps this much of the pause on each side.
_PAUSE_SECONDS = 0.5  # The hand must be calm for this long to make a pause. A shorter calm is part of the gesture.
_SWING_SECONDS = 0.3
_STILL_MG = 50  # The swing of a hand that is held still, and a sensor's noise, stay under this.
# A take in which nothing swings by _FIDGET_MG is smoothed and searched again, down to _GENTLE_MG, for gentle gestures.
_FIDGET_MG, _GENTLE_MG, _SMOOTHING_SECONDS = 150, 15, 0.1
_CONTRAST = 3  # Weak bursts are only the ups and downs of a noise, unless they swing this many times as far.
_MOST_TIME_FIDGETING = 0.3
# A sample is in motion only if its swing exceeds _MOVING_SHARE of the take's brisk swing, which is this quantile of the
# swings above _STILL_MG. A hand that glides back to its start swings less.
_BRISK_QUANTILE, _MOVING_SHARE = 0.9, 0.18
_WEAK_SHARES = (0.35, 0.3)  # A burst under these shares of the usual one's summed or peak swing is a fidget or a knock.
_RESTLESS_SHARE = 0.1  # In true pauses, the mean swing stays under this share of the usual burst's peak.
# A burst at either end of the take is dropped as cut short if it has less than this share of the usual length.
_WHOLE_SHARE = 0.75
_WIND_UP_SECONDS = 2.5  # A wearer may rest this long between getting into position and making the gesture.
# A burst ends in another posture if it turns the wrist by 35 degrees, or by far more than the burst's own swing.
_OTHER_POSTURE_MG, _OTHER_POSTURE_SWINGS = 600, 3
_MOST_TIME_IN_BURSTS = 0.85
# Shapes are compared in this many steps. Among _COMPARED repetitions, most correlate with another by over ALIKE.
_SHAPE_STEPS, ALIKE, _COMPARED = 8, 0.84, 6
# Where two captures join, the acceleration jumps this far, and by this many usual steps.
_JUMP_MG, _JUMP_STEPS = 300, 4
_CALM_SHARE = 0.02  # `moving_span` leaves out this share of the motion at each end.


class Repetition(Recording):
    """One gesture, cut from a take. It is never cut again."""


@dataclass(frozen=True)
class FoundBursts:
    """The motion in one take. Stillness has no bursts, and motion that never pauses is one long burst."""

    spans: np.ndarray  # (bursts, 2): the first sample of each, and the one after its last
    length: int  # the number of samples in the take
    rate_hz: float
    peak_mg: float = 0  # the largest swing of the usual burst
    alike: bool = False  # whether there are several bursts, of one shape
    restless: bool = False  # whether much motion goes on between the bursts

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def seconds(self) -> np.ndarray:
        return (self.spans[:, 1] - self.spans[:, 0]) / self.rate_hz

    @property
    def share(self) -> float:
        """The share of the take that is in bursts."""
        return float(np.diff(self.spans).sum() / max(self.length, 1))

    @property
    def are_brief(self) -> bool:
        """Whether the take is mostly bursts that are short enough for gestures, with pauses around them."""
        paused = self.share <= _MOST_TIME_IN_BURSTS or (self.alike and len(self) > 2)
        return bool(len(self) and paused and np.quantile(self.seconds, 0.7) <= LONGEST_GESTURE_SECONDS + MARGIN_SECONDS)

    @property
    def are_still(self) -> bool:
        """Whether the take holds nothing but a fidget now and then. Repetitions, however gentle, are not still."""
        return bool(self.peak_mg < _FIDGET_MG and self.share <= _MOST_TIME_FIDGETING and not self.alike)

    def with_margins(self) -> list[slice]:
        margin = round(MARGIN_SECONDS * self.rate_hz)
        return [slice(max(start - margin, 0), min(stop + margin, self.length)) for start, stop in self.spans.tolist()]


def find_bursts(samples: np.ndarray, rate_hz: float) -> FoundBursts:
    axes = samples[:, :3].astype(float)
    found = _bursts_above(_STILL_MG, axes, rate_hz)
    if found.peak_mg >= _FIDGET_MG:
        return found
    gentle = _bursts_above(_GENTLE_MG, _running_mean(axes, _SMOOTHING_SECONDS * rate_hz), rate_hz)
    survived = gentle.peak_mg > found.peak_mg / 2  # Of a fast vibration, smoothing leaves only the start and the end.
    return gentle if survived and len(gentle) > 2 and gentle.are_brief and gentle.alike else found


def is_still(samples: np.ndarray, rate_hz: float) -> bool:
    return find_bursts(samples, rate_hz).are_still


def moving_span(gesture: np.ndarray, rate_hz: float) -> tuple[int, int]:
    """The start and stop, in samples, of one gesture without its calm ends. Changes are measured over 0.1 s."""
    step = max(round(rate_hz / 10), 1)
    if len(gesture) <= 2 * step:
        return 0, len(gesture)
    changes = gesture[step:, :3].astype(np.float32) - gesture[:-step, :3]
    motion = np.einsum("sc,sc->s", changes, changes).cumsum()
    first, last = np.searchsorted(motion, [_CALM_SHARE * motion[-1], (1 - _CALM_SHARE) * motion[-1]]).tolist()
    return max(first - step, 0), min(last + 2 * step, len(gesture))


def outline(samples: np.ndarray, steps: int) -> np.ndarray:
    """A row for each of `steps` equal parts of the samples: the mean of each axis, and then its standard deviation."""
    axes = samples[:, :3].astype(np.float32)
    axes = axes.repeat(-(-steps // len(axes)), axis=0) if len(axes) < steps else axes
    starts = np.arange(steps) * len(axes) // steps
    means, squares = np.add.reduceat([axes, axes**2], starts, axis=1) / np.diff(starts, append=len(axes))[:, None]
    return np.hstack([means, np.sqrt((squares - means**2).clip(1))])


def shape_of(gesture: np.ndarray, rate_hz: float) -> np.ndarray:
    """A gesture as a few numbers, which do not depend on its speed, its posture or its calm ends."""
    steps = outline(gesture[slice(*moving_span(gesture, rate_hz))], _SHAPE_STEPS)
    steps[:, :3] -= steps[:, :3].mean(axis=0)
    return steps.ravel()


def likeness(gestures: list[tuple[np.ndarray, float]]) -> float:
    """How well a typical gesture correlates with its nearest other one, or else 0. Each is given with its rate."""
    shapes = [shape_of(*gesture) for gesture in gestures[:: max(len(gestures) // _COMPARED, 1)][:_COMPARED]]
    if len(shapes) < 2:
        return 0
    correlations = 1 - scipy.spatial.distance.cdist(shapes, shapes, "cosine") - np.eye(len(shapes))
    return float(np.median(correlations.max(axis=1)))


def capture_length(samples: np.ndarray, rate_hz: float) -> int | None:
    """The length of each capture, if the take is three or more that were joined with nothing between them.

    Some sketches save a fixed number of samples after each jolt. The joins then show as jumps, evenly spaced.
    """
    lengths = np.arange(max(round(_PAUSE_SECONDS * rate_hz), 3), LONGEST_GESTURE_SECONDS * rate_hz, dtype=np.int64)
    for length in lengths[(len(samples) % lengths == 0) & (3 * lengths <= len(samples))].tolist():
        around = samples[np.arange(length, len(samples), length)[:, None] + np.arange(-3, 1), :3].astype(float)
        steps = np.linalg.norm(np.diff(around, axis=1), axis=2)
        if np.quantile(steps[:, -1], 0.25) > max(_JUMP_MG, _JUMP_STEPS * np.median(steps[:, :-1])):
            return length
    return None


def _bursts_above(least_mg: float, axes: np.ndarray, rate_hz: float) -> FoundBursts:
    swings, calm_mg = _swings(axes, rate_hz)
    if not len(brisk := swings[swings > least_mg]):
        return FoundBursts(np.zeros((0, 2), np.int64), len(axes), rate_hz)
    moving = swings > _MOVING_SHARE * np.quantile(brisk, _BRISK_QUANTILE)
    runs = np.flatnonzero(np.diff(moving, prepend=False, append=False)).reshape(-1, 2)
    spans = _joined(runs, runs[1:, 0] - runs[:-1, 1] < _PAUSE_SECONDS * rate_hz)

    # Weighing each burst by its energy keeps many small fidgets, or one sharp knock, from passing for the usual burst.
    sizes = np.column_stack([total.reduceat(swings * moving, spans[:, 0]) for total in (np.add, np.maximum)])
    usual = np.quantile(sizes, 0.5, axis=0, weights=sizes.prod(axis=1), method="inverted_cdf")
    if (peak_mg := usual[1]) < min(_FIDGET_MG, _CONTRAST * calm_mg):
        return FoundBursts(np.array([[0, len(axes)]]), len(axes), rate_hz, peak_mg)
    spans = spans[(sizes >= usual * _WEAK_SHARES).all(axis=1)]
    spans = _joined(spans, _held_between(spans, axes, rate_hz, peak_mg))
    pauses = np.concatenate(np.split(swings, spans.ravel())[::2])
    restless = pauses.sum() > _RESTLESS_SHARE * peak_mg * len(pauses)
    found = FoundBursts(spans[~_cut_short(spans, len(axes))], len(axes), rate_hz, peak_mg, restless=restless)
    return replace(found, alike=likeness([(axes[span], rate_hz) for span in found.with_margins()]) > ALIKE)


def _running_mean(values: np.ndarray, width: float) -> np.ndarray:
    return scipy.ndimage.uniform_filter1d(values, max(round(width), 1), axis=0, mode="nearest")


def _swings(axes: np.ndarray, rate_hz: float) -> tuple[np.ndarray, float]:
    """The swing at each sample, less the sensor's noise; and the swing of the calmest moments, with that noise."""
    width = max(_SWING_SECONDS * rate_hz, 3)
    variances = (_running_mean(axes**2, width) - _running_mean(axes, width) ** 2).sum(axis=1)
    # Noise is what remains in the calmest moments. Twice that level covers most of its ups and downs.
    calm = max(np.quantile(variances, 0.1), 0)
    return np.sqrt((variances - min(2 * calm, _STILL_MG**2)).clip(0)), np.sqrt(calm)


def _joined(spans: np.ndarray, joins_next: np.ndarray) -> np.ndarray:
    return np.column_stack([spans[np.append(True, ~joins_next), 0], spans[np.append(~joins_next, True), 1]])


def _held_between(spans: np.ndarray, axes: np.ndarray, rate_hz: float, peak_mg: float) -> np.ndarray:
    """For each pause, whether it is the middle of one gesture, such as raising an arm, holding it and lowering it."""
    reach = round(_PAUSE_SECONDS * rate_hz / 2)
    before, after = axes.take((spans + np.array([-reach, reach])).T, axis=0, mode="clip")
    away = np.linalg.norm(after[:-1] - before[:-1], axis=1)
    back = np.linalg.norm(after[1:] - before[:-1], axis=1)
    drift = np.linalg.norm(before[1:] - after[:-1], axis=1)
    turned = away > min(_OTHER_POSTURE_MG, _OTHER_POSTURE_SWINGS * peak_mg)
    brief = spans[1:, 1] - spans[:-1, 0] <= LONGEST_GESTURE_SECONDS * rate_hz
    held = turned & brief & (np.maximum(back, drift) < away / 2)
    for index in range(1, len(held)):
        held[index] &= not held[index - 1]  # Once the arm is lowered again, the next pause ends the gesture.
    return held


def _cut_short(spans: np.ndarray, length: int) -> np.ndarray:
    """Which bursts are only part of a gesture, because the take started or ended in the middle of it."""
    at_edge, lengths = (spans[:, 0] == 0) | (spans[:, 1] == length), spans[:, 1] - spans[:, 0]
    return at_edge & (lengths < _WHOLE_SHARE * np.median(lengths[~at_edge])) if not at_edge.all() else ~at_edge


def finished_gesture(samples: np.ndarray, rate_hz: float, go: int) -> slice | None:
    """The slice of a growing take that holds the gesture made after sample `go`, or None until that gesture is over.

    The first burst may only bring the hand to where the gesture starts. So any bursts that follow soon are waited for,
    and the one with the most motion is chosen.
    """
    bursts = find_bursts(samples, rate_hz)
    starts, stops = bursts.spans.T
    after_go = starts + stops > 2 * go
    if not after_go.any():
        return None
    wait_s = _WIND_UP_SECONDS if bursts.peak_mg >= _FIDGET_MG else 2 * _WIND_UP_SECONDS
    deadline = stops[after_go][0] + wait_s * rate_hz
    candidates = np.flatnonzero(after_go & (starts < deadline))
    start, stop = bursts.spans[candidates[-1]]
    turned = np.linalg.norm(samples[stop - 1, :3].astype(float) - samples[start, :3]) > _OTHER_POSTURE_MG
    pause_s = _WIND_UP_SECONDS if turned else _PAUSE_SECONDS
    # Wait for a whole pause after the last burst, and a little more, since a swing depends on later samples too.
    if len(samples) < max(deadline, stop + (pause_s + _SWING_SECONDS / 2) * rate_hz):
        return None
    swings, _ = _swings(samples[:, :3].astype(float), rate_hz)
    return bursts.with_margins()[max(candidates, key=lambda number: swings[starts[number] : stops[number]].sum())]

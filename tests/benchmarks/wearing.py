"""The all-day protocol: gestures set into everyday motion, and everyday motion alone. docs/benchmarks.md describes it.

The everyday motion here comes straight from the data sets, and is of people who are not in the shipped excerpt.
"""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.signal import resample_poly

from tests.benchmarks.protocol import split
from tinymgm.signals.bursts import moving_span
from tinymgm.training.everyday.turning import mountings
from tinymgm_codegen.model.arrays import to_int16

MINUTES = {"wisdm_everyday": 300, "wisdm_watch": 100, "exam_wrist": 150}
AROUND_S, BLEND_S, LATEST_S = 4, 0.3, 1.5
GIVEN_UP_AFTER, IN_A_ROW_S, OTHERS_GESTURES = 0.55, 0.3, 100
TEST_GESTURES, OWNERS, OWN_CLASSES, OWN_TAKES, MOST_OWN_TAKES = 400, 4, 5, 5, 30


class Figures(NamedTuple):
    after_a_pause: float  # percent caught
    out_of_motion: float
    false_events: float  # an hour
    delay_s: float


@cache
def minutes_of(folder, name, rate_hz, side=1):
    """The recordings of a set's even people, or with side 0 its odd ones, in pieces of up to a minute."""
    part, minutes = split(folder, name)[side], []
    up, down = Fraction(rate_hz / part.rate_hz).limit_denominator(50).as_integer_ratio()
    for recording in part.recordings:
        if len(recording) >= 1.5 * AROUND_S * part.rate_hz:
            motion = resample_poly(recording.astype(np.float32), up, down, padtype="edge")
            minutes += np.array_split(motion, int(np.ceil(len(motion) / rate_hz / 60)))
    return minutes


def everyday_minutes(folder, rate_hz):
    """About eight hours of the even people."""
    chosen = []
    for name, count in MINUTES.items():
        minutes = minutes_of(folder, name, rate_hz)
        chosen += [minutes[index] for index in np.random.default_rng(0).permutation(len(minutes))[:count]]
    return chosen


def _mounted(motion, down, wanted, rng):
    return motion @ mountings(down[None], wanted[None], rng)[0]


def scene(gesture, minutes, rate_hz, pause, rng):
    """The samples, and the first and last of those in which the gesture moves."""
    start, stop = moving_span(gesture, rate_hz)
    second, around, blend = round(rate_hz), round(AROUND_S * rate_hz), round(BLEND_S * rate_hz)
    if pause:
        before, after = (gesture[place] + rng.normal(0, 5, (second, 3)) for place in (0, -1))
        middle, offset = np.concatenate([before, gesture, after]), around + second
    else:
        middle, offset = gesture[start:stop].astype(float), around - start
    sides = []
    for end, direction in ((middle[0], 1), (middle[-1], -1)):
        minute = minutes[rng.integers(len(minutes))]
        side = minute[rng.integers(len(minute) - around) :][:around][::direction]
        side = _mounted(side, side[-second:].mean(axis=0), end, rng)
        side[-blend:] += (end - side[-blend:]) * np.linspace(0, 1, blend)[:, None]
        sides.append(side[::direction])
    return to_int16(np.concatenate([sides[0], middle, sides[1]])), offset + start, offset + stop


def heard_in_scenes(detect, part, minutes, pause, rng):
    """For each gesture, the delay in seconds and the label of each event from its start until soon after its end."""
    heard = []
    for gesture in part.recordings:
        samples, start, stop = scene(gesture, minutes, part.rate_hz, pause, rng)
        events = [((at - stop) / part.rate_hz, label) for at, label in detect(samples) if at >= start]
        heard.append([event for event in events if event[0] <= LATEST_S])
    return heard


def idle_streams(part, minutes):
    """The everyday motion, turned into the postures that the gestures start from."""
    rng = np.random.default_rng(1)
    for minute in minutes:
        posture = part.recordings[rng.integers(len(part.recordings))][0]
        yield to_int16(_mounted(minute, np.median(minute, axis=0), posture, rng))


def false_events(detect, part, minutes):
    """An hour."""
    return sum(len(detect(each)) for each in idle_streams(part, minutes)) * 3600 * part.rate_hz / sum(map(len, minutes))


def measure(detect, part, minutes):
    """`detect` gives the (sample, label) of each event from a reset. One event with its label catches a gesture."""
    rng, shares, delays = np.random.default_rng(0), [], []
    for pause in (True, False):
        heard = zip(heard_in_scenes(detect, part, minutes, pause, rng), part.labels, strict=True)
        caught = [events[0][0] for events, label in heard if [said for _, said in events] == [label]]
        shares.append(100 * len(caught) / len(part.labels))
        delays += caught
    return Figures(*shares, false_events(detect, part, minutes), np.median(delays) if delays else np.nan)


def percent_firing(detect, part, minutes):
    rng = np.random.default_rng(0)
    return 100 * np.mean([bool(events) for events in heard_in_scenes(detect, part, minutes, True, rng)])


def percent_given_up(detect, part, minutes):
    """The gestures that give an event although they are broken off, and the hand then glides back in half a second."""
    broken = []
    for gesture in part.recordings:
        start, stop = moving_span(gesture, part.rate_hz)
        begun = gesture[: start + int(GIVEN_UP_AFTER * (stop - start))]
        broken.append(np.concatenate([begun, np.linspace(begun[-1], gesture[0], round(part.rate_hz / 2))]))
    return percent_firing(detect, replace(part, recordings=broken), minutes)


def percent_in_a_row(detect, part):
    """The repetitions, one just after another, that give their own event and no other before the next is half done."""
    right, gap, calm = 0, round(IN_A_ROW_S * part.rate_hz), round(2 * part.rate_hz)
    for label in np.unique(part.labels):
        gestures = [
            each[slice(*moving_span(each, part.rate_hz))] for each in part.where(part.labels == label).recordings
        ]
        samples, middles = np.tile(gestures[0][0], (calm, 1)), []
        for gesture in gestures:
            samples = np.concatenate([samples, np.linspace(samples[-1], gesture[0], gap), gesture])
            middles.append(len(samples) - len(gesture) / 2)
        events = detect(to_int16(np.pad(samples, ((0, calm), (0, 0)), mode="edge")))
        for begins, ends in pairwise([*middles, np.inf]):
            right += [said for at, said in events if begins < at <= ends] == [label]
    return 100 * right / len(part.labels)


def detector(classifier, sensitivity=50):
    stream = classifier.stream(compiled=True, sensitivity=sensitivity)

    def detect(samples):
        stream.reset()
        return [(each.sample, each.event) for each in stream.push(samples) if each.event is not None]

    return detect


def some_of(part, count=TEST_GESTURES):
    return part.where(
        np.isin(np.arange(len(part.labels)), np.random.default_rng(0).permutation(len(part.labels))[:count])
    )


def new_wearers(folder, name):
    """One trial: the odd people train, and some gestures of the even people test."""
    training, testing = split(folder, name)
    return [(training, some_of(testing))]


def take_numbers(part):
    return np.array([np.sum(part.labels[:index] == label) for index, label in enumerate(part.labels)])


def own_gestures(folder, name, side=1):
    """A trial for each of the first even people: five takes of five gestures train, and that person's others test."""
    everyone, trials = split(folder, name)[side], []
    for person in np.unique(everyone.people)[:OWNERS]:
        labels = np.unique(everyone.labels)[::2][:OWN_CLASSES]
        own = everyone.where((everyone.people == person) & np.isin(everyone.labels, labels))
        own.people, takes = np.arange(len(own.labels)), take_numbers(own)
        trials.append((own.where(takes < OWN_TAKES), own.where((takes >= OWN_TAKES) & (takes < MOST_OWN_TAKES))))
    return trials


def other_people(folder, name, side=1):
    """A stand-in for later days: the models of `own_gestures` are tested on the same gestures of the other people."""
    everyone, trials = split(folder, name)[side], []
    for person, (training, _) in zip(np.unique(everyone.people), own_gestures(folder, name, side), strict=False):
        others = everyone.where((everyone.people != person) & np.isin(everyone.labels, training.labels))
        trials.append(
            (training, others.where(np.random.default_rng(0).permutation(len(others.labels)) < OTHERS_GESTURES))
        )
    return trials

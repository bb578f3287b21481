"""Trying a gesture model as if it were worn: streaming it over scenes, and over everyday motion with no gestures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tinymgm.reference import Stream
from tinymgm.training.everyday import Everyday, Scene, moving_span, scenes
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import AS_TRAINED, UNKNOWN
from tinymgm_codegen.model.paper.nearest import Nearest

LATEST_SECONDS = 1.5  # An event that comes later than this after a gesture's end has not caught it.
PAUSE_SECONDS = 1.0
PIECE_SECONDS, FEWEST_PIECES = 30, 30
HOURS = 5.0  # The hours of everyday motion to try: about all that ships and is kept out of training.
MOST_SAMPLES = 2_000_000  # At most this many samples of everyday motion are tried, to bound the time at high rates.
# This many false events give their rate to within about 25%, so trying more everyday motion would only cost time.
ENOUGH_EVENTS = 60
# Limits on the number of scenes with a pause around the gesture. As many again are tried without a pause.
# Where gestures are few, each is tried in several scenes.
FEWEST_SCENES, MOST_SCENES = 60, 300
SWEEP = (5, 20, 30, 40, AS_TRAINED, 60, 70, 80, 95)  # the sensitivities at which a report tries a model


@dataclass(frozen=True)
class Wear:
    """What a stream did at one sensitivity. The arrays have an entry for each scene."""

    classes: np.ndarray  # the class of the scene's gesture
    paused: np.ndarray  # whether the wearer held still before and after the gesture
    delays_s: np.ndarray  # from the gesture's end to its event; NaN if it was not caught
    mistaken: np.ndarray  # whether another class's event came
    hours: float  # how much everyday motion was tried on its own, with no gestures in it
    false_events: Counter[tuple[int, str]]  # events in `hours`, by class and by what the wearer was doing

    @classmethod
    def join(cls, parts: Sequence["Wear"]) -> "Wear":
        arrays = zip(*((each.classes, each.paused, each.delays_s, each.mistaken) for each in parts), strict=True)
        classes, paused, delays_s, mistaken = map(np.concatenate, arrays)
        # The counts are scaled so that each part's rate of false events weighs the same, even if a part stopped
        # early because it had enough events.
        hours = sum(each.hours for each in parts)
        events: Counter[tuple[int, str]] = Counter()
        for each in parts:
            events.update({key: count * hours / len(parts) / each.hours for key, count in each.false_events.items()})
        return cls(classes, paused, delays_s, mistaken, hours, events)


def wear(
    model: Model,
    gestures: Sequence[np.ndarray],
    classes: np.ndarray,
    numbers: np.ndarray,
    sensitivities: Sequence[int] = (AS_TRAINED,),
    share: float = 1,
    seed: int = 0,
) -> dict[int, Wear]:
    """Try the model on scenes of the gestures and on everyday motion alone. Returns a `Wear` for each sensitivity.

    `numbers` turns the model's class numbers into those of `classes`. `share` scales how many scenes and how much
    everyday motion are tried, for when several models divide the work.
    """
    rng, rate_hz = np.random.default_rng(seed), model.signal.rate_hz
    streams = {level: Stream(model, level) for level in sensitivities}
    # A nearest-neighbour model compares its input with all that it stores, which is slow, so it is tried on less.
    if isinstance(model.scorer, Nearest):
        share /= 20
    count = round(np.clip(len(gestures), max(FEWEST_SCENES * share, 1), max(MOST_SCENES * share, 1)))
    chosen = np.resize(rng.permutation(len(gestures)), -(-count // len(gestures)) * min(len(gestures), count))
    tried = [gestures[number] for number in chosen]
    everyday = Everyday(model.signal, gestures, held_out=True) if Everyday.serves(model.signal) else None
    if everyday:
        all_scenes = scenes(everyday, tried, PAUSE_SECONDS, rng) + scenes(everyday, tried, 0, rng)
    else:  # No everyday motion ships for this kind of signal, so each gesture is only set between pauses.
        all_scenes = [_between_pauses(gesture, rate_hz) for gesture in tried]
    truth, paused = np.resize(classes[chosen], len(all_scenes)), np.arange(len(all_scenes)) < len(tried)
    hours = min(HOURS, MOST_SAMPLES / rate_hz / 3600) * share
    false_events = _false_events(streams, everyday, hours, numbers, rng) if everyday else {}
    results = {}
    for level, stream in streams.items():
        outcomes = [_outcome(stream, scene, label, numbers) for scene, label in zip(all_scenes, truth, strict=True)]
        delays_s, mistaken = np.array(outcomes).T
        results[level] = Wear(truth, paused, delays_s, mistaken > 0, *false_events.get(level, (0.0, Counter())))
    return results


def events_in(stream: Stream, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Play the samples from a reset, and return the sample number and the class of each event."""
    stream.reset()
    decisions = stream.push_block(to_int16(samples))
    fired = decisions.event != UNKNOWN
    return decisions.sample[fired], decisions.event[fired]


def between_pauses(samples: np.ndarray, rate_hz: float) -> np.ndarray:
    """The samples with stillness added at both ends, for as long as a stream needs to settle and to answer."""
    held = round((LATEST_SECONDS + PAUSE_SECONDS) * rate_hz) + 1
    return np.pad(samples, ((held, held), (0, 0)), mode="edge")


def _between_pauses(gesture: np.ndarray, rate_hz: float) -> Scene:
    samples = between_pauses(gesture, rate_hz)
    start, stop = np.add(moving_span(gesture, rate_hz), (len(samples) - len(gesture)) // 2)
    return Scene(samples, start, stop)


def _outcome(stream: Stream, scene: Scene, label: int, numbers: np.ndarray) -> tuple[float, bool]:
    """Play one scene. Returns the delay in seconds, and whether an event of another class came.

    The delay is NaN unless the gesture was caught: it gave exactly one event, with its own label.
    """
    rate_hz = stream.model.signal.rate_hz
    places, events = events_in(stream, scene.samples[: scene.stop + int(LATEST_SECONDS * rate_hz)])
    places, events = places[places >= scene.start], numbers[events[places >= scene.start]]
    caught = events.tolist() == [label]
    return (places[0] - scene.stop) / rate_hz if caught else np.nan, bool((events != label).any())


def _false_events(
    streams: dict[int, Stream], everyday: Everyday, hours: float, numbers: np.ndarray, rng: np.random.Generator
) -> dict[int, tuple[float, Counter[tuple[int, str]]]]:
    """For each sensitivity, the hours of everyday motion that were tried, and the false events by class and kind."""
    length = round(PIECE_SECONDS * everyday.signal.rate_hz)
    pieces = everyday.draw(max(round(hours * 3600 / PIECE_SECONDS), FEWEST_PIECES // 3), length, rng, anyhow=0)
    found, silent = {}, set()
    for level, stream in sorted(streams.items(), reverse=True):
        events: Counter[tuple[int, str]] = Counter()
        tried = 0
        for piece, kind in enumerate(pieces.kinds.tolist()):
            if events.total() >= ENOUGH_EVENTS and tried >= FEWEST_PIECES:
                break
            fired = [] if piece in silent else numbers[events_in(stream, pieces.samples[piece])[1]].tolist()
            events.update((number, kind) for number in fired)
            # A piece that gave no event here is taken to give none at the lower sensitivities that follow.
            if not fired and level <= AS_TRAINED:
                silent.add(piece)
            tried += 1
        found[level] = tried * PIECE_SECONDS / 3600, events
    return found

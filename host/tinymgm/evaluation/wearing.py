"""Made-up streams for a gesture model: its gestures set into everyday motion, and that motion alone."""

from collections.abc import Sequence

import numpy as np

from tinymgm.evaluation.yardstick import LATEST_SECONDS, Finding, Judge, score_stream
from tinymgm.reading.convert import to_samples
from tinymgm.signals.bursts import moving_span
from tinymgm.signals.recording import Mark, Recording
from tinymgm.training.everyday import Everyday, Scene, scenes
from tinymgm_codegen.model.paper.nearest import Nearest

PAUSE_SECONDS = 1.0
PIECE_SECONDS, FEWEST_PIECES = 30, 10
HOURS = 3.0  # about all the everyday motion that ships, and that neither trains a model nor sets its threshold
MOST_SAMPLES = 1_000_000  # At most this many samples of everyday motion are tried, to bound the time at high rates.
# Limits on the number of scenes with a pause around the gesture. As many again are tried without a pause.
# Where gestures are few, each is tried in several scenes.
FEWEST_SCENES, MOST_SCENES = 60, 300


def try_made_up(judge: Judge, gestures: Sequence[Recording], share: float, seed: int) -> None:
    """Add to the judge's cards: as marks the gestures in scenes, and as announcements what came in everyday motion.

    `share` scales how much of both is tried, for when several models divide the work.
    """
    rng, signal = np.random.default_rng(seed), judge.model.signal
    # A nearest-neighbour model compares its input with all that it stores, which is slow, so it is tried on less.
    if isinstance(judge.model.scorer, Nearest):
        share /= 20
    count = round(np.clip(len(gestures), max(FEWEST_SCENES * share, 1), max(MOST_SCENES * share, 1)))
    chosen = np.resize(rng.permutation(len(gestures)), -(-count // len(gestures)) * min(len(gestures), count))
    tried = [gestures[number] for number in chosen]
    samples = [to_samples(each, signal) for each in tried]
    if Everyday.serves(signal):
        everyday = Everyday(signal, samples, held_out=True)
        staged = {pause > 0: scenes(everyday, samples, pause, rng) for pause in (PAUSE_SECONDS, 0)}
        _watch_everyday(judge, everyday, share, rng)
    else:  # No everyday motion ships for this kind of signal, so each gesture is only set between pauses.
        staged = {True: [between_pauses(each, signal.rate_hz) for each in samples]}
    for paused, made in staged.items():
        for scene, gesture in zip(made, tried, strict=True):
            _try_scene(judge, scene, gesture, paused)


def between_pauses(gesture: np.ndarray, rate_hz: float) -> Scene:
    """The gesture with stillness added at both ends, for as long as a stream needs to settle and to answer."""
    held = round((LATEST_SECONDS + PAUSE_SECONDS) * rate_hz) + 1
    start, stop = moving_span(gesture, rate_hz)
    return Scene(np.pad(gesture, ((held, held), (0, 0)), mode="edge"), held + start, held + stop)


def _watch_everyday(judge: Judge, everyday: Everyday, share: float, rng: np.random.Generator) -> None:
    """Each piece of everyday motion is labelled with what the person was doing."""
    rate_hz, channels = everyday.signal.rate_hz, everyday.signal.channels
    count = max(round(min(HOURS * 3600, MOST_SAMPLES / rate_hz) * share / PIECE_SECONDS), FEWEST_PIECES)
    drawn = everyday.draw(count, round(PIECE_SECONDS * rate_hz), rng, anyhow=0)
    for samples, kind in zip(drawn.samples, drawn.kinds.tolist(), strict=True):
        judge.watch(Recording(samples, rate_hz, "mg", channels, kind), samples, (), made_up=True)


def _try_scene(judge: Judge, scene: Scene, gesture: Recording, paused: bool) -> None:
    """A scene's false events count nowhere else, so a gesture that gives a second event is not caught."""
    rate_hz = judge.model.signal.rate_hz
    stream = Recording(scene.samples[: scene.stop + int(LATEST_SECONDS * rate_hz)], rate_hz, "raw", ())
    mark = Mark(scene.start / rate_hz, scene.stop / rate_hz, str(gesture.label))
    for level, decisions in judge.play(stream.samples).items():
        card = score_stream(judge.model, decisions, stream, [mark])
        right = card.marks[0].right and not any(each.instead for each in card.false_events)
        # The finding names the gesture's place in the user's own file.
        facts = {"instead": card.marks[0].instead, "delay_s": card.marks[0].delay_s, "right": right, "paused": paused}
        span_s = 0, len(gesture) / gesture.rate_hz
        judge.cards[level].marks.append(Finding.at(gesture, span_s, mark.label, made_up=True, **facts))

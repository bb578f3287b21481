"""Made-up streams for a gesture model: its gestures set into everyday motion, and that motion alone."""

from collections.abc import Sequence

import numpy as np

from tinymgm.evaluation.yardstick import LATEST_SECONDS, Attempt, Player, Scorecard, score_stream
from tinymgm.reading.convert import to_samples
from tinymgm.reference import Decisions
from tinymgm.signals.bursts import moving_span
from tinymgm.signals.recording import Mark, Recording
from tinymgm.training.everyday import Everyday, Scene, scenes
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.paper.nearest import Nearest

PAUSE_SECONDS = 1.0
PIECE_SECONDS, FEWEST_PIECES = 30, 10
HOURS = 3.0  # about all the everyday motion that ships, and that neither trains a model nor sets its threshold
MOST_SAMPLES = 1_000_000  # At most this many samples of everyday motion are tried, to bound the time at high rates.
# Limits on the number of scenes with a pause around the gesture. As many again are tried without a pause.
# Where gestures are few, each is tried in several scenes.
FEWEST_SCENES, MOST_SCENES = 60, 300


def try_made_up(
    model: Model, gestures: Sequence[Recording], sensitivities: Sequence[int], share: float = 1, seed: int = 0
) -> dict[int, Scorecard]:
    """For each sensitivity: the attempts are the gestures in scenes, and the announcements came in everyday motion.

    `share` scales how much of both is tried, for when several models divide the work.
    """
    rng, signal = np.random.default_rng(seed), model.signal
    # A nearest-neighbour model compares its input with all that it stores, which is slow, so it is tried on less.
    if isinstance(model.scorer, Nearest):
        share /= 20
    count = round(np.clip(len(gestures), max(FEWEST_SCENES * share, 1), max(MOST_SCENES * share, 1)))
    chosen = np.resize(rng.permutation(len(gestures)), -(-count // len(gestures)) * min(len(gestures), count))
    tried = [gestures[number] for number in chosen]
    samples = [to_samples(each, signal) for each in tried]
    if Everyday.serves(signal):
        everyday = Everyday(signal, samples, held_out=True)
        staged = {pause > 0: scenes(everyday, samples, pause, rng) for pause in (PAUSE_SECONDS, 0)}
        idle = _everyday_pieces(everyday, share, rng)
    else:  # No everyday motion ships for this kind of signal, so each gesture is only set between pauses.
        staged, idle = {True: [_between_pauses(each, signal.rate_hz) for each in samples]}, []

    play = Player(model, sensitivities)
    cards: dict[int, list[Scorecard]] = {level: [] for level in sensitivities}
    for piece in idle:
        for level, decisions in play(piece.samples).items():
            cards[level].append(score_stream(model, decisions, piece, ()))
    for paused, made in staged.items():
        for scene, gesture in zip(made, tried, strict=True):
            for level, decisions in play(scene.samples[: scene.stop + int(LATEST_SECONDS * signal.rate_hz)]).items():
                cards[level].append(Scorecard([_attempt(model, decisions, scene, gesture)._replace(paused=paused)]))
    return {level: Scorecard.join(each) for level, each in cards.items()}


def between_pauses(samples: np.ndarray, rate_hz: float) -> np.ndarray:
    """The samples with stillness added at both ends, for as long as a stream needs to settle and to answer."""
    held = round((LATEST_SECONDS + PAUSE_SECONDS) * rate_hz) + 1
    return np.pad(samples, ((held, held), (0, 0)), mode="edge")


def _between_pauses(gesture: np.ndarray, rate_hz: float) -> Scene:
    samples = between_pauses(gesture, rate_hz)
    start, stop = np.add(moving_span(gesture, rate_hz), (len(samples) - len(gesture)) // 2)
    return Scene(samples, start, stop)


def _everyday_pieces(everyday: Everyday, share: float, rng: np.random.Generator) -> list[Recording]:
    """Pieces of everyday motion, each labelled with what the person was doing."""
    rate_hz, channels = everyday.signal.rate_hz, everyday.signal.channels
    count = max(round(min(HOURS * 3600, MOST_SAMPLES / rate_hz) * share / PIECE_SECONDS), FEWEST_PIECES)
    drawn = everyday.draw(count, round(PIECE_SECONDS * rate_hz), rng, anyhow=0)
    pairs = zip(to_int16(drawn.samples), drawn.kinds.tolist(), strict=True)
    return [Recording(samples, rate_hz, "mg", channels, kind) for samples, kind in pairs]


def _attempt(model: Model, decisions: Decisions, scene: Scene, gesture: Recording) -> Attempt:
    """A gesture's attempt in a scene, with its place in the user's own file.

    A scene's false events count nowhere else, so a gesture that gives a second event is not caught.
    """
    rate_hz, label = model.signal.rate_hz, str(gesture.label)
    mark = Mark(scene.start / rate_hz, scene.stop / rate_hz, label)
    (attempt,) = score_stream(model, decisions, Recording(scene.samples, rate_hz, "raw", ()), [mark]).attempts
    place = Mark(0, len(gesture) / gesture.rate_hz, label)
    return attempt._replace(recording=gesture, mark=place, caught=attempt.caught and not attempt.others)

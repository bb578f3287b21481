"""Judging the lessons of a taught gesture, so that the wearer hears of a weak one while still teaching it."""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm.reference.path_learning import TaughtPaths
from tinymgm.training.everyday import Everyday
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.block import Description
from tinymgm_codegen.model.decider import AS_TRAINED
from tinymgm_codegen.model.path_learning import AXES

PIECES, PIECE_SECONDS = 120, 30  # an hour of everyday motion
MOST_FALSE_EVENTS = 5  # in that hour; a usual gesture gives under one


def doubts_about(label: str, counts: bytes, board: Description, gestures: Sequence[np.ndarray]) -> list[str]:
    """What is wrong with one slot's lessons, and what to do about it. `gestures` are those that were just taught."""
    assert board.lessons and board.tick
    matcher, doubts = TaughtPaths(board.lessons, counts), []
    agreement = matcher.agreement()
    if len(agreement) > 1 and agreement.min() < AS_TRAINED:
        doubts.append(
            f"The lessons of {label} disagree: {(agreement < AS_TRAINED).sum()} of {len(agreement)} would not be "
            "recognised from the others, so the gesture may be missed. Teach it again, just as you will make it."
        )
    if (events := _false_events(matcher, board, gestures)) > MOST_FALSE_EVENTS:
        doubts.append(
            f"{label} would fire about {events} times an hour in everyday motion. Drop it with --forget, and teach "
            "another gesture: a larger one, or one with more strokes."
        )
    return doubts


def _false_events(matcher: TaughtPaths, board: Description, gestures: Sequence[np.ndarray]) -> int:
    assert board.tick
    length, rng = round(PIECE_SECONDS * board.signal.rate_hz / board.tick), np.random.default_rng(0)
    everyday = Everyday(board.signal, gestures)
    pieces = to_int16(everyday.draw(PIECES, length * board.tick, rng).samples[..., :AXES])
    ticks = Ticks(np.concatenate(pieces), np.full(PIECES, length), board.tick.bit_length() - 1, AXES)
    confidence = matcher.match(matcher.new_state(), ticks.means.T, ticks.motion, ticks.starts, None)[:, 0]
    # Matches within a pause of each other are one event.
    return int((np.diff(np.flatnonzero(confidence >= AS_TRAINED), prepend=-np.inf) > matcher.settings.pause).sum())

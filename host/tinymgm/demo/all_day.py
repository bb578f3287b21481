"""The demo's second half: trains on made-up gestures, and shows that real everyday motion seldom sets the model off."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.resources import files

import numpy as np

from tinymgm.demo.gestures import GESTURES, RATE_HZ, as_recorded, gesture, pause, take
from tinymgm.estimator.classifier import Classifier
from tinymgm.evaluation.wearing import try_made_up
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.bursts import ENOUGH_REPETITIONS
from tinymgm.signals.recording import Recording
from tinymgm.training import everyday
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import AS_TRAINED
from tinymgm_codegen.model.file import encode_model

_NEW_GESTURES = 12
_COUNTDOWN_SECONDS, _STILL_SECONDS = 3, 11
_SHARE_OF_AN_EVALUATION = 1 / 3  # To be quick, the demo tries one hour of everyday motion, of the three there are.


@dataclass(frozen=True)
class AllDay:
    model: Model
    tried: int  # the number of tries; each test gesture is tried after a pause, and again straight out of other motion
    caught: int
    everyday_minutes: int
    false_events: int
    day: np.ndarray  # samples of everyday motion, with the test gestures set into it
    files: dict[str, str | bytes]


def wear_all_day(progress: Callable[[float], None]) -> AllDay:
    rng = np.random.default_rng(0)
    takes = [_take_for_emu(label, rng) for label in GESTURES]
    model = Classifier().fit(takes, progress=progress).model_

    labels = np.resize(model.labels, _NEW_GESTURES).tolist()
    gestures = [as_recorded([gesture(label, rng)], label, rng) for label in labels]
    made = [each.samples for each in gestures]
    card = try_made_up(model, gestures, [AS_TRAINED], _SHARE_OF_AN_EVALUATION)[AS_TRAINED]
    strangers = everyday.Everyday(model.signal, made, held_out=True)
    day = to_int16(np.concatenate([scene.samples for scene in everyday.scenes(strangers, made, 0.5, rng)]))

    contents: dict[str, str | bytes] = {f"takes/{each.label}.001.csv": plain_csv(each) for each in takes}
    contents["model.mgm"] = encode_model(model)
    contents["day.csv"] = plain_csv(replace(takes[0], samples=day))
    contents["CREDIT.txt"] = (
        "The gestures are made up. The everyday motion in day.csv comes from tinymgm's excerpt:\n\n"
        + (files(everyday) / "CREDIT.txt").read_text(encoding="utf-8")
    )
    caught = sum(each.caught for each in card.attempts)
    return AllDay(model, len(card.attempts), caught, round(card.hours * 60), len(card.false_events), day, contents)


def _take_for_emu(label: str, rng: np.random.Generator) -> Recording:
    """A take of one gesture for the sensor of emu://, with stillness before and after the repetitions.

    The stillness makes the samples last through the countdown and the whole take of `tinymgm record`. emu:// plays
    them in a loop, so with less stillness some repetitions would be recorded twice.
    """
    repeated, still = take(label, ENOUGH_REPETITIONS, rng), as_recorded([pause(_STILL_SECONDS)], label, rng).samples
    countdown = round(_COUNTDOWN_SECONDS * RATE_HZ)
    return replace(repeated, samples=np.concatenate([still[:countdown], repeated.samples, still[countdown:]]))

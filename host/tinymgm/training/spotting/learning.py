"""Making a spotting model learnable."""

import numpy as np

from tinymgm.training.job import Job
from tinymgm.training.sizing import kept_lessons, spare_slots
from tinymgm.training.spotting.pace import Pace
from tinymgm_codegen.model.decider import AS_TRAINED
from tinymgm_codegen.model.lessons import Lessons

# A lesson begins and ends on a tick with at least this share of `Pace.brisk`, the motion of a gentle gesture.
MOVING_SHARE = 0.3
# The motion that begins and ends a lesson is kept within these limits. A sensor's noise has less than the first, and
# any gesture has more than the second.
MOVING_RANGE = (30, 120)
PAUSE_SECONDS = 0.8
# How closely motion must follow a lesson to give an event, in 256ths of a perfect match.
# Everyday motion comes this close to a usual gesture about once an hour.
LEAST_CLOSENESS = 52
CLOSENESS_PER_FOLD = 8  # LEAST_CLOSENESS falls by this much when e (2.718) times as many false events are allowed.


def lessons_for(job: Job, pace: Pace) -> Lessons:
    moving = int(np.clip(MOVING_SHARE * pace.brisk, *MOVING_RANGE))
    pause = round(PAUSE_SECONDS * job.signal.rate_hz / (1 << pace.tick_shift))
    floor = round(LEAST_CLOSENESS - CLOSENESS_PER_FOLD * np.log(job.false_events)) - AS_TRAINED
    return Lessons(spare_slots(job), kept_lessons(job), moving, max(pause, 2), max(floor, 0))

"""Making a spotting model learnable."""

import numpy as np

from tinymgm.training.job import Job
from tinymgm.training.sizing import kept_lessons, spare_slots
from tinymgm.training.spotting.pace import Pace
from tinymgm_codegen.model.decider import AS_TRAINED
from tinymgm_codegen.model.lessons import Lessons

MOVING_SHARE = 0.3  # of the motion of a gentle gesture's brisker ticks
MOVING_RANGE = (30, 120)  # A sensor's noise has less motion than this, and any gesture has more.
PAUSE_SECONDS = 0.8
LEAST_CLOSENESS = 52  # In 256ths. Everyday motion comes this close to a usual gesture about once an hour.
CLOSENESS_PER_FOLD = 8  # How much less is asked when e times as many false events are allowed.


def lessons_for(job: Job, pace: Pace) -> Lessons:
    moving = int(np.clip(MOVING_SHARE * pace.brisk, *MOVING_RANGE))
    pause = round(PAUSE_SECONDS * job.signal.rate_hz / (1 << pace.tick_shift))
    floor = round(LEAST_CLOSENESS - CLOSENESS_PER_FOLD * np.log(job.false_events)) - AS_TRAINED
    return Lessons(spare_slots(job), kept_lessons(job), moving, max(pause, 2), max(floor, 0))

"""Which whole recordings are spotted. The others are found as bursts of motion between pauses."""

import numpy as np

from tinymgm.training.everyday import Everyday
from tinymgm.training.job import Job
from tinymgm.training.spans import CALM_END, calmer_end

JUDGED_TAKES = 60  # of each class
ONGOING_SHARE = 1 / 3  # of the classes
STILL_SWING = 0.2  # as a share of the liveliest class's swing


def suits_spotting(job: Job) -> bool:
    """There is everyday motion to train against only for the acceleration of a limb."""
    return job.window is None and Everyday.serves(job.signal) and not _are_phases(job)


def _are_phases(job: Job) -> bool:
    """Whether the takes were cut from one longer movement, such as sitting, standing up and walking away.

    Some such phases are still and some never pause. Neither kind stands out from everyday motion.
    """
    ends, swings = [], []
    for index in range(len(job.labels)):
        rows = np.flatnonzero(job.classes == index)
        takes = [job.recordings[row][:, :3].astype(np.float32) for row in rows[:: len(rows) // JUDGED_TAKES + 1]]
        ends.append(np.median([calmer_end(take) for take in takes]))
        swings.append(np.median([take.std(axis=0).sum() for take in takes]))
    return bool(np.mean(np.array(ends) >= CALM_END) >= ONGOING_SHARE and min(swings) < STILL_SWING * max(swings))

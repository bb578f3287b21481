"""Whether a model without a window decides by spotting. If not, it decides on bursts of motion between pauses."""

import numpy as np

from tinymgm.training.everyday import Everyday
from tinymgm.training.job import Job
from tinymgm.training.spans import CALM_END, calmer_end

JUDGED_TAKES = 60  # At most this many takes of each class are examined.
# The classes may be phases of one movement (see `_are_phases`) if at least this share of them neither starts nor ends
# calmly.
ONGOING_SHARE = 1 / 3
STILL_SWING = 0.2  # A class is still if its standard deviation is under this share of the liveliest class's.


def suits_spotting(job: Job) -> bool:
    """Whether the job is of separate gestures, measured as acceleration.

    Spotting trains against everyday motion, and the only everyday motion that ships is a limb's acceleration.
    """
    return job.window is None and Everyday.serves(job.signal) and not _are_phases(job)


def _are_phases(job: Job) -> bool:
    """Whether the takes were cut from one longer movement, such as sitting, standing up and walking away.

    The sign of this is that one class is still while many never pause. Neither kind could be spotted amid everyday
    motion.
    """
    ends, swings = [], []
    for index in range(len(job.labels)):
        rows = np.flatnonzero(job.classes == index)
        takes = [job.recordings[row][:, :3].astype(np.float32) for row in rows[:: len(rows) // JUDGED_TAKES + 1]]
        ends.append(np.median([calmer_end(take) for take in takes]))
        swings.append(np.median([take.std(axis=0).sum() for take in takes]))
    return bool(np.mean(np.array(ends) >= CALM_END) >= ONGOING_SHARE and min(swings) < STILL_SWING * max(swings))

"""Make the excerpt of everyday motion that ships with the package. Only odd-numbered people are in it.

python -m tests.benchmarks.everyday_excerpt DATA
"""

import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import resample_poly

from tinymgm.training.everyday.clips import CLIP_SAMPLES, EXCERPT, RATE_HZ, STEP_MG

CLIPS_OF_A_RECORDING = {"wisdm_everyday": 4, "wisdm_watch": 3, "exam_wrist": 13}
RENAMED = {"background": "sitting an exam", "kicking": "kicking a ball", "dribbling": "dribbling a ball"}
SATURATED_MG, HIGHEST_MG = 1980, 4000


def unclipped(recording):
    """The watches saturate near 2 g. A spline through the other samples restores the peaks that were cut off."""
    restored, times = recording.astype(float), np.arange(len(recording))
    for axis in restored.T:
        cut = np.abs(axis) >= SATURATED_MG
        if cut.any():
            guess = CubicSpline(times[~cut], axis[~cut])(times[cut]) * np.sign(axis[cut])
            axis[cut] = np.sign(axis[cut]) * np.clip(guess, np.abs(axis[cut]), HIGHEST_MG)
    return restored


def clips_of(path, count):
    """Clips spread evenly over each recording, each with its kind of motion and its person."""
    with np.load(path) as data:
        recordings = np.split(data["x"][:, :3], data["offsets"][1:-1])
        rate, labels, people = round(float(data["rate_hz"])), data["labels"].tolist(), data["subjects"].tolist()
    for recording, label, person in zip(recordings, labels, people, strict=True):
        if person % 2 == 1:
            motion = resample_poly(unclipped(recording), RATE_HZ, rate, padtype="edge")
            fitting = min(count, len(motion) // CLIP_SAMPLES)
            for start in np.linspace(0, len(motion) - CLIP_SAMPLES, fitting).astype(int):
                yield motion[start : start + CLIP_SAMPLES], RENAMED.get(label, label.replace("_", " ")), person


def main(folder):
    rows = [row for name, count in CLIPS_OF_A_RECORDING.items() for row in clips_of(folder / f"{name}.npz", count)]
    clips, kinds, people = map(np.array, zip(*rows, strict=True))
    steps = np.rint(clips / STEP_MG).astype(np.int16).transpose(0, 2, 1)
    # The changes are small, so they compress well. The rare one that overflows a byte is made up for by the next.
    changes, level = np.zeros(steps.shape, np.int8), np.zeros(steps.shape[:2], np.int16)
    for time in range(CLIP_SAMPLES):
        changes[..., time] = np.clip(steps[..., time] - level, -127, 127)
        level += changes[..., time]
    np.savez_compressed(EXCERPT, changes=changes, kinds=kinds, people=people)
    print(f"{len(clips) * CLIP_SAMPLES / RATE_HZ / 3600:.1f} hours in {EXCERPT.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

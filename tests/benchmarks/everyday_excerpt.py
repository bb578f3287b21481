"""Make the excerpt of everyday motion that ships with the package. Only odd-numbered people are in it.

python -m tests.benchmarks.everyday_excerpt DATA
"""

import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import resample_poly

from tinymgm.training.everyday.clips import CLIP_SAMPLES, COLUMNS, EXCERPT, RATE_HZ, STEP_MG

# The most clips of one recording of each set.
ORDINARY = {"wisdm_everyday": 4, "wisdm_watch": 3, "exam_wrist": 13}
VIGOROUS = {"shoulder_watch": 2, "dsa_right_arm": 3, "dsa_left_arm": 3, "uwash_hands": 1}
SPORTS = ("basketball", "cross_trainer", "jumping", "rowing", "stepper", "treadmill_running")
DEALT = ("training", "validation", "training", "test", "training")  # The people join the splits in this order.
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


def clips_of(folder, name, count):
    """Clips spread evenly over each recording, each with its kind of motion and its person."""
    with np.load(folder / f"{name}.npz") as data:
        recordings = np.split(data["x"][:, :3], data["offsets"][1:-1])
        rate, labels, people = round(float(data["rate_hz"])), data["labels"].tolist(), data["subjects"].tolist()
    for recording, label, person in zip(recordings, labels, people, strict=True):
        if person % 2 == 1 and (not name.startswith("dsa") or label in SPORTS):
            motion = unclipped(recording) if name in ORDINARY else recording.astype(float)
            motion = resample_poly(motion, RATE_HZ, rate, padtype="edge")
            motion = np.pad(motion, ((0, max(CLIP_SAMPLES - len(motion), 0)), (0, 0)), mode="reflect")
            kind = "shoulder exercise" if name == "shoulder_watch" else RENAMED.get(label, label.replace("_", " "))
            fitting = min(count, round(len(motion) / CLIP_SAMPLES))
            for start in np.linspace(0, len(motion) - CLIP_SAMPLES, fitting).astype(int):
                yield motion[start : start + CLIP_SAMPLES], kind, person


def packed(rows):
    clips, kinds, people = map(np.array, zip(*rows, strict=True))
    steps = np.rint(clips / STEP_MG).astype(np.int16).transpose(0, 2, 1)
    # The changes are small, so they compress well. The rare one that overflows a byte is made up for by the next.
    changes, level = np.zeros(steps.shape, np.int8), np.zeros(steps.shape[:2], np.int16)
    for time in range(CLIP_SAMPLES):
        changes[..., time] = np.clip(steps[..., time] - level, -127, 127)
        level += changes[..., time]
    return zip(COLUMNS, (changes, kinds, people), strict=True)


def main(folder):
    ordinary, vigorous = (
        [row for name, count in sets.items() for row in clips_of(folder, name, count)] for sets in (ORDINARY, VIGOROUS)
    )
    people, splits = sorted({person for *_, person in ordinary}), {"vigorous": vigorous}
    for row in ordinary:
        splits.setdefault(DEALT[people.index(row[2]) % len(DEALT)], []).append(row)
    np.savez_compressed(
        EXCERPT, **{f"{split}_{name}": column for split, rows in splits.items() for name, column in packed(rows)}
    )
    for split, rows in splits.items():
        print(f"{split}: {len(rows) * CLIP_SAMPLES / RATE_HZ / 3600:.1f} hours")
    print(f"{EXCERPT.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

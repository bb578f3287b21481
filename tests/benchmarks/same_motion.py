"""Whether one motion, saved in other ways, gets the same labels: python -m tests.benchmarks.same_motion DATA_FOLDER

Also how often sound recordings of new people are refused or warned of, and how often faulty ones are noticed.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d

from tests.benchmarks.protocol import SETS, split
from tinymgm import Classifier, TinymgmError, read
from tinymgm.reading import signal_warnings
from tinymgm.reading.convert import as_recording, signal_for, to_samples
from tinymgm.signals.gravity import holds_gravity

UNITS = {"g": 0.001, "mg": 1, "m/s2": 0.00980665}


def save(path, samples, unit, rate_hz, separator):
    """The recordings are at 50 Hz. A spline, which the reader does not use, stands for a faster sensor."""
    times = np.arange(len(samples) * rate_hz // 50) / rate_hz
    values = CubicSpline(np.arange(len(samples)) / 50, samples)(times) * UNITS[unit]
    frame = pd.DataFrame(values, pd.Index(times, name="time"), ["x", "y", "z"])
    frame.to_csv(path, sep=separator, decimal="," if separator == ";" else ".", float_format="%.4f")


def agreement(folder, path):
    train, test = split(folder, "shoulder_watch")
    classifier = Classifier(rate_hz=50, unit="mg", window=128).fit(train.recordings, train.labels, groups=train.people)

    def labels(recording):
        return [decision.label for decision in classifier.stream().push(recording)]

    for unit, rate_hz, separator in itertools.product(UNITS, (50, 100), ",;"):
        same = []
        for samples in test.recordings:
            save(path, samples, unit, rate_hz, separator)
            (recording,) = read(path, unit=unit)
            same += [ours == theirs for ours, theirs in zip(labels(samples), labels(recording), strict=True)]
        print(f"{unit:5} {rate_hz:3} Hz {separator}  {np.mean(same):.2%} of {len(same)} windows", flush=True)


def refused(samples, signal):
    try:
        to_samples(as_recording(samples.astype(float), signal.rate_hz, "mg"), signal)
    except TinymgmError:
        return True
    return False


def without_gravity(samples, rate_hz):
    return samples - uniform_filter1d(samples.astype(float), round(rate_hz), axis=0)


def guards(folder, name):
    train, test = split(folder, name)
    signal = signal_for([as_recording(each, train.rate_hz, "mg") for each in train.recordings], None, "mg")
    windows = test.windows(SETS[name]).recordings
    shares = {
        "sound, refused": [refused(each, signal) for each in windows + test.recordings],
        "sound, warned of": [bool(signal_warnings(each, signal)) for each in test.recordings],
        "without gravity, refused": [refused(without_gravity(each, test.rate_hz), signal) for each in test.recordings],
        "x and y swapped, warned of": [bool(signal_warnings(each[:, [1, 0, 2]], signal)) for each in test.recordings],
    }
    print(f"{name:15}", "; ".join(f"{what} {np.mean(share):.1%}" for what, share in shares.items()), flush=True)


def gravity(path):
    """Every recording of a set, and windows of 2 to 20 s from all over it."""
    data = np.load(path)
    rate_hz, recordings = float(data["rate_hz"]), np.split(data["x"][:, :3], data["offsets"][1:-1])
    lengths = [round(seconds * rate_hz) for seconds in (2, 3, 5, 8, 12, 20)]
    windows = [each[at : at + n] for each in recordings for n in lengths for at in range(0, len(each) - n + 1, n)]
    sound = [holds_gravity(each, rate_hz) is False for each in recordings + windows]
    long = [each for each in recordings if len(each) > 21 * rate_hz]
    removed = [holds_gravity(without_gravity(each, rate_hz), rate_hz) is False for each in long]
    print(f"{path.stem:15} refused: {sum(sound)} of {len(sound)} sound; {sum(removed)} of {len(long)} without gravity")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    for path in sorted(data.glob("*.npz")):
        if path.stem not in ("character_trajectories", "msr_action3d", "adi_motor"):  # These hold no gravity.
            gravity(path)
    for each in [name for name in SETS if name != "character_trajectories"]:
        guards(data, each)
    with tempfile.TemporaryDirectory() as scratch:
        agreement(data, Path(scratch, "take.csv"))

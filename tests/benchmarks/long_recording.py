"""Time and memory of `tinymgm predict` on one week at 30 Hz: python -m tests.benchmarks.long_recording [DAYS]

The file is made up, written to a temporary folder and removed. Peak memory is measured on Linux and macOS.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.motions import MOTIONS, motion, motions
from tinymgm import Classifier

RATE_HZ = 30


def write_days(path, days, dated=False):
    """The same hour of motions, a minute each, again and again."""
    rng = np.random.default_rng(0)
    hour = np.concatenate([motion(rng, label, 60, RATE_HZ) for label in rng.choice(list(MOTIONS), 60)])
    rows = [f",{x},{y},{z}\n" for x, y, z in np.rint(hour).astype(int).tolist()]
    with path.open("w") as file:
        file.write("time,x_mg,y_mg,z_mg\n" if dated else "time_s,x_mg,y_mg,z_mg\n")
        for number in range(round(days * 24)):
            seconds = number * 3600 + np.arange(len(rows)) / RATE_HZ
            if dated:
                stamps = (np.datetime64("2025-01-01") + (seconds * 1000).astype("timedelta64[ms]")).astype(str).tolist()
            else:
                stamps = map("{:.4f}".format, seconds.tolist())
            file.write("".join(map(str.__add__, stamps, rows)))


def measure(*arguments):
    """A small launcher starts the command, since a child's peak memory begins at its parent's."""
    launcher = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)\n"
        "usage = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "tinymgm", *map(os.fspath, arguments)]
    start = time.perf_counter()
    cpu_s, peak = map(float, subprocess.check_output(command).split())
    return time.perf_counter() - start, cpu_s, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main(days):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rate_hz in (30, 50):
            recordings, labels, people = motions(0, rate_hz=rate_hz)
            Classifier(rate_hz=rate_hz, window=64).fit(recordings, labels, groups=people).save(
                folder / f"{rate_hz}.mgm"
            )
        write_days(folder / "seconds.csv", days)
        write_days(folder / "dates.csv", days, dated=True)
        print(f"{round(days * 24) * 3600 * RATE_HZ} rows at {RATE_HZ} Hz")
        for case, model, recording, *flags in (
            ("model at 30 Hz", "30.mgm", "seconds.csv"),
            ("model at 30 Hz, --json", "30.mgm", "seconds.csv", "--json"),
            ("model at 50 Hz", "50.mgm", "seconds.csv"),
            ("times as ISO dates", "30.mgm", "dates.csv"),
        ):
            wall_s, cpu_s, megabytes = measure("predict", folder / model, folder / recording, *flags)
            print(f"{case:24} {wall_s:5.1f} s, {cpu_s:5.1f} s of CPU, {megabytes:4.0f} MB", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 7)

"""The repetition counter: how near it comes to 20, what it counts at rest, and what it costs on a Cortex-M0."""

import sys
from pathlib import Path

import numpy as np

from tests.benchmarks.cortex import measure
from tests.benchmarks.protocol import split
from tests.counting import counter_files
from tinymgm.reference.counter import CounterReference
from tinymgm_codegen.model.counter import counter_for

REPETITIONS = 20
STILL = ["sitting", "standing", "lying_on_back", "lying_on_right_side"]


def counts(recordings, rate_hz):
    return np.array([CounterReference(counter_for(rate_hz)).push(recording)[-1] for recording in recordings])


def fft_peak(recording):
    return (np.abs(np.fft.rfft(recording - recording.mean(axis=0), axis=0)) ** 2).sum(axis=1).argmax()


def main(folder):
    odd, even = split(folder, "shoulder_watch")
    for name, part in (("odd people (settings chosen here)", odd), ("even people", even)):
        errors = np.abs(counts(part.recordings, part.rate_hz) - REPETITIONS)
        peak_errors = np.abs(np.array([fft_peak(recording) for recording in part.recordings]) - REPETITIONS)
        halves = counts([recording[: len(recording) // 2] for recording in part.recordings], part.rate_hz)
        print(f"{name}, {len(errors)} recordings")
        print(f"  counter:  within 2 {np.mean(errors <= 2):.1%}, within 1 {np.mean(errors <= 1):.1%}")
        print(f"  FFT peak: within 2 {np.mean(peak_errors <= 2):.1%}, within 1 {np.mean(peak_errors <= 1):.1%}")
        print(f"  first half: median {np.median(halves):g}, within 2 of 10 {np.mean(np.abs(halves - 10) <= 2):.1%}")

    for name in ("dsa_right_arm", "wisdm_watch"):
        part = split(folder, name)[1]
        still = part.where(np.isin(part.labels, STILL))
        totals = counts(still.recordings, still.rate_hz)
        minutes = sum(map(len, still.recordings)) / still.rate_hz / 60
        print(
            f"{name}, even people sitting, standing or lying: nothing on {np.sum(totals == 0)} of {len(totals)} "
            f"recordings, {totals.sum()} in {minutes:.0f} minutes"
        )

    counter, samples = counter_for(even.rate_hz), np.concatenate(even.recordings[::7])
    cost = measure(counter_files(counter), samples)
    np.testing.assert_array_equal(cost.answers, CounterReference(counter).push(samples))
    print(f"Cortex-M0 at 50 Hz: {cost.mean:.1f} instructions per sample, {cost.slowest} at most")
    print(f"  {cost.static_ram} B of state, {cost.stack} B of stack, {cost.flash} B of flash")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

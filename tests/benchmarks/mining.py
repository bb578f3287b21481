"""Mining on the exchange rate, simulations and joined exercises, and its speed. Name parts to run only those."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM

import tinymgm
from tests.benchmarks.protocol import load
from tests.series import THREE_REGIMES, peaks_in_noise, share_right, switching, wave, wave_in_noise


def exchange_rate(folder):
    rates = pd.read_csv(folder / "usd_gbp_daily.csv", index_col="date", parse_dates=True)
    found = tinymgm.mine(rates.loc[:"1999-06-21"])
    tested = found.backtest
    print(f"{len(found.trace)} days; state counts {found.state_counts}")
    print(f"yesterday explains {found.explained_by_previous:.2%}; y(t) - y(t-2): {found.two_step_correlation:.3f}")
    print(f"90% intervals cover {tested.coverage:.1%} of the last {len(tested.forecast.values)} days")
    print(f"root mean square error {tested.error:.6f}; tomorrow equals today {tested.naive_error:.6f}")


def simulations(_):
    for kind in THREE_REGIMES:
        cases = [switching(kind, seed) for seed in range(100, 120)]
        right = [share_right(truth, tinymgm.mine(values, regimes=3).regimes.path) for values, truth in cases]
        chosen = sum(tinymgm.mine(values).regimes.count == len(set(truth)) for values, truth in cases)
        print(f"regimes by {kind}: {np.mean(right):.1%} right, worst {min(right):.1%}; number right in {chosen} of 20")
    planted = {
        "full": (True, wave),
        "partial, in a third of the series": (False, lambda seed, period: wave_in_noise(seed, period, 1000, 2000)),
        "partial, at one position": (False, lambda seed, period: peaks_in_noise(seed, period, 2)),
    }
    for name, (full, make) in planted.items():
        firsts = {period: tinymgm.mine(make(period, period)).periods[:1] for period in range(5, 105)}
        hits = sum(
            abs(each.length / period - 1) < 0.02 and each.full == full for period in firsts for each in firsts[period]
        )
        print(f"planted periods of 5 to 104 steps, {name}: {hits} of 100 found")
    rng = np.random.default_rng(0)
    for length in (100, 1000, 10_000):
        alarms = np.mean([bool(tinymgm.mine(rng.normal(size=length)).periods) for _ in range(300)])
        print(f"white noise of {length} steps: a period in {alarms:.1%} of 300 trials")


def joined(data, person, rng):
    """One recording of each exercise, in a random order."""
    exercises = rng.permutation(np.unique(data.labels))
    chosen = [rng.choice(np.flatnonzero((data.people == person) & (data.labels == label))) for label in exercises]
    parts = [data.recordings[index] for index in chosen]
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def exercises(folder):
    data, rng = load(folder, "shoulder_watch"), np.random.default_rng(1)
    print("person  told 7  Gaussian HMM  not told  regimes chosen   (settings were chosen on the odd people)")
    rows = []
    for person in np.unique(data.people).repeat(5):  # One unlucky order can cost a whole exercise.
        samples, truth = joined(data, person, rng)
        told, free = (tinymgm.mine(samples, rate_hz=50, unit="mg", regimes=count).regimes for count in (7, None))
        rival = GaussianHMM(7, covariance_type="full", n_iter=30, random_state=0).fit(samples / 1000)
        rows.append([share_right(truth, path) for path in (told.path, rival.predict(samples / 1000), free.path)])
        print("{:6}  {:6.1%}  {:12.1%}  {:8.1%}  {:14}".format(person, *rows[-1], free.count))
    print("  mean  {:6.1%}  {:12.1%}  {:8.1%}".format(*np.mean(rows, axis=0)))
    print(" worst  {:6.1%}  {:12.1%}  {:8.1%}".format(*np.min(rows, axis=0)))


def speed(folder):
    data, rng = load(folder, "shoulder_watch"), np.random.default_rng(0)
    everything = np.concatenate([data.recordings[index] for index in rng.permutation(len(data.recordings))])
    for hours in (1, 10):
        samples = np.resize(everything, (hours * 180_000, 3)) + rng.normal(0, 3, (hours * 180_000, 3))
        started = time.process_time()
        tinymgm.mine(samples, rate_hz=50, unit="mg").to_dict()
        print(f"{hours} h at 50 Hz: {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    for part in (exchange_rate, simulations, exercises, speed):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))

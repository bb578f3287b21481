"""Samples a second that the link moves at 115200 baud, counted in bytes and round trips.

python -m tests.benchmarks.link
"""

import numpy as np
import pytest

from tests.models import random_model
from tests.wires import Bench, BoardWire
from tinymgm.bridge import verify
from tinymgm.demo import excerpt
from tinymgm.device.desktop import DesktopBoard
from tinymgm.reading.convert import to_samples

TURNAROUNDS = (0, 0.001, 0.004)


def main():
    model = random_model(7, classes=7, window=128)
    wrist = [to_samples(recording, model.signal) for recording in excerpt()]
    noise = [np.random.default_rng(0).integers(-32768, 32768, (20_000, 3), np.int16)]
    print("samples  spoiled  bytes/sample  samples/trip  samples/s with 0, 1 and 4 ms a trip")
    with pytest.MonkeyPatch.context() as monkeypatch:
        bench = Bench(monkeypatch)
        for name, recordings, faults in (("wrist", wrist, 0), ("noise", noise, 0), ("wrist", wrist, 0.01)):
            wire = bench.plug(BoardWire(DesktopBoard(model), faults))
            result = verify(model, recordings, "wire")
            assert result.passed
            seconds = wire.bytes * 10 / 115_200 + wire.age  # the age is the time spent waiting for lost answers
            rates = [round(result.samples / (seconds + wire.round_trips * each)) for each in TURNAROUNDS]
            per_sample, per_trip = wire.bytes / result.samples, result.samples / wire.round_trips
            print(f"{name:7}  {faults:7.0%}  {per_sample:12.1f}  {per_trip:12.1f}  {rates}")


if __name__ == "__main__":
    main()

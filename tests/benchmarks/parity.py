"""Identical scores everywhere: python -m tests.benchmarks.parity DATA_FOLDER

Trains the default model on shoulder_watch's training people, and verifies every test person on each core.
Renode is too slow for that, and gets the first three recordings.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tinymgm
from tests.benchmarks.protocol import SETS, split
from tinymgm import bridge
from tinymgm.emulators import emulate
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.firmware import build_firmware


def main(folder):
    training, test = split(folder, "shoulder_watch")
    classifier = tinymgm.Classifier(rate_hz=training.rate_hz, unit=training.unit, window=SETS["shoulder_watch"])
    model = classifier.fit(training.recordings, training.labels, groups=training.people).model_
    samples = [np.ascontiguousarray(recording, np.int16) for recording in test.recordings]
    print(f"{len(set(test.people))} people, {len(samples)} recordings, {sum(map(len, samples)):,} samples")

    def verify(port, recordings=samples):
        started = time.perf_counter()
        result = bridge.verify(model, recordings, port)
        passed.append(result.passed)
        speed = result.samples / (time.perf_counter() - started)
        return (
            f"{result.decisions:,} decisions identical, {result.difference or 'no difference'}, {speed:,.0f} samples/s"
        )

    passed = []
    print(f"{'emu://':12} {verify('emu://')}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name, board in BOARDS.items():
            firmware = Path(scratch, "firmware.hex")
            used = build_firmware(model, name, firmware)
            outcome = "no emulator"
            if board.emulated:
                with emulate(name, firmware) as port:
                    outcome = verify(port, samples[:3] if board.emulator == "renode" else samples)
            print(f"{name:12} flash {used.flash:,} B, RAM {used.ram:,} B with stack; {outcome}", flush=True)
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

"""Scoring speed on this computer, and a run of a billion samples: python -m tests.benchmarks.speed"""

import time

import click
import numpy as np

import tinymgm
from tinymgm.demo import excerpt
from tinymgm.reference import Stream

BLOCK = 2**22


def millions_a_second(push, samples):
    began = time.process_time()
    push(samples)
    return len(samples) / (time.process_time() - began) / 1e6


@click.command()
@click.option("--samples", "total", default=10**9, help="For the long run.")
def main(total):
    recordings = excerpt()
    classifier = tinymgm.Classifier().fit(recordings)
    block = np.resize(np.concatenate([each.samples for each in recordings]), (BLOCK, 3))
    for compiled in (True, False):
        for call in ("push_block", "push"):
            rate = max(millions_a_second(getattr(classifier.stream(compiled), call), block) for _ in range(3))
            print(f"stream(compiled={compiled}).{call}: {rate:.1f} million samples a second")

    stream, blocks = classifier.stream(compiled=True), -(-total // BLOCK)
    for _ in range(blocks):
        decisions = stream.push_block(block)
    expected = Stream(classifier.model_).push_block(block[-4096:])
    assert decisions.scores[-1].tolist() == expected.scores[-1].tolist() and decisions.index[-1] == expected.index[-1]
    print(f"after {decisions.sample[-1]:,} samples, the last window's label and scores are the reference's")


if __name__ == "__main__":
    main()

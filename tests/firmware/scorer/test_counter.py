import subprocess

import cffi
import numpy as np
import pytest

from tests.counting import counter_files
from tests.tools import require
from tinymgm.reference.counter import CounterReference
from tinymgm_codegen.build.desktop import compile_library
from tinymgm_codegen.model.counter import Counter


def totals_in_c(counter, samples):
    ffi = cffi.FFI()
    ffi.cdef("void start(void); int step(const int16_t *sample);")
    library = ffi.dlopen(str(compile_library(counter_files(counter))))
    library.start()
    return [library.step(sample) for sample in samples.tolist()]


def sets_and_rests(rng, tick_samples):
    """Rhythms of all sizes, up to square waves of the full range, between rests and noise."""
    pieces = []
    for size in rng.permutation([0, 0, 30, 100, 1000, 10_000, 1e7, 1e7]):
        ticks = np.arange(rng.integers(60, 200) * tick_samples)[:, None] / tick_samples
        wave = np.sin(2 * np.pi * ticks / rng.uniform(4, 30) + rng.uniform(0, 1, 3)) * rng.uniform(-1, 1, 3)
        pieces.append(size * (wave + rng.normal(0, rng.uniform(0, 0.5), wave.shape)))
    return np.concatenate(pieces).clip(-32768, 32767).astype(np.int16)


@pytest.mark.parametrize("counter", [Counter(1), Counter(6), Counter(7, 0), Counter(31, 50)], ids=repr)
@pytest.mark.parametrize("seed", range(4))
def test_c_counts_as_the_reference_after_every_sample(counter, seed):
    samples = sets_and_rests(np.random.default_rng(seed), counter.tick_samples)
    expected = CounterReference(counter).push(samples)
    assert expected[-1] > 0
    np.testing.assert_array_equal(totals_in_c(counter, samples), expected)


def test_both_count_on_past_65535():
    samples = np.tile(np.repeat([[900] * 3, [-900] * 3], 2, axis=0), (65_600, 1)).astype(np.int16)
    assert totals_in_c(Counter(1), samples)[-1] == CounterReference(Counter(1)).push(samples)[-1] == 65_599


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "g++ -x c++", "avr-gcc -std=c99 -mmcu=atmega328p"])
def test_it_builds_freestanding_without_warnings(compiler, tmp_path):
    require(compiler.split()[0])
    for name, text in counter_files(Counter(12_000, 32_767)).items():
        (tmp_path / name).write_text(text)
    flags = ["-O2", "-ffreestanding", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-c", "harness.c"]
    subprocess.run([*compiler.split(), *flags], cwd=tmp_path, check=True)

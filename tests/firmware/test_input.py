"""mgm_input.h by itself. test_sensor.py checks the resampler's means, through the application loop."""

from functools import cache

import cffi
import numpy as np
import pytest

from tinymgm.reading.convert import as_recording, signal_for, to_sample_blocks
from tinymgm_codegen.build.desktop import compile_library
from tinymgm_codegen.sources import firmware_files

HARNESS = """
#include "mgm_input.h"
void scale(int16_t *values, int count, double counts_per_g)
{
    while (count--) values[count] = mgm_scale_counts(values[count], MGM_COUNTS_PER_G(counts_per_g));
}
int resample(int readings, uint32_t from, uint32_t to, int16_t value)
{
    mgm_resampler_t resampler;
    int32_t sum;
    int16_t sample;
    int right = 0;
    mgm_resampler_init(&resampler, &sum, 1, from, to);
    while (readings--)
        while (mgm_resample(&resampler, &value, &sample)) right += sample == value;
    return right;
}
int feed(const int16_t *readings, int count, uint32_t from, uint32_t to, int16_t *samples)
{
    mgm_resampler_t resampler;
    int32_t sums[3];
    int given = 0;
    mgm_resampler_init(&resampler, sums, 3, from, to);
    for (int at = 0; at < count; at++)
        while (mgm_resample(&resampler, readings + 3 * at, samples + 3 * given)) given++;
    return given;
}
"""


@cache
def library():
    ffi = cffi.FFI()
    ffi.cdef("void scale(int16_t *, int, double); int resample(int, uint32_t, uint32_t, int16_t);")
    ffi.cdef("int feed(const int16_t *, int, uint32_t, uint32_t, int16_t *);")
    return ffi, ffi.dlopen(str(compile_library(firmware_files("input/*.h") | {"harness.c": HARNESS})))


@pytest.mark.parametrize("counts_per_g", [2, 64, 256, 1000, 1024, 4096, 16384, 16393.4])
def test_every_count_becomes_the_nearest_milli_g(counts_per_g):
    ffi, c = library()
    values = np.arange(-32768, 32768).astype(np.int16)
    exact = np.clip(values * 1000.0 / counts_per_g, -32768, 32767)
    c.scale(ffi.from_buffer("int16_t[]", values), len(values), counts_per_g)
    assert np.abs(values - exact).max() <= (0.5 if 32_768_000 % counts_per_g == 0 else 1)


@pytest.mark.parametrize("value", [-32768, 32767])
@pytest.mark.parametrize(("sensor_hz", "model_hz"), [(50, 50), (104, 50), (12.5, 400), (6664, 50), (26_667, 25)])
def test_ten_seconds_of_readings_give_ten_seconds_of_samples(sensor_hz, model_hz, value):
    count = library()[1].resample(round(10 * sensor_hz), round(1000 * sensor_hz), 1000 * model_hz, value)
    assert count == 10 * model_hz


@pytest.mark.parametrize(
    ("sensor_hz", "model_hz"), [(200, 50), (104, 50), (119, 62.5), (12.5, 50), (44.1, 50), (26_667, 25), (1e5, 6664)]
)
def test_a_recording_is_resampled_exactly_as_on_a_board(sensor_hz, model_hz):
    ffi, c = library()
    readings = np.random.default_rng(0).integers(-32768, 32768, (9000, 3)).astype(np.int16)
    samples = np.zeros((40_000, 3), np.int16)
    rates = round(1000 * sensor_hz), round(1000 * model_hz)
    count = c.feed(ffi.from_buffer("int16_t[]", readings), len(readings), *rates, ffi.from_buffer("int16_t[]", samples))
    pieces = [as_recording(piece, sensor_hz, "raw") for piece in np.split(readings, [1, 3, 700, 701, 5000])]
    ours = np.concatenate(list(to_sample_blocks(pieces, signal_for(pieces, model_hz, "raw"))))
    np.testing.assert_array_equal(ours, samples[:count])

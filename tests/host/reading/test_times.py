"""Uneven clocks, gaps, and reading in blocks."""

import numpy as np
import pytest

from tests.tables import PLAIN_HEADER, read_text
from tinymgm.reading import table


def wave(times):
    return np.sin(np.asarray(times)[:, None] * [6, 4, 2]) * 300 + [0, 0, 1000]


def rows(stamps, times=None, header=PLAIN_HEADER):
    values = wave(stamps if times is None else times)
    return [header, *(f"{t:.6f},{x:.2f},{y:.2f},{z:.2f}" for t, (x, y, z) in zip(stamps, values, strict=True))]


TIMES = np.arange(2000) / 50


@pytest.mark.parametrize(
    "stamps",
    [
        TIMES + np.random.default_rng(0).uniform(-0.008, 0.008, len(TIMES)),
        np.floor(TIMES),
        np.ceil(TIMES * 5 + 1e-6) / 5 + np.arange(len(TIMES)) % 10 * 1e-4,
        TIMES + 0.06 * (TIMES > 20),
    ],
    ids=["jitter", "whole seconds", "bursts", "a short stall"],
)
def test_rough_stamps_leave_the_samples_alone(tmp_path, stamps):
    (recording,) = read_text(tmp_path, rows(stamps, TIMES))
    assert recording.rate_hz == pytest.approx(50, rel=0.002)
    np.testing.assert_allclose(recording.samples, wave(TIMES), atol=0.01)


@pytest.mark.parametrize("rate_hz", [30, 60, 104.3, 416])
def test_stamps_rounded_to_milliseconds_give_the_true_rate(tmp_path, rate_hz):
    (recording,) = read_text(tmp_path, rows((np.arange(2000) / rate_hz).round(3)))
    assert (recording.rate_hz, len(recording)) == (pytest.approx(rate_hz, rel=0.001), 2000)


@pytest.mark.parametrize(
    "kept",
    [np.random.default_rng(0).random(2000) > 0.15, (TIMES < 20) | (np.arange(2000) % 2 == 1), abs(TIMES - 9) > 0.15],
    ids=["lost samples", "half the rate later", "a short gap"],
)
def test_missing_samples_are_interpolated(tmp_path, kept):
    (recording,) = read_text(tmp_path, rows(TIMES[kept]))
    assert (recording.rate_hz, len(recording)) == (50, 2000)
    assert np.abs(recording.samples - wave(TIMES)).mean() < 1
    assert any("interpolated" in note for note in recording.notes)


@pytest.mark.parametrize(("jump", "start_s"), [(5, 15), (-10, 10)])
def test_a_long_gap_or_a_restart_ends_a_recording(tmp_path, jump, start_s):
    recordings = read_text(tmp_path, rows(TIMES + jump * (TIMES >= 10)))
    assert [(len(each), each.start_s) for each in recordings] == [(500, 0), (1500, start_s)]


def test_a_row_far_from_all_others_is_left_out(tmp_path):
    (recording,) = read_text(tmp_path, rows(np.r_[3, TIMES + 500, 9999]))
    assert (len(recording), recording.start_s) == (2000, 0)


def test_ticks_of_unknown_length_take_the_given_rate(tmp_path):
    recordings = read_text(tmp_path, rows((TIMES + 5 * (TIMES >= 10)) * 32768, TIMES, "time,x,y,z"), rate_hz=50)
    assert [(len(each), each.rate_hz) for each in recordings] == [(500, 50), (1500, 50)]


@pytest.mark.parametrize("timed", [True, False])
def test_the_size_of_blocks_changes_nothing(tmp_path, monkeypatch, timed):
    rng = np.random.default_rng(1)
    steps = rng.choice([0.02, 0, 0.04, 3], 3000, p=[0.9, 0.02, 0.078, 0.002])
    content = [f"{row},{'ab'[number // 700 % 2]}" for number, row in enumerate(rows(steps.cumsum()))]
    content[0] = PLAIN_HEADER + ",label"
    content = content if timed else [row.partition(",")[2] for row in content]
    for number in rng.integers(1, 3000, 30):
        content[number] = rng.choice(["", "1,2", "1,x,3,4,a"])
    monkeypatch.setattr(table, "HEAD_CHARACTERS", 10_000)
    results = []
    for size in (2**20, 4099, 300):
        monkeypatch.setattr(table, "BLOCK_CHARACTERS", size)
        recordings = read_text(tmp_path, content, rate_hz=50)
        results.append([(each.samples.tolist(), each.label, each.start_s, each.notes) for each in recordings])
    assert len(results[0]) > 5
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(("rate_hz", "decimals"), [(104, 4), (119, 4), (52, 3), (25_600, 6), (100_000, 5)])
def test_a_short_file_of_rounded_times_gives_the_very_rate(tmp_path, rate_hz, decimals):
    (recording,) = read_text(tmp_path, rows((np.arange(300) / rate_hz).round(decimals)))
    assert (recording.rate_hz, len(recording)) == (rate_hz, 300)


@pytest.mark.parametrize("title", ["time diff in ms", "dt_ms", "delta (ms)"])
@pytest.mark.parametrize("steps", [[20], [19, 20, 21]])
def test_times_may_be_the_steps_since_the_row_before(tmp_path, monkeypatch, title, steps):
    monkeypatch.setattr(table, "HEAD_CHARACTERS", 10_000)
    (recording,) = read_text(tmp_path, rows(np.resize(steps, len(TIMES)), TIMES, f"{title},x,y,z"))
    assert recording.rate_hz == 50
    np.testing.assert_allclose(recording.samples, wave(TIMES), atol=0.01)


def test_a_sensor_that_happens_to_rise_is_not_the_time(tmp_path):
    rising = np.cumsum([9, 15, 21, 16, 17, 16, 15, 24, 26, 21, 9, 5, 10, 52]) * 100
    content = [
        f"{x:.2f},{y:.2f},{z:.2f},5,{-x:.0f},{turn}" for (x, y, z), turn in zip(wave(TIMES), rising, strict=False)
    ]
    (recording,) = read_text(tmp_path, content, rate_hz=50, channels="1,2,3")
    np.testing.assert_allclose(recording.samples, wave(TIMES[:14]), atol=0.01)


def test_a_recording_knows_its_day_if_the_times_show_it(tmp_path):
    assert [read_text(tmp_path, rows(TIMES + start))[0].day for start in (0, 1798884000)] == [None, "2027-01-02"]

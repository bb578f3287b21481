import numpy as np
import pandas as pd
import pytest

from tests.motions import motions
from tests.tables import MG, SECONDS
from tinymgm.reading import Recording, signal_warnings
from tinymgm.reading.convert import as_recording, signal_for, to_sample_blocks, to_samples
from tinymgm_codegen.errors import InputError

LINEAR = np.tile(MG - [12, -40, 998], (2, 1))


def signal_of(*arrays, unit="mg"):
    return signal_for([as_recording(each, 50, unit) for each in arrays], None, unit)


def convert(array, signal, rate_hz=50, unit="mg"):
    return to_samples(as_recording(array, rate_hz, unit), signal)


@pytest.mark.parametrize("rate_hz", [50, 49.6, 50.5])
def test_int16_at_the_rate_passes_through(rate_hz):
    samples = MG.astype(np.int16)
    assert np.shares_memory(convert(samples, signal_of(MG), rate_hz), samples)


@pytest.mark.parametrize(("unit", "factor"), [("g", 0.001), ("m/s2", 0.00980665), ("mg", 1.0)])
def test_units_agree(unit, factor):
    np.testing.assert_array_equal(convert(MG * factor, signal_of(MG), unit=unit), MG)


def test_large_values_never_saturate_in_silence():
    with pytest.warns(UserWarning, match=r"32\.767 g"):
        assert convert([[1e6, -1e6, 0.4]], signal_of(MG)).tolist() == [[32767, -32768, 0]]
    with pytest.raises(InputError, match=r"reaches 60 g.*--unit raw"):
        signal_of(np.vstack([MG, [[60_000, 0, 0]] * 10]))


@pytest.mark.parametrize("rate_hz", [25, 62.5, 100.28, 1000])
def test_resampling_keeps_slow_motion(rate_hz):
    def motion(count, rate_hz):  # at the middle of each sample's period
        return np.sin((np.arange(count)[:, None] + 0.5) / rate_hz * [9, 7, 5]) * 300 + [0, 0, 1000]

    samples = convert(motion(int(np.ceil(8 * rate_hz)), rate_hz), signal_of(MG), rate_hz)
    assert len(samples) == 400
    assert np.abs(samples - motion(400, 50)).max() < 800 / rate_hz + 1


def test_a_recording_shorter_than_a_sample_still_gives_one():
    assert convert(MG[:2], signal_of(MG), 1000).tolist() == [np.rint(MG[:2].mean(axis=0)).tolist()]


@pytest.mark.parametrize("rate_hz", [30, 119])
def test_pieces_give_the_same_samples_as_the_whole(rate_hz):
    whole, signal = np.tile(MG, (30, 1)), signal_of(MG)
    pieces = [as_recording(piece, rate_hz, "mg") for piece in np.split(whole, [1, 8, 700, 701, 3000])]
    joined = np.concatenate(list(to_sample_blocks(pieces, signal)))
    np.testing.assert_array_equal(joined, convert(whole, signal, rate_hz))


@pytest.mark.parametrize(
    ("array", "unit", "cause"),
    [
        (MG / 1000, "mg", "plainly in g"),
        (MG[:1] / 1000, "mg", "too small"),
        (MG, "g", "plainly in mg"),
        (MG[:1], "g", "too large"),
        (MG * 0.0098, "g", "plainly in m/s2"),
        (MG / 1000, None, "does not say its unit"),
        (MG, "G", "unit must be"),
        (LINEAR, "mg", "holds no gravity"),
        (MG, "raw", "holds raw values"),
        (MG[:, :2], "mg", "has 2 channels"),
        (MG.T, "mg", "has 120 channels"),
        (MG[None], "mg", "shaped"),
        (MG[:0], "mg", "shaped"),
        ([[1, 2, 3], [1]], "mg", "different lengths"),
        ("walk.csv", "mg", "tinymgm.read"),
        ([[0, 0, 1000], [0, np.inf, 0]], "mg", "sample 1 .* infinite"),
        ([[0, None, 1000]], "mg", "NaN"),
    ],
)
def test_what_cannot_be_scored_is_refused(array, unit, cause):
    with pytest.raises(InputError, match=cause):
        convert(array, signal_of(MG), unit=unit)


def test_gravity_is_refused_by_a_model_without_it():
    with pytest.raises(InputError, match="trained without"):
        convert(MG, signal_of(LINEAR))
    mixed = [Recording(MG, 50, "mg", ("x", "y", "z"), gravity=gravity) for gravity in (True, False)]
    with pytest.raises(InputError, match="one kind"):
        signal_for(mixed, None, None)


def test_a_short_vigorous_window_is_not_refused():
    tumbling = np.sin(SECONDS[:, None] * 13 + [0, 1.6, 1]) * [1500, 1200, 300]
    assert len(convert(tumbling, signal_of(MG))) == len(convert(tumbling, signal_of(LINEAR))) == 120


@pytest.mark.parametrize("seconds", [2, 5, 7, 20])
def test_a_take_whose_turning_hides_gravity_is_not_refused(seconds):
    """An arm that swings through a full turn each second: gravity has no steady part, and the size varies."""
    angle = np.arange(seconds * 50) / 50 * 2 * np.pi
    swinging = np.column_stack([np.sin(angle), np.cos(angle), 0 * angle]) * (1000 + 600 * np.sin(3 * angle))[:, None]
    assert len(convert(swinging, signal_of(MG))) == len(swinging)


def test_a_sensor_that_drops_out_is_not_taken_for_one_without_gravity():
    assert len(convert(np.vstack([MG[:40], np.zeros((200, 3))]), signal_of(MG))) == 240


@pytest.mark.parametrize("size", [0.2, 1, 6])
def test_a_long_recording_without_gravity_is_refused_however_vigorous(size):
    moving = np.sin(np.arange(1500)[:, None] / 50 * [13, 19, 7]) * [300, 200, 100] * size
    with pytest.raises(InputError, match="holds no gravity"):
        convert(moving, signal_of(MG))


def test_scales_keep_resolution_and_headroom():
    wave = np.sin(SECONDS)[:, None]
    values = np.hstack([MG[:, :1], wave * 3, wave * 0.5, wave * 1e-4, np.rint(wave * 1e6)])
    assert signal_of(values, unit="raw").scales == pytest.approx((1, 1e3, 1e3, 1e8, 0.01))
    assert signal_of(np.hstack([MG + 0.5, values[:, 1:4]])).scales == (1, 1, 1, 1e3, 1e3, 1e3)
    assert signal_of(wave[:, 0], unit="raw").channels == ("channel1",)


def test_dataframes_are_matched_by_name():
    frame = pd.DataFrame({"label": "a", "accZ": MG[:, 2], "time_s": SECONDS, "accX": MG[:, 0], "accY": MG[:, 1]})
    np.testing.assert_array_equal(convert(frame.assign(temperature=21), signal_of(MG)), MG)
    raw = pd.DataFrame(MG, columns=["thumb", "ring", "palm"])
    signal = signal_of(raw, unit="raw")
    np.testing.assert_array_equal(convert(raw.iloc[:, ::-1], signal, unit="raw"), MG)
    np.testing.assert_array_equal(convert(MG, signal, unit="raw"), MG)


def test_clipping_and_swapped_axes_are_noticed():
    shaking = np.sin(np.arange(500)[:, None] * [0.37, 0.2, 0.1]) * [4000, 300, 100] + [0, 1000, 0]
    signal = signal_of(shaking)
    samples = convert(shaking, signal)
    assert signal_warnings(samples, signal) == signal_warnings(samples // 2, signal) == []
    assert signal_warnings(samples.clip(-2000, 1999), signal)[0].startswith("clipped at 2 g")
    assert "along +x" in signal_warnings(samples[:, [1, 0, 2]], signal)[0]


def test_other_people_raise_no_warning():
    signal = signal_of(*motions(0)[0])
    assert not any(signal_warnings(convert(each, signal), signal) for each in motions(1)[0])

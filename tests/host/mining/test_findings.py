import json

import numpy as np
import pandas as pd
import pytest

import tinymgm

STEPS = np.arange(130.0)
AWKWARD = {
    "three values": [1, 2, 3],
    "constant": np.full(130, 0.1),
    "ramp": STEPS,
    "one spike": np.eye(130)[70],
    "one jump": 1.0 * (STEPS > 120),
    "doubling": 2**STEPS,
    "tiny": 1e-160 * np.sin(STEPS),
    "far from zero": 1e12 + np.sin(STEPS),
    "equal channels": np.column_stack([np.sin(STEPS)] * 5),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_series_give_finite_findings(name):
    result = json.loads(json.dumps(tinymgm.mine(AWKWARD[name]).to_dict(), allow_nan=False))
    assert sum(result["state_counts"]) == len(AWKWARD[name]) - 2


def test_a_ramp_is_continued_exactly():
    np.testing.assert_allclose(tinymgm.mine(STEPS, horizon=3).forecast.values, [130, 131, 132])


def test_every_kind_of_input_gives_the_same_states(tmp_path):
    values = np.random.default_rng(0).normal(size=50).round(3)
    dated = pd.Series(values, pd.date_range("2001-01-01", periods=50, name="date"), name="price")
    dated.to_csv(tmp_path / "prices.csv")
    recording = tinymgm.Recording(values[:, None], 1.0, "raw", ("price",))
    inputs = [list(values), dated, dated[::-1], dated.reset_index(), recording, [recording], tmp_path / "prices.csv"]
    assert [tinymgm.mine(each).state_counts for each in inputs] == [tinymgm.mine(values).state_counts] * len(inputs)
    assert tinymgm.mine(dated.reset_index()).trace.when(31) == "2001-02-01"


def test_one_axis_of_acceleration_is_still_a_sensors_recording(tmp_path):
    pd.DataFrame({"time_s": STEPS / 50, "x_mg": 500 * np.sin(STEPS)}).to_csv(tmp_path / "one.csv", index=False)
    trace = tinymgm.mine(tmp_path / "one.csv").trace
    assert (trace.rate_hz, trace.unit) == (50, "mg")


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ([1, 2], {}, "longer series"),
        ([1, np.nan, 3], {}, "NaN"),
        ([1, 1e200, 3], {}, "rescale"),
        (STEPS, {"unit": "g"}, "rate_hz"),
        (pd.DataFrame(np.ones((9, 3)), columns=["x_mg", "y_mg", "z_mg"]), {}, "rate_hz"),
        (STEPS, {"channels": 1}, "for files"),
        (STEPS, {"regimes": 0}, "regimes"),
        (STEPS, {"horizon": 10**9}, "horizon"),
        (STEPS, {"dead_band": float("nan")}, "dead band"),
    ],
)
def test_bad_input_is_refused(data, settings, message):
    with pytest.raises(tinymgm.TinymgmError, match=message):
        tinymgm.mine(data, **settings)

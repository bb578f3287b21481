"""Training on a machine's normal running alone."""

import numpy as np
import pytest

import tinymgm
from tinymgm.signals.recording import AXES, Recording
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.errors import InputError

RATE_HZ = 200
SPEEDS = [(0, 0), (23, 20), (41, 60)]  # the rate of the vibration in Hz, and its size in milli-g


def running(rng, hz, size, seconds=60, sideways=0.3):
    wave = np.sin(2 * np.pi * hz * np.arange(seconds * RATE_HZ) / RATE_HZ + rng.uniform(0, 6))[:, None]
    return rng.normal([0, 0, 1000], 3, (len(wave), 3)) + wave * size * np.array([1, sideways, 0.5])


def watcher(**settings):
    rng = np.random.default_rng(0)
    normal = [running(rng, *speed) for speed in SPEEDS]
    return tinymgm.Classifier(**{"rate_hz": RATE_HZ, "unit": "mg"} | settings).fit(normal, ["normal"] * len(normal))


def flagged(fitted, samples, **settings):
    return np.mean([each.label is None for each in fitted.stream(**settings).push(samples)])


@pytest.mark.parametrize("settings", [{}, {"unit": "raw"}, {"worn": "any"}], ids=str)
def test_each_normal_speed_is_known_and_a_fault_is_not(settings):
    fitted, rng = watcher(**settings), np.random.default_rng(1)
    assert fitted.model_.scorer.tick == 2
    for speed in SPEEDS:
        assert flagged(fitted, running(rng, *speed)) <= 0.05
    # The first fault lies between two normal speeds, where a single range of normal values would miss it.
    for fault in (running(rng, 31, 35), running(rng, 41, 3000), running(rng, 23, 20, sideways=1.5)):
        assert flagged(fitted, fault) >= 0.9


def test_the_confidence_falls_as_a_fault_grows_and_the_board_agrees(tmp_path):
    watcher().save(tmp_path / "fan.mgm")
    fitted, rng = tinymgm.load(tmp_path / "fan.mgm"), np.random.default_rng(1)
    streams = [running(rng, 41, size, 20) for size in (60, 66, 90)]
    sound, worn, broken = (np.median([each.confidence for each in fitted.stream().push(one)]) for one in streams)
    assert sound > 50 > broken and sound > worn > broken
    assert fitted.stream(compiled=True).push(np.concatenate(streams)) == fitted.stream().push(np.concatenate(streams))
    assert fitted.confidence([streams[0][:700]])[0] > 0
    assert fitted.confidence([streams[0][:100]])[0] < 0


def test_a_state_that_reads_constant_does_not_blunt_the_others():
    rng = np.random.default_rng(0)
    normal = [np.tile([0, 0, 1000], (12_000, 1)), running(rng, 41, 60)]
    fitted = tinymgm.Classifier(rate_hz=RATE_HZ, unit="mg").fit(normal, ["normal"] * 2)
    assert flagged(fitted, normal[0]) == 0 and flagged(fitted, running(rng, 41, 90)) >= 0.9


def test_a_budget_costs_modes():
    full = footprint(watcher().model_).flash
    assert footprint(watcher(flash=full - 100).model_).flash <= full - 100
    with pytest.raises(InputError, match="no model fits"):
        watcher(flash=1000)


def test_a_signal_that_never_changes_can_be_watched():
    fitted = tinymgm.Classifier(rate_hz=10, unit="raw", window=20).fit([np.full((400, 1), 7.0)], ["normal"])
    assert flagged(fitted, np.full((100, 1), 7.0)) == 0
    assert flagged(fitted, np.random.default_rng(0).normal(7, 10, (100, 1))) == 1


def test_ignoring_a_fault_leaves_the_model_as_it_was():
    rng = np.random.default_rng(0)
    recordings = [running(rng, *speed) for speed in [*SPEEDS, (31, 35)]]
    fitted = tinymgm.Classifier(rate_hz=RATE_HZ, unit="mg", ignore=["fault"]).fit(
        recordings, [*["normal"] * 3, "fault"]
    )
    assert flagged(fitted, running(rng, *SPEEDS[1])) <= 0.05
    assert flagged(fitted, running(rng, 23, 20, sideways=1.5)) >= 0.9


def test_a_vibration_is_not_resampled_since_a_board_would_then_flag_it():
    normal = [Recording(running(np.random.default_rng(0), 29, 60), RATE_HZ, "mg", AXES, label="normal")]
    with pytest.raises(InputError, match="record it all at one rate"):
        tinymgm.Classifier(rate_hz=50).fit(normal)


def test_a_machines_model_cannot_be_learnable():
    with pytest.raises(InputError, match="leave out --learnable"):
        watcher(learnable=True)

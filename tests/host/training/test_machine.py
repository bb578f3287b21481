"""Training on a machine's states."""

from itertools import groupby

import numpy as np
import pytest

import tinymgm
from tests.models import plain_signal
from tinymgm.demo import machine
from tinymgm.demo.examples import example_stream, example_takes
from tinymgm.reference.strangeness import strangeness
from tinymgm.signals.aliasing import may_be_aliased
from tinymgm.signals.recording import AXES, Recording
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.errors import InputError

SPEEDS = [(0, 0), (23, 20), (41, 60)]  # the pitch of the vibration in Hz, and its size in milli-g


def running(rng, hz, size, seconds=60, sideways=0.3, rate_hz=200):
    wave = np.sin(2 * np.pi * hz * np.arange(round(seconds * rate_hz)) / rate_hz + rng.uniform(0, 6))[:, None]
    return np.rint(rng.normal([0, 0, 1000], 3, (len(wave), 3)) + wave * size * np.array([1, sideways, 0.5]))


def trained(recordings, labels, **settings):
    return tinymgm.Classifier(**{"task": "machine", "rate_hz": 200, "unit": "mg"} | settings).fit(recordings, labels)


def watcher(**settings):
    rng = np.random.default_rng(0)
    return trained([running(rng, *speed) for speed in SPEEDS], ["normal"] * 3, **settings)


def share(fitted, samples, label):
    return np.mean([each.label == label for each in fitted.stream().push(samples)])


@pytest.mark.parametrize("settings", [{}, {"unit": "raw"}, {"window": 100}], ids=str)
def test_each_normal_speed_is_known_and_a_fault_is_not(settings):
    fitted, rng = watcher(**settings), np.random.default_rng(1)
    for speed in SPEEDS:
        assert share(fitted, running(rng, *speed), None) <= 0.02
    # The first fault lies between two normal speeds, where a single range of normal values would miss it.
    for fault in (running(rng, 31, 35), running(rng, 41, 3000), running(rng, 23, 20, sideways=1.5)):
        assert share(fitted, fault, None) >= 0.9


@pytest.mark.parametrize(
    ("states", "rate_hz", "kept"),
    [
        ([(23, 36), (23, 43)], 200, slice(3)),
        ([(23, 100), (23, 110)], 200, slice(3)),
        ([(110, 300), (150, 300), (230, 300)], 800, slice(3)),
        ([(3, 100), (5, 100), (0, 0)], 50, slice(1)),
        ([(900, 300), (9000, 300), (31_000, 300)], 100_000, slice(3)),
    ],
)
def test_strength_alone_or_pitch_alone_tells_states_apart_without_gravity(states, rate_hz, kept):
    rng, unit = np.random.default_rng(0), "mg" if kept.stop == 3 else "raw"

    def take(state):
        return (running(rng, *state, 8000 / rate_hz, rate_hz=rate_hz) - [0, 0, 1000])[:, kept]

    fitted = trained([take(state) for state in states], range(len(states)), rate_hz=rate_hz, unit=unit)
    for label, state in enumerate(states):
        assert share(fitted, take(state), label) >= 0.9
    assert share(fitted, take((states[0][0], 3 * states[0][1])), None) >= 0.9


@pytest.mark.parametrize("hz", [25, 50])
def test_a_hum_at_a_simple_fraction_of_the_rate_is_known_in_other_phases(hz):
    rng = np.random.default_rng(0)
    fitted = trained([running(rng, hz, 200)], ["normal"])
    assert np.mean([share(fitted, running(rng, hz, 200, 10), None) for _ in range(40)]) <= 0.25
    assert share(fitted, running(rng, hz, 800), None) >= 0.9


def test_a_pump_that_cycles_is_normal_until_it_shakes_harder():
    rng = np.random.default_rng(0)

    def minute(size):
        return np.vstack([running(rng, 17, *turn, rate_hz=50) for turn in [(0, 6), (size, 4)] * 6])

    fitted = trained([minute(200) for _ in range(3)], ["normal"] * 3, rate_hz=50)
    assert share(fitted, minute(200), None) <= 0.05 and share(fitted, minute(400), None) >= 1 / 3


def test_the_confidence_falls_as_a_fault_grows_and_the_board_agrees(tmp_path):
    watcher().save(tmp_path / "fan.mgm")
    fitted, rng = tinymgm.load(tmp_path / "fan.mgm"), np.random.default_rng(1)
    streams = [running(rng, 41, size, 20) for size in (60, 66, 80, 100)]
    medians = [np.median([each.confidence for each in fitted.stream().push(one)]) for one in streams]
    assert medians == sorted(set(medians), reverse=True) and medians[0] > 50 > medians[2]
    assert fitted.stream(compiled=True).push(np.concatenate(streams)) == fitted.stream().push(np.concatenate(streams))
    assert fitted.confidence([streams[0][:700]])[0] > 0 > fitted.confidence([streams[0][:100]])[0]


def test_strangeness_names_the_axis_and_the_octave():
    model, rng = watcher().model_, np.random.default_rng(1)
    normal = running(rng, 41, 60, 20)

    def found(samples):
        return strangeness(model, samples.astype(np.int16))

    assert found(normal).deviations.shape == (14, 3, 8) and np.abs(found(normal).deviations).mean() < 1.5
    for hz, octave in {2.2: "1.6 to 3.1", 4.5: "3.1 to 6.2", 9: "6.2 to 12", 18: "12 to 25", 70: "50 to 100"}.items():
        rattle = 30 * np.sin(2 * np.pi * hz * np.arange(len(normal)) / 200)[:, None] * [0, 1, 0]
        assert found(normal + rattle).describe() == f"stronger than usual on y, at {octave} Hz"
    assert found(normal + np.array([900, 0, 0])).describe().startswith("a steady shift on x")
    assert found(normal[:10]).describe() == ""


def test_a_state_that_reads_constant_does_not_blunt_the_others():
    rng = np.random.default_rng(0)
    normal = [np.tile([0, 0, 1000], (12_000, 1)), running(rng, 41, 60)]
    fitted = trained(normal, ["normal"] * 2)
    assert share(fitted, normal[0], None) == 0 and share(fitted, running(rng, 41, 90), None) >= 0.9


def test_a_signal_that_never_changes_can_be_watched():
    fitted = trained([np.full((400, 1), 7.0)], ["normal"], rate_hz=10, unit="raw", window=20)
    assert share(fitted, np.full((100, 1), 7.0), None) == 0
    assert share(fitted, np.random.default_rng(0).normal(7, 10, (100, 1)), None) == 1


def test_a_sensor_that_may_be_mounted_any_way_still_flags_a_fault():
    fitted, rng = watcher(worn="any"), np.random.default_rng(1)
    assert share(fitted, running(rng, 41, 60)[:, [2, 0, 1]], None) <= 0.05
    assert share(fitted, running(rng, 41, 600), None) >= 0.9


def test_flash_costs_modes_and_ram_costs_octaves():
    full = footprint(watcher().model_)
    assert footprint(watcher(flash=full.flash - 1).model_).flash < full.flash
    assert footprint(watcher(ram=full.ram - 50).model_).ram <= full.ram - 50
    with pytest.raises(InputError, match="no model fits"):
        watcher(flash=1000)


def test_an_ignored_state_is_unknown():
    rng = np.random.default_rng(0)
    takes = [machine.running(state, 20, rng) for state in (*machine.STATES, machine.FAULT)]
    fitted = tinymgm.Classifier(task="machine", ignore=[machine.FAULT]).fit(takes)
    for state in (*machine.STATES, machine.FAULT):
        assert share(fitted, machine.running(state, 30, rng), None if state == machine.FAULT else state) >= 0.95


def test_a_change_of_state_is_no_fault():
    fitted, day = tinymgm.Classifier(task="machine").fit(example_takes("machine")), example_stream("machine").samples
    for start in range(0, 256, 32):
        labels = [label for label, _ in groupby(each.label for each in fitted.stream().push(day[start:]))]
        assert labels == [*machine.STATES, None]


def test_what_cannot_work_is_refused():
    normal = running(np.random.default_rng(0), 29, 60)
    with pytest.raises(InputError, match="record it all at one rate"):
        tinymgm.Classifier(task="machine", rate_hz=400).fit([Recording(normal, 200, "mg", AXES, label="normal")])
    with pytest.raises(InputError, match="leave out --learnable"):
        watcher(learnable=True)
    with pytest.raises(InputError, match="'brief' do not fill a window of 512"):
        trained([normal, normal[:300]], ["normal", "brief"], window=512)


@pytest.mark.parametrize(
    ("hz", "size", "aliased"),
    [(0, 0, False), (3, 150, False), (17, 200, False), (24.2, 150, True), (27, 20, True), (48.3, 150, True)],
)
def test_a_vibration_near_half_the_rate_or_near_the_rate_is_noticed(hz, size, aliased):
    samples = running(np.random.default_rng(0), hz, size, sideways=0.8, rate_hz=50).astype(np.int16)
    assert may_be_aliased([samples], plain_signal(3)) == aliased

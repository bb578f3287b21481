import numpy as np
import pytest
from msgspec.structs import replace

from tests.models import random_model
from tests.simulated.bench import with_gyroscope
from tests.wires import BoardWire
from tinymgm.bridge import open_link, verify
from tinymgm.device.desktop import DesktopBoard
from tinymgm.device.listener import Listener
from tinymgm.device.protocol import Kind, Sensor
from tinymgm.device.verification import as_on_board
from tinymgm.reference import Stream
from tinymgm_codegen.errors import TinymgmError

MODEL = random_model(7, classes=7, window=128)
WIDE = random_model(7, classes=120, channels=3, window=32)
SAMPLES = np.random.default_rng(0).integers(-32768, 32768, (4000, 3), np.int16) >> np.arange(4000)[:, None] // 300 % 8
SAMPLES = SAMPLES.astype(np.int16)


def listen(bench, listener, seconds):
    samples, decisions = [], []
    for _ in range(round(seconds * 10)):
        bench.sleep(0.1)
        samples += [values for _, values in listener.poll()]
        decisions += listener.decisions
    return np.array(samples, np.int16).reshape(-1, 3), decisions


def expected(model, samples):
    return [(decision.sample, as_on_board(decision)) for decision in Stream(model).push(samples)]


@pytest.mark.parametrize("model", [MODEL, WIDE])
def test_at_the_models_rate_the_samples_and_decisions_are_the_references(bench, model):
    bench.plug(BoardWire(DesktopBoard(model, SAMPLES)))
    with open_link("wire") as link:
        samples, decisions = listen(bench, Listener(link), 30)
    assert len(samples) >= 1499
    assert (samples == SAMPLES[: len(samples)]).all()
    assert decisions == expected(model, samples)


def test_it_classifies_with_no_host_and_stays_quiet():
    models = (random_model(seed, classes=7, window=128) for seed in range(100))
    model = next(each for each in models if len({decision.label for decision in Stream(each).push(SAMPLES)}) > 2)
    board = DesktopBoard(model, SAMPLES)
    for decision in Stream(model).push(SAMPLES):
        assert board.run(20 * decision.sample - board.world.millis) == b""
        assert board.shown == (decision.label or "?")


@pytest.mark.parametrize("native_hz", [12.5, 49, 62.5, 100, 119, 400, 4000])
def test_another_rate_is_averaged_to_the_models(bench, native_hz):
    native = np.random.default_rng(1).integers(-32768, 32768, (round(native_hz * 11), 3), np.int16)
    native[: round(native_hz)] = [32767, -32768, 0]
    bench.plug(BoardWire(DesktopBoard(None, native, native_hz)))
    with open_link("wire") as link:
        samples, _ = listen(bench, Listener(link), 10)
    assert len(samples) == pytest.approx(500, abs=4)
    area = np.vstack([np.zeros(3), native.cumsum(axis=0)])
    edges = np.arange(len(samples) + 1) * native_hz / 50
    means = np.diff([np.interp(edges, np.arange(len(area)), axis) for axis in area.T]).T * 50 / native_hz
    assert (samples[:45] == [32767, -32768, 0]).all()
    # Each edge between native samples is rounded to 1/1024 of the period.
    assert np.abs(samples - means).max() <= 0.5 + 64 * np.sqrt(np.ceil(native_hz / 50))


@pytest.mark.parametrize("polite", [True, False])
def test_the_sensor_is_ignored_while_the_host_feeds_and_followed_afterwards(bench, polite):
    wire = bench.plug(BoardWire(DesktopBoard(MODEL, SAMPLES)))
    with open_link("wire") as link:
        bench.sleep(3)
        link.reset()
        decisions = []
        for part in np.split(SAMPLES[1000:2000], 10):
            bench.sleep(5)
            decisions += link.feed(part)
        assert decisions == expected(MODEL, SAMPLES[1000:2000])
        assert wire.board.shown == ""
        if polite:
            link.command(Kind.HELLO)
        wire.board.run(2500 if polite else 17_500)
        assert wire.board.shown == ""  # a whole new window is needed
        wire.board.run(100)
        assert wire.board.shown in (*MODEL.labels, "?")


def test_a_sensor_that_lies_perfectly_still_is_classified_like_any_other(bench):
    played = np.concatenate([SAMPLES[:250], SAMPLES[249:250].repeat(500, axis=0), SAMPLES[250:]])
    wire = bench.plug(BoardWire(DesktopBoard(MODEL, played)))
    with open_link("wire") as link:
        samples, decisions = listen(bench, Listener(link), 14)
        assert link.status.sensor == Sensor.WORKS and wire.board.shown != "!"
    assert len(samples) > 690 and decisions == expected(MODEL, samples)


@pytest.mark.parametrize("model", [None, MODEL, with_gyroscope(random_model(7, channels=6))])
def test_a_gyroscope_reaches_the_host_whether_or_not_the_model_takes_it(bench, model):
    played = np.hstack([SAMPLES, SAMPLES[::-1]])
    bench.plug(BoardWire(DesktopBoard(model, played)))
    with open_link("wire") as link:
        listener = Listener(link, channels=6)
        bench.sleep(6)
        samples = np.array([values for _, values in listener.poll()], np.int16)
    assert len(samples) >= 299 and (samples == played[: len(samples)]).all()
    assert listener.decisions == (expected(model, samples[:, : len(model.signal.channels)]) if model else [])


def test_six_channels_are_refused_by_a_board_without_a_gyroscope(bench):
    bench.plug(BoardWire(DesktopBoard(None, SAMPLES)))
    with open_link("wire") as link, pytest.raises(TinymgmError, match="no gyroscope"):
        Listener(link, channels=6)


def test_a_sensor_that_falls_silent_is_reported_and_started_again(bench):
    wire = bench.plug(BoardWire(DesktopBoard(MODEL, SAMPLES)))
    with open_link("wire") as link:
        listener = Listener(link)
        for samples, seconds, state in [(0, 2, Sensor.SILENT), (0, 4, Sensor.MISSING), (4000, 4, Sensor.WORKS)]:
            wire.board.world.sample_count = samples
            listen(bench, listener, seconds)
            assert (link.status.sensor, wire.board.shown == "!") == (state, not samples)


def test_a_model_of_raw_channels_is_not_given_acceleration(bench):
    raw = replace(MODEL, signal=replace(MODEL.signal, unit="raw"))
    wire = bench.plug(BoardWire(DesktopBoard(raw, SAMPLES)))
    with open_link("wire") as link:
        wire.board.run(5000)
        assert (link.status.sensor, wire.board.shown) == (Sensor.UNSUITED, "!")


def test_a_listening_host_sets_the_sensitivity_and_the_board_takes_its_own_back(bench):
    model = MODEL.with_sensitivity(20)
    assert expected(model, SAMPLES[:1400]) != expected(model.with_sensitivity(100), SAMPLES[:1400])
    bench.plug(BoardWire(DesktopBoard(model, SAMPLES)))
    for level in (100, None):
        with open_link("wire") as link:
            link.hold()  # This starts the stream afresh.
            samples, decisions = listen(bench, Listener(link, sensitivity=level), 30)
        assert [each for _, each in decisions] == [each for _, each in expected(model.with_sensitivity(level), samples)]
    assert verify(MODEL, [SAMPLES], "wire").passed


def test_a_host_asks_for_another_rate_and_the_model_rests_meanwhile(bench):
    board = bench.plug(BoardWire(DesktopBoard(MODEL, SAMPLES, 200))).board
    with open_link("wire") as link:
        samples, decisions = listen(bench, Listener(link, rate_hz=200), 5)
    assert len(samples) >= 999 and samples.tobytes() in SAMPLES.tobytes() and not decisions
    board.run(3000)
    assert board.shown in (*MODEL.labels, "?")
    for rate_hz, words in [(300, "cannot record at 300 Hz"), (401, "1 to 400 Hz")]:
        with open_link("wire") as link, pytest.raises(TinymgmError, match=words):
            Listener(link, rate_hz=rate_hz)

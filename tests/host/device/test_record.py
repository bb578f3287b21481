import datetime
import json
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import tinymgm as package
from tests.commands import tinymgm
from tests.motions import motion
from tests.wires import BoardWire, LinesWire, Wire, ctrl_c, unplug
from tinymgm.demo import gestures
from tinymgm.device.desktop import DesktopBoard
from tinymgm.estimator.training_data import read_training_data
from tinymgm.reading import Recording
from tinymgm.reading.plain import plain_csv


def moved(label="wave", seconds=30, rate_hz=50):
    return np.rint(motion(np.random.default_rng(0), label, seconds, rate_hz)).astype(np.int16)


def lines(samples, scale=1.0, separator=","):
    return [separator.join(f"{value * scale:.6g}" for value in sample) for sample in samples.tolist()]


@pytest.fixture
def record(bench, tmp_path):
    def run(wire, *options, label="wave", seconds=10, countdown=0):
        bench.plug(wire)
        times = ("--countdown", countdown, *(("--seconds", seconds) if seconds else ()))
        result = tinymgm("record", label, "--port", "wire", "-o", tmp_path, *times, "--json", *options)
        result.report = json.loads(result.stdout or "{}")
        result.takes = [package.read(path)[0] for path in result.report.get("files", [])]
        return result

    return run


def test_a_take_is_the_sensors_samples_after_the_countdown(record):
    result = record(BoardWire(DesktopBoard(None, moved())), countdown=3)
    assert result.exit_code == 0
    assert "hold still" in result.stderr and result.stderr.endswith("3...\n2...\n1...\nGo: wave, for 10 s.\n")
    assert result.report["repetitions"] is None
    assert (result.report["samples"], result.report["lost"], result.takes[0].rate_hz) == (500, 0, 50)
    assert any((result.takes[0].samples == moved()[start : start + 500]).all() for start in range(149, 153))


@pytest.mark.parametrize("forwarder", [False, True])
def test_repetitions_are_counted_as_they_come_and_inspect_shows_where(record, forwarder):
    rng = np.random.default_rng(0)
    parts = [part for _ in range(5) for part in (gestures.pause(1.5), gestures.gesture("circle", rng))]
    samples = gestures.as_recorded([*parts, gestures.pause(9)], None, rng).samples
    wire = LinesWire(lines(samples, 1e-3), 50) if forwarder else BoardWire(DesktopBoard(None, samples))
    wire.at(10.2, lambda: print("ten seconds", file=sys.stderr))
    result = record(wire, seconds=18)
    assert re.findall(r"Repetition (\d)|(ten) seconds", result.stderr) == [
        *[(number, "") for number in "123"],
        ("", "ten"),
        *[(number, "") for number in "45"],
    ]
    assert result.report["repetitions"] == 5

    (path,) = result.report["files"]
    (facts,) = json.loads(tinymgm("inspect", path, "--json").stdout)["recordings"]
    assert facts["repetitions"] == pytest.approx(np.cumsum(list(map(len, parts))).reshape(-1, 2) / 50, abs=0.3)
    assert "5 repetitions, at 1." in tinymgm("inspect", path).stdout


@pytest.mark.parametrize("forwarder", [False, True])
@pytest.mark.parametrize(
    ("made", "seconds", "found", "lasts_s"), [(9, None, 5, 28), (3, None, 3, 24.5), (1, None, 1, 20), (9, 18, 3, 18)]
)
def test_a_take_waits_for_a_slow_wearers_five_repetitions(record, forwarder, made, seconds, found, lasts_s):
    rng = np.random.default_rng(0)
    parts = [part for _ in range(made) for part in (gestures.pause(4), gestures.gesture("circle", rng))]
    samples = gestures.as_recorded([*parts, gestures.pause(40)], None, rng).samples
    wire = LinesWire(lines(samples, 1e-3), 50) if forwarder else BoardWire(DesktopBoard(None, samples))
    report = record(wire, seconds=seconds).report
    assert (report["repetitions"], report["lost"]) == (found, 0)
    assert report["samples"] / 50 == pytest.approx(lasts_s, abs=1.5)


def test_an_activitys_take_lasts_twenty_seconds(record):
    assert record(BoardWire(DesktopBoard(None, moved())), seconds=None).report["samples"] == 1000


def test_takes_never_overwrite_and_train_as_they_are(record, tmp_path):
    labels = {"wave": '../up, "x"', "shake": "走路.10"}
    (tmp_path / "走路%2E10.002.csv").write_text("mine")
    for subject in ('J. "Ada", L', "10"):
        for kind, label in labels.items():
            record(BoardWire(DesktopBoard(None, moved(kind))), "--subject", subject, label=label)
    assert (tmp_path / "走路%2E10.002.csv").read_text() == "mine"
    (tmp_path / "走路%2E10.002.csv").unlink()
    found = package.read(tmp_path)
    assert len({(each.label, each.subject) for each in found}) == len(found) == 4
    assert {each.subject for each in found} == {'J. "Ada", L', "10"}
    assert "must start with" in record(Wire(), "--subject", "=1+1").stderr
    assert tinymgm("train", tmp_path, "-o", tmp_path / "model.mgm", "--preset", "tiny", "--no-estimate").exit_code == 0
    assert set(package.load(tmp_path / "model.mgm").model_.labels) == set(labels.values())


@pytest.mark.parametrize(("mishap", "code"), [(ctrl_c, 0), (unplug, 1)])
@pytest.mark.parametrize("forwarder", [False, True])
def test_ctrl_c_and_unplugging_keep_what_came(record, forwarder, mishap, code):
    wire = LinesWire(lines(moved()), 50) if forwarder else BoardWire(DesktopBoard(None, moved()))
    wire.at(4, mishap)
    result = record(wire)
    assert result.exit_code == code
    assert ("unplugged" in result.stderr) == bool(code)
    assert len(result.takes[0]) == pytest.approx(200, abs=3)


def test_lost_samples_are_counted_and_keep_their_time(record):
    result = record(BoardWire(DesktopBoard(None, moved()), faults=0.002))
    (take,) = result.takes
    assert result.report["lost"] > 10
    since_first = moved()[(moved() == take.samples[0]).all(axis=1).argmax() :]  # the greeting may have been repeated
    assert (take.samples != since_first[: len(take)]).any(axis=1).sum() == result.report["lost"]


def test_a_long_overrun_cuts_the_take_and_invents_nothing(record):
    wire = BoardWire(DesktopBoard(None, moved()))
    wire.at(4, lambda: setattr(wire.board.world, "millis", wire.board.world.millis + 1000))
    result = record(wire)
    assert result.report["lost"] == pytest.approx(50, abs=1)
    first, second = result.takes
    assert (first.samples == moved()[: len(first)]).all()
    assert (second.samples == moved()[len(first) + 49 :][: len(second)]).all()


def test_a_sensor_that_falls_silent_ends_the_take_and_what_came_is_kept(record):
    wire = BoardWire(DesktopBoard(None, moved()))
    wire.at(4, lambda: setattr(wire.board.world, "sample_count", 0))
    result = record(wire)
    (take,) = result.takes
    assert result.exit_code == 1 and "stopped giving samples" in result.stderr
    assert len(take) > 150 and (take.samples == moved()[: len(take)]).all()


def test_a_sensor_that_lies_still_is_recorded_to_the_end(record):
    result = record(BoardWire(DesktopBoard(None, moved()[np.minimum(np.arange(2000), 199)])))
    assert result.exit_code == 0 and len(result.takes[0]) > 400


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        (lambda: BoardWire(DesktopBoard(None)), "no sensor"),
        (Wire, "no answer"),
        (lambda: LinesWire(["x: 1, y: 2, z: 3"] * 999, 50), "nor does it print lines of numbers"),
    ],
)
def test_if_nothing_remains_it_fails_and_writes_nothing(record, tmp_path, wire, words):
    result = record(wire())
    assert result.exit_code == 1
    assert words in result.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def start_recording(folder, preparation=""):
    """In a process of its own, which a test may kill."""
    (folder / "sensor.csv").write_text(plain_csv(Recording(moved(), 50, "mg", ("x", "y", "z"))))
    DesktopBoard(None).close()  # This fills the cache, so that the process has nothing to compile.
    arguments = [
        "record",
        "wave",
        "--countdown",
        "0",
        "--seconds",
        "600",
        "--port",
        "emu://?sensor=sensor.csv&speed=10",
    ]
    program = f"from tinymgm.cli import main\n{preparation}\nmain({arguments})"
    return subprocess.Popen([sys.executable, "-c", program], cwd=folder, stderr=subprocess.PIPE, text=True)


def assert_holds_the_start(folder, least):
    (path,) = folder.iterdir()
    (take,) = package.read(path)
    start = np.flatnonzero((moved() == take.samples[0]).all(axis=1))[0]
    assert (take.rate_hz, take.label) == (50, "wave") and len(take) >= least
    assert (take.samples == np.tile(moved(), (20, 1))[start : start + len(take)]).all()


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_take_keeps_what_came(tmp_path, name):
    path = tmp_path / "recordings/wave.001.csv"
    # Under nohup, the recording would inherit a hang-up that is ignored.
    with start_recording(tmp_path, "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)") as process:
        while process.poll() is None and not (path.exists() and path.read_text().count("\n") > 100):
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
    assert process.returncode == -getattr(signal, name)
    assert_holds_the_start(path.parent, 100)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_disk_that_fills_up_ends_the_take_and_keeps_whole_rows(tmp_path):
    fill_disk = """
import resource
from tinymgm.device import capture
run = capture.Capture.run
def run_on_a_full_disk(*arguments):
    resource.setrlimit(resource.RLIMIT_FSIZE, (12_001, 12_001))
    return run(*arguments)
capture.Capture.run = run_on_a_full_disk
"""
    with start_recording(tmp_path, fill_disk) as process:
        errors = process.stderr.read()
    assert process.returncode == 1 and "cannot write" in errors and "is in recordings/wave.001.csv" in errors
    assert_holds_the_start(tmp_path / "recordings", 400)


def test_a_forwarders_take_can_be_read_while_it_is_still_coming(record, tmp_path):
    wire, early = LinesWire(lines(moved(), 1e-3), 50), []
    wire.at(8, lambda: early.extend(package.read(tmp_path)))
    (whole,) = record(wire, "--axes=-y,x,z").takes
    assert early[0].rate_hz == pytest.approx(50, rel=0.01) and len(early[0]) > 390
    assert np.allclose(early[0].samples.mean(axis=0), whole.samples.mean(axis=0), atol=20)


def test_a_clipped_take_names_the_limit(record):
    assert (
        "clipped at 2 g"
        in record(BoardWire(DesktopBoard(None, (moved("shake") * [4, 1, 1]).clip(-2000, 2000).astype(np.int16)))).stderr
    )


@pytest.mark.parametrize(("unit", "scale", "separator"), [("g", 1e-3, ","), ("m/s2", 9.80665e-3, "\t"), ("mg", 1, " ")])
def test_a_forwarders_unit_is_inferred_aloud(record, unit, scale, separator):
    result = record(LinesWire(lines(moved("circle") // [4, 4, 1], scale, separator), 50))
    assert f"taken to be {unit}," in result.stderr
    assert np.allclose(result.takes[0].samples[:400], (moved("circle") // [4, 4, 1])[1:401], atol=0.01)


def test_counts_of_unknown_unit_are_kept_as_they_came(bench, tmp_path):
    bench.plug(LinesWire(lines(np.hstack([moved(), moved()]), 16), 50))
    result = tinymgm("record", "wave", "--port", "wire", "-o", tmp_path, "--countdown", 0, "--channels", 4)
    assert "cannot be told" in result.stderr
    assert package.read(tmp_path, unit="raw")[0].samples[0].tolist() == (moved()[1, [0, 1, 2, 0]] * 16).tolist()


def test_axes_are_mapped(record):
    result = record(LinesWire(lines(moved()), 50), "--axes=-y,x,z", "--unit", "mg")
    assert (result.takes[0].samples[:9] == moved()[1:10, [1, 0, 2]] * [-1, 1, 1]).all()


@pytest.mark.parametrize(("channels", "turned"), [("6", True), ("x,y,z,gx,gy,gz", True), ("x,y,z,a,b,c", False)])
def test_a_gyroscope_turns_with_the_axes(record, channels, turned):
    wire = LinesWire(lines(np.hstack([moved(), moved()])), 50)
    (path,) = record(wire, "--axes=-y,x,z", "--unit", "mg", "--channels", channels).report["files"]
    expected = moved()[1:10, [1, 0, 2]] * [-1, 1, 1] if turned else moved()[1:10]
    assert (package.read(path, unit="raw")[0].samples[:9, 3:] == expected).all()


def test_a_reflection_reverses_the_gyroscopes_turns_as_it_does_in_a_file(record):
    wire = LinesWire(lines(np.hstack([moved(), moved()])), 50)
    (path,) = record(wire, "--axes=-x,-y,-z", "--unit", "mg", "--channels", "6").report["files"]
    assert (package.read(path, unit="raw")[0].samples[:9] == np.hstack([-moved()[1:10], moved()[1:10]])).all()


def test_damaged_lines_are_skipped_and_named(record):
    printed = lines(moved())
    printed[99] = printed[99] + printed[100]
    printed[199] = re.sub(",.*,", ",,", printed[199])
    printed[299] = "1,nan,3"
    del printed[100]
    result = record(LinesWire(printed, 50), "--unit", "mg")
    assert "damaged lines skipped: 3 (line 100, 199, 299)" in result.stderr
    assert result.report["lost"] == 4
    assert (result.takes[0].samples[300:400] == moved()[301:401]).all()


def test_a_forwarders_error_line_ends_the_take(record):
    result = record(LinesWire([*lines(moved())[:200], "ERR: no \x1b[2J sensor", *lines(moved())], 50))
    assert (result.exit_code, len(result.takes[0])) == (1, 199)
    assert r"the board reports: ERR: no \x1b[2J sensor" in result.stderr


def test_a_late_start_is_not_a_slow_board(record):
    result = record(LinesWire(["booting", *lines(moved())], 50, late=1.5), seconds=3)
    assert result.report["rate_hz"] == 50
    assert len(result.takes[0]) >= 150


@pytest.mark.parametrize("rate_hz", [2, 62.5, 100])
def test_the_rate_is_measured_within_one_percent(record, rate_hz):
    result = record(LinesWire(lines(moved()), rate_hz), "--unit", "mg", seconds=5)
    assert result.takes[0].rate_hz == pytest.approx(rate_hz, rel=0.01)


def test_a_minute_at_1_khz_leaves_no_backlog(record):
    wire = LinesWire(lines(moved(seconds=62, rate_hz=1000)), 1000)
    result = record(wire, seconds=60)
    assert (result.report["rate_hz"], result.report["lost"]) == (1000, 0)
    assert result.report["samples"] >= 60_000
    assert wire.most_waiting < 1024


def test_a_forwarder_at_twice_the_given_rate_has_both_reported(record):
    assert "come at 100.0 Hz, but should come at 50 Hz" in record(LinesWire(lines(moved()), 100), "--rate", 50).stderr


def test_the_folder_learns_its_task_the_day_and_what_to_ignore(record, tmp_path):
    samples = gestures.take("circle", 9, np.random.default_rng(0)).samples
    assert record(BoardWire(DesktopBoard(None, samples)), label="circle", seconds=18).exit_code == 0
    assert record(BoardWire(DesktopBoard(None, moved())), "--ignore", label="cooking").exit_code == 0
    data = read_training_data([tmp_path])
    assert data.from_folder == {"task": "gestures", "ignore": ("cooking",)} and data.task() == "gestures"
    assert datetime.date.today() - datetime.date.fromisoformat(data.recordings[0].day) <= datetime.timedelta(1)


def test_a_board_records_at_the_rate_that_is_asked_for_or_says_that_it_cannot(record):
    result = record(BoardWire(DesktopBoard(None, moved(rate_hz=200), 200)), "--rate", "200", seconds=2)
    assert (result.exit_code, result.takes[0].rate_hz, result.report["samples"]) == (0, 200, 400)
    assert "not used" not in result.stderr
    assert "cannot record at 200 Hz" in record(BoardWire(DesktopBoard(None, moved())), "--rate", "200").stderr

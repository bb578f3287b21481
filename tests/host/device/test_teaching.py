import json
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import numpy as np
import pytest
from msgspec.structs import replace

from tests.codegen.test_model_file import VERSION_2
from tests.commands import tinymgm
from tests.firmware.scorer.test_lessons import learner
from tests.models import random_model, random_samples
from tests.motions import motion
from tests.tools import require
from tests.wires import BoardWire, ctrl_c, unplug
from tinymgm.bridge import open_link, read_taught, verify
from tinymgm.demo.gestures import as_recorded, gesture, pause, take
from tinymgm.device import desktop, protocol_emu
from tinymgm.device.desktop import DesktopBoard
from tinymgm.device.protocol import Store
from tinymgm.device.teaching import teach
from tinymgm.device.verification import as_on_board
from tinymgm.emulators import emulate
from tinymgm.reading import Recording
from tinymgm.reading.plain import plain_csv
from tinymgm.reference import Stream
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.model.block import describe
from tinymgm_codegen.model.file import load_model, save_model
from tinymgm_codegen.targets import c

MODEL = random_model(5, learnable=True, views=3)
WAVE = np.rint(motion(np.random.default_rng(0), "wave", 20)).astype(np.int16)
GESTURE_MODEL = random_model(5, learnable=True, views=3, window=None)
NEW = len(MODEL.labels)


def counts_after(samples, index):
    stream = Stream(MODEL)
    stream.learn(samples, index)
    return stream.counts()


def mix_learning_and_classifying(link):
    stream, rng = Stream(MODEL), np.random.default_rng(0)
    link.reset()
    assert link.add_class("new") == NEW
    still = np.zeros((1500, 3), np.int16)  # one cell of each view, until its count saturates
    steps = [(random_samples(seed, rng.integers(1, 300)), rng.choice([None, 0, 1, NEW])) for seed in range(14)]
    for number, (samples, lesson) in enumerate([*steps[:6], (still, NEW), (still, NEW), *steps[6:]]):
        expected = stream.push(samples) if lesson is None else stream.learn(samples, lesson)
        assert list(link.feed(samples, lesson)) == [(each.sample, as_on_board(each)) for each in expected]
        if number == 4:
            link.forget(1)
            stream.forget(1)
        if number % 5 == 0:
            assert link.counts() == stream.counts()
    assert link.finish() == as_on_board(stream.finish())
    assert link.counts() == stream.counts() != MODEL.counts
    link.save()
    assert link.status.store == Store.KEPT


@pytest.mark.parametrize("board", ["emu://", "microbit-v1"])
def test_counts_and_scores_are_the_references_after_a_mix(board, tmp_path):
    with ExitStack() as stack:
        port = board
        if board != "emu://":
            require("qemu-system-arm")
            build_firmware(MODEL, board, tmp_path / "firmware.hex")
            port = stack.enter_context(emulate(board, tmp_path / "firmware.hex"))
        with open_link(port, MODEL) as link:
            mix_learning_and_classifying(link)


def test_no_sample_is_learned_twice_on_a_faulty_line(bench):
    bench.plug(BoardWire(DesktopBoard(MODEL), faults=0.01))
    with open_link("wire") as link:
        mix_learning_and_classifying(link)
        assert link.session.retries > 100


def test_a_lesson_from_files_is_kept_read_back_verified_and_forgotten(bench, tmp_path):
    model, taught = tmp_path / "model.mgm", tmp_path / "taught.mgm"
    save_model(MODEL, model)
    for name, samples in (("走路.1.csv", WAVE), ("other.1.csv", -WAVE)):
        (tmp_path / "data").mkdir(exist_ok=True)
        (tmp_path / "data" / name).write_text(plain_csv(Recording(samples, 50, "mg", ("x", "y", "z"))))
    port = ("--port", f"emu://?model={model}&store={tmp_path / 'board.bin'}")

    assert "none is 'wave'" in tinymgm("teach", "wave", tmp_path / "data", *port).stderr
    result = tinymgm("teach", "走路", tmp_path / "data", *port, "--json")
    assert json.loads(result.stdout)["labels"] == [*MODEL.labels, "走路"]
    assert tinymgm("teach", *port, "--model", model, "--save", taught).exit_code == 0
    assert (load_model(taught).taught_labels, load_model(taught).counts) == (("走路",), counts_after(WAVE, NEW))

    result = tinymgm("verify", model, tmp_path / "data", *port)
    assert result.exit_code == 0
    assert "board's own counts" in result.stderr
    result = tinymgm("verify", taught, tmp_path / "data", "--port", "emu://")
    assert (result.exit_code, "board's own counts" in result.stderr) == (0, False)

    assert tinymgm("teach", "走路", "--forget", *port, "--model", model, "--save", taught).exit_code == 0
    assert (load_model(taught).taught_labels, load_model(taught).counts) == (("走路",), MODEL.counts)


def test_a_lesson_from_the_sensor_counts_its_samples(bench):
    bench.plug(BoardWire(DesktopBoard(MODEL, WAVE)))
    assert tinymgm("teach", MODEL.labels[1], "--port", "wire", "--countdown", 0).exit_code == 0
    with open_link("wire") as link:
        assert read_taught(link, MODEL).counts == counts_after(WAVE[:500], 1)


def test_a_lesson_that_is_stopped_teaches_nothing(bench):
    wire = bench.plug(BoardWire(DesktopBoard(MODEL, WAVE)))
    wire.at(6, ctrl_c)
    assert tinymgm("teach", "wave", "--port", "wire").exit_code == 1
    with open_link("wire") as link:
        assert (link.labels(), link.counts()) == (list(MODEL.labels), MODEL.counts)


def test_a_board_without_storage_says_that_it_will_forget(bench):
    bench.plug(BoardWire(DesktopBoard(MODEL, WAVE, storage=b"")))
    assert "loses it when reset" in tinymgm("teach", "wave", "--port", "wire").stderr


def test_a_newer_store_is_refused_with_a_message(bench):
    storage = b"MGMS\x02\x00\xfd\xff".ljust(2**15, b"\x55")
    wire = bench.plug(BoardWire(DesktopBoard(MODEL, WAVE, storage=storage)))
    result = tinymgm("teach", "wave", "--port", "wire")
    assert result.exit_code == 1
    assert "newer format" in result.stderr
    assert wire.board.storage == storage


def test_what_cannot_be_taught_is_refused_and_adds_no_class():
    with open_link("emu://", MODEL) as link:
        refused = [("x" * 32, WAVE, "31 bytes"), ("", WAVE, "empty"), ("x", WAVE[:31], "longer")]
        for label, samples, words in [*refused, ("Unknown", WAVE, "no class")]:
            with pytest.raises(TinymgmError, match=words):
                teach(link, label, [samples])
        spare = [f"{index:031}" for index in range(NEW, MODEL.slots)]
        assert [teach(link, label, [WAVE]) for label in spare] == list(range(NEW, MODEL.slots))
        with pytest.raises(TinymgmError, match="no room"):
            teach(link, "one more", [WAVE])
        assert link.labels() == [*MODEL.labels, *spare]
    with open_link("emu://", random_model(1)) as link, pytest.raises(TinymgmError, match="--learnable"):
        teach(link, "wave", [WAVE])


def test_damaged_counts_in_the_firmware_are_not_taken_for_teaching(monkeypatch):
    model, other = (MODEL.with_taught(["new"], counts_after(WAVE, index)) for index in (NEW, 0))
    monkeypatch.setattr(c, "describe", lambda _: describe(model))
    files = desktop.desktop_files(other)
    monkeypatch.setattr(desktop, "desktop_files", lambda model: files)
    assert verify(model, [WAVE], "emu://").difference


def test_saving_replaces_no_recording(tmp_path):
    save_model(MODEL, tmp_path / "model.mgm")
    (tmp_path / "walk.csv").write_bytes(b"mine")
    result = tinymgm("teach", "--port", "emu://", "--model", tmp_path / "model.mgm", "--save", tmp_path / "walk.csv")
    assert (result.exit_code, (tmp_path / "walk.csv").read_bytes()) == (1, b"mine")


def test_two_commands_on_one_emu_store_take_turns_and_lose_no_lesson(tmp_path, monkeypatch):
    url = f"emu://?store={tmp_path / 'board.bin'}"

    def teach_second():
        with open_link(url, MODEL) as link:
            teach(link, "second", [-WAVE])

    with ThreadPoolExecutor(1) as pool:
        with open_link(url, MODEL) as link:
            second = pool.submit(teach_second)
            wait([second], timeout=1)
            teach(link, "first", [WAVE])
        second.result()
    with open_link(url, MODEL) as link:
        assert link.labels()[NEW:] == ["first", "second"]
        monkeypatch.setattr(protocol_emu, "STORE_WAIT_SECONDS", 0)
        with pytest.raises(TinymgmError, match="another command"):
            teach_second()


def lesson_through(bench, samples, *arguments):
    wire = bench.plug(BoardWire(DesktopBoard(GESTURE_MODEL, samples)))
    result = tinymgm("teach", "new", *arguments, "--port", "wire", "--json")
    result.seconds = wire.age
    with open_link("wire") as link:
        result.counts = link.counts()
    return result


@pytest.mark.parametrize(("wait", "slowed"), [(3.5, 1), (2.8, 1), (9, 3)])
def test_a_live_gesture_lasts_as_long_as_it_takes_and_teaches_what_its_file_would(bench, tmp_path, wait, slowed):
    rng = np.random.default_rng(0)
    circle = gesture("circle", rng).repeat(slowed, axis=0)
    recording = as_recorded([pause(wait), circle, pause(15)], "new", rng)
    live = lesson_through(bench, recording.samples)
    heard = Recording(recording.samples[: round(live.seconds * 50)], 50, "mg", recording.channels)
    (tmp_path / "take.csv").write_text(plain_csv(heard))
    from_file = lesson_through(bench, None, tmp_path / "take.csv")
    assert 0 < live.seconds - wait - len(circle) / 50 < 3
    assert json.loads(live.stdout)["samples"] == pytest.approx(len(circle) + 50, abs=15)
    assert live.counts == from_file.counts != GESTURE_MODEL.counts


def test_raising_the_hand_before_a_live_gesture_is_not_the_lesson(bench):
    rng = np.random.default_rng(0)
    circle, wind_up = gesture("circle", rng), gesture("punch", rng)[::2] * [0.4, 0.4, 0] + [0, 0, -1000]
    recording = as_recorded([pause(3.5), wind_up, pause(1.5), circle, pause(15)], "new", rng)
    live = lesson_through(bench, recording.samples)
    assert json.loads(live.stdout)["samples"] == pytest.approx(len(circle) + 50, abs=15)


def test_a_gesture_that_is_too_brief_for_a_lesson_is_refused_and_takes_no_slot(bench):
    knock = np.tile([0, 0, -1000], (100, 1))
    knock[48, 0] = 3000
    bench.plug(BoardWire(DesktopBoard(replace(learner(0), taught_labels=()))))
    with open_link("wire") as link, pytest.raises(InputError, match="too brief"):
        teach(link, "knock", [knock.astype(np.int16)])
    with open_link("wire") as link:
        assert "knock" not in link.labels()


def test_a_timed_lesson_teaches_each_repetition(bench):
    samples = take("punch", 3, np.random.default_rng(0)).samples
    result = lesson_through(bench, samples, "--seconds", len(samples) / 50, "--countdown", 0)
    assert json.loads(result.stdout)["repetitions"] == 3


@pytest.mark.parametrize("options", [(), ("--seconds", 3)])
def test_stillness_teaches_no_gesture(bench, options):
    result = lesson_through(bench, as_recorded([pause(9)], None, np.random.default_rng(0)).samples, *options)
    assert (result.exit_code, result.counts) == (1, GESTURE_MODEL.counts) and "no gesture" in result.stderr


@pytest.mark.parametrize("mishap", [ctrl_c, unplug])
@pytest.mark.parametrize("earlier", [0, 1])
def test_an_interrupted_lesson_leaves_nothing_for_the_next_one_to_store(bench, mishap, earlier):
    """With `unplug` the host vanishes, as when it is killed, while the board keeps its power."""
    wire = bench.plug(BoardWire(DesktopBoard(MODEL)))
    with open_link("wire") as link:
        for _ in range(earlier):
            teach(link, MODEL.labels[0], [WAVE])
    write, stop_at = wire.write, wire.round_trips + 40

    def write_until_stopped(data):
        if wire.round_trips == stop_at or (wire.round_trips > stop_at and mishap is unplug):
            wire.round_trips += 1
            mishap()
        write(data)

    wire.write = write_until_stopped
    with pytest.raises((KeyboardInterrupt, TinymgmError)), open_link("wire") as link:
        teach(link, "half", [-WAVE])
    wire.write, stream = write, Stream(MODEL)
    for _ in range(earlier + 1):
        stream.reset()
        stream.learn(WAVE, 0)
    with open_link("wire") as link:
        teach(link, MODEL.labels[0], [WAVE])
        assert (link.labels(), link.counts()) == (list(MODEL.labels), stream.counts())


def test_teach_asks_for_another_lesson_only_where_they_disagree_or_would_often_fire(tmp_path):
    rng, port = np.random.default_rng(0), f"emu://?model={VERSION_2 / 'lessons.mgm'}&store={tmp_path / 'board.bin'}"

    def doubts(label, motion):
        (tmp_path / "take.csv").write_text(plain_csv(as_recorded([pause(2), motion, pause(2)], label, rng)))
        return json.loads(tinymgm("teach", label, tmp_path / "take.csv", "--port", port, "--json").stdout)["doubts"]

    assert doubts("circle", gesture("circle", rng)) == doubts("circle", gesture("circle", rng)) == []
    (doubt,) = doubts("circle", gesture("twist", rng))
    assert "disagree: 1 of 3" in doubt
    wobble = pause(0.3) + 400 * np.sin(np.linspace(0, 2 * np.pi, 15))[:, None] * [0, 0, 1]
    (doubt,) = doubts("twist", wobble)
    assert "an hour in everyday motion" in doubt

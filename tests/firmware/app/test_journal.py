"""The journal on the board behind emu://, and the commands that read it."""

import json
import struct
import zlib

import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import gesture_model, made
from tests.commands import tinymgm
from tests.firmware.app.test_buttons import A, B, press, shown_over
from tests.models import random_machine, random_model, random_samples
from tests.simulated.bench import shake_model, swing
from tests.wires import BoardWire, ctrl_c, fail, unplug
from tinymgm.bridge import open_link, verify
from tinymgm.demo import gestures
from tinymgm.device import fetching
from tinymgm.device.desktop import PAGE_SIZE, DesktopBoard
from tinymgm.device.journal import MAX_JOURNAL_BYTES, clips_in
from tinymgm.device.listener import Listener
from tinymgm.device.teaching import teach
from tinymgm.folder.inbox import waiting_clips
from tinymgm.reading.plain import plain_csv
from tinymgm.reference import Stream
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model.file import save_model
from tinymgm_codegen.protocol import JOURNAL_BLOCK, Why
from tinymgm_codegen.targets.application import GYROSCOPE_CHANNELS

STILL = np.tile([0, 0, -1000], (200, 1))
SHAKES = np.vstack([STILL[:50], STILL[:20] + swing(100, 900)[::5], STILL[:80]]).astype(np.int16)  # one in 3 s
SMALL = b"\xff" * 12 * PAGE_SIZE


def held(board):
    return clips_in(bytes(board.journal))


def whys(board):
    return [clip.why for clip in held(board)]


def is_part(clip, played):
    return clip.samples.tobytes() in np.vstack([played] * 12).astype(np.int16).tobytes()


def test_a_block_is_written_as_specified():
    board = DesktopBoard(None, np.array([[1, -2, 300], [1, -1, 236]], np.int16))
    press(board, A | B, 1)
    body = bytes([Why.MISSED, 3, 0xD0, 0x86, 0x03, 0, 0, 0]) + bytes([2, 3, 0xD8, 0x04, 0, 2, 127])
    numbers, tail = struct.pack("<Ii", 0, -1), bytes([len(body), 3, 0, 0])
    crc = struct.pack("<I", zlib.crc32(numbers + body + b"\0" + tail))
    block = (b"MJ\x01\xfe" + numbers + b"KEEP" + body + b"\0").ljust(JOURNAL_BLOCK - 8, b"\xff") + tail + crc
    assert board.journal.rstrip(b"\xff") == block.rstrip(b"\xff")
    assert clips_in(block)[0].samples.tolist() == [[1, -2, 300], [1, -1, 236]]


def test_the_extremes_of_six_channels_and_the_longest_label_come_back():
    model = replace(shake_model(), labels=("走" * 33, "b"))
    board = DesktopBoard(model, SHAKES)
    board.run(3500)
    assert [clip.label for clip in held(board)] == ["走" * 33]

    model = random_model(1, channels=6)
    model = replace(model, signal=replace(model.signal, channels=("x", "y", "z", *GYROSCOPE_CHANNELS)))
    played = np.random.default_rng(0).choice([-32768, 32767], (500, 6)).astype(np.int16)
    board = DesktopBoard(model, played)
    board.run(9000)
    press(board, A | B)
    (clip,) = held(board)
    assert clip.samples.shape[1] == 6 and len(clip.samples) >= 400 and is_part(clip, played)


def test_a_near_miss_has_a_clip_and_reaches_a_listening_host(bench):
    played = made(["punch", "circle"] * 4, pause_s=3)
    for level in range(50, -1, -5):
        stream = Stream(model := gesture_model().with_sensitivity(level))
        if stream.push(played) is not None and stream.near_misses:
            break
    expected = stream.near_misses
    wire = bench.plug(BoardWire(DesktopBoard(model, played)))
    with open_link("wire") as link:
        listener, heard = Listener(link), []
        while wire.board.world.millis < 20 * len(played):
            bench.sleep(0.1)
            listener.poll()
            heard += listener.near_misses
    assert expected and heard == list(map(tuple, expected))
    clips = [clip for clip in held(wire.board) if clip.why == Why.NEAR_MISS]
    assert [(clip.label, clip.confidence) for clip in clips] == [(model.labels[i], sure) for _, i, sure in expected]


def test_each_anomaly_of_a_machine_has_one_clip_and_an_activity_has_none():
    played = random_samples(3, 6000)
    model = next(m for m in map(random_machine, range(3, 99)) if 4 < len(anomalies(m, played)) < 30)
    board = DesktopBoard(model, played)
    board.run(20 * len(played))
    board.world.sample_count = 0
    board.run(2000)
    assert whys(board) == [Why.ANOMALY] * len(anomalies(model, played))
    assert all(clip.moment in anomalies(model, clip.samples) for clip in held(board))

    board = DesktopBoard(random_model(5), played)
    board.run(20 * len(played))
    assert not held(board)


def anomalies(model, samples):
    decisions = Stream(model).push(samples)
    labels = ["", *(each.label for each in decisions)]
    return [each.sample for before, each in zip(labels, decisions, strict=False) if before is not None is each.label]


@pytest.mark.parametrize("learnable", [False, True])
def test_the_wearer_calls_an_event_wrong_reports_a_miss_and_records_a_take(learnable):
    played = np.vstack([made(["circle", "punch"]), *[STILL] * 7, made(["punch"] * 5, pause_s=2), *[STILL] * 9])
    board = DesktopBoard(gesture_model(learnable=learnable), played.astype(np.int16))
    board.run(20_000)
    board.world.buttons = B
    assert shown_over(board, 1.5) == "punchX"
    assert press(board, B) == "=" and shown_over(board, 2) == "=punch"
    assert [(clip.why, clip.label) for clip in held(board)] == [(Why.EVENT, "circle"), (Why.WRONG, "punch")]

    assert press(board, A | B) == "="
    board.world.buttons = B
    assert shown_over(board, 3.2) == "=XR"
    press(board, B)
    events = board.world.events
    assert shown_over(board, 23.5) == "321*=" and board.world.events == events
    missed, take = held(board)[2:]
    assert (missed.why, take.why, len(take.samples)) == (Why.MISSED, Why.TAKE, 1000) and len(missed.samples) >= 400
    assert is_part(missed, played) and is_part(take, played)
    assert len(Stream(gesture_model()).push(take.samples)) == 5


def test_a_press_ends_a_take_early_and_a_recorder_takes_one_too():
    board = DesktopBoard(None, SHAKES)
    press(board, B, 3500)
    board.run(8000)
    assert press(board, A) == "="
    assert whys(board) == [Why.TAKE] and len(held(board)[0].samples) == pytest.approx(257, abs=3)


def test_an_event_that_pressing_the_button_causes_is_not_the_wrong_one():
    board = DesktopBoard(shake_model(), SHAKES)
    board.run(3500)
    press(board, B, 2000)
    board.run(1000)
    assert whys(board) == [Why.WRONG, Why.EVENT]


@pytest.mark.parametrize(("buttons", "milliseconds"), [(B, 100), (B, 800), (B, 9000), (A, 1500), (A | B, 2100)])
def test_other_presses_keep_nothing(buttons, milliseconds):
    board = DesktopBoard(random_model(5, learnable=True, views=3), SHAKES)
    press(board, buttons, milliseconds)
    board.run(30_000)
    assert not held(board)


def test_other_clips_give_way_to_the_wearers_and_a_journal_full_of_those_refuses():
    board, kept = DesktopBoard(shake_model(), SHAKES, journal=SMALL), []
    for _ in range(30):
        board.run(15_000)
        if press(board, A | B) == "!":
            break
        kept.append(held(board)[-1].number)
    assert 2 < len(kept) < 13
    board.run(60_000)
    assert press(board, A | B) == "!"
    assert [clip.number for clip in held(board) if clip.why == Why.MISSED] == kept

    board = DesktopBoard(shake_model(), SHAKES, journal=SMALL)
    board.run(6000)
    press(board, B, 1100)
    board.run(120_000)
    numbers = [clip.number for clip in held(board)]
    assert whys(board).count(Why.WRONG) == 1 and numbers[whys(board).index(Why.WRONG)] < 10 and numbers[-5] > 80


def erases_while(board, run, steps):
    """How often each page's first block has changed, which it does with every erase."""
    counts, before = np.zeros(len(SMALL) // PAGE_SIZE, int), bytes(board.journal)
    for _ in range(steps):
        board = run(board)
        now = bytes(board.journal)
        counts += [now[at + 4 : at + 8] != before[at + 4 : at + 8] for at in range(0, len(now), PAGE_SIZE)]
        before = now
    return counts


@pytest.mark.parametrize("kept", [0, 3])
def test_endless_events_wear_each_page_no_faster_than_stated(kept):
    board = DesktopBoard(shake_model(), SHAKES, journal=SMALL)
    for _ in range(kept):
        board.run(9000)
        press(board, A | B)
    rush = erases_while(board, lambda board: (board.run(1000), board)[1], 600)
    assert 7 <= rush.max() <= 9
    board.world.millis += 12 * 3600 * 1000
    assert 1 <= erases_while(board, lambda board: (board.run(1000), board)[1], 600).max() <= 3


def test_restarts_and_emptying_move_on_round_the_flash(bench, tmp_path):
    journal, starts = SMALL, []
    for _ in range(6):
        board = DesktopBoard(None, SHAKES, journal=journal)
        press(board, A | B)
        starts.append(board.journal.index(b"KEEP") // PAGE_SIZE)
        bench.plug(BoardWire(board))
        assert len(fetching.fetch("wire", tmp_path)) == 1
        journal = bytes(board.journal)
    assert starts == [0, 2, 4, 6, 8, 10]


def test_only_the_boards_own_sensor_causes_a_clip(bench):
    model, played = gesture_model(learnable=True), made(["punch", "circle"])
    wire = bench.plug(BoardWire(DesktopBoard(model, STILL.astype(np.int16))))
    assert verify(model, [played], "wire").decisions >= 3
    with open_link("wire") as link:
        teach(link, "again", [played])
    wire.board.run(5000)
    assert set(wire.board.journal) == {0xFF}


def test_emu_keeps_its_journal_in_the_store_for_any_model_until_it_is_fetched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    day = gestures.as_recorded([made(["punch", "circle", "punch"], pause_s=4)], None, np.random.default_rng(0))
    (tmp_path / "day.csv").write_text(plain_csv(day))
    save_model(gesture_model(learnable=True), "model.mgm")
    port = "emu://?store=board.bin&model=model.mgm"
    assert tinymgm("teach", "new", "day.csv", "--port", port).exit_code == 0
    assert tinymgm("teach", "new", "--forget", "--port", port).exit_code == 0
    worn = tinymgm("monitor", "--seconds", len(day) / 50 - 3, "--port", f"{port}&sensor=day.csv&speed=20")
    assert worn.exit_code == 0, worn.output

    clips = json.loads(tinymgm("fetch", "--port", "emu://?store=board.bin", "--json").stdout)["clips"]
    assert [(clip["why"], clip["said"]) for clip in clips] == [
        ("event", label) for label in ("punch", "circle", "punch")
    ]
    assert len(waiting_clips(tmp_path / "recordings")) == 3
    assert all(clip["said"] in tinymgm("predict", "model.mgm", clip["file"]).stdout for clip in clips)
    assert "no new clips" in tinymgm("fetch", "-o", "other", "--port", port).stdout
    with open_link(port) as link:
        assert link.labels()[-1] == "new"


def worn_board():
    board = DesktopBoard(shake_model(), SHAKES, journal=SMALL)
    board.run(9000)
    press(board, A | B)
    board.world.sample_count = 0
    board.run(2000)
    return board


def test_erasing_leaves_nothing_of_the_wearers_movements(bench, tmp_path):
    board = bench.plug(BoardWire(worn_board())).board
    board.journal[-300:-290] = b"torn block"
    assert tinymgm("fetch", "--erase", "-o", tmp_path, "--port", "wire").exit_code == 0
    assert len(board.journal.replace(b"\xff", b"")) <= 24 and not any(tmp_path.iterdir())


@pytest.mark.parametrize("mishap", [ctrl_c, unplug])
def test_a_fetch_that_breaks_at_any_request_loses_nothing_and_doubles_nothing(bench, tmp_path, mishap):
    journal, whole = bytes(worn_board().journal), bench.plug(BoardWire(worn_board()))
    expected = sorted(clip.path.name for clip in fetching.fetch("wire", tmp_path))
    assert len(expected) == 4
    for stop_at in [*range(0, whole.round_trips - 20, 9), *range(whole.round_trips - 20, whole.round_trips - 1)]:
        wire, folder = bench.plug(BoardWire(DesktopBoard(shake_model(), journal=journal))), tmp_path / str(stop_at)
        wire.write = lambda data, w=wire, at=stop_at: mishap() if w.round_trips >= at else BoardWire.write(w, data)
        with pytest.raises((KeyboardInterrupt, TinymgmError)):
            fetching.fetch("wire", folder)
        bench.plug(BoardWire(DesktopBoard(shake_model(), journal=bytes(wire.board.journal)), faults=0.002))
        fetching.fetch("wire", folder)
        assert sorted(clip.path.name for clip in waiting_clips(folder)) == expected


def test_nothing_is_erased_if_the_disk_is_full_or_the_board_has_gone_back_to_its_sensor(bench, tmp_path, monkeypatch):
    board = bench.plug(BoardWire(worn_board())).board
    before = bytes(board.journal)
    for add_clip in (lambda *_, **__: fail(TinymgmError("the disk is full"))(), lambda *_, **__: board.run(16_000)):
        monkeypatch.setattr(fetching, "add_clip", add_clip)
        assert tinymgm("fetch", "-o", tmp_path, "--port", "wire").exit_code == 1 and board.journal == before


def test_a_newer_journal_is_neither_read_nor_overwritten(bench, tmp_path):
    newer = b"MJ\x02\xfd".ljust(PAGE_SIZE, b"\x55")
    board = bench.plug(BoardWire(DesktopBoard(shake_model(), SHAKES, journal=newer + SMALL))).board
    board.run(100_000)
    result = tinymgm("fetch", "-o", tmp_path, "--port", "wire")
    assert result.exit_code == 1 and "update tinymgm" in result.stderr and board.journal.startswith(newer)


def test_a_board_without_a_journal_and_a_journal_past_the_limit_are_named(bench):
    bench.plug(BoardWire(DesktopBoard(None, journal=b"")))
    assert "keeps no journal" in tinymgm("fetch", "--port", "wire").stderr
    bench.plug(BoardWire(DesktopBoard(None, journal=bytes(MAX_JOURNAL_BYTES + PAGE_SIZE))))
    assert "over the limit" in tinymgm("fetch", "--port", "wire").stderr

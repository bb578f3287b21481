"""The journal in the HEX that users flash, against the simulated chips and their flash."""

from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import gesture_model, made, require_compiler
from tests.firmware.app.test_journal import SHAKES
from tests.firmware.app.test_store import ONES
from tests.simulated.bench import BY_BOARD, MICROBITS, shake_model, unattended
from tests.simulated.endurance import as_measured
from tests.simulated.microbit import WIRINGS, Microbit
from tests.simulated.nrf import PowerCutError
from tests.simulated.power import shares_on
from tests.wires import SimulatedWire
from tinymgm.device import desktop
from tinymgm.device.fetching import fetch
from tinymgm.device.journal import clips_in
from tinymgm.reference import Stream
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.protocol import Why

EQUALS = "..... .###. ..... .###. ....."


def journal_of(board):
    return bytes(board.flash[board.code_end :])


@pytest.mark.parametrize(("name", "chip"), MICROBITS)
def test_in_ten_minutes_alone_each_gesture_gets_a_clip_that_gives_its_event_again(name, chip):
    model, labels = gesture_model(), np.random.default_rng(0).choice(["punch", "circle"], 150)
    motion = made(labels, pause_s=3)
    board = unattended(name, model, chip(motion))
    assert len(motion) > 600 * 50
    board.run(len(motion) / 50 - 0.3)

    samples = as_measured(board.sensor, motion)
    events = [each for each in Stream(model).push(samples) if each.event]
    clips = [clip for clip in clips_in(journal_of(board)) if clip.why == Why.EVENT]
    assert len(clips) == len(events) == len(board.blinks) >= 0.95 * len(labels)
    for clip, event in zip(clips, events, strict=True):
        assert (clip.label, clip.confidence) == (event.event, event.confidence)
        assert np.array_equal(clip.samples, samples[event.sample - clip.moment :][: len(clip.samples)])
        replayed = Stream(model).push(clip.samples)
        assert any(each.event == clip.label and abs(each.sample - clip.moment) <= 12 for each in replayed)
    assert board.stack_used() <= BOARDS[name].ram.stack and max(board.nvmc.erases.values()) == 1


@pytest.mark.parametrize(("name", "chip"), BY_BOARD[:2])
def test_the_buttons_are_answered_on_the_leds_and_fetch_brings_all_home(bench, tmp_path, name, chip):
    motion = np.vstack([SHAKES, np.tile(SHAKES[0], (2000, 1))])
    board = unattended(name, shake_model(), chip(motion))
    board.run(3)
    for buttons, seconds in [("B", 1.2), ("AB", 0.1)]:
        board.press(buttons, seconds)
        board.run(0.5)
        assert board.picture() == EQUALS
    board.press("B", 3.2)
    board.run(5)
    board.press("A")
    assert board.picture() == EQUALS
    board.run(16)
    shares = shares_on(board, 2)
    assert shares["core"] <= (0.02 if name == "microbit-v1" else 0.005) and not shares["leds"]

    bench.plug(SimulatedWire(board))
    assert [clip.note.why for clip in fetch("wire", tmp_path)] == ["wrong", "missed", "take"]
    assert len(journal_of(board).replace(b"\xff", b"")) <= 24


@pytest.fixture(params=BY_BOARD[:2], ids=lambda fitting: fitting[0])
def cramped(request, tmp_path, monkeypatch):
    """Switches on a board whose journal has 12 KB, so that it soon has to erase old clips."""
    (name, chip), path = request.param, tmp_path / "firmware.hex"
    require_compiler(name)
    size = -(-build_firmware(shake_model(), name, path).flash // 4096) * 4096 + 12 * 1024
    monkeypatch.setitem(BOARDS, name, replace(BOARDS[name], flash=replace(BOARDS[name].flash, size=size)))
    monkeypatch.setitem(WIRINGS, name, WIRINGS[name]._replace(flash=size))
    build_firmware(shake_model(), name, path)
    return lambda flash=None: Microbit(name, path, chip(np.tile(SHAKES, (30, 1))), flash)


def by_number(journal):
    return {clip.number: (clip.why, clip.samples.tobytes()) for clip in clips_in(journal)}


def test_a_power_cut_at_any_step_loses_at_most_the_clip_that_was_being_written(cramped, monkeypatch):
    board = cramped()
    board.run(2)
    board.press("AB")
    while max(board.nvmc.erases.values()) < 2:
        board.run(3)

    # The flash is noted after each write and each erase: of an event's clip, of calling it wrong, and of a miss.
    board, images = cramped(board.flash), []
    fails = board.nvmc.power_fails
    board.nvmc.power_fails = lambda: (images.append(np.frombuffer(journal_of(board), np.uint32)), fails())[1]
    board.run(3)
    board.press("B", 1.1)
    board.press("AB")
    board.run(0.4)
    images.append(np.frombuffer(journal_of(board), np.uint32))
    first, last = by_number(images[0].tobytes()), by_number(images[-1].tobytes())
    assert [why for why, _ in last.values() if why >= Why.WRONG] == [Why.MISSED, Why.WRONG, Why.MISSED]
    assert len(images) > 300 and first.keys() - last.keys()

    monkeypatch.setattr(desktop, "PAGE_SIZE", board.wiring.page)
    rng, restarted = np.random.default_rng(0), desktop.DesktopBoard(None, SHAKES, journal=images[0].tobytes())
    whole = {(number, samples) for image in images for number, (_, samples) in by_number(image.tobytes()).items()}
    for before, after in pairwise(images):
        safe = by_number(before.tobytes()).items() & by_number(after.tobytes()).items()
        few = (rng.random(len(before)) < 0.1).astype(np.uint32) << rng.integers(32, size=len(before), dtype=np.uint32)
        for done in (np.uint32(0), rng.integers(2**32, size=len(before), dtype=np.uint32), few, few ^ ONES):
            torn = (before & ~done | after & done).tobytes()
            found = by_number(torn)
            assert safe <= found.items() and {(number, each[1]) for number, each in found.items()} <= whole
            # After the restart the journal goes on, and keeps what the wearer asked for.
            restarted.journal[:] = torn
            restarted.restart()
            for buttons in (3, 0):
                restarted.world.buttons = buttons
                restarted.run(100)
            then = by_number(bytes(restarted.journal))
            assert {each for each in found.items() if each[1][0] >= Why.WRONG} <= then.items()
            assert restarted.shown == "!" or (restarted.shown == "=" and max(then) > max(found))


@pytest.mark.parametrize("steps", [0, 40])
def test_the_real_firmware_goes_on_after_a_torn_erase_and_a_torn_write(cramped, steps):
    board = cramped()
    board.run(1)
    board.press("AB")
    board.run(0.3)
    board, kept = cramped(board.flash), by_number(journal_of(board))
    board.nvmc.cut_after = steps
    with pytest.raises(PowerCutError):
        board.run(4)
    board = cramped(board.flash)
    board.run(3.5)
    found = by_number(journal_of(board))
    assert kept.items() < found.items() and [why for why, _ in found.values()] == [Why.MISSED, Why.EVENT]

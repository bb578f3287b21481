"""The broadcast, from the whole firmware on both simulated chips."""

import functools
import itertools
import json
import stat
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from intelhex import IntelHex
from msgspec.structs import replace

from tests.broadcasts import ADDRESS, KEY, broadcasting_hex, counter_of, home_assistants_events, own_key_file  # noqa: F401
from tests.commands import tinymgm
from tests.firmware.boards.test_registers import described
from tests.firmware.boards.test_sleep import STILL, shakes
from tests.models import random_model
from tests.simulated.bench import BY_BOARD, MICROBITS, shake_model, unattended
from tests.simulated.endurance import as_measured
from tests.simulated.host import Host
from tests.simulated.microbit import Microbit
from tests.simulated.nrf import PowerCutError
from tests.simulated.power import SETTLING_SECONDS, shares_on, with_events
from tests.simulated.sensors import Lsm303agr
from tests.wires import SimulatedWire
from tinymgm import bridge
from tinymgm.device import flashing, pairing
from tinymgm.device.protocol import Kind
from tinymgm.device.uploading import Target
from tinymgm.reference import Stream
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.model.decider import MOTION_CAP
from tinymgm_codegen.model.file import save_model

V1, V2 = "microbit-v1", "microbit-v2"


@functools.cache
def shakes_are(index, classes=21):
    """Like shake_model, but it takes every burst for that one of many classes."""
    model = random_model(1, classes=classes, window=None, views=2)
    tables = np.zeros_like(model.scorer.tables)
    tables[:, :, index] = 9
    decider = replace(shake_model().decider, motion_ranges=((0, MOTION_CAP),) * classes)
    return replace(model, scorer=replace(model.scorer, tables=tables, most_jitter=MOTION_CAP), decider=decider)


def broadcaster(name, motion, chip=Lsm303agr, model=None, flash=None):
    return Microbit(name, broadcasting_hex(name, model or shake_model()), chip(motion), flash)


def key_pages(board):
    page = board.wiring.page
    return [slice(board.wiring.flash - 2 * page, -page), slice(board.wiring.flash - page, None)]


def key_of(board):
    pages = [bytes(board.flash[page][:48]) for page in key_pages(board)]
    (key,) = [page[4:20] for page in pages if page[24:] == bytes(255 - byte for byte in page[:24])]
    return key


def packets(board):
    return list(dict.fromkeys(frame.pdu for frame in board.radio.frames))


def events(board):
    return home_assistants_events([(frame.at / 1e6, frame.pdu) for frame in board.radio.frames], key_of(board))


def shake_once(name, flash=None):
    board = broadcaster(name, shakes(1), flash=flash)
    board.run(1.6)
    assert len(packets(board)) == 1
    return board


@pytest.mark.parametrize(("name", "chip"), BY_BOARD[:2])
def test_each_event_is_repeated_for_a_second_and_then_all_is_off_again(name, chip):
    motion = np.vstack([shakes(1), STILL[:700], shakes(2), STILL[:400]])
    board, model = broadcaster(name, motion, chip), shake_model()
    board.ficr.has_trims = True
    board.run(len(motion) / 50 - 3)  # The serial port gives up the crystal between the first event and the second.
    decided = [each for each in Stream(model).push(as_measured(board.sensor, motion)) if each.event]
    assert events(board) == [0, 0, 0] and list(map(counter_of, packets(board))) == [100, 101, 102]
    for decision, (_, frames) in zip(
        decided, itertools.groupby(board.radio.frames, lambda each: each.pdu), strict=True
    ):
        at, channels, _ = zip(*frames, strict=True)
        assert channels == (37, 38, 39) * 50 and 0 < at[0] - board.sensor.measured_at[decision.sample - 1] < 200_000
        gaps = np.diff(at[::3])
        assert gaps.min() >= 20_000 and np.median(gaps) < 24_000 and len(set(gaps.round(-2))) > 10
    assert not board.addresses - set(described(board.wiring.chip)[0].values())
    shares = shares_on(board, 2)
    assert shares["radio"] == shares["crystal"] == 0 and "generator" not in board.on_since


def test_the_serial_port_and_the_radio_each_keep_the_crystal_for_the_other():
    board = broadcaster(V1, np.vstack([STILL[: 50 * SETTLING_SECONDS - 110], shakes(2), STILL]))
    board.ficr.has_trims = False
    while "uart" in board.on_since or board.now < 1e6:
        board.run(0.01)
    assert 0 < len(board.radio.frames) < 150
    host = Host(board)
    host.ask(Kind.HELLO)
    host.listen(3)
    # The second event comes just over a second after the first, and may cut its last repeats short.
    first, second = Counter(frame.pdu for frame in board.radio.frames).values()
    assert 135 <= first <= second == 150 and len(host.live()) > 140


@pytest.mark.parametrize("index", [6, 7, 20])
def test_home_assistant_tells_the_classes_apart(index):
    board = broadcaster(V2, shakes(1), model=shakes_are(index))
    board.run(1.6)
    assert events(board) == [index]


@pytest.mark.parametrize(
    ("model", "board", "words"),
    [(shakes_are(0, 22), V2, "21"), (shake_model(), "uno", "micro:bit"), (None, V2, "model")],
)
def test_what_cannot_broadcast_is_refused(tmp_path, model, board, words):
    given = [tmp_path / "model.mgm"] if model else []
    for path in given:
        save_model(model, path)
    result = tinymgm("build", *given, "--board", board, "--broadcast", "-o", tmp_path / "a.hex")
    assert result.exit_code == 1 and words in result.stderr and not (tmp_path / "a.hex").exists()


@pytest.mark.parametrize("name", [V1, V2])
def test_without_the_option_the_radio_is_never_touched(name):
    board = unattended(name, shake_model(), Lsm303agr(shakes(1)))
    board.run(1.6)
    assert board.blinks and not any(address >> 12 == 0x40001 for address in board.addresses)


def test_samples_from_a_host_are_not_broadcast(bench):
    board = broadcaster(V2, STILL)
    bench.plug(SimulatedWire(board))
    samples = shakes(2).astype(np.int16)
    assert any(each.event for each in Stream(shake_model()).push(samples))
    assert bridge.verify(shake_model(), [samples], "wire").passed
    board.run(1)
    assert not board.radio.frames


def test_each_board_makes_its_own_key_and_a_new_one_if_its_counter_is_lost():
    first, second = shake_once(V1), shake_once(V1)
    assert IntelHex(str(broadcasting_hex(V1, shake_model()))).maxaddr() < key_pages(first)[0].start
    (page,) = [page for page in key_pages(first) if first.flash[page][:4] == b"MGK1"]
    damaged = bytearray(first.flash)
    damaged[page.start + 20] ^= 4
    assert len({key_of(first), key_of(second), key_of(shake_once(V1, damaged))}) == 3


def test_home_assistant_follows_quick_events_through_a_batch_of_counters_and_a_quick_restart():
    before = broadcaster(V2, np.vstack([*[shakes(1)[10:40]] * 34, STILL]))  # Each event cuts the last one short.
    before.run(34 * 0.6 + 0.5)
    pdus = packets(before) + packets(shake_once(V2, before.flash))
    assert list(map(counter_of, pdus)) == [*range(100, 134), 164]
    assert home_assistants_events(enumerate(pdus), key_of(before)) == [0] * 35


@pytest.mark.parametrize(
    ("name", "chip", "most_awake"), [(*each, most) for each, most in zip(MICROBITS, (0.02, 0.01, 0.005), strict=True)]
)
def test_two_hundred_events_a_day_cost_under_a_fifth_of_the_batterys_life(name, chip, most_awake):
    between, (quiet, shown, sent) = with_events(name, chip, count=2)
    assert between["core"] <= most_awake and not any(between[part] for part in ("crystal", "uart", "leds", "radio"))
    assert 0 < sent - shown < quiet / 5


def cut_off(name, flash, steps, host_gives=b""):
    """A board that has lost its power in that step of changing its key's pages, or None if there are fewer steps."""
    board = broadcaster(name, shakes(1), flash=flash)
    start, steps_before = key_pages(board)[0].start, itertools.count(steps, -1)

    def counted(change, address_of):
        def run(*arguments):
            if address_of(*arguments) >= start and next(steps_before) == 0:
                board.nvmc.cut_after = 0
            change(*arguments)

        return run

    board.nvmc.program = counted(board.nvmc.program, lambda address, *_: address)
    board.nvmc.write = counted(board.nvmc.write, lambda offset, value: value * (offset == board.nvmc.ERASEPAGE))
    try:
        if host_gives:
            host = Host(board)
            host.ask(Kind.RESET)
            host.ask(Kind.BROADCAST_KEY, host_gives)
        else:
            board.run(1.6)
    except PowerCutError:
        return board
    return None


@pytest.mark.parametrize("moment", ["first start", "full page", "new key"])
def test_no_power_cut_lets_a_counter_be_used_twice_or_loses_the_key(moment):
    earlier, flash, given = None, None, KEY + (5000).to_bytes(4, "little") if moment == "new key" else b""
    if moment != "first start":
        flash = shake_once(V1).flash
        if moment == "full page":
            (page,) = [page for page in key_pages(shake_once(V1)) if flash[page][:4] == b"MGK1"]
            flash[page.start + 48 : page.start + 1020] = bytes(972)
        earlier = shake_once(V1, flash)
        flash = earlier.flash
    for steps in itertools.count():
        if not (board := cut_off(V1, flash, steps, given)):
            break
        after = shake_once(V1, board.flash)
        assert not packets(board) and events(after) == [0]
        if earlier:
            floor = 5000 if key_of(after) == KEY else counter_of(packets(earlier)[0]) + 1
            assert key_of(after) in (key_of(earlier), given[:16]) and counter_of(packets(after)[0]) >= floor
    assert steps >= 14


@pytest.fixture
def desk(bench, tmp_path, monkeypatch):
    """`flash` erases the whole of a simulated v2, and starts it again with the new firmware."""
    desk = SimpleNamespace()

    def upload(path, _):
        desk.board = Microbit(V2, path, Lsm303agr(np.vstack([STILL[:150], shakes(3), STILL])))
        bench.plug(SimulatedWire(desk.board))

    def flash(model, *options):
        save_model(model, "model.mgm")
        result = tinymgm("flash", "model.mgm", *options)
        assert result.exit_code == 0, result.output
        desk.board.run(5)
        return result.output

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(flashing, "upload", upload)
    monkeypatch.setattr("tinymgm.device.uploading.find_target", lambda *_: Target(BOARDS[V2], "wire", tmp_path))
    desk.upload, desk.flash = upload, flash
    upload(broadcasting_hex(V2, shake_model()), None)
    return desk


def test_flash_carries_the_key_and_counter_over_even_past_firmware_that_is_silent(desk):
    desk.board.run(5)
    key, counters = key_of(desk.board), list(map(counter_of, packets(desk.board)))
    for model, options in [
        (shakes_are(7), ["--broadcast", "--erase"]),
        (shake_model(), []),
        (shake_model(), ["--broadcast"]),
    ]:
        assert key.hex() not in desk.flash(model, *options)
        assert bool(packets(desk.board)) == bool(options)
        if options:
            counters += map(counter_of, packets(desk.board))
            assert key_of(desk.board) == key and set(events(desk.board)) == {7 * (model is not shake_model())}
            assert pairing.paired_boards()[ADDRESS].labels == list(model.labels)
    assert len(counters) >= 3 and counters == sorted(set(counters))

    # Once it is erased behind this computer's back, nobody knows how far its counter had got.
    with tempfile.TemporaryDirectory() as scratch:
        build_firmware(None, V2, Path(scratch, "other.hex"))
        desk.upload(Path(scratch, "other.hex"), None)
    assert "new key" in desk.flash(shake_model(), "--broadcast")
    assert key != key_of(desk.board) == bytes.fromhex(pairing.paired_boards()[ADDRESS].key)


def test_the_key_is_kept_for_the_user_alone_and_is_shown_only_on_request(desk):
    result = tinymgm("pair", "--port", "wire")
    key = key_of(desk.board).hex()
    assert ADDRESS in result.stdout and key not in result.output
    assert [stat.S_IMODE(path.stat().st_mode) for path in (pairing.key_file(), pairing.key_file().parent)] == [
        0o600,
        0o700,
    ]
    shown = tinymgm("pair", "--show-key").stdout
    assert key in shown and "button 1, double_press: class001" in shown
    assert json.loads(tinymgm("pair", "--show-key", "--json").stdout)["key"] == key
    assert "does not broadcast" in tinymgm("pair", "--port", "emu://").stderr

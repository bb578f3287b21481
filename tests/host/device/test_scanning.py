"""`monitor --port ble://` on a virtual Bluetooth link, with packets that the tests make."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import bleak
import pytest

from tests.broadcasts import ADDRESS, KEY, event, own_key_file, remember, sealed  # noqa: F401
from tests.commands import tinymgm
from tests.runtimes.bluetooth import in_the_air
from tests.runtimes.screen import screen
from tinymgm.device import advertisements, pairing, scanning

LABELS = [f"gesture {number}" for number in range(21)]
OTHER = "C0:00:00:00:00:07"


@pytest.fixture
def listen(monkeypatch):
    def listen(pdus, *options, port="ble://", **air):
        with in_the_air(pdus, **air):
            result = tinymgm("monitor", "--port", port, "--json", *options)
        assert result.exit_code == 0, result.output
        listen.notes = result.stderr
        return [LABELS.index(json.loads(line)["event"]) for line in result.stdout.splitlines()]

    remember(LABELS)
    monkeypatch.setattr(scanning, "_SCAN_SECONDS", 0.001)
    return listen


def test_each_class_is_heard_once_even_after_a_restart(listen):
    pdus = [event(index, 100 + index) for index in range(21)]
    assert listen([pdu for pdu in pdus for _ in range(2)]) == list(range(21))
    assert listen([pdus[-1], pdus[0], event(3, 121)]) == [3]


def test_two_listeners_do_not_both_act_on_one_packet():
    remember(LABELS)
    packet = advertisements.decrypt(event(0, 500)[15:], ADDRESS, KEY)
    with ThreadPoolExecutor(4) as pool:
        assert sum(board is not None for board in pool.map(advertisements.claim, [packet] * 8)) == 1


def test_a_packet_under_a_key_that_was_since_replaced_does_not_lock_the_board_out():
    remember(LABELS, bytes(16))
    assert advertisements.claim(advertisements.decrypt(event(0, 5000)[15:], ADDRESS, KEY)) is None
    assert pairing.paired_boards()[ADDRESS].counter == 100


def test_no_change_of_a_bit_or_of_the_length_passes():
    data = event(0, 500)[15:]
    flipped = [(int.from_bytes(data) ^ 1 << bit).to_bytes(len(data)) for bit in range(8 * len(data))]
    spoilt = [*flipped, *(data[:size] for size in range(len(data))), data + b"\0", data * 10_000]
    assert advertisements.decrypt(data, ADDRESS, KEY) and not any(
        advertisements.decrypt(each, ADDRESS, KEY) for each in spoilt
    )


def test_a_forged_counter_does_not_lock_the_board_out(listen):
    assert listen([event(1, 2**32 - 1, key=bytes(16)), event(2, 100)]) == [2]


def test_boards_are_told_apart_by_address_or_else_by_key(listen):
    remember(LABELS, bytes(16), OTHER)
    assert listen([event(1, 100), event(2, 100, bytes(16), OTHER)], port=f"ble://{OTHER.lower()}") == [2]
    stranger = event(5, 900, b"x" * 16)
    assert listen([event(3, 101), stranger, event(4, 101, bytes(16), OTHER)], hides_addresses=True) == [3, 4]


def test_no_label_is_guessed_for_another_model_or_a_newly_taught_class(listen):
    remember(LABELS[:2])
    assert listen([event(0, 100, model_hash=5), event(2, 101), sealed(bytes(15), 102)]) == []
    assert listen.notes.count("tinymgm pair") == 2


def test_scans_start_often_enough_for_each_broadcast_to_meet_a_fresh_filter():
    remember(LABELS)
    with in_the_air([event(0, 100), event(1, 101)]):
        result = tinymgm("monitor", "--port", "ble://")
    assert result.stdout.count("event: gesture") == 2 and scanning._SCAN_SECONDS < 0.5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--port", "ble://C1:00:00:00:00:00"], "no key of C1:"),
        (["--port", "ble://", "--save", "folder"], "needs the cable"),
        (["--port", "ble://", "--sensitivity", "70"], "to flash instead"),
        (["--port", "ble://", "--key", "wave", "right"], "no class 'wave'"),
        (["--port", "ble://"], "switch this computer's Bluetooth on"),
    ],
)
def test_what_cannot_work_is_refused(options, words, monkeypatch):
    def no_adapter():
        raise bleak.exc.BleakError("no adapter")

    monkeypatch.setattr(bleak, "get_platform_scanner_backend_type", no_adapter)
    remember(LABELS)
    result = tinymgm("monitor", *options)
    assert result.exit_code and words in result.stderr


def test_a_missing_extra_or_key_file_is_named_and_a_damaged_one_is_left_alone(monkeypatch):
    monkeypatch.setitem(sys.modules, "bleak", None)
    monkeypatch.setitem(sys.modules, "pynput.keyboard", None)
    assert "flash MODEL --broadcast" in tinymgm("monitor", "--port", "ble://").stderr
    remember(LABELS)
    assert '".[ble]"' in tinymgm("monitor", "--port", "ble://").stderr
    assert '".[keys]"' in tinymgm("monitor", "--port", "ble://", "--key", LABELS[0], "a").stderr
    pairing.key_file().write_text(damaged := pairing.key_file().read_text().replace(KEY.hex(), "00"))
    assert "keys.json: is damaged" in tinymgm("monitor", "--port", "ble://").stderr
    assert pairing.key_file().read_text() == damaged


def test_arrows_media_keys_and_combinations_are_pressed(tmp_path):
    keys = {
        "Left": ["Left"],
        "Page Down": ["Next"],
        "media_next": ["XF86AudioNext"],
        "volume-up": ["XF86AudioRaiseVolume"],
    }
    keys |= {"Ctrl+C": ["Control_L", "ctrl+c"], "ctrl + right": ["Control_L", "ctrl+Right"], "b": ["b"]}
    remember(LABELS)
    (tmp_path / "air").write_text("\n".join(event(index, 100 + index).hex() for index in range(len(keys))))
    command = [sys.executable, "-m", "tests.runtimes.bluetooth", tmp_path / "air", "monitor", "--port", "ble://"]
    options = [part for label, key in zip(LABELS, keys, strict=False) for part in ("--key", label, key)]
    with screen(tmp_path) as (environment, pressed):
        refused = subprocess.run([*command, "--key", LABELS[0], "ctrl+rite"], env=environment, capture_output=True)
        assert refused.returncode == 1 and b"knows no 'rite'" in refused.stderr
        subprocess.run([*command, *options], env=environment, check=True, timeout=120)
        assert pressed() == [name for names in keys.values() for name in names]

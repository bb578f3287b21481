import json
from unittest import mock

import numpy as np
import pytest
from msgspec.structs import replace

from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.motions import motion
from tests.wires import BoardWire, Wire, unplug
from tinymgm.bridge import LinkError, verify
from tinymgm.device import desktop, protocol
from tinymgm.device.desktop import DesktopBoard
from tinymgm.reading import Recording
from tinymgm.reading.plain import plain_csv
from tinymgm.reference import Stream
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.model.file import save_model

MODEL = random_model(7, classes=7, window=128)
SAMPLES = random_samples(1, 3000)


@pytest.fixture
def files(tmp_path):
    save_model(MODEL, tmp_path / "model.mgm")
    (tmp_path / "walk.csv").write_text(plain_csv(Recording(SAMPLES, 50, "mg", ("x", "y", "z"))))
    return tmp_path / "model.mgm", tmp_path / "walk.csv"


def build_instead(monkeypatch, other):
    """Firmware that names itself as MODEL but scores as `other`."""
    with mock.patch.object(type(MODEL), "hash", MODEL.hash):
        files = desktop.desktop_files(replace(other))
    monkeypatch.setattr(desktop, "desktop_files", lambda model: files)


@pytest.mark.parametrize(("classes", "channels", "window"), [(7, 3, 128), (2, 1, None), (11, 6, 2), (120, 128, 32)])
def test_every_decision_and_the_final_one_are_compared(classes, channels, window):
    model = random_model(7, classes, channels, window)
    recordings = [random_samples(seed, count, channels) for seed, count in enumerate([4500, 0, 1, 333])]
    result = verify(model, recordings, "emu://")
    assert result.passed
    assert result.decisions == sum(len(Stream(model).push(samples)) for samples in recordings) + 3
    assert result.retries == 0


def test_the_command_passes(files):
    result = tinymgm("verify", *files, "--port", "emu://")
    assert result.exit_code == 0
    assert "All 46 decisions identical" in result.stdout


def test_one_changed_table_entry_fails_and_is_shown(files, monkeypatch):
    for cell in range(MODEL.scorer.tables.shape[1]):
        tables = MODEL.scorer.tables.copy()
        tables[0, cell, 2] ^= 1
        damaged = replace(MODEL, scorer=replace(MODEL.scorer, tables=tables))
        pairs = zip(Stream(MODEL).push(SAMPLES), Stream(damaged).push(SAMPLES), strict=True)
        if differing := [pair for pair in pairs if pair[0] != pair[1]]:
            break
    expected, got = differing[0]
    build_instead(monkeypatch, damaged)
    result = tinymgm("verify", *files, "--port", "emu://")
    assert result.exit_code == 1
    assert f"walk.csv (recording 1), sample {expected.sample}: score of 'class002'" in result.stdout
    assert f"expected: {expected.scores[2]}\n  got:      {got.scores[2]}\n" in result.stdout
    report = json.loads(tinymgm("verify", *files, "--port", "emu://", "--json").stdout)
    assert (report["passed"], report["difference"]["got"]) == (False, got.scores[2])


@pytest.mark.parametrize(("change", "expected", "got"), [(-1, "none", "one"), (1, "one", "none")])
def test_a_decision_at_the_wrong_sample_is_a_difference(monkeypatch, change, expected, got):
    way = replace(MODEL.decider.way, hop=MODEL.decider.way.hop + change)
    build_instead(monkeypatch, replace(MODEL, decider=replace(MODEL.decider, way=way)))
    difference = verify(MODEL, [SAMPLES], "emu://").difference
    assert (difference.what, difference.expected, difference.got) == ("decision", expected, got)


@pytest.mark.parametrize(("held", "words"), [(random_model(1), "holds another model"), (None, "holds no model")])
def test_another_model_is_named_as_such(bench, held, words):
    bench.plug(BoardWire(DesktopBoard(held)))
    with pytest.raises(TinymgmError, match=words):
        verify(MODEL, [SAMPLES], "wire")


def test_a_newer_protocol_is_named(monkeypatch):
    monkeypatch.setattr(protocol, "VERSION", 0)
    with pytest.raises(LinkError, match=r"version 3 of the protocol.*update tinymgm"):
        verify(MODEL, [SAMPLES], "emu://")


@pytest.mark.parametrize("recordings", [[], [SAMPLES[:127]], [SAMPLES[:, :2]], [SAMPLES / 2]])
def test_nothing_to_compare_is_no_pass(recordings):
    with pytest.raises(InputError):
        verify(MODEL, recordings, "emu://")


def test_a_silent_port_gives_one_line_in_bounded_time(bench, files):
    wire = bench.plug(Wire())
    result = tinymgm("verify", *files, "--port", "wire")
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("Error: wire: no answer from a board")
    assert wire.age < 7


def test_a_port_that_echoes_is_no_board(bench):
    with pytest.raises(LinkError, match="no greeting"):
        verify(MODEL, [SAMPLES], "loop://")


def test_a_board_that_is_deaf_and_then_noisy_connects(bench):
    wire = bench.plug(BoardWire(DesktopBoard(MODEL), deaf_seconds=2))
    wire.at(2, lambda: setattr(wire, "waiting", b"boot\r\n" + bytes(range(256)) + b"<DAPLink:Overflow>"))
    assert verify(MODEL, [SAMPLES], "wire").passed


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [(7, 3, 128), (120, 128, 32)])
def test_one_byte_in_a_hundred_spoiled_changes_nothing(bench, shape, seed):
    model = random_model(7, *shape)
    recordings = [random_samples(seed, 15_000 // shape[1], shape[1])]
    bench.plug(BoardWire(DesktopBoard(model), faults=0.01, seed=seed))
    result = verify(model, recordings, "wire")
    assert result.passed
    assert result.decisions == verify(model, recordings, "emu://").decisions
    assert result.retries > 100


@pytest.mark.parametrize("faults", [0.05, 0.1, 0.3, 1])
def test_a_line_past_mending_is_a_link_failure(bench, faults):
    wire = bench.plug(BoardWire(DesktopBoard(MODEL), faults=faults))
    with pytest.raises(LinkError, match=r"the link failed|no answer"):
        verify(MODEL, [SAMPLES], "wire")
    assert wire.age < 20


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda wire: setattr(wire, "board", DesktopBoard(MODEL)), "was reset in mid-stream"),
        (lambda wire: unplug(), "was unplugged"),
        (lambda wire: setattr(wire, "deaf_seconds", 1e9), "stopped answering"),
        (lambda wire: wire.board.run(16_000), "went back to its sensor"),
    ],
)
def test_a_mishap_in_mid_stream_is_named(bench, mishap, words):
    wire = bench.plug(BoardWire(DesktopBoard(MODEL)))
    with pytest.raises(LinkError, match=words):
        verify(MODEL, [np.tile(SAMPLES, (2, 1))], "wire", progress=lambda share: wire.at(0, lambda: mishap(wire)))


@pytest.mark.parametrize(
    ("samples", "turnaround"),
    [
        (motion(np.random.default_rng(0), "shake", 100), 0.004),
        (np.random.default_rng(0).integers(-32768, 32768, (5000, 3)), 0),
    ],
    ids=["motion", "noise"],
)
def test_1200_samples_a_second_fit_the_line_and_the_unos_buffer(bench, samples, turnaround):
    wire = bench.plug(BoardWire(DesktopBoard(MODEL)))
    assert verify(MODEL, [samples.astype(np.int16)], "wire").passed
    assert len(samples) / (wire.bytes * 10 / 115_200 + wire.round_trips * turnaround) >= 1200
    assert wire.most_unanswered <= 63


def test_a_slow_board_is_not_swamped_with_repeats(bench):
    class SlowWire(BoardWire):
        """The board takes 0.8 s over each frame, and the frames wait their turn."""

        free_at = 0.0

        def write(self, data):
            self.free_at = max(self.free_at, self.age) + 0.8
            self.at(self.free_at, lambda: BoardWire.write(self, data))

    bench.plug(SlowWire(DesktopBoard(MODEL)))
    result = verify(MODEL, [SAMPLES[:600]], "wire")
    assert result.passed and result.retries < 10

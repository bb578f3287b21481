"""Firmware and models that the tests of boards share, each made once."""

import functools
import importlib.util
import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import tinymgm
from tests.tools import require
from tinymgm.demo import excerpt, gestures
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.build.toolchains import CORES

EMULATED = [name for name, board in BOARDS.items() if board.emulated]
_FOLDER = tempfile.TemporaryDirectory()


def require_compiler(board):
    if BOARDS[board].builder == "arduino":
        require("arduino-builder")
    elif not importlib.util.find_spec("ziglang"):
        require(CORES[BOARDS[board].core].gcc.split()[0])


def require_emulator(board):
    require_compiler(board)
    emulator = BOARDS[board].emulator
    require(BOARDS[board].qemu[0] if emulator == "qemu" else emulator)
    if emulator == "simavr" and os.environ.get("CI") != "true" and not Path("/usr/include/simavr").exists():
        pytest.skip("not installed: libsimavr-dev")


@functools.cache
def firmware(model, board, suffix=".hex", zig=False):
    """With `zig`, as it is built on a computer that has no cross compiler."""
    pytest.importorskip("ziglang") if zig else require_compiler(board)
    path = Path(tempfile.mkdtemp(dir=_FOLDER.name), f"firmware{suffix}")
    with mock.patch.dict(os.environ, {"PATH": _FOLDER.name} if zig else {}):
        build_firmware(model, board, path)
    return path


@functools.cache
def wrist_model():
    """The default preset on the seven exercises of the bundled recordings, from two people."""
    recordings = [each for each in excerpt() if each.subject in ("1", "3")]
    classifier = tinymgm.Classifier(rate_hz=50, unit="mg", window=128)
    return classifier.fit(recordings, [r.label for r in recordings], groups=[r.subject for r in recordings]).model_


@functools.cache
def gesture_model(learnable=False):
    """The default preset on two of the demo's made-up gestures, which leaves the twist to be taught."""
    rng = np.random.default_rng(0)
    takes = [gestures.take(label, 5, rng) for label in ("circle", "punch")]
    return tinymgm.Classifier(learnable=learnable).fit(takes).model_


def made(labels, pause_s=1.2):
    """The samples of those gestures of the demo, each followed by a pause."""
    rng = np.random.default_rng(1)
    parts = [part for label in labels for part in (gestures.gesture(label, rng), gestures.pause(pause_s))]
    return gestures.as_recorded([gestures.pause(0.5), *parts], None, rng).samples

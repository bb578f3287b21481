"""Fixtures for users' own tests. pytest loads this module at every start, so the slow imports wait inside them."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest


@pytest.fixture
def tinymgm_emulator(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., str]]:
    """`tinymgm_emulator(model, board="microbit-v1")` builds firmware, emulates it until the test ends, and
    returns its serial port.

    `model` is a model's path, a Classifier, a Model, or None for a recorder.
    """
    from tinymgm.emulators import emulate
    from tinymgm_codegen.build.firmware import build_firmware
    from tinymgm_codegen.model.file import load_model

    def start(model: Any, board: str = "microbit-v1") -> str:
        firmware = tmp_path_factory.mktemp("tinymgm") / "firmware.elf"
        model = load_model(model) if isinstance(model, str | os.PathLike) else getattr(model, "model_", model)
        build_firmware(model, board, firmware)
        return running.enter_context(emulate(board, firmware))

    with ExitStack() as running:
        yield start

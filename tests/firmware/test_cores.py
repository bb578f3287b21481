"""The parts of the scorer that the demo's model lacks, on every emulated core."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import EMULATED, firmware, require_emulator
from tests.models import random_machine, random_model, random_samples, random_statistics, with_invariants, with_modes
from tests.motions import motion
from tinymgm import bridge
from tinymgm.emulators import emulate
from tinymgm.reference import Stream
from tinymgm_codegen.model.counter import counter_for


def rare_model():
    """It has invariants, statistics of them, three modes and a counter, and it knows any motion."""
    model = random_model(7, window=32, views=4)
    statistics = random_statistics(np.random.default_rng(0), 3, 3, model.decider.way.hop)
    model = with_modes(with_invariants(replace(model, scorer=replace(model.scorer, statistics=statistics))))
    decider = replace(model.decider, motion_ranges=((0, 9000),), background_bias=-model.scorer.tick_bound)
    return replace(model, decider=decider, counter=counter_for(50))


@pytest.mark.parametrize("board", [board for board in EMULATED if board != "microbit-v2"])  # qemu-m4 has its core.
def test_invariants_modes_and_repetitions_agree(board):
    require_emulator(board)
    model, circles = rare_model(), motion(np.random.default_rng(0), "circle", 10).astype(np.int16)
    assert Stream(model).push(circles)[-1].repetitions > 0
    with emulate(board, firmware(model, board)) as port:
        result = bridge.verify(model, [circles, random_samples(0, 800)], port)
    assert result.passed, result.difference


@pytest.mark.parametrize("board", [board for board in EMULATED if board != "microbit-v2"])
def test_a_machines_model_agrees(board):
    require_emulator(board)
    model = random_machine(1, modes=20)
    with emulate(board, firmware(model, board)) as port:
        result = bridge.verify(model, [random_samples(1, 1200)], port)
    assert result.passed, result.difference

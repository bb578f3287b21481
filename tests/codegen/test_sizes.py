"""Reported sizes and documented bounds, against the linker and an emulated Cortex-M0."""

import numpy as np
import pytest
from msgspec.structs import replace

import tinymgm
from tests.benchmarks import cortex
from tests.firmware.scorer.test_lessons import learner
from tests.firmware.scorer.test_spotting import random_spotter
from tests.models import plain_signal, random_machine, random_model, random_samples, with_invariants
from tests.motions import motions
from tests.tools import require
from tinymgm.reference import Stream
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.model.counter import counter_for


def linked(model, block=32):
    """With every function of its interface."""
    require("arm-none-eabi-gcc")
    names = ["push", "push_block", "finish", "score", "event", "class_name", "confidence", "set_sensitivity"]
    names += ["repetitions"] * bool(model.counter) + ["learn", "forget", "counts", "counts_restored"] * model.learns
    samples, taught = random_samples(0, 700, len(model.signal.channels)), 0 if model.learns else None
    keep = [f"model_{name}" for name in names]
    cost = cortex.measure(cortex.harness(model, taught), samples, keep=keep, block=block)
    expected = Stream(model).push_block(samples, taught).index.tolist()
    assert [answer for answer in cost.answers if answer != -2] == expected
    return cost


def assert_size_is_reported(model):
    """To within 5%, or for a program of under 4,000 bytes to within 200."""
    cost, size = linked(model), footprint(model)
    assert cost.flash <= size.flash <= max(1.05 * cost.flash, cost.flash + 200)
    assert cost.ram <= size.ram <= 1.05 * cost.ram


@pytest.mark.parametrize(
    "model",
    [
        random_model(100, classes=2, views=1),
        random_model(101, classes=7, views=24),
        random_model(102, classes=21, window=None, views=24),
        random_model(103, classes=5, channels=6, views=12),
        random_model(104, classes=3, channels=20, views=64),
        replace(random_model(107, channels=60, views=6), signal=replace(plain_signal(60), unit="raw")),
        replace(random_model(108, channels=9, views=6), signal=replace(plain_signal(9), unit="raw")),
        random_model(105, classes=8, learnable=True, views=24),
        replace(random_model(106, classes=7, views=12), counter=counter_for(50)),
        replace(random_model(110, classes=21, views=12), counter=counter_for(50)),
        with_invariants(random_model(111, classes=7, views=13)),
        with_invariants(random_model(112, classes=3, window=None, views=20)),
        random_spotter(113, classes=3),
        random_spotter(114, classes=12),
        replace(random_spotter(113, classes=3), counter=counter_for(50, windows=False)),
        learner(115),
        random_machine(116, classes=40, channels=2, blocks=12, low_octaves=3),
        random_machine(117, classes=13, blocks=12, low_octaves=5, modes=130),
        random_machine(118, channels=20, modes=20),
    ],
)
def test_sizes_are_close_to_the_linkers_and_never_under(model):
    assert_size_is_reported(model)


@pytest.mark.parametrize(
    ("classes", "channels", "views"), [(2, 1, 1), (7, 3, 24), (21, 6, 24), (7, 3, 64), (40, 3, 12)]
)
@pytest.mark.parametrize("window", [4, None])
def test_the_stack_and_the_slowest_call_keep_to_the_bounds_in_the_docs(classes, channels, views, window):
    model = random_model(classes + views, classes, channels, window, views=views)
    bank, cost = model.scorer, linked(model, block=None)
    calls, streams = list(cost.calls), len(bank.streams)
    first_tick = calls.pop((1 << bank.tick_shift) - 1)
    groups, statistics = classes // 8 + 1, len(bank.statistics.chosen) if bank.statistics else 0
    bound = 600 + 150 * channels + 60 * streams + 90 * classes + 30 * groups * (views + statistics)
    assert cost.stack <= 112
    assert max(calls) <= bound
    assert first_tick <= bound + 500 * streams


def test_zig_builds_an_unrolled_model_about_as_well_as_gcc():
    require("arm-none-eabi-gcc")
    files, samples = cortex.harness(random_model(109, classes=7, views=14)), random_samples(0, 700)
    gcc, zig = (cortex.measure(files, samples, block=32, compiler=compiler) for compiler in ("gcc", "zig"))
    assert zig.answers == gcc.answers
    assert zig.flash < 1.2 * gcc.flash
    assert zig.mean < 1.2 * gcc.mean


@pytest.mark.parametrize(
    "budget", [{"flash": 2500}, {"flash": 4096}, {"flash": 12_000}, {"ram": 320}, {"ram": 3000, "learnable": True}]
)
def test_a_budget_is_kept_and_used(budget):
    classifier = tinymgm.Classifier(rate_hz=50, unit="mg", window=128, **budget).fit(*motions(0, people=2, seconds=5))
    cost, reported = linked(classifier.model_), footprint(classifier.model_)
    for kind in budget.keys() & {"flash", "ram"}:
        assert 0.75 * budget[kind] <= getattr(cost, kind) <= getattr(reported, kind) <= budget[kind]
    assert np.mean(classifier.predict(motions(1, seconds=3)[0]) == motions(1)[1]) > 0.9

"""Reported sizes and documented bounds, against the linker and an emulated Cortex-M0."""

import numpy as np
import pytest
from msgspec.structs import replace

import tinymgm
from tests.benchmarks import cortex
from tests.models import plain_signal, random_model, random_samples
from tests.motions import motions
from tests.tools import require
from tinymgm.reference import Stream
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.model.counter import counter_for


def linked(model):
    """With every function of its interface."""
    require("arm-none-eabi-gcc")
    names = ["finish", "score", "event", "class_name"] + ["repetitions"] * bool(model.counter)
    names += ["forget", "counts", "counts_restored"] * model.learns
    samples, taught = random_samples(0, 700, len(model.signal.channels)), 0 if model.learns else None
    cost = cortex.measure(cortex.harness(model, taught), samples, keep=[f"model_{name}" for name in names])
    expected = Stream(model).push_block(samples, taught).index.tolist()
    assert [answer for answer in cost.answers if answer != -2] == expected
    return cost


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
    ],
)
def test_sizes_are_within_a_tenth_of_the_linkers_and_never_under(model):
    cost, size = linked(model), footprint(model)
    assert cost.flash <= size.flash <= 1.1 * cost.flash
    assert cost.ram <= size.ram <= 1.1 * cost.ram


@pytest.mark.parametrize(
    ("classes", "channels", "views"), [(2, 1, 1), (7, 3, 24), (21, 6, 24), (7, 3, 64), (40, 3, 12)]
)
@pytest.mark.parametrize("window", [4, None])
def test_the_stack_and_the_slowest_call_keep_to_the_bounds_in_the_docs(classes, channels, views, window):
    model = random_model(classes + views, classes, channels, window, views=views)
    bank, cost = model.scorer, linked(model)
    assert cost.stack <= 96 + 8 * bank.words
    assert cost.slowest <= 400 + 50 * channels + 70 * len(bank.streams) + 55 * classes + views * (12 + 14 * bank.words)


@pytest.mark.parametrize("budget", [{"flash": 2500}, {"flash": 12_000}, {"ram": 240}, {"ram": 3000, "learnable": True}])
def test_a_budget_is_kept_and_used(budget):
    classifier = tinymgm.Classifier(rate_hz=50, unit="mg", window=128, **budget).fit(*motions(0, people=2, seconds=5))
    cost = linked(classifier.model_)
    for kind in budget.keys() & {"flash", "ram"}:
        assert 0.75 * budget[kind] <= getattr(cost, kind) <= budget[kind]
    assert np.mean(classifier.predict(motions(1, seconds=3)[0]) == motions(1)[1]) > 0.9

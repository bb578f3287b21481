import numpy as np
import pytest

from tinymgm.reference.counter import CounterReference
from tinymgm_codegen.model.counter import counter_for


def worn(motion, seed=0, direction=(0.6, 0, -0.8)):
    noise = np.random.default_rng(seed).normal(0, 15, (len(motion), 3))
    return (np.outer(motion, direction) + noise + [0, 1000, 0]).astype(np.int16)


def swings(count, seconds, rate_hz=50):
    return 400 * np.sin(2 * np.pi * np.arange(count * seconds * rate_hz) / (seconds * rate_hz))


def counted(samples, rate_hz=50):
    return CounterReference(counter_for(rate_hz)).push(samples)[-1]


@pytest.mark.parametrize("rate_hz", [12.5, 20, 50, 104, 800])
@pytest.mark.parametrize("seconds", [0.8, 2, 6])
def test_it_counts_at_any_rate_and_pace(rate_hz, seconds):
    assert abs(counted(worn(swings(15, seconds, rate_hz)), rate_hz) - 15) <= 1


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, -1, 0), (0, 0, 1), (0.7, -0.7, 0)])
def test_it_counts_however_the_sensor_is_worn(direction):
    assert counted(worn(swings(12, 2), direction=direction)) == 12


def test_sets_add_up_across_rests():
    rest = np.zeros(500)
    assert counted(worn(np.concatenate([rest, swings(10, 3), rest, swings(8, 1.2), rest]))) == 18


def test_rest_and_changes_of_posture_count_nothing():
    assert counted(worn(np.zeros(30_000))) == 0
    assert counted(worn(np.repeat([0, 900, 0, -700, 300, 0] * 5, 400))) == 0


def test_the_totals_do_not_depend_on_how_samples_are_handed_over():
    samples = worn(swings(10, 1))
    reference = CounterReference(counter_for(50))
    pieces = [reference.push(piece) for piece in np.split(samples, [0, 1, 5, 6, 6, 200, 203])]
    np.testing.assert_array_equal(np.concatenate(pieces), CounterReference(counter_for(50)).push(samples))

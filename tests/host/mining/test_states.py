import numpy as np

import tinymgm
from tinymgm.mining.states import STATE_NAMES, nine_states


def test_the_states_are_numbered_as_in_the_paper():
    triples = [(0, 1, 2), (0, 1, 1), (0, 1, 0), (0, 0, 1), (0, 0, 0), (1, 1, 0), (1, 0, 1), (1, 0, 0), (2, 1, 0)]
    assert [nine_states(np.array(triple))[0] for triple in triples] == list(range(9))
    assert STATE_NAMES[2:4] == ("up-down", "same-up")


def test_counts_transitions_and_recurrences_of_a_short_series():
    found = tinymgm.mine([1, 2, 1, 2, 1, 2, 3, 2])
    assert found.state_counts == [1, 0, 3, 0, 0, 0, 2, 0, 0]
    assert found.transitions[6].tolist() == [0.5, 0, 0.5, 0, 0, 0, 0, 0, 0]
    assert found.recurrences[2].tolist() == [2, 3]


def test_only_acceleration_has_a_dead_band():
    values = np.array([1000, 1004, 994, 1020])
    assert tinymgm.mine(values, rate_hz=50, unit="mg").states.tolist() == [4, 3]
    assert tinymgm.mine(values * 1e-9).states.tolist() == [2, 6]
    assert tinymgm.mine(values, dead_band=5).states.tolist() == [5, 6]


def test_a_random_walk_has_the_correlations_that_theory_gives():
    found = tinymgm.mine(np.random.default_rng(0).normal(size=50_000).cumsum())
    assert abs(found.two_step_correlation - 0.5) < 0.02
    assert found.explained_by_previous > 0.999

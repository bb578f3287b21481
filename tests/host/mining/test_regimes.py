from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

import tinymgm
from tests.motions import motions
from tests.series import THREE_REGIMES, share_right, switching, wave
from tinymgm.mining.markov import forward_backward, viterbi
from tinymgm.mining.moments import LaggedRows, fit_models, log_densities, weigh
from tinymgm.mining.regimes import find_regimes
from tinymgm.mining.trace import as_trace


def test_both_passes_agree_with_trying_every_path():
    rng = np.random.default_rng(0)
    densities, transitions = rng.normal(0, 2, (6, 3)), rng.dirichlet(np.ones(3), 3)
    paths = np.array(list(product(range(3), repeat=6)))
    logs = densities[np.arange(6), paths].sum(axis=1) + np.log(transitions[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    posterior = forward_backward(densities[None], transitions)
    assert posterior.log_likelihood == pytest.approx(logsumexp(logs) - np.log(3))
    weights, visits = np.exp(logs - logsumexp(logs)), np.eye(3)[paths]
    np.testing.assert_allclose(posterior.shares[0], np.tensordot(weights, visits, 1))
    np.testing.assert_allclose(posterior.moves, np.einsum("p,pti,ptj->ij", weights, visits[:, :-1], visits[:, 1:]))
    assert viterbi(densities, transitions).tolist() == paths[logs.argmax()].tolist()


def test_unchecked_linear_steps_never_lower_the_likelihood():
    moments = LaggedRows(switching("dynamics", 0, 600, 60)[0][:, None], 1, 1, 0.05).moments(np.arange(600))
    shares, moves, history = np.random.default_rng(0).dirichlet(np.ones(3), 600), np.eye(3) + 0.1, []
    for _ in range(25):
        densities = log_densities(moments, fit_models(weigh(moments, shares), np.inf))
        likelihood, (shares,), moves = forward_backward(densities[None], moves / moves.sum(axis=1, keepdims=True))
        history.append(likelihood)
    assert np.diff(history).min() > -1e-6
    assert history[-1] > history[0] + 100


@pytest.mark.parametrize("kind", THREE_REGIMES)
@pytest.mark.parametrize("told", [3, None])
def test_three_simulated_regimes_are_recovered(kind, told):
    values, truth = switching(kind, 0)
    regimes = tinymgm.mine(values, regimes=told).regimes
    assert regimes.count == 3
    assert share_right(truth, regimes.path) >= 0.95
    assert list(regimes.objective) == sorted(regimes.objective)


def test_a_series_too_long_to_fit_whole_is_still_cut_whole():
    values, truth = switching("levels", 0, length=20_000)
    assert share_right(truth, tinymgm.mine(values, regimes=3).regimes.path) >= 0.95


def test_noise_walks_and_waves_have_one_regime():
    noise = np.random.default_rng(0).normal(size=2000)
    assert [tinymgm.mine(values).regimes.count for values in (noise, noise.cumsum(), wave(0, 50))] == [1, 1, 1]


def test_motions_are_numbered_as_they_appear_and_known_when_they_return():
    first, second, third = motions(0, people=1, seconds=40)[0][:3]
    samples = np.concatenate([first[:1000], second[:1000], first[1000:], third[:1000]])
    segments = tinymgm.mine(samples, rate_hz=50, unit="mg").regimes.segments
    assert [segment.regime for segment in segments] == [1, 2, 1, 3]
    assert [segment.end for segment in segments] == pytest.approx([1000, 2000, 3000, 4000], abs=25)


def test_rare_short_gestures_get_a_regime():
    samples = np.random.default_rng(0).normal([0, 0, 1000], 10, (15_000, 3))
    starts = np.arange(700, 15_000, 1510)
    samples[np.add.outer(starts, np.arange(50)), 0] += 1500 * np.sin(np.linspace(0, 4 * np.pi, 50))
    path = tinymgm.mine(samples, rate_hz=50, unit="mg").regimes.path
    assert (path[starts + 25] > 1).all()
    assert np.mean(path == 1) > 0.9


def test_more_regimes_than_fit_are_refused():
    with pytest.raises(tinymgm.TinymgmError, match="at most 2"):
        _ = tinymgm.mine(np.arange(20), regimes=5).regimes


def test_a_circuit_that_repeats_on_the_clock_still_has_its_exercises_as_regimes():
    trace = as_trace(np.concatenate(motions(0, people=4, seconds=15)[0]), 50, "mg")
    assert find_regimes(trace, None, period=45 * 50).count >= 3

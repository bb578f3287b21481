"""The everyday motion that ships, and how it is served."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tinymgm.training.everyday import Everyday, scenes
from tinymgm.training.everyday.clips import EXCERPT, shipped_clips
from tinymgm.training.everyday.turning import rate_of_turn
from tinymgm_codegen.model.signal import Signal

HELD = np.tile(np.int16([0, 600, -800]), (50, 1))


def signal(rate_hz, channels=3, gravity=True):
    return Signal(rate_hz, "mg", tuple("abcdefghi"[:channels]), (1.0,) * channels, gravity)


def draw(rate_hz, recording=HELD, seconds=4, gravity=True, **options):
    everyday = Everyday(signal(rate_hz, recording.shape[1], gravity), [recording])
    return everyday.draw(200, round(seconds * rate_hz), np.random.default_rng(0), **options).samples


def test_the_excerpt_is_small_and_holds_odd_people_on_one_side_each():
    splits = [shipped_clips(split) for split in ("training", "validation", "test")]
    people = [person for clips in splits for person in set(clips.people)]
    assert EXCERPT.stat().st_size <= 2_500_000
    assert all(person % 2 == 1 for person in people) and len(people) == len(set(people))
    assert all(shipped_clips("vigorous").people % 2 == 1)
    assert all(len(set(clips.people)) >= 5 and set(clips.kinds) == set(splits[0].kinds) for clips in splits)


@pytest.mark.parametrize("rate_hz", [9.09, 20, 50, 104.3, 400])
def test_every_rate_gets_the_same_motion_in_the_recordings_posture(rate_hz):
    def swing(samples, rate_hz):
        halves = np.array_split(samples, round(2 * samples.shape[1] / rate_hz), axis=1)
        return np.std([half.mean(axis=1) for half in halves], axis=0).mean()

    samples = draw(rate_hz, anyhow=0)
    assert samples.shape == (200, round(4 * rate_hz), 3)
    assert np.median(samples, axis=(0, 1)) == pytest.approx(HELD[0], abs=40)
    assert swing(samples, rate_hz) == pytest.approx(swing(draw(20, anyhow=0), 20), rel=0.25)


def test_the_watches_rate_steps_and_clipping_do_not_show():
    samples = draw(100, seconds=40)
    power = np.abs(np.fft.rfft((samples - samples.mean(axis=1, keepdims=True)) * np.hanning(4000)[:, None], axis=1))
    above_20_hz = (power[:, 800:] ** 2).sum(axis=(1, 2)) / (power**2).sum(axis=(1, 2))
    assert np.quantile(above_20_hz, 0.1) < 0.001 and np.quantile(above_20_hz, 0.9) > 0.01
    assert np.mean(np.rint(samples) % 16 == 0) < 0.1
    assert np.abs(samples).max() > 3000


def test_the_made_up_gyroscope_reads_a_real_turn():
    turn = Rotation.from_rotvec(np.outer(np.arange(200) / 50, [1.5, 0, 0]))
    measured = rate_of_turn(turn.inv().apply([0, 0, 1000]), 50, np.random.default_rng(0))
    assert measured[30:-30, 0] == pytest.approx(1.5, rel=0.05)


def test_a_gyroscope_gets_the_recordings_scale_and_other_channels_their_values():
    angles = np.sin(np.arange(400) / 16)
    gravity = Rotation.from_rotvec(np.outer(angles, [1, 0, 0])).inv().apply([0, 0, 1000])
    gyroscope = np.outer(np.gradient(angles) * 50, [300, 0, 0])
    samples = draw(50, np.hstack([gravity, gyroscope, np.full((400, 3), 77)]).astype(np.int16))
    made_up = rate_of_turn(samples[..., :3], 50, np.random.default_rng(1))
    assert 200 < samples[..., 3:6].std() / made_up.std() < 450
    assert (samples[..., 6:] == 77).all()


def test_a_sensor_without_gravity_gets_none():
    assert np.quantile(np.abs(draw(50, HELD * 0, gravity=False).mean(axis=1)), 0.99) < 100


@pytest.mark.parametrize("pause", [0, 1])
def test_a_scene_marks_where_its_gesture_moves_and_has_no_jump(pause):
    gesture = np.vstack([HELD, HELD + np.outer(np.sin(np.linspace(0, 2 * np.pi, 50)), [900, 0, 0]), HELD])
    (scene,) = scenes(Everyday(signal(50), [gesture]), [gesture], pause, np.random.default_rng(0))
    assert scene.start == pytest.approx(200 + 95 * pause, abs=5) and 50 <= scene.stop - scene.start <= 65
    assert np.ptp(scene.samples[scene.start : scene.stop, 0]) == pytest.approx(1800, abs=5)
    assert np.abs(scene.samples[[199, -200]] - scene.samples[[200, -201]]).max() < 1

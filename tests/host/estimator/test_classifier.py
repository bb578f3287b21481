"""The Python interface and the bank's trainer, on made-up motions."""

import distributed
import joblib
import numpy as np
import pytest

import tinymgm
from tests.motions import MOTIONS, motion, motions
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.file import encode_model

RECORDINGS, LABELS, PEOPLE = motions(0, people=3, seconds=8)
UNSEEN, TRUTH, _ = motions(1, people=4, seconds=2.56)


def classifier(**settings):
    return tinymgm.Classifier(**{"preset": "tiny", "rate_hz": 50, "unit": "mg", "window": 128} | settings)


@pytest.fixture(scope="module")
def trained():
    return classifier(preset="default").fit(RECORDINGS, LABELS, groups=PEOPLE)


def test_new_people_are_labelled_before_and_after_saving(trained, tmp_path):
    trained.save(tmp_path / "model.mgm")
    assert list(trained.predict(UNSEEN)) == list(tinymgm.load(tmp_path / "model.mgm").predict(UNSEEN)) == TRUTH


def test_the_seed_alone_decides_the_bytes():
    first, again, threaded, other = (
        encode_model(classifier(**settings).fit(RECORDINGS, LABELS, PEOPLE).model_)
        for settings in ({}, {}, {"jobs": 2}, {"seed": 1})
    )
    assert first == again == threaded != other


def test_training_gives_the_same_bytes_on_a_dask_cluster():
    alone = classifier().fit(RECORDINGS[:6], LABELS[:6])
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "threads_per_worker": 2}
    with distributed.Client(**local), distributed.get_task_stream() as tasks, joblib.parallel_config(backend="dask"):
        spread = classifier(jobs=2).fit(RECORDINGS[:6], LABELS[:6])
    assert any("_alone" in str(task["key"]) for task in tasks.data)
    assert encode_model(spread.model_) == encode_model(alone.model_)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_stream_says_what_predict_does_however_it_is_fed(trained, compiled):
    for recording, label in zip(UNSEEN[:3], TRUTH, strict=False):
        (decision,) = trained.stream(compiled).push(recording)
        assert (decision.sample, trained.classes_[np.argmax(decision.scores)]) == (128, label)
        assert decision.label == (label if trained.confidence([recording])[0] >= 0 else None)
    stream = trained.stream(compiled)
    assert [each for sample in recording.tolist() for each in stream.push(sample)] == [decision]
    assert stream.push([]) == []


def test_noise_rest_and_untrained_motion_are_unknown(trained):
    """A minute of each."""
    rng = np.random.default_rng(0)
    upside_down = motion(rng, "wave", 60) * [-1, 1, 1]
    for samples in (rng.normal([0, 0, 1000], 600, (3000, 3)), rng.normal([0, 0, 1000], 5, (3000, 3)), upside_down):
        decisions = trained.stream().push(samples)
        assert np.mean([each.label is None for each in decisions]) >= 0.9
        assert sum(each.event is not None for each in decisions) <= 1
    assert {each.label for each in trained.stream().push(motion(rng, "wave", 60))} == {"wave"}


def test_five_gestures_from_one_person_give_a_model_that_finds_them_in_a_stream():
    rng = np.random.default_rng(0)

    def gesture(label):
        swing = motion(rng, label, 2) - MOTIONS[label][0]
        return [0, 0, 1000] + swing * np.hanning(len(swing))[:, None] ** 0.5

    labels = list(MOTIONS) * 5
    gestures = classifier(window="auto", task="gestures").fit(
        [gesture(label) for label in labels], labels, groups=["me"] * 15
    )
    assert gestures.model_.window is None
    performed = [part for label in labels for part in (gesture(label), rng.normal([0, 0, 1000], 8, (120, 3)))]
    ends, events = np.cumsum([len(part) for part in performed])[1::2], gestures.stream().push(np.concatenate(performed))
    made = np.searchsorted(ends, [each.sample for each in events])
    assert [each.event for each in events] == [labels[number] for number in made]
    # Each gesture starts at a random phase, so five examples may leave one or two unlike any that trained.
    assert len(set(made)) == len(made) >= 13


@pytest.mark.parametrize(("rate_hz", "window", "tick"), [(12, 32, 2), (100, 256, 16), (400, 1024, 64)])
def test_the_window_and_tick_follow_the_rate(rate_hz, window, tick):
    fitted = classifier(rate_hz=rate_hz, window="auto").fit(*motions(0, people=2, seconds=8, rate_hz=rate_hz))
    assert (fitted.model_.window, fitted.model_.scorer.tick) == (window, tick)
    assert fitted.score(*motions(1, people=3, seconds=3, rate_hz=rate_hz)[:2]) == 1


def test_a_rare_class_is_not_drowned():
    rng = np.random.default_rng(0)
    common, rare = (lambda count, swing=swing: rng.normal(0, swing, (count, 1)) for swing in (100, 180))
    fitted = classifier(unit="raw").fit([common(10_000), common(10_000), rare(400), rare(400)], ["a", "a", "b", "b"])
    for label, noise in (("a", common), ("b", rare)):
        assert fitted.score([noise(128) for _ in range(100)], [label] * 100) > 0.5


def test_still_classes_are_known_on_a_noisier_sensor():
    rng = np.random.default_rng(0)
    postures = {"flat": (0, 0, 1000), "side": (0, 1000, 0), "upright": (1000, 0, 0)}
    fitted = classifier().fit([rng.normal(at, 3, (500, 3)) for at in postures.values()] * 2, list(postures) * 2)
    for label, at in postures.items():
        for noise in (3, 9):
            assert (
                np.mean([each.label == label for each in fitted.stream().push(rng.normal(at, noise, (2000, 3)))]) > 0.9
            )


def test_short_takes_of_steady_motion_are_no_gestures_and_a_scrap_does_not_set_the_window():
    recordings, labels, _ = motions(0, people=2, seconds=5)
    assert classifier(window="auto").fit(recordings, labels).model_.window == 128
    scrappy = classifier(window="auto", task="activities").fit([*recordings, recordings[0][:6]], [*labels, "scrap"])
    assert scrappy.model_.window == 48


def test_two_recordings_of_each_class_calibrate_soundly():
    fitted = classifier(window=32).fit(RECORDINGS[:6], LABELS[:6])
    assert fitted.predict_proba(UNSEEN).max(axis=1).mean() > 0.9


def test_a_raw_outlier_costs_no_resolution_and_a_huge_offset_is_named():
    spiked = [each / 1000 for each in RECORDINGS]
    spiked[0][5, 0] = 1e6
    assert classifier(unit="raw").fit(spiked, LABELS).score([each / 1000 for each in UNSEEN], TRUTH) == 1
    with pytest.raises(InputError, match="subtract that offset"):
        classifier(unit="raw").fit([8_000_000 + each / 10 for each in RECORDINGS], LABELS)


def test_free_fall_in_a_running_stream_is_no_error(trained):
    stream = trained.stream()
    stream.push(UNSEEN[0])
    assert stream.push([3.1, -2.2, 4.5]) == []
    assert stream.push(np.random.default_rng(0).normal(0, 4, (400, 3)))[-1].label is None


def test_a_gyroscope_is_used_where_it_alone_tells_the_classes_apart():
    rng = np.random.default_rng(0)

    def turning(label):
        return np.hstack([motion(rng, "wave", 6), motion(rng, label, 6) - MOTIONS[label][0]]) / 1000

    labels = list(MOTIONS) * 3
    fitted = classifier(unit="g").fit([turning(label) for label in labels], labels)
    assert fitted.score([turning(label) for label in labels], labels) == 1


def test_one_recording_of_each_class_and_recordings_shorter_than_the_window():
    fitted = classifier().fit([RECORDINGS[0], RECORDINGS[1], RECORDINGS[2][:60]], LABELS[:3])
    assert list(fitted.predict(UNSEEN[:3])) == TRUTH[:3]
    assert len(fitted.predict([UNSEEN[0][:1], UNSEEN[0][:20]])) == 2


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"preset": "huge"}, "no preset 'huge'"),
        ({"rate_hz": None}, "rate"),
        ({"unit": "furlongs"}, "unit"),
        ({"window": "soon"}, "makes no sense"),
        ({"window": 10**9}, "outside the limits"),
        ({"seed": -1}, "not negative"),
        ({"jobs": 0}, "number of cores"),
        ({"bins": 20}, "only the paper preset"),
        ({"spare": 2}, "--learnable"),
        ({"flash": 500}, r"the smallest for these 3 classes takes \d+ bytes of flash"),
        ({"ram": 50}, "no model fits"),
    ],
)
def test_bad_settings_are_named(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        classifier(**settings).fit(RECORDINGS, LABELS)


@pytest.mark.parametrize(
    ("recordings", "labels", "complaint"),
    [
        ([], [], "no recordings"),
        (RECORDINGS, LABELS[:3], r"9 recordings, but the labels are shaped \(3,\)"),
        (RECORDINGS, [None, *LABELS[1:]], "missing"),
        (RECORDINGS, ["x" * 101, *LABELS[1:]], "over the limit"),
        (RECORDINGS[0], LABELS, "list of recordings"),
        ([RECORDINGS[0][:0], RECORDINGS[1]], LABELS[:2], r"not \(0, 3\)"),
        (RECORDINGS[:1] * 121, range(121), "121 classes are over the limit"),
    ],
)
def test_bad_data_is_named(recordings, labels, complaint):
    with pytest.raises(InputError, match=complaint):
        classifier().fit(recordings, labels)


def test_bad_use_is_named(trained, tmp_path):
    (tmp_path / "walk.csv").write_text("time_s,x_mg,y_mg,z_mg")
    with pytest.raises(InputError, match="not replaced"):
        trained.save(tmp_path / "walk.csv")
    with pytest.raises(InputError, match="list of recordings"):
        trained.predict(tmp_path)
    with pytest.raises(InputError, match="not trained yet"):
        classifier().predict(UNSEEN)
    with pytest.raises(InputError, match="channels"):
        trained.predict([np.hstack([UNSEEN[0], UNSEEN[0]])])
    with pytest.raises(InputError, match="learnable=True"):
        trained.partial_fit(UNSEEN, TRUTH)

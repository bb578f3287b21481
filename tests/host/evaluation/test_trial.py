from dataclasses import replace

import joblib
import numpy as np
import pytest

from tests.trials import labelled, recording
from tinymgm import Classifier
from tinymgm.evaluation.advice import advice_on
from tinymgm.evaluation.scores import scores_of
from tinymgm.evaluation.trial import try_model, try_training
from tinymgm_codegen.errors import InputError

DATA = labelled(seconds=4)


def tiny(**settings):
    return Classifier(**{"preset": "tiny", "window": 128} | settings)


def answers_of(trial):
    return {n: (each.best.tolist(), each.said.tolist(), each.leads.tolist()) for n, each in trial.answers.items()}


@pytest.fixture(scope="module")
def trial():
    return try_training(tiny(), DATA)


@pytest.fixture(scope="module")
def trained():
    return tiny().fit(DATA)


@pytest.fixture
def fits(monkeypatch):
    """Each training's recordings and model."""
    seen, fit = [], Classifier.fit

    def watched(self, recordings, **options):
        seen.append((recordings, fit(self, recordings, **options).model_))
        return self

    monkeypatch.setattr(Classifier, "fit", watched)
    return seen


def test_separable_motions_score_well_on_new_people(trial):
    scores = scores_of(trial)
    assert (scores.split, scores.folds, scores.recordings) == ("person", 3, len(DATA))
    assert scores.accuracy > 0.9


def test_overlapping_windows_do_not_inflate_accuracy_so_shuffled_labels_give_chance():
    rng = np.random.default_rng(0)
    postures = rng.normal(0, 1, (60, 3))
    postures *= 1000 / np.linalg.norm(postures, axis=1, keepdims=True)
    swings = np.sin(np.arange(200)[:, None] * rng.uniform(0.05, 0.6, (60, 1, 3))) * rng.uniform(0, 20, (60, 1, 3)) ** 2
    labels = rng.permutation(list("abc") * 20).tolist()
    data = [recording(swing + posture, label) for swing, posture, label in zip(swings, postures, labels, strict=True)]
    scores = scores_of(try_training(tiny(), data, folds=2))
    assert scores.split == "recording" and scores.chance == 1 / 3
    assert scores.accuracy == pytest.approx(scores.chance, abs=0.17)  # under three standard errors
    # The recordings can be learned by heart, so a leak would have shown.
    assert tiny().fit(data).score(data) > 0.65


def test_results_do_not_swing_between_runs_or_with_jobs_and_their_spread_is_reported(trial, trained, tmp_path):
    assert answers_of(try_training(tiny(jobs=2), DATA)) == answers_of(trial)
    assert all(score.spread is not None for score in (scores_of(trial), *scores_of(trial).classes.values()))
    trained.save(tmp_path / "first.mgm")
    tiny().fit(DATA).save(tmp_path / "second.mgm")
    assert (tmp_path / "first.mgm").read_bytes() == (tmp_path / "second.mgm").read_bytes()


def test_a_dask_cluster_gives_the_same_answers(trial):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "threads_per_worker": 2}
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster):
        with distributed.get_task_stream() as stream, joblib.parallel_config(backend="dask"):
            spread = try_training(tiny(jobs=2), DATA)
        assert any("_alone" in str(task["key"]) for task in stream.data)
    assert answers_of(spread) == answers_of(trial)


def test_folds_hold_people_out_and_take_the_window_and_rate_of_the_final_model(fits):
    """Left alone, the fold of the first person would be one of gestures at 25 Hz."""
    slow = [replace(each, samples=each.samples[:100:2], rate_hz=25.0) for each in labelled(people=1)]
    data = slow + labelled(people=2)[3:] + labelled(1, people=2)[3:]
    shares = []
    trial = try_training(Classifier("tiny"), data, progress=shares.append)
    assert [{each.subject for each in seen} for seen, _ in fits] == [{"person0"}, {"person1"}]
    final = Classifier("tiny").fit(data).model_
    assert {(model.window, model.signal.rate_hz) for _, model in fits} == {(final.window, 50.0)}
    assert trial.window == final.window is not None
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)


def test_a_wrong_label_is_found_and_a_lone_class_is_not_scored():
    data = labelled(people=4, seconds=4)
    data[1] = replace(data[1], label="wave")
    data.append(recording(np.random.default_rng(0).normal((0, -1000, 0), 9, (200, 3)), "asleep", "person3"))
    trial = try_training(tiny(), data)
    scores = scores_of(trial)
    assert scores.confusion[0] == [0] * 4 and list(scores.classes) == ["circle", "shake", "wave"]
    assert scores.classes["circle"].accuracy > 0.9
    found = [(each.kind, each.about) for each in advice_on(trial, scores) if each.kind in ("mislabelled", "untested")]
    assert found == [("mislabelled", ["1.csv"]), ("untested", ["asleep"])]


def test_a_given_model_answers_as_its_stream_does(trained):
    short, stranger = replace(DATA[0], samples=DATA[0].samples[:60]), replace(DATA[1], label="other")
    trial = try_model(trained.model_, [*DATA, short, stranger])
    for number, each in enumerate(DATA):
        assert trial.answers[number].said.tolist() == [decision.index for decision in trained.stream().push(each)]
    scores = scores_of(trial)
    assert (scores.split, scores.decisions, scores.untrained) == ("none", 2 * len(DATA) + 1, {"other": 0})
    assert scores.recording_accuracy == trained.score([*DATA, short])
    assert "untrained" in [each.kind for each in advice_on(trial, scores)]


def test_a_given_model_notices_swapped_axes(trained):
    trial = try_model(trained.model_, [replace(each, samples=-each.samples) for each in DATA])
    assert any("--axes" in each.text for each in advice_on(trial, scores_of(trial)))


def test_refusals(trained):
    with pytest.raises(InputError, match="no recording or mark has one of the model's labels"):
        try_model(trained.model_, [replace(DATA[0], label="other")])
    with pytest.raises(InputError, match="too few recordings"):
        try_training(tiny(), DATA[:1])


def test_one_class_is_scored_by_how_often_it_is_recognised():
    scores = scores_of(try_training(tiny(), labelled(seconds=20)[::3]))
    assert len(scores.labels) == 1 and scores.accuracy == pytest.approx(1 - scores.unknown)


def test_only_the_folds_of_an_evaluation_that_ignores_nothing_are_trained_quickly(monkeypatch):
    jobs = []

    def trainer(job):
        jobs.append(job)
        raise InputError("seen")

    monkeypatch.setattr("tinymgm.training.pipeline.train", trainer)
    for settings, once in (({}, False), ({}, True), ({"ignore": ["wave"]}, False)):
        with pytest.raises(InputError, match="seen"):
            try_training(tiny(**settings), DATA, once=once)
    assert [job.quick for job in jobs] == [True, False, False]

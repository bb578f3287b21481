import json

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import tinymgm
from tests.commands import tinymgm as run
from tests.firmware.scorer.test_lessons import learner
from tests.models import random_model, random_samples
from tests.motions import motions
from tests.paper_models import paper_classifier
from tinymgm.cli import main
from tinymgm.reference import Stream
from tinymgm.reference.carrying import lessons_of
from tinymgm_codegen.model.file import load_model, save_model
from tinymgm_codegen.model.paper.transitions import Table

RECORDINGS, LABELS, _ = motions(0, people=2, seconds=5)
NEAREST = {"match": "nearest", "bins": None, "joint": None}


@pytest.fixture
def merge(tmp_path):
    def run(*classifiers, status=0):
        paths = [str(tmp_path / f"{number}.mgm") for number in range(len(classifiers))]
        for classifier, path in zip(classifiers, paths, strict=True):
            classifier.save(path)
        result = CliRunner().invoke(main, ["merge", *paths, "-o", str(tmp_path / "both.mgm"), "--json"])
        assert result.exit_code == status, result.output
        return result.output if status else tinymgm.load(json.loads(result.stdout)["model"])

    return run


def trained(rows, **settings):
    return paper_classifier(**settings).fit(RECORDINGS[rows], LABELS[rows])


def test_on_one_grid_merging_is_training_on_both(merge):
    widest = np.tile([[-1500.0], [1500]], (5, 3))  # it sets the grid
    halves = [([*RECORDINGS[rows], widest], [*LABELS[rows], "wave"]) for rows in (slice(3), slice(3, 6))]
    first, second = (paper_classifier(flash=2**20).fit(*half) for half in halves)
    both = paper_classifier(flash=2**20).fit(*(a + b for a, b in zip(*halves, strict=True)))
    np.testing.assert_array_equal(merge(first, second).model_.scorer.trained, both.model_.scorer.trained)


@pytest.mark.parametrize("settings", [{}, {"joint": True, "bins": 10}, NEAREST])
def test_classes_are_matched_by_label_though_the_grids_differ(merge, settings):
    merged = merge(trained(slice(2, 4), **settings), trained(slice(2), **settings))
    tested, truth, _ = motions(1, people=2, seconds=3)
    assert merged.classes_.tolist() == ["circle", "wave", "shake"]
    assert merged.predict(tested).tolist() == truth


def test_what_was_taught_is_merged_too(merge):
    first, second = (trained(slice(2), flash=2**20).partial_fit([RECORDINGS[2][:50]], ["new"]) for _ in range(2))
    keys, counts = Table.from_records(merge(first, second).model_.scorer.trained)
    assert counts[keys[:, 0] == 2].sum() == 2 * 3 * (50 - first.model_.scorer.grid.reach)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [({"delay": 4}, "differ in delay (3 and 4)"), (NEAREST, "different kinds"), ({"rate_hz": 25}, "50 and 25 Hz")],
)
def test_models_that_embed_differently_are_refused(merge, tmp_path, settings, complaint):
    assert complaint in merge(trained(slice(3)), trained(slice(3), **settings), status=1)
    assert not (tmp_path / "both.mgm").exists()


def test_lessons_that_find_no_room_are_named_and_kept_in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["ada.mgm", "bob.mgm"]):
        stream = Stream(learner(0))
        stream.learn(random_samples(seed, 5000), 0)
        save_model(stream.model.with_taught(stream.model.taught_labels, stream.counts()), name)
    before = lessons_of(load_model("ada.mgm"))
    assert "left out: 3 of class000" in run("merge", "ada.mgm", "bob.mgm", "-o", "ada.mgm").stderr
    assert lessons_of(load_model("ada-earlier-1.mgm")) == before


def test_gestures_do_not_merge_with_activities_or_with_gestures_of_other_training(merge):
    others = [random_model(0, learnable=True), replace(learner(0), labels=("a", "class000", "class001"))]
    for other in others:
        pair = [tinymgm.Classifier.from_model(each) for each in (other, learner(0))]
        assert "trained differently" in merge(*pair, status=1) and "trained differently" in merge(*pair[::-1], status=1)

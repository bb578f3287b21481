import json

import pytest
from click.testing import CliRunner

import tinymgm
from tests.trials import labelled, write_folder
from tinymgm.cli import main


@pytest.fixture
def train(tmp_path):
    def run(*options, people=3, output="model.mgm", status=0):
        data = write_folder(tmp_path / "data", labelled(people=people, seconds=3))
        arguments = ["train", data, "-o", str(tmp_path / output), "--preset", "tiny", "--task", "activities", *options]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def test_it_ends_with_an_estimate_and_says_how_that_was_made(train):
    text = train("--window", "128").stdout
    lines = text.splitlines()
    assert lines[0].startswith("Task      activities") and lines[-1].startswith("Next") and len(lines) <= 8
    assert "Accuracy  about 100% of 3 windows" in text and "Holds for new wearers" in text


def test_the_estimate_is_optional_and_leaves_the_model_as_it_is(train, tmp_path):
    assert json.loads(train("--json").stdout)["estimate"]["split"] == "person"
    assert json.loads(train("--json", "--no-estimate", output="other.mgm").stdout)["estimate"] is None
    assert (tmp_path / "model.mgm").read_bytes() == (tmp_path / "other.mgm").read_bytes()


def test_one_recording_of_each_class_trains_but_gives_no_figure(train, tmp_path):
    result = train("--window", "100", people=1)
    assert "too few recordings" in result.stderr and "%" not in result.stdout
    assert f"rounded to {tinymgm.load(tmp_path / 'model.mgm').model_.window} samples" in result.stderr


def test_ctrl_c_during_the_estimate_keeps_the_model(train, tmp_path, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("tinymgm.evaluation.trial._train_and_answer", interrupted)
    assert "The model is saved" in train().stderr
    assert tinymgm.load(tmp_path / "model.mgm").classes_.tolist() == ["circle", "shake", "wave"]


def test_it_replaces_no_file_but_a_model(train, tmp_path):
    (tmp_path / "walk.csv").write_text("mine")
    assert "is not a model" in train(output="walk.csv", status=1).stderr
    assert (tmp_path / "walk.csv").read_text() == "mine"


def test_the_model_takes_the_rate_that_is_asked_for_and_no_class_that_is_ignored(train):
    facts = json.loads(train("--json", "--no-estimate", "--model-rate", "25", "--ignore", "wave").stdout)
    assert (facts["rate_hz"], facts["labels"]) == (25, ["circle", "shake"])

import json
from dataclasses import replace

import pytest

from tests.commands import tinymgm
from tests.trials import HOSTILE_LABELS, labelled, write_folder
from tinymgm import Classifier, read

QUICK = ("--preset", "tiny", "--window", "128")


def evaluate(*arguments, status=0):
    result = tinymgm("evaluate", *arguments)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("data"), labelled(people=2, seconds=4))


def test_json_and_report(data, tmp_path):
    result = json.loads(evaluate(data, *QUICK, "--json", "--report", tmp_path / "report.html").stdout)
    assert (result["split"], result["chance"], result["labels"]) == ("person", 1 / 3, ["circle", "shake", "wave"])
    assert result["accuracy"] == sum(result["confusion"][i][i] for i in range(3)) / result["decisions"] > 0.8
    assert list(result["people"]) == ["person0", "person1"]
    assert f"Model {Classifier('tiny', window=128).fit(read(data)).model_.hash:08x}" in (
        tmp_path / "report.html"
    ).read_text("utf-8")


def test_gestures_of_no_one_are_split_by_recording(tmp_path):
    text = evaluate(write_folder(tmp_path, labelled(people=2, seconds=2, named=False)), *QUICK[:2], "--folds", 2).stdout
    assert "by recording, in 2 folds" in text and "of 6 recordings" in text and "subject column" in text
    assert "Person" not in text


def test_labels_stay_text_in_the_terminal(tmp_path):
    renamed = [replace(each, label=label) for each, label in zip(labelled(seconds=3), HOSTILE_LABELS, strict=True)]
    Classifier("tiny", window=128).fit(renamed).save(tmp_path / "model.mgm")
    arguments = (write_folder(tmp_path / "data", renamed), "--model", tmp_path / "model.mgm")
    text = evaluate(*arguments).stdout
    for label in (*HOSTILE_LABELS[:-1], r"[red]\x1b[2J"):
        assert sum(line.startswith(f"{label} ") for line in text.splitlines()) == 2  # the matrix and the classes
    assert "\x1b" not in text and "flatter" in text
    assert json.loads(evaluate(*arguments, "--json").stdout)["labels"] == sorted(HOSTILE_LABELS)


def test_test_then_train(data):
    arguments = (data, "--test-then-train", "--preset", "paper", "--bins", 10, "--separate")
    result = json.loads(evaluate(*arguments, "--json").stdout)
    assert (result["split"], result["accuracy"], result["second_half_accuracy"]) == ("test-then-train", 0.5, 1)
    assert "50.0% of 6 recordings" in evaluate(*arguments).stdout


def test_too_few_recordings_say_what_to_record(tmp_path):
    result = evaluate(write_folder(tmp_path, labelled(people=1)), status=1)
    assert "two or more different recordings of each class" in result.stderr and not result.stdout


def test_a_report_replaces_no_recording(data, tmp_path):
    (tmp_path / "walk.csv").write_text("mine")
    assert "is not a page" in evaluate(data, "--report", tmp_path / "walk.csv", status=1).stderr
    assert (tmp_path / "walk.csv").read_text() == "mine"


@pytest.mark.parametrize("option", [("--preset", "max"), ("--seed", 0), ("--folds", 3), ("--test-then-train",)])
def test_options_that_a_given_model_would_ignore_are_refused(data, option):
    assert option[0] in evaluate(data, "--model", "model.mgm", *option, status=2).stderr

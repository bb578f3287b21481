import json
from dataclasses import replace

import pytest

from tests.commands import tinymgm
from tests.tables import PLAIN_HEADER, lines, write
from tests.test_docs import ROOT, blocks, commands, run
from tests.trials import HOSTILE_LABELS, labelled, write_folder
from tinymgm import Classifier, read
from tinymgm.reports.page import Page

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


def test_an_unclear_task_is_asked_for_and_clips_of_no_one_are_split_by_recording(tmp_path):
    arguments = write_folder(tmp_path, labelled(people=2, seconds=2, named=False)), *QUICK[:2], "--folds", 2
    assert "--task" in evaluate(*arguments, status=1).stderr
    (tmp_path / "tinymgm.toml").write_text('task = "clips"')
    text = evaluate(*arguments).stdout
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
    arguments = (data, "--test-then-train", "--task", "activities", "--preset", "paper", "--bins", 10, "--separate")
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


def test_a_report_replaces_an_earlier_report_but_no_other_page(data, tmp_path):
    (page := tmp_path / "index.html").write_text("<p>mine</p>")
    assert "is not a report" in evaluate(data, "--report", page, status=1).stderr
    assert page.read_text() == "<p>mine</p>"
    (report := tmp_path / "report.html").write_text(Page("Earlier").html())
    Page("Later").write(report)
    assert "Later" in report.read_text()


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    Classifier("tiny", window=128).fit(read(data)).save(path := tmp_path_factory.mktemp("model") / "model.mgm")
    return path


@pytest.mark.parametrize(
    ("limits", "status", "said"),
    [
        ("--min accuracy=60% --max wrong=0.4 --min classes.wave.recordings=2", 0, ""),
        ("--max accuracy=0.5 --min recordings=7", 3, "Failed: recordings is 6, but must be at least 7"),
        ("--max people.person1.accuracy=10%", 3, "but must be at most 0.1"),
        ("--min caught=0.1", 3, "has no such figure"),
        ("--min classes.wvae.accuracy=0", 3, "has no such figure"),
        ("--min acuracy=0.9", 2, "there is no figure 'acuracy'"),
        ("--max unknown=5", 2, "is a share from 0 to 1"),
        ("--min accuracy", 2, "is not FIGURE=NUMBER"),
    ],
)
def test_a_figure_can_fail_the_command(data, model, limits, status, said):
    result = evaluate(data, "--model", model, "--json", *limits.split(), status=status)
    assert said in result.stderr
    assert status == 2 or json.loads(result.stdout)["recordings"] == 6


def test_a_test_folder_is_tested_on_and_never_learned(model, tmp_path):
    everyone = labelled(people=3, seconds=4)
    write_folder(tmp_path / "train", everyone[:6])
    write_folder(tmp_path / "test", everyone[6:])
    result = json.loads(evaluate(tmp_path, *QUICK, "--json").stdout)
    assert (result["split"], result["recordings"], list(result["people"])) == ("folder", 3, ["person2"])
    assert json.loads(evaluate(tmp_path, "--model", model, "--json").stdout)["recordings"] == 3


def test_ignored_motion_is_no_class_and_is_scored_by_how_often_it_is_unknown(data):
    result = json.loads(evaluate(data, *QUICK, "--ignore", "wave", "--json").stdout)
    assert (result["labels"], result["recordings"], result["ignored"]) == (["circle", "shake"], 4, ["wave"])
    assert result["untrained"]["wave"] > 0.5


def test_a_take_with_a_gap_is_not_tested_on_its_own_other_half(tmp_path):
    for each in labelled(people=1, seconds=12):
        rows = lines(lambda t, x, y, z, **_: f"{t + 3 * (t >= 6):.2f},{x},{y},{z}", PLAIN_HEADER, each.samples)
        write(tmp_path / f"{each.label}.1.csv", rows)
    assert "too few recordings" in evaluate(tmp_path, *QUICK, status=1).stderr


@pytest.mark.parametrize("option", [("--preset", "max"), ("--seed", 0), ("--folds", 3), ("--test-then-train",)])
def test_options_that_a_given_model_would_ignore_are_refused(data, option):
    assert option[0] in evaluate(data, "--model", "model.mgm", *option, status=2).stderr


def test_the_manual_s_page_runs(tmp_path, monkeypatch):
    """A small data set stands in for the demo's, which takes long to train five times over."""
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/evaluate.md"
    demo, *steps = commands(page)
    assert demo == ["demo", "-o", "demo"]
    write_folder(tmp_path / "demo/test", labelled(1, people=1))
    Classifier("tiny").fit(read(write_folder(tmp_path / "demo/train", labelled(people=2)))).save("demo/model.mgm")
    for arguments in steps:
        run(arguments)
    exec(blocks(page, "python")[0], {})
    assert (tmp_path / "report.html").is_file()

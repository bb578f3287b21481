"""predict and inspect."""

import json

import numpy as np
import pytest

from tests.commands import tinymgm
from tests.motions import motion, motions
from tests.tables import MG, lines, plain, write
from tests.test_docs import ROOT, blocks, commands, run
from tinymgm import Classifier, load, read
from tinymgm.reading import table


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.mgm"
    recordings, labels, people = motions(0)
    Classifier(rate_hz=50, unit="mg", window=64).fit(recordings, labels, groups=people).save(path)
    return path


def results(*arguments):
    return json.loads(tinymgm(*arguments, "--json").stdout)["recordings"]


def routine(rate_hz=50):
    rng = np.random.default_rng(5)
    parts = [motion(rng, label, seconds, 100) for label, seconds in (("wave", 10), ("shake", 30), ("circle", 10))]
    return np.rint(np.concatenate(parts)[:: 100 // rate_hz]).astype(int)


def test_decisions_are_those_of_the_stream_whatever_the_block(model, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "HEAD_CHARACTERS", 5000)
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 3000)
    path = write(tmp_path / "day.csv", plain(routine()))
    (result,) = results("predict", model, path)
    assert (result["source"], result["label"], result["decisions"][0]["time_s"]) == (str(path), "shake", 1.28)
    expected = [(each.sample, each.label, list(each.scores)) for each in load(model).stream().push(routine())]
    assert [(each["sample"], each["label"], each["scores"]) for each in result["decisions"]] == expected


def test_the_timeline_shows_runs(model, tmp_path):
    heading, *runs = tinymgm("predict", model, write(tmp_path / "day.csv", plain(routine()))).stdout.splitlines()
    assert heading.endswith("day.csv: shake")
    assert [line.split()[-1] for line in runs if "(unknown)" not in line] == ["wave", "shake", "circle"]
    assert (runs[0].split()[0], runs[-1].split()[2]) == ("0:00:00.0", "0:00:50.0")


@pytest.mark.parametrize("rate_hz", [50, 100])
@pytest.mark.parametrize("row", ["{gx},{gy},{gz}", "{ax};{ay};{az}"])
def test_units_rates_and_separators_give_the_same_labels(model, tmp_path, rate_hz, row):
    path = write(tmp_path / "other.csv", lines(row, samples=routine(rate_hz)))
    (result,) = results("predict", model, path, "--rate", rate_hz)
    expected = [each.label for each in load(model).stream().push(routine())]
    assert np.mean([each["label"] == label for each, label in zip(result["decisions"], expected, strict=True)]) >= 0.98


@pytest.mark.parametrize("count", [2, 40])
def test_a_recording_shorter_than_the_window_gets_its_best_class(model, tmp_path, count):
    result = tinymgm("predict", model, write(tmp_path / "short.csv", plain(routine()[:count])), "--json")
    assert json.loads(result.stdout)["recordings"][0]["best"] == load(model).predict([routine()[:count]])[0]
    assert "shorter than the window" in result.stderr


def test_a_recording_whose_decisions_are_all_unknown_is_unknown(model, tmp_path):
    path = write(tmp_path / "still.csv", plain(np.tile([0, -1000, 0], (400, 1))))
    (result,) = results("predict", model, path)
    assert {each["label"] for each in result["decisions"]} == {result["label"]} == {None}
    assert result["best"] in load(model).classes_
    assert tinymgm("predict", model, path).stdout.startswith(f"{path}: (unknown)\n")


def test_swapped_axes_warn_until_they_are_mapped_back(model, tmp_path):
    path = write(tmp_path / "turned.csv", plain(routine()[:500, [1, 0, 2]] * [1, -1, 1]))
    assert "gravity points elsewhere" in tinymgm("predict", model, path).stderr
    mapped = tinymgm("predict", model, path, "--axes=-y,x,z")
    assert (mapped.stdout.splitlines()[0].split()[-1], mapped.stderr) == ("wave", "")


def test_a_folder_s_settings_say_how_to_read_it_unless_options_do(model, tmp_path):
    write(tmp_path / "day/turned.csv", lines("{x},{y},{z}", samples=routine()[:500, [1, 0, 2]] * [2, -2, 2]))
    (tmp_path / "day/tinymgm.toml").write_text('rate = 50\ncounts-per-g = 2000\naxes = "-y,x,z"\ntask = "machine"')
    (usual,) = results("predict", model, write(tmp_path / "usual.csv", plain(routine()[:500])))
    assert results("predict", model, tmp_path / "day")[0]["decisions"] == usual["decisions"]
    assert results("predict", model, tmp_path / "day", "--rate", 100)[0]["samples"] == 250
    assert "a steady 2.1 g" in tinymgm("predict", model, tmp_path / "day", "--unit", "mg").stderr


def test_gestures_are_listed_as_events(tmp_path):
    recordings, labels, people = motions(0, people=6, seconds=2)
    Classifier(rate_hz=50, unit="mg", window=None).fit(recordings, labels, groups=people).save(tmp_path / "g.mgm")
    rest = np.tile([0, 700, 700], (200, 1))
    samples = np.concatenate([rest, recordings[1], rest]).round().astype(int)
    _, event = tinymgm("predict", tmp_path / "g.mgm", write(tmp_path / "g.csv", plain(samples))).stdout.splitlines()
    assert "0:00:05.0" < event.split()[0] <= "0:00:07.5"  # The shake lasts from 4 s to 6 s.
    assert event.endswith("shake")


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (plain(MG - [0, 0, 998]), [], "holds no gravity"),
        (plain(), ["--channels", "2"], "has 2 channels"),
        (plain(), ["--axes", "x,x,z"], "--axes needs"),
        (lines("{x},{y},{z}"), ["--rate", "0"], "rate must be"),
        ("", [], "is empty"),
    ],
)
def test_bad_input_gives_one_line_and_no_result(model, tmp_path, content, flags, cause):
    result = tinymgm("predict", model, write(tmp_path / "bad.csv", content), *flags, "--json")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize("flags", [["--channels", "6"], ["--unit", "raw"]])
def test_a_model_picks_its_own_channels(tmp_path, flags):
    for number, (samples, label, _) in enumerate(zip(*motions(0, people=2, seconds=4), strict=True)):
        rows = lines("{t},{x},{y},{z},{ax},{ay},{az}", "t,x,y,z,gx (dps),gy (dps),gz (dps)", samples)
        write(tmp_path / "data" / f"{label}.{number}.csv", rows)
    tinymgm("train", tmp_path / "data", "-o", tmp_path / "six.mgm", "--preset", "tiny", "--window", 64, *flags)
    rows = lines("{t},21,{az},{ay},{ax},{z},{y},{x}", "t,heat,gz (dps),gy (dps),gx (dps),z,y,x", samples)
    shuffled, usual = results(
        "predict", tmp_path / "six.mgm", write(tmp_path / "a.csv", rows), tmp_path / "data/wave.5.csv"
    )
    assert (shuffled["label"], shuffled["decisions"]) == ("wave", usual["decisions"])


def test_inspect(model, tmp_path):
    path = write(tmp_path / "%1B[2J.1.csv", plain())
    (result,) = results("inspect", path)
    assert result.items() >= {"samples": 120, "rate_hz": 50.0, "label": "\x1b[2J", "first_mg": MG[0].tolist()}.items()
    assert "\\x1b[2J" in tinymgm("inspect", path).stdout
    assert json.loads(tinymgm("inspect", model, "--json").stdout)["labels"] == ["circle", "shake", "wave"]


def test_a_model_of_one_axis_finds_that_axis_again(tmp_path):
    for number, (samples, label, _) in enumerate(zip(*motions(0, people=2, seconds=4), strict=True)):
        last = write(tmp_path / "data" / f"{label}.{number}.csv", plain(samples))
    path = tmp_path / "y.mgm"
    tinymgm("train", last.parent, "-o", path, "--preset", "tiny", "--window", 64, "--channels", "y_mg", "--no-estimate")
    pair = write(tmp_path / "pair.csv", lines("{t},{z},{y}", "time_s,z_mg,y_mg", samples))
    expected = [list(each.scores) for each in load(path).stream().push(samples[:, [1]])]
    for result in results("predict", path, last, pair):
        assert [each["scores"] for each in result["decisions"]] == expected
    assert [list(each.scores) for each in load(path).stream().push(read(last)[0])] == expected
    assert "the model takes y" in tinymgm("predict", path, last, "--channels", "z_mg").stderr


def test_the_manual_s_page_runs_on_its_own_plain_recording(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/recordings.md"
    (tmp_path / "model.mgm").write_bytes(model.read_bytes())
    (tmp_path / "walk.csv").write_text(blocks(page, "csv")[0])
    inspected, predicted = map(run, commands(page))
    assert "12, -40, 998 mg" in inspected and predicted.startswith("walk.csv: ")

"""No command loses the lessons in a model file by writing over it."""

import pytest

from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tinymgm.reading import Recording
from tinymgm.reading.plain import plain_csv
from tinymgm.reference import Stream
from tinymgm_codegen.model.file import load_model, save_model

MODEL = random_model(5, learnable=True, views=3)


def taught(seed):
    stream = Stream(MODEL)
    stream.learn(random_samples(seed, 200), 0)
    return MODEL.with_taught([], stream.counts())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(MODEL, "model.mgm")
    save_model(taught(0), "taught.mgm")
    (tmp_path / "wave.csv").write_text(plain_csv(Recording(random_samples(1, 200) // 8, 50, "mg", ("x", "y", "z"))))
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        ["train", "wave.csv", "-o", "taught.mgm"],
        ["teach", "--model", "model.mgm", "--save", "taught.mgm", "--port", "emu://"],
    ],
)
def test_a_model_without_lessons_never_replaces_one_with_them(command):
    result = tinymgm(*command)
    assert result.exit_code == 1 and "taught.mgm: holds lessons" in result.stderr
    assert load_model("taught.mgm").counts == taught(0).counts


def test_another_boards_lessons_are_copied_aside_but_the_same_boards_are_not(folder):
    lesson = ["teach", "wave", "wave.csv", "--model", "model.mgm", "--save", "taught.mgm"]
    assert "taught-earlier-1.mgm" in tinymgm(*lesson, "--port", "emu://?store=board.bin").stderr
    assert tinymgm(*lesson, "--port", "emu://?store=board.bin").exit_code == 0
    assert [load_model(path).counts for path in folder.glob("*earlier*")] == [taught(0).counts]
    assert load_model("taught.mgm").taught_labels == ("wave",)


def test_merge_keeps_the_lessons_of_a_file_that_it_did_not_merge(folder):
    save_model(taught(2), "other.mgm")
    assert tinymgm("merge", "other.mgm", "model.mgm", "-o", "taught.mgm").exit_code == 0
    assert tinymgm("merge", "taught.mgm", "other.mgm", "-o", "taught.mgm").exit_code == 0
    assert [load_model(path).counts for path in folder.glob("*earlier*")] == [taught(0).counts]


def test_lessons_that_are_saved_while_train_runs_are_kept(folder, monkeypatch):
    def train_while_another_teaches(job):
        save_model(taught(3), "model.mgm")
        return MODEL

    monkeypatch.setattr("tinymgm.training.pipeline.train", train_while_another_teaches)
    result = tinymgm("train", "wave.csv", "-o", "model.mgm", "--task=activities", "--labels=names", "--no-estimate")
    assert result.exit_code == 0 and "model-earlier-1.mgm" in result.stderr
    assert load_model("model-earlier-1.mgm").counts == taught(3).counts

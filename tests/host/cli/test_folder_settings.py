"""A folder's tinymgm.toml, the question that fills it, and the options that a model remembers."""

import json
import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from tests.commands import tinymgm
from tests.motions import motion
from tests.trials import HOSTILE_LABELS
from tinymgm.demo.gestures import as_recorded, take
from tinymgm.estimator.training_data import read_training_data
from tinymgm.folder.settings import MAX_SETTINGS_BYTES, add_ignored, read_settings, settings_for, update_settings
from tinymgm.reading.plain import label_to_name, plain_csv
from tinymgm.training.task import UnclearTaskError
from tinymgm_codegen.errors import InputError

QUICK = ("--preset", "tiny", "--no-estimate", "--jobs", "1")
COOKING = "-it's $(cooking)"


@pytest.fixture
def folder(tmp_path):
    """The tutorial's gestures, and motion that is none of them."""
    rng, folder = np.random.default_rng(0), tmp_path / "takes"
    folder.mkdir()
    for each in (take("circle", 5, rng), take("punch", 5, rng), as_recorded([motion(rng, "wave", 20)], COOKING, rng)):
        (folder / f"{label_to_name(each.label)}.001.csv").write_text(plain_csv(each))
    return folder


def test_without_a_terminal_the_question_is_an_error_that_changes_nothing(folder):
    for command in (["train", folder, "-o", folder / "m.mgm"], ["evaluate", folder]):
        result = tinymgm(*command)
        assert result.exit_code == 1 and "--task" in result.stderr and "punch: a motion that is rep" in result.stderr
    assert len(list(folder.iterdir())) == 3


def test_on_a_terminal_it_is_asked_once_and_the_model_can_say_how_it_was_trained(folder, tmp_path):
    ours, theirs = pty.openpty()
    os.write(ours, b"dancing\n1\n\n")
    command = [sys.executable, "-m", "tinymgm", "train", folder, "-o", tmp_path / "asked.mgm", "--axes=-y,x,z", *QUICK]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, text=True) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Reading fails once the command has closed its terminal.
            while chunk := os.read(ours, 4096):
                shown += chunk
        summary = process.stdout.read()
    os.close(ours)
    assert b"What should the model recognise?" in shown
    assert summary.startswith("Task      gestures") and f"Ignored   {COOKING}, as asked" in summary
    assert read_settings(folder) == {"task": "gestures", "ignore": (COOKING,)}

    facts = json.loads(tinymgm("inspect", tmp_path / "asked.mgm", "--json").stdout)
    trained = read_training_data([folder], {"preset": "tiny", "axes": "-y,x,z"}).train()
    assert (facts["task"], facts["hash"]) == ("gestures", f"{trained.model.hash:08x}")

    (folder / "tinymgm.toml").unlink()
    words = shlex.split(tinymgm("inspect", tmp_path / "asked.mgm").stdout.splitlines()[-1])
    assert words[:6] == ["Trained", "tinymgm", "train", "DATA", "-o", "MODEL.mgm"]
    again = json.loads(tinymgm("train", folder, "-o", tmp_path / "b.mgm", *words[6:], "--no-estimate", "--json").stdout)
    assert (again["hash"], again["ignored"]) == (facts["hash"], {COOKING: "as asked"})


def test_options_override_the_folder_and_what_it_gave_is_told(folder):
    (folder / "tinymgm.toml").write_text('Task = "gestures"\nfalse_events = 2\nflash = "8k"\nignore = ["gone"]\n')
    data = read_training_data([folder], {"window": "64", "flash": 9000})
    assert data.from_folder == {"false-events": 2} and data.task() == "activities" and data.classifier.flash == 9000
    told = tinymgm("evaluate", folder).stderr
    assert "From tinymgm.toml: --task gestures --false-events 2 --flash 8192\n" in told and "ignores gone, but" in told


@pytest.mark.parametrize("task", ["gestures", "machine"])
def test_a_task_that_the_recordings_speak_against_is_asked_again_but_only_once(folder, task):
    update_settings(folder, {"task": task, "ignore": [COOKING] if task == "machine" else None})
    data = read_training_data([folder])
    with pytest.raises(UnclearTaskError, match=f"tinymgm.toml says {task}"):
        data.train()
    data.answered(task).keep_answer()
    assert read_training_data([folder]).task() == task


def test_changes_keep_comments_and_labels_stay_text(tmp_path):
    (tmp_path / "tinymgm.toml").write_text("\ufeff# mine\r\nRate = 50  # of the old logger\r\n", "utf-8")
    for label in (*HOSTILE_LABELS, 'a"]\ntask = "machine', HOSTILE_LABELS[0]):
        add_ignored(tmp_path, label)
    assert read_settings(tmp_path) == {"rate": 50, "ignore": (*HOSTILE_LABELS, 'a"]\ntask = "machine')}
    assert "# of the old logger" in (tmp_path / "tinymgm.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('output = "/etc/x"', "no setting 'output'"),
        ('port = "emu://"', "no setting 'port'"),
        ("task = gestures", "not TOML"),
        ('task = "dancing"', "task is wrong"),
        ('axes = "x,x,z"', "once each"),
        ('flash = "lots"', "no size"),
        ("model_rate = 1\nmodel-rate = 2", "twice"),
        ("ignore = " + "[" * 5000, "not TOML"),
        ("#" * (MAX_SETTINGS_BYTES + 1), "over the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_named_with_the_cause(folder, text, cause):
    (folder / "tinymgm.toml").write_text(text)
    result = tinymgm("train", folder, "-o", folder / "m.mgm")
    assert result.exit_code == 1 and "tinymgm.toml: " in result.stderr and cause in result.stderr


def test_a_link_is_never_written_through(folder, tmp_path):
    (folder / "tinymgm.toml").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="is a link"):
        add_ignored(folder, "cooking")
    assert not (tmp_path / "elsewhere").exists()


def test_one_folders_axes_never_turn_anothers_files(folder, tmp_path):
    update_settings(folder, {"axes": "-y,x,z"})
    with pytest.raises(InputError, match="make them agree"):
        settings_for([folder, tmp_path])

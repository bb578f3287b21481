"""Corrections: from a worn day, through `review`, into the next model."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from tests.days import day_of
from tinymgm import read
from tinymgm.cli import main
from tinymgm.demo.gestures import take
from tinymgm.folder.inbox import ClipNote, add_clip, waiting_clips


def review(folder, keys):
    result = CliRunner().invoke(main, ["review", str(folder)], input=keys, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def folder(remote, tmp_path):
    return shutil.copytree(remote[0].parent / "data", tmp_path / "recordings")


def reviewed(folder):
    """The label of each reviewed clip, and whether it was trimmed to its gesture."""
    return sorted((each.label, len(each) < 175) for each in read(folder) if each.reviewed)


def test_one_key_settles_each_clip_and_nothing_is_deleted(folder):
    rng = np.random.default_rng(0)
    for why, made in [("missed", "twist"), ("wrong", "punch"), ("near miss", "punch"), *[("event", "circle")] * 4]:
        add_clip(folder, day_of([(made, None)], rng), ClipNote(why, None if why == "missed" else "circle"))
    clips = {clip.path.read_bytes() for clip in waiting_clips(folder)}
    said = review(folder, "\n\n?1u2\ns\nt\n=new/one\nl\nq\n")
    assert said.count("Enter: twist") == 1 and said.count("Enter: ignored") == 1 and "2 waiting" in said
    assert reviewed(folder) == [("=new/one", True), ("ignored", False), ("punch", True), ("twist", True)]
    assert clips <= {path.read_bytes() for path in folder.rglob("*.csv")}
    assert "2 waiting" in review(folder, "")
    assert "0 waiting" in review(folder, "ss") and "No clip waits" in review(folder, "")


def test_a_take_by_button_is_proposed_a_label_and_stays_whole(folder):
    made = replace(take("punch", 5, np.random.default_rng(1)), label=None)
    add_clip(folder, made, ClipNote("take"))
    review(folder, "\n")
    assert np.array_equal(read(folder / "punch/punch.001.csv")[0].samples, made.samples)


def test_a_folder_with_only_an_inbox_and_a_damaged_clip_can_be_reviewed(tmp_path):
    add_clip(tmp_path, day_of([("punch", None)], np.random.default_rng(0)), ClipNote("event", "punch", 80, 5.2))
    (tmp_path / "inbox/damaged.csv").write_text("nothing")
    assert "1 as punch, 1 waiting" in review(tmp_path, "1")

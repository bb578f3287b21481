import json

import pytest

from tinymgm.folder.changes import BIN, Change, free_path, last_change, undo
from tinymgm_codegen.errors import InputError


def visible(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and BIN not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data/walk").mkdir(parents=True)
    for name in ("wave.001.csv", "wave.001.marks.csv", "walk/a.csv"):
        (tmp_path / "data" / name).write_text(name)
    return tmp_path / "data"


def test_changes_are_undone_in_turn_and_delete_nothing(folder):
    before = visible(folder)
    with Change(folder, "first") as change:
        change.move(folder / "walk/a.csv", folder / "run/a.csv")
        change.write(folder / "wave.001.csv", "new")
    between = visible(folder)
    assert between == {"run/a.csv": "walk/a.csv", "wave.001.csv": "new", "wave.001.marks.csv": "wave.001.marks.csv"}
    assert not (folder / "walk").exists()
    with Change(folder, "second") as change:
        change.remove(folder / "wave.001.csv")

    assert (undo(folder), visible(folder)) == ("second", between)
    assert (undo(folder), visible(folder)) == ("first", before)
    assert last_change(folder) is None
    assert "new" in [path.read_text() for path in (folder / BIN).rglob("*.csv")]


def test_a_change_that_fails_changes_nothing(folder):
    before = visible(folder)
    with pytest.raises(InputError, match="exists already"), Change(folder, "clash") as change:
        change.write(folder / "walk/a.csv", "new")
        change.move(folder / "walk/a.csv", folder / "wave.001.csv")
    assert (visible(folder), last_change(folder)) == (before, None)


def test_undo_spares_a_new_file_that_took_the_name_and_keeps_marks_with_their_recording(folder):
    with Change(folder, "remove") as change:
        change.remove(folder / "wave.001.csv")
        change.remove(folder / "wave.001.marks.csv")
    (folder / "wave.001.csv").write_text("recorded since")
    undo(folder)
    assert visible(folder) == {
        "walk/a.csv": "walk/a.csv",
        "wave.001.csv": "recorded since",
        "wave.002.csv": "wave.001.csv",
        "wave.002.marks.csv": "wave.001.marks.csv",
    }


def test_nothing_leaves_the_folder(folder):
    outside = folder.parent / "outside"
    outside.mkdir()
    (outside / "mine.csv").write_text("mine")
    (folder / "link").symlink_to(outside)
    (folder / "linked.csv").symlink_to(outside / "mine.csv")
    for path in (folder / "../outside/mine.csv", folder / "link/mine.csv", outside / "mine.csv"):
        with pytest.raises(InputError, match="outside"), Change(folder, "escape") as change:
            change.write(path, "changed")
    with Change(folder, "replace a link") as change:
        change.write(folder / "linked.csv", "changed")

    (folder / BIN / "0099").mkdir()
    (folder / BIN / "0099/change.json").write_text(json.dumps({"what": "", "moves": [["a", "../outside/mine.csv"]]}))
    with pytest.raises(InputError, match="outside"):
        undo(folder)
    assert visible(outside) == {"mine.csv": "mine"}


def test_free_names_count_on(folder):
    assert free_path(folder / "Wave.001.json").name == "Wave.002.json"
    assert free_path(folder / "walk/a.csv.gz").name == "a-2.csv.gz"
    assert free_path(folder / "new/b.csv").name == "b.csv"

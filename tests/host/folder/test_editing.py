import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tinymgm.demo.examples import example_takes
from tinymgm.estimator.training_data import read_training_data
from tinymgm.folder.changes import BIN, undo
from tinymgm.folder.editing import editing
from tinymgm.folder.files import files_of
from tinymgm.folder.inbox import IGNORED
from tinymgm.folder.settings import read_settings
from tinymgm.reading import read
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.recording import AXES, Mark
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.targets.application import GYROSCOPE_CHANNELS

TAKES = example_takes("gestures")
LAYOUTS = ["{}.001.csv", "{}/first.csv", "{}.csv", "train/{}/first.csv", "{}/monday/Accelerometer.csv", "table"]
AWKWARD = ["../../up", "/etc/passwd", "a.b", ".hidden", "inbox", "<b>&", "=1+1", "CON", "żółw 🐢", "x.marks"]


def lay_out(folder, layout="{}.001.csv"):
    folder.mkdir()
    if layout == "table":
        rows = [f"{x},{y},{z},{each.label}" for each in TAKES for x, y, z in each.samples]
        timed = (f"{number / 50},{row}\n" for number, row in enumerate(rows))
        (folder / "all.csv").write_text("time_s,x_mg,y_mg,z_mg,label\n" + "".join(timed))
        return folder
    for each in TAKES:
        (path := folder / layout.format(each.label)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(plain_csv(each))
        if path.stem == "Accelerometer":
            path.with_name("Metadata.csv").write_text("version\n2\n")
    return folder


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and BIN not in path.parts}


def repetitions(folder):
    return read_training_data([folder], {"task": "gestures"}).takes().recordings


def counts(folder):
    return Counter(each.label for each in repetitions(folder))


def place_of(each):
    return each.source, (each.start_s, each.start_s + len(each) / each.rate_hz)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_edit_changes_what_trains_and_is_undone(tmp_path, layout):
    folder = lay_out(tmp_path / "data", layout)
    before, punch = files(folder), [each for each in repetitions(folder) if each.label == "punch"][2]
    source, times = place_of(punch)
    edits = [
        (lambda editor: editor.rename("punch", "jab", [source]), {"jab": 5, "twist": 5}),
        (lambda editor: editor.rename("punch", "twist", [source]), {"twist": 10}),
        (lambda editor: editor.rename("punch", None, [source]), {"twist": 5}),
        (lambda editor: editor.relabel(source, "twist", times), {"punch": 4, "twist": 6}),
        (lambda editor: editor.relabel(source, IGNORED, times), {"punch": 4, "twist": 5, IGNORED: 1}),
        (lambda editor: editor.relabel(source, None, times), {"punch": 4, "twist": 5}),
    ]
    for edit, expected in edits:
        with editing(folder, "an edit") as editor:
            edit(editor)
        assert counts(folder) == {"circle": 5} | expected
        undo(folder)
        assert files(folder) == before


def test_a_rewritten_take_keeps_its_samples_person_gyroscope_and_axes(tmp_path):
    folder = lay_out(tmp_path / "data")
    wide = np.hstack([TAKES[1].samples, TAKES[1].samples[::-1]])
    take = replace(TAKES[1], samples=wide, channels=AXES + GYROSCOPE_CHANNELS, subject="Ada")
    (folder / "punch.001.csv").write_text(plain_csv(take))
    (folder / "tinymgm.toml").write_text('axes = "-y,x,z"\n')
    source, times = place_of([each for each in repetitions(folder) if each.label == "punch"][2])
    with editing(folder, "an edit") as editor:
        editor.relabel(source, "jab", times)
    (first, last), (moved,) = (read(folder / f"{name}.001.csv", channels=6) for name in ("punch", "jab"))
    assert np.array_equal(np.vstack([first.samples, moved.samples, last.samples]), wide)
    assert (first.subject, moved.subject, first.take) == ("Ada", "Ada", last.take)


@pytest.mark.parametrize("layout", LAYOUTS[:2])
def test_any_label_stays_a_label_inside_the_folder(tmp_path, layout):
    folder, label = lay_out(tmp_path / "data", layout), "punch"
    for new in AWKWARD:
        with editing(folder, "an edit") as editor:
            editor.rename(label, new, [str(each.path) for each in files_of(folder) if each.label == label])
        assert {each.label for each in read(folder)} == {"circle", "twist", new}
        label = new
    assert list(tmp_path.iterdir()) == [folder]


def test_an_edit_that_would_change_what_a_folder_means_is_refused(tmp_path):
    folder = lay_out(tmp_path / "data", "train/{}/first.csv")
    before = files(folder)
    with pytest.raises(InputError, match="nothing was changed"), editing(folder, "an edit") as editor:
        editor.rename("punch", "test", [str(folder / "train/punch/first.csv")])
    assert files(folder) == before


def test_marks_are_relabelled_and_go_with_their_recording(tmp_path):
    folder, source = lay_out(tmp_path / "data"), str(tmp_path / "data/punch.001.csv")
    with editing(folder, "mark") as editor:
        editor.set_marks(source, [Mark(1, 2, "a"), Mark(4, 5, "a"), Mark(7, 8, "b")])
    with editing(folder, "relabel") as editor:
        editor.relabel(source, "=c", (3.7, 5.3))
    with editing(folder, "rename") as editor:
        editor.rename("a", "d", [source])
        editor.ignore("b")
    assert read(source)[0].marks == (Mark(1, 2, "d"), Mark(4, 5, "=c"), Mark(7, 8, "b"))
    assert read_settings(folder) == {"ignore": ("b",)}
    with editing(folder, "remove") as editor:
        editor.relabel(source, None)
    assert not list(folder.glob("punch*"))


def test_added_files_replace_nothing_and_stay_inside_whatever_their_names(tmp_path):
    folder, upload = lay_out(tmp_path / "data"), tmp_path / "upload"
    before = files(folder)
    for number, name in enumerate(["punch.001.csv", "../../x.y.csv", "..\\z.1.csv", ".bin.csv", "/a\0b.1.csv"]):
        upload.write_text(plain_csv(replace(TAKES[0], samples=TAKES[0].samples + number + 1)))
        with editing(folder, "add") as editor:
            (added,) = editor.add_files({name: upload})
        assert added.samples[0, 0] == TAKES[0].samples[0, 0] + number + 1
    assert files(folder).items() > before.items()
    assert {path.parent for path in files(folder)} == {folder} and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "name", ["wave.csv", "tinymgm.toml", "model.mgm", "wave.zip", "none.marks.csv", "...", "x" * 300]
)
def test_a_file_that_cannot_be_read_is_not_added(tmp_path, name):
    folder, upload = lay_out(tmp_path / "data"), tmp_path / "upload"
    upload.write_text('task = "clips"\n')
    before = files(folder)
    with pytest.raises(InputError), editing(folder, "add") as editor:
        editor.add_files({name: upload})
    assert files(folder) == before


def test_a_zip_of_several_recordings_is_left_alone(tmp_path):
    (folder := tmp_path / "data").mkdir()
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        for each in TAKES:
            archive.writestr(f"{each.label}.001.csv", plain_csv(each))
    with pytest.raises(InputError, match="unpack it"), editing(folder, "an edit") as editor:
        editor.relabel(str(folder / "all.zip/punch.001.csv"), None)
    assert counts(folder) == {"circle": 5, "punch": 5, "twist": 5}

"""Folders, zips, labels and limits."""

import shutil
import zipfile

import numpy as np
import pytest

from tests.tables import MG, assert_is_the_motion, lines, plain, read_text, write
from tinymgm import Recording, read
from tinymgm.cli.reading import read_all
from tinymgm.reading import sources
from tinymgm.reading.plain import label_to_name, plain_csv
from tinymgm_codegen.errors import InputError

LABELS = ["10", "007", "NA", "None", "1.0", "Jumping up&down", '*/ "x"', "<script>", "=1+1", "../up", "走路", "a,b"]


def folder_of(root, *names):
    for name in names:
        write(root / name, plain())
    return root


def labels(recordings):
    return [each.label for each in recordings]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ("run/a.1.csv", "walk/2.txt", "walk/day 2/10.csv"),
        ("run.1.csv", "walk.2.csv", "walk.10.csv"),
        ("testing/run.1.csv", "training/walk.2.csv", "training/walk.10.csv"),
        ("run/Accelerometer.csv", "walk/a/Accelerometer.csv", "walk/b/Accelerometer.csv"),
    ],
)
def test_places_and_names_give_labels(tmp_path, names, zipped):
    data = folder_of(tmp_path / "data", *names)
    for clutter in (".DS_Store", "README.md", "__MACOSX/run/._a.csv", "run/Thumbs.db"):
        write(data / clutter, b"\0\1")
    path = shutil.make_archive(str(tmp_path / "all"), "zip", tmp_path, "data") if zipped else data
    assert labels(read(path, part="all")) == ["run", "walk", "walk"]


def test_other_files_are_named_or_refused_but_never_passed_over(tmp_path):
    write(folder_of(tmp_path, "walk/1.csv") / "walk/photo.jpg", b"\0")
    assert "photo.jpg" in read(tmp_path)[0].notes[0]
    write(tmp_path / "walk/2.xlsx", b"PK\3\4\0\0\0\0")
    with pytest.raises(InputError, match=r"2\.xlsx.*save it as CSV"):
        read(tmp_path)


@pytest.mark.parametrize(
    "members",
    [
        ("TotalAcceleration.csv", "Accelerometer.csv", "Gyroscope.csv", "Metadata.csv", "Annotation.csv"),
        ("Raw Data.csv", "meta/device.csv", "meta/time.csv"),
    ],
)
def test_a_phone_export_gives_its_acceleration(tmp_path, members):
    for name in ("walk.1.zip", "run/2.zip"):
        with zipfile.ZipFile(write(tmp_path / name, ""), "w") as archive:
            for member in members:
                archive.writestr(member, "\n".join(plain()) if member == members[0] else "other")
    assert_is_the_motion(read(tmp_path / "walk.1.zip"))
    assert labels(read(tmp_path / "walk.1.zip")) == ["walk"]
    assert labels(read(tmp_path)) == ["run", "walk"]


@pytest.mark.parametrize(
    "label", [*LABELS, "CON", "README", ".", " a ", "50%41", "a\nb", "-o", "__MACOSX", "test", "meta"]
)
def test_a_label_survives_as_a_name(tmp_path, label):
    name = label_to_name(label)
    assert not set(name) & set('/\\:*?"<>|.\n')
    text = plain_csv(Recording(MG, 50, "mg", ("x", "y", "z")))
    write(tmp_path / "folders" / name / "1.csv", text)
    write(tmp_path / "files" / f"{name}.1.csv", text)
    for layout in ("folders", "files"):
        assert_is_the_motion(read(tmp_path / layout))
        assert labels(read(tmp_path / layout)) == [label]


@pytest.mark.parametrize(
    "chosen", [LABELS, ["10", "007"], ["1.0", "1"], ["True", "False"], ["2025-01-01", "2025-01-02"]]
)
def test_label_and_subject_columns_stay_text(tmp_path, chosen):
    quoted = ['"' + label.replace('"', '""') + '"' for label in chosen]
    rows = [row for label in quoted for row in lines(f"{label},{{t}},{{x}},{{y}},{{z}},01")]
    recordings = read_text(tmp_path, ["Label,time_s,x_mg,y_mg,z_mg,Subject", *rows], "other.1.csv")
    assert [(each.label, each.subject, len(each)) for each in recordings] == [(label, "01", 120) for label in chosen]


def test_rows_without_a_label_are_left_out_of_training(tmp_path, capsys):
    rows = [f"{row},{'walk' if 100 < number <= 110 else ''}" for number, row in enumerate(plain())]
    path = write(tmp_path / "day.1.csv", [rows[0] + "label", *rows[1:]])
    assert labels(read(path)) == [None, "walk", None]
    assert [len(each) for each in read_all([path], {}, labelled=True)] == [10]
    assert capsys.readouterr().err.count("without a label") == 1


def test_training_names_classes_after_plain_files_or_their_folders(tmp_path):
    folder_of(tmp_path, "a/flex.csv", "a/punch.csv", "b/take1.csv", "b/take2.csv")
    assert labels(read_all([tmp_path / "a"], {}, labelled=True)) == ["flex", "punch"]
    assert labels(read_all([tmp_path / "a", tmp_path / "b"], {}, labelled=True)) == ["a", "a", "b", "b"]
    with pytest.raises(InputError, match=r"take1\.csv: has no label"):
        read_all([tmp_path / "b"], {}, labelled=True)
    with pytest.raises(InputError, match=r"stray\.csv: has no label"):
        read_all([folder_of(tmp_path, "stray.csv")], {}, labelled=True)


def test_a_labelling_table_names_each_regime_once(tmp_path):
    write(tmp_path / "takes/day 1.csv", plain())
    spans = ["0,0.4,1,", "0.4,0.8,2,run", "0.8,1.2,1,007", "1.2,1.6,3,", "1.6,2,2,jog", "2,2.4,2,"]
    table = ["recording,start_s,end_s,regime,label", *(f"../takes/day 1.csv,{span}" for span in spans)]
    recordings = read_text(tmp_path / "tables", table)
    assert [(each.label, each.start_s) for each in recordings] == [("007", 0), ("run", 0.4), ("007", 0.8), ("jog", 1.6)]
    np.testing.assert_array_equal(recordings[2].samples, MG[40:60])
    assert "regime 3, line 7" in recordings[0].notes[-1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("day.csv,0,1,1,", "no regime has a name"),
        ("day.csv,8,9,1,run", "line 2.*no samples"),
        ("day.csv,1,0,1,run", "line 2 needs"),
        ("gone.csv,0,1,1,run", "gone.csv: cannot be read"),
        ("take.csv,0,1,1,run", "is a table of marks"),
    ],
)
def test_a_faulty_labelling_table_is_refused(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        read_text(folder_of(tmp_path, "day.csv"), ["recording,start_s,end_s,regime,label", row])


def test_a_labelling_table_stands_for_the_recording_beside_it(tmp_path):
    write(folder_of(tmp_path, "day.csv") / "labels.csv", ["recording,start_s,end_s,regime,label", "day.csv,0,1,1,run"])
    assert labels(read_all([tmp_path], {}, labelled=True)) == ["run"]


def test_missing_and_damaged_paths_are_named(tmp_path):
    for path, cause in ((tmp_path / "gone.csv", "cannot be read"), (tmp_path, "holds no recordings")):
        with pytest.raises(InputError, match=cause):
            read(path)
    with pytest.raises(InputError, match=r"bad\.zip: the zip cannot be unpacked"):
        read_text(tmp_path, "PK", "bad.zip")


@pytest.mark.parametrize(
    ("module", "limit", "name"),
    [
        (sources, "MAX_FILE_BYTES", "a.csv"),
        (sources, "MAX_UNPACKED_BYTES", "a.zip"),
        (sources, "MAX_DOCUMENT_BYTES", "a.json"),
    ],
)
def test_sizes_are_limited(tmp_path, monkeypatch, module, limit, name):
    with zipfile.ZipFile(folder_of(tmp_path, "a.csv", "a.json") / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.csv", "a.csv")
    monkeypatch.setattr(module, limit, 2000)
    with pytest.raises(InputError, match="iB"):
        read(tmp_path / name)


def test_names_in_a_zip_are_utf_8_though_it_does_not_say_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "plain.zip", "w") as archive:
        archive.writestr("LABELS.1.csv", "\n".join(plain()))

    def zipped(label):
        return (tmp_path / "plain.zip").read_bytes().replace(b"LABELS", label)

    assert labels(read_text(tmp_path, zipped("走路".encode()), "mac.zip")) == ["走路"]
    with pytest.raises(InputError, match="not UTF-8; unpack"):
        read_text(tmp_path, zipped("歩く人".encode("cp932")), "windows.zip")

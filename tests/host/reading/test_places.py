"""Which classes and people a layout of folders and files gives."""

import zipfile

import pytest

from tests.tables import PLAIN_HEADER, lines, plain, write
from tinymgm import read
from tinymgm.cli.reading import read_all
from tinymgm_codegen.errors import InputError


@pytest.fixture
def labels_of(tmp_path):
    def labels(names, given=".", **options):
        for name in names:
            write(tmp_path / name, plain())
        return [
            each.label for each in read_all([tmp_path / path for path in given.split()], {}, labelled=True, **options)
        ]

    return labels


@pytest.mark.parametrize(
    "name", ["2027-01-02 14.10.05", "2027-01-02 14.10", "02.01.2027", "2027.01.02", "1709632800.25", "take 9.05.33"]
)
def test_a_time_in_a_name_is_no_label(labels_of, name):
    assert labels_of([f"abd/{name}.csv", f"row/{name}.csv"], "abd row") == ["abd", "row"]


def test_a_label_may_come_before_a_time(labels_of):
    assert labels_of(["abd.2027-01-02 14.10.05.csv", "row.02.01.2027.csv"]) == ["abd", "row"]


@pytest.mark.parametrize("given", [".", "ada bob"])
def test_takes_as_record_names_them_keep_their_labels_in_any_folder(labels_of, given):
    assert labels_of(["ada/row.001.csv", "bob/abd.001.csv"], given) == ["row", "abd"]


@pytest.mark.parametrize("given", [".", "ada bob"])
def test_where_folders_and_names_could_both_be_labels_the_user_chooses(labels_of, tmp_path, given):
    names = ["ada/row.left.csv", "bob/abd.left.csv"]
    with pytest.raises(InputError, match=r"folders \(ada, bob\).*\(abd, row\); give --labels"):
        labels_of(names, given)
    assert labels_of(names, given, labels="names") == ["row", "abd"]
    assert labels_of(names, given, labels="folders") == ["ada", "bob"]
    assert len(read_all([tmp_path], {})) == 2  # Only those who need labels are asked.


@pytest.mark.parametrize(
    "names",
    [
        ("run/take.1.csv", "walk/take.1.csv"),
        ("run/take1.raw.csv", "walk/take2.raw.csv"),
        ("run/Run_a.1.csv", "walk/walk.b.csv"),
    ],
)
def test_names_that_are_plainly_takes_leave_the_folders_as_labels(labels_of, names):
    assert labels_of(names) == ["run", "walk"]


def test_a_label_column_settles_it(tmp_path):
    for name in ("ada/x.left.csv", "bob/y.left.csv"):
        write(tmp_path / name, lines("{t},{x},{y},{z},wave", PLAIN_HEADER + ",label"))
    assert [each.label for each in read(tmp_path)] == ["wave", "wave"]


def test_a_text_column_and_plain_file_names_could_both_be_labels(tmp_path):
    for name in ("ana.csv", "luis.csv"):
        write(
            tmp_path / name, lines(lambda n, t, x, y, z, **_: f"{t},{x},{y},{z},{'ab'[n // 70]}", PLAIN_HEADER + ",que")
        )
    with pytest.raises(InputError, match="could be 'ana' or in que"):
        read_all([tmp_path], {}, labelled=True)


def test_a_class_may_be_named_like_a_document(labels_of):
    assert labels_of(["credit/1.csv", "license/1.csv", "notice/1.csv", "NOTICE"]) == ["credit", "license", "notice"]


def test_train_may_be_a_class(labels_of):
    assert labels_of(["bus/1.csv", "train/1.csv"]) == ["bus", "train"]


@pytest.mark.parametrize(
    "names",
    [
        ("train/a/1.csv", "train/b/1.csv", "test/c/1.csv"),
        ("Training/a.1.csv", "Training/b.1.csv", "Testing/c.1.csv"),
        ("training_set/a/1.csv", "training_set/b/1.csv", "test data/c/1.csv"),
        ("a/train/1.csv", "b/train/1.csv", "c/val/1.csv"),
    ],
)
def test_test_folders_are_not_learned(labels_of, tmp_path, names, capsys):
    assert labels_of(names) == [each.label for each in read(tmp_path)] == ["a", "b"]
    assert "kept for testing" in capsys.readouterr().err
    assert [(each.label, each.held_out) for each in read(tmp_path, part="test")] == [("c", True)]


@pytest.mark.parametrize("given", ["train test", "train/a train/b test/c", "train/a/1.csv train/b/1.csv test/c/1.csv"])
def test_a_test_folder_that_is_given_beside_the_training_folder_is_not_learned(labels_of, given):
    names = ["train/a/1.csv", "train/b/1.csv", "test/c/1.csv"]
    assert labels_of(names, given) == ["a", "b"]
    assert labels_of(names, given, with_held_out=True) == ["a", "b", "c"]


@pytest.mark.parametrize("outer", [["all"], ["ada", "bob"]])
def test_where_outer_and_inner_folders_could_both_be_labels_the_user_chooses(labels_of, outer):
    names = [f"{folder}/{label}/1.csv" for folder in outer for label in ("abd", "row")]
    with pytest.raises(InputError, match=rf"outer folders \({', '.join(outer)}\) or what is in them \(abd, row\)"):
        labels_of(names)
    assert labels_of(names, " ".join(outer)) == ["abd", "row"] * len(outer)
    assert labels_of(names, labels="folders") == sorted(outer * 2)


@pytest.mark.parametrize("inner", [("day1", "day2", "day1", "day2"), ("park", "road", "home", "park")])
def test_inner_folders_that_are_numbered_or_differ_are_sessions(labels_of, inner):
    labels = ["run", "run", "walk", "walk"]
    assert labels_of([f"{label}/{folder}/1.csv" for label, folder in zip(labels, inner, strict=True)]) == labels


def test_one_person_may_be_spelled_in_several_ways(tmp_path):
    subjects = ["Ada", "ada", "ADA ", "José", "jose", "P 01", "p1", "p11", "1", "1.0", "1-1", "11"]
    for number, subject in enumerate(subjects):
        write(tmp_path / f"{number}.csv", lines("{t},{x},{y},{z}," + subject, PLAIN_HEADER + ",subject"))
    expected = ["Ada"] * 3 + ["José"] * 2 + ["P 01"] * 2 + ["p11", "1", "1", "1-1", "11"]
    assert [each.subject for each in read(tmp_path)] == expected


@pytest.mark.parametrize("name", ["{}_01", "{}2", "{} (3)", "04-{}"])
@pytest.mark.parametrize("given", [".", "ada bob"])
def test_numbered_names_that_folders_share_could_be_the_labels(labels_of, tmp_path, name, given):
    names = [f"{person}/{name.format(label)}.csv" for person in ("ada", "bob") for label in ("abd", "row")]
    with pytest.raises(InputError, match=r"folders \(ada, bob\).*\(abd, row\); give --labels"):
        labels_of(names, given)
    assert labels_of(names, given, labels="names") == ["abd", "row"] * 2
    assert [each.subject for each in read(tmp_path, labels="names")] == ["ada", "ada", "bob", "bob"]


@pytest.mark.parametrize("labels", [None, "folders"])
def test_a_flat_test_folder_takes_its_labels_from_the_names(labels_of, labels):
    names = ["testing/upp.d.csv", "training/left/left.a.csv", "training/up/up.a.csv"]
    assert labels_of(names, labels=labels, with_held_out=True) == ["upp", "left", "up"]


@pytest.mark.parametrize("copy", ["zip/export.zip", "backup/run/1.csv", "run/1 (1).csv", "run/1 - Copy.csv"])
def test_a_copy_counts_once(tmp_path, copy):
    write(tmp_path / "walk/1.csv", plain()[:-1])
    write(tmp_path / copy, write(tmp_path / "run/1.csv", plain()).read_bytes())
    if copy.endswith(".zip"):
        with zipfile.ZipFile(tmp_path / copy, "w") as archive:
            archive.write(tmp_path / "run/1.csv", "export/1.csv")
    recordings = read(tmp_path)
    assert [each.label for each in recordings] == ["run", "walk"]
    assert "as copies" in recordings[0].notes[0]


def test_a_note_is_given_once_for_a_folder_though_its_figures_differ(tmp_path, capsys):
    for number in range(1, 4):
        write(tmp_path / f"wave/{number}.csv", [*plain()[:9], *[plain()[9]] * number, *plain()[9:]])
    read_all([tmp_path], {}, labelled=True)
    assert capsys.readouterr().err.count("rows dropped") == 1


def test_a_table_of_intervals_without_a_header_is_told_what_it_needs(tmp_path):
    write(tmp_path / "acc.txt", plain())
    write(tmp_path / "labels.txt", ["1 1 5 1 60", "1 1 1 61 120"])
    with pytest.raises(InputError, match=r"labels\.txt: .*NAME\.marks\.csv.*start_s,end_s,label"):
        read(tmp_path)


def test_names_that_differ_only_in_their_numbers_keep_them(labels_of):
    assert labels_of(["speed1.csv", "speed2.csv"], labels="names") == ["speed1", "speed2"]

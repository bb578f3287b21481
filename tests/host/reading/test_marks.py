"""Tables of marks, as we and other tools write them, and where their marks end up."""

import csv
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.host.reading.test_layouts import LABELS
from tests.host.reading.test_times import rows
from tests.tables import MG, PLAIN_HEADER, lines, plain, read_text, write
from tinymgm import read
from tinymgm.cli.reading import read_all
from tinymgm.reading import marks
from tinymgm.reading.marks import marks_path, read_marks, write_marks
from tinymgm.signals.recording import Mark
from tinymgm_codegen.errors import InputError

MARKS = (Mark(0.2, 0.8, "wave"), Mark(1.5, 2.0, "big circle"))
OURS = ["start_s,end_s,label", "0.2,0.8,wave", "1.5,2,big circle"]
UPLOAD = "/data/upload/3/5c8a1b2f-day.csv"


def regions(stamp=float):
    return [{"start": stamp(a), "end": stamp(b), "instant": False, "timeserieslabels": [name]} for a, b, name in MARKS]


def label_studio(stamp=float):
    result = [{"value": value, "type": "timeserieslabels"} for value in regions(stamp)]
    guess = [{"value": {"start": 0, "end": 1, "timeserieslabels": ["guess"]}}]
    annotations = [{"result": result, "was_cancelled": False}, {"result": [], "was_cancelled": True}]
    return json.dumps([{"annotations": annotations, "predictions": [{"result": guess}], "data": {"csv": UPLOAD}}])


TABLES = {
    "ours": ("day.marks.csv", OURS),
    "typed by hand": (
        "Day.Marks.CSV",
        ["My day", "", "Label; End (s); Start (s)", "big circle;2;1,5", ";;", "wave;0,8;0,2"],
    ),
    "milliseconds": ("day.marks.csv", ["start_ms,end_ms,label,remark", "200,800,wave,", "1500,2000,big circle,good"]),
    "UTF-16": ("day.marks.txt", "\r\n".join(OURS).replace(",", "\t").encode("utf-16")),
    "naming its recording": ("all.csv", [f"recording,{OURS[0]}", *(f"day.csv,{row}" for row in OURS[1:])]),
    "Audacity": ("day.txt", ["0.200000\t0.800000\twave", "\\\t-1.000000\t6334.5", "1.500000\t2.000000\tbig circle"]),
    "ELAN": (
        "day.txt",
        [
            "hand\t\t00:00:00.200\t0.2\t00:00:00.800\t0.8\t00:00:00.600\t0.6\twave",
            "arm\tAda\t00:00:01.500\t1.5\t00:00:02.000\t2.0\t00:00:00.500\t0.5\tbig circle",
        ],
    ),
    "ELAN, a column for each tier": (
        "day.txt",
        [
            '"#file:///day.mp4 -- offset: 0, duration: 00:00:02.400 / 2.400 / 2400, ms per sample: 40.0"',
            "",
            "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec\thand\tarm",
            "0.2\t0.8\t0.6\twave\t",
            "1.5\t2.0\t0.5\t\tbig circle",
        ],
    ),
    "ELAN in milliseconds": (
        "day.marks.csv",
        ['"Begin Time - msec","End Time - msec","hand"', '200,800,"wave"', '1500,2000,"big circle"'],
    ),
    "Label Studio": ("project-1-at-2027.json", label_studio()),
    "Label Studio, JSON-MIN": ("day.marks.json", json.dumps([{"csv": UPLOAD, "id": 1, "label": regions()}])),
    "Label Studio, CSV": ("export.csv", pd.DataFrame([{"csv": UPLOAD, "label": json.dumps(regions())}]).to_csv()),
}


@pytest.mark.parametrize("name", TABLES)
def test_each_kind_of_table_gives_the_same_marks(tmp_path, name):
    write(tmp_path / "day.csv", lines("{t},{x},{y},{z},ada", PLAIN_HEADER + ",subject"))
    table = write(tmp_path / TABLES[name][0], TABLES[name][1])
    for recordings in (read(tmp_path), read(table), read_all(sorted(tmp_path.iterdir()), {}, labelled=True)):
        assert [(each.marks, each.label, each.subject, len(each)) for each in recordings] == [(MARKS, None, "ada", 120)]


def test_a_recording_finds_its_table_by_its_whole_stem_also_in_a_zip(tmp_path):
    for name in ("days/walk.1.csv", "days/walk.csv", "run/1.csv"):
        write(tmp_path / "data" / name, plain())
    write(tmp_path / "data/days/walk.1.marks.csv", OURS)
    assert read(tmp_path / "data/days/walk.1.csv")[0].marks == MARKS
    for path in (tmp_path / "data", shutil.make_archive(tmp_path / "all", "zip", tmp_path / "data")):
        assert [(each.label, each.marks) for each in read(path)] == [(None, MARKS), ("days", None), ("run", None)]


def test_a_table_may_be_empty_and_marks_may_overlap_or_end_late(tmp_path):
    write(tmp_path / "take.marks.csv", OURS[:1])
    assert read_text(tmp_path, plain())[0].marks == ()
    write(tmp_path / "take.marks.csv", [OURS[0], "2,2.5,a", "1,2.2,b", "0,0,c"])
    assert read_text(tmp_path, plain())[0].marks == ((0, 0, "c"), (1, 2.2, "b"), (2, 2.4, "a"))


def test_marks_stay_in_place_when_a_gap_splits_the_file(tmp_path):
    times = np.arange(1000) / 50
    write(tmp_path / "take.marks.csv", [OURS[0], "1,2,a", "9,71,b", "30,31,lost", "75,76,c"])
    first, second = read_text(tmp_path, rows(times + 60 * (times >= 10)))
    assert (first.marks, second.marks) == (((1, 2, "a"), (9, 10, "b")), ((0, 1, "b"), (5, 6, "c")))
    assert any("no samples lie there: line 4" in note for note in first.notes)


@pytest.mark.parametrize("damage", ["lost samples", "a clock that drifts"])
def test_marks_stay_in_place_through_a_long_recording(tmp_path, damage):
    times = np.arange(60_000) / 50
    lost = np.random.default_rng(0).random(len(times)) < 0.01
    times = times[~lost] if damage == "lost samples" else times + 0.002 * (times - 600).clip(0)
    write(tmp_path / "take.marks.csv", [OURS[0], "1190,1191,knock"])
    content = [PLAIN_HEADER, *(f"{time:.4f},{900 * (1190 <= time < 1191)},0,1000" for time in times)]
    (recording,) = read_text(tmp_path, content)
    knock_s = np.flatnonzero(recording.samples[:, 0] > 450)[0] / recording.rate_hz
    assert knock_s == pytest.approx(recording.marks[0].start_s, abs=0.25)


@pytest.mark.parametrize(
    ("header", "time", "stamp"),
    [
        ("time_ms,", "5{ms:05},", lambda s: 500_000 + 1000 * s),
        ("time,", "2027-01-02 10:{clock},", lambda s: f"2027-01-02 10:00:{s:06.3f}"),
        ("time,", "2027-01-02 10:{clock},", lambda s: 1000 * (1798884000 + s)),
        ("", "", lambda s: round(50 * s)),
    ],
)
def test_label_studio_gives_values_of_the_time_column_or_numbers_of_samples(tmp_path, header, time, stamp):
    write(tmp_path / "export.json", label_studio(stamp))
    write(tmp_path / "takes/day.csv", lines(time + "{x},{y},{z}", header + "x,y,z"))
    assert read(tmp_path, rate_hz=50)[0].marks == MARKS


def test_marks_that_fit_only_the_files_own_clock_are_taken_for_it(tmp_path):
    write(tmp_path / "take.marks.csv", [OURS[0], "100.2,100.8,wave"])
    (recording,) = read_text(tmp_path, rows(100 + np.arange(120) / 50))
    assert recording.marks == MARKS[:1] and "for those in time_s" in recording.notes[0]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([OURS[0], "200,800,wave"], "line 2: .*lasts 2.4 s"),
        ([OURS[0], "0.2,0.8,"], "line 2 has no label"),
        ([OURS[0], "0.2,soon,wave"], "line 2: 'soon' is not a time"),
        ([OURS[0], "#VALUE!,0.8,wave"], "line 2: '#VALUE!' is not a time"),
        ([OURS[0], '0.5,"1,500",wave'], "could mark thousands or decimals"),
        ([OURS[0], "0,2,0,8,wave"], "line 2 has too many cells"),
        ([OURS[0], '0.2,0.8,"wave', "1,2,a"], "open quote"),
        (["start,end,label", "1,2,wave"], "unit of 1 is not stated"),
        (["1 1 5 1 300"], "has the header start_s,end_s,label"),
        ("", "is empty"),
        ([OURS[0], *["0,1,a"] * 6], "may have 5 marks"),
        (label_studio().replace("true", "false"), "several annotations"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, monkeypatch, table, cause):
    monkeypatch.setattr(marks, "MAX_MARKS", 5)
    write(tmp_path / "take.marks.csv", table)
    with pytest.raises(InputError, match=rf"take\.marks\.csv: .*{cause}"):
        read_text(tmp_path, plain())


def test_a_table_needs_one_recording_and_a_recording_one_table(tmp_path):
    write(tmp_path / "guesses.csv", OURS)
    with pytest.raises(InputError, match=r"guesses\.csv: holds marks, but no recording"):
        read(write(tmp_path / "day.csv", plain()).parent)
    (tmp_path / "guesses.csv").rename(tmp_path / "day.marks.txt")
    write(tmp_path / "day.marks.csv", OURS)
    for path in (tmp_path, tmp_path / "day.csv"):
        with pytest.raises(InputError, match="has marks in both"):
            read(path)


def test_labels_come_back_as_written_and_no_spreadsheet_runs_them(tmp_path):
    labels = [*LABELS, "-1", "@a", "'a", "'=1", " a ", "a\nb", "a\n", "\tb", "a;b", "#1", "timeserieslabels"]
    written = [Mark(number / 50, 1.25, label) for number, label in enumerate(labels)]
    write_marks(path := marks_path(write(tmp_path / "day.csv", plain())), written)
    assert read_marks(path) == list(read(tmp_path)[0].marks) == written
    assert not any(row[2].startswith(tuple("=+-@\t0")) for row in csv.reader(io.StringIO(path.read_text("utf-8"))))


def test_unlabelled_rows_are_left_out_unless_nothing_happens_in_them(tmp_path):
    def row(t, x, y, z, **_):
        return f"{t},{x},{y},{z},{next((name for start, end, name in MARKS if start <= t < end), '')}"

    write(tmp_path / "day.csv", lines(row, PLAIN_HEADER + ",label"))
    table = [
        "recording,start_s,end_s,regime,label",
        "day.csv,0,0.2,3,",
        *(f"day.csv,{a},{b},{a},{c}" for a, b, c in MARKS),
    ]
    for path in (tmp_path / "day.csv", write(tmp_path / "regimes.csv", table)):
        assert [(each.label, len(each)) for each in read(path) if each.label] == [("wave", 30), ("big circle", 25)]
        (recording,) = read(path, unlabelled="nothing")
        assert (recording.marks, recording.label) == (MARKS, None)
        np.testing.assert_array_equal(recording.samples, MG)


@pytest.mark.parametrize(("header", "column"), [(None, 5), ("t,x,y,z,Code,activity", "code")])
def test_the_user_may_name_the_label_column(tmp_path, header, column):
    content = lines(lambda n, t, x, y, z, **_: f"{t},{x},{y},{z},{'04'[n // 70]},7", header)
    assert [(each.label, len(each)) for each in read_text(tmp_path, content, label_column=column)] == [
        ("0", 70),
        ("4", 50),
    ]


def test_the_inbox_hidden_folders_and_settings_never_train(tmp_path):
    for name in ("punch.csv", "flex.csv", "inbox/wave.1.csv", ".bin/old.1.csv", "reviewed/test/clip-1.csv"):
        write(tmp_path / name, plain())
    write(tmp_path / "tinymgm.toml", ['task = "gestures"'])
    expected = [("flex", False), ("punch", False), ("test", True)]
    assert [(each.label, each.reviewed) for each in read_all([tmp_path], {}, labelled=True)] == expected
    starred = [tmp_path / name for name in ("flex.csv", "inbox", "punch.csv", "reviewed", "tinymgm.toml")]
    assert [(each.label, each.reviewed) for each in read_all(starred, {}, labelled=True)] == expected
    assert len(read(tmp_path / "inbox")) == 1
    with pytest.raises(InputError, match="tinymgm review"):
        read_all([tmp_path / "inbox/wave.1.csv"], {}, labelled=True)


def test_a_reviewed_clip_is_in_the_boards_axes_already(tmp_path):
    write(tmp_path / "reviewed/wave/clip-1.csv", plain())
    write(tmp_path / "wave/phone.csv", lines("{t},{y},{x},{z}", "t,a,b,c"))
    for recording in read(tmp_path, axes="y,x,z", channels="a,b,c"):
        np.testing.assert_array_equal(recording.samples, MG)

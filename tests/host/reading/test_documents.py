"""Encodings, packed files, and formats that are not rows of text."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.tables import MG, PLAIN_HEADER, SECONDS, assert_is_the_motion, lines, plain, read_text
from tests.test_docs import ROOT, blocks
from tinymgm.reading import documents, read_series, table
from tinymgm_codegen.errors import InputError

M_S2 = MG * 0.00980665
ROWS = [PLAIN_HEADER.split(","), *np.column_stack([SECONDS, MG]).tolist()]


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def microbit_page(rows):
    flash = b"UBIT_LOG_FS_V_002\n0x0001effc\0" + rows[0].encode() + b"\n" + b"\xff" * 90 + b"00000400" + b"\xff" * 90
    return (
        b"<!doctype html><script>1,2,3\n</script><!--FS_START" + flash + "\n".join([*rows, ""]).encode() + b"\xff" * 999
    )


def sktime(labels):
    case = ":".join(",".join(map(str, axis)) for axis in MG.T)
    return "\n".join(["# made up", "@classLabel true a b", "@data", *(f"{case}:{label}" for label in labels)])


def movesense():
    samples = [dict(zip("xyz", each, strict=True)) for each in M_S2.tolist()]
    packets = [{"Timestamp": 5000 + 20 * at, "ArrayAcc": samples[at : at + 4]} for at in range(0, len(samples), 4)]
    return json.dumps({"data": [{"acc": each} for each in packets]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["take.csv", "take.csv.gz"])
def test_encodings(tmp_path, encoding, name):
    rows = lines("{ms}000\t{ax}\t{ay}\t{az}\thüpfen €", "t (µs)\tx (m/s²)\ty (m/s²)\tz (m/s²)\tlabel")
    content = "\r\n".join(rows).encode(encoding)
    recordings = read_text(tmp_path, gzip.compress(content) if name.endswith("gz") else content, name)
    assert_is_the_motion(recordings)
    assert recordings[0].label == "hüpfen €"


DATES = pd.date_range("2025-03-01 10:00", periods=len(MG), freq="20ms").to_pydatetime()
READ = {
    "plain.xlsx": workbook(Sheet1=[["Walk 3"], [], *ROWS], Sheet2=[], Notes=[["left wrist, take 3"]]),
    "dated.xlsx": workbook(
        Sheet1=[["time", *"xyz"], *([at, *row[1:]] for at, row in zip(DATES, ROWS[1:], strict=True))]
    ),
    "pasted.xlsx": workbook(Sheet1=[[row] for row in plain()]),
    "phyphox.xlsx": workbook(Gyroscope=[[1, 2, 3]] * 50, Accelerometer=ROWS),
    "MY_DATA.HTM": microbit_page(lines("{t},{x},{y},{z}", "Time (seconds),x,y,z")),
    "movesense.json": movesense(),
    "movesense.json.gz": gzip.compress(movesense().encode()),
    "named.npy": npy(np.rec.fromrecords(ROWS[1:], names=ROWS[0])),
}


@pytest.mark.parametrize("name", READ)
def test_formats_that_need_no_options(tmp_path, name):
    recordings = read_text(tmp_path, READ[name], name)
    assert_is_the_motion(recordings)
    assert recordings[0].label is None


def test_a_microbit_log_is_found_in_a_folder_but_other_pages_are_not(tmp_path):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("walk/MY_DATA.HTM", READ["MY_DATA.HTM"])
        archive.writestr("report.html", "<p>1,2,3")
    assert_is_the_motion(read_text(tmp_path, content.getvalue(), "all.zip"))


def test_numpy_arrays(tmp_path):
    assert_is_the_motion(read_text(tmp_path, npy((MG * 16).astype(np.int16)), "a.npy", rate_hz=50, counts_per_g=16000))
    assert_is_the_motion(read_text(tmp_path, npy(np.stack([MG * 0, MG, MG])), "a.npy", rate_hz=50)[1:2])


def test_sktime(tmp_path):
    recordings = read_text(tmp_path, sktime("aab"), "cases.ts", rate_hz=50)
    assert [each.label for each in recordings] == ["a", "a", "b"]
    assert_is_the_motion(recordings[2:])


def test_ml_machine_has_a_nominal_rate_that_the_user_may_correct(tmp_path):
    take = {"ID": 3, "samples": [{"vector": each} for each in (MG / 1000).tolist()]}
    content = json.dumps([{"name": name, "recordings": [take]} for name in ("Shake", "Idle")])
    recordings = read_text(tmp_path, content, "data.json")
    assert [each.label for each in recordings] == ["Shake", "Idle"]
    assert_is_the_motion(recordings[:1])
    assert read_text(tmp_path, content, "data.json", rate_hz=44)[0].rate_hz == 44


def test_a_series_may_be_a_spreadsheet(tmp_path):
    (tmp_path / "sales.xlsx").write_bytes(workbook(Sheet1=[["day", "sales"], *([day, day % 3] for day in range(9))]))
    assert read_series(tmp_path / "sales.xlsx").values[:, 0].tolist() == [0, 1, 2] * 3


REFUSED = {
    "a.parquet": (b"PAR1\x15\x04", "is a Parquet file"),
    "two.xlsx": (workbook(walk=ROWS, run=ROWS), r"several sheets \(walk, run\)"),
    "cut.xlsx": (READ["plain.xlsx"][:900], "cannot be opened as a spreadsheet"),
    "cut.csv.gz": (gzip.compress("\n".join(plain()).encode())[:300], "cannot be unpacked"),
    "plain.csv.gz": (b"1,2,3\n", "cannot be unpacked"),
    "objects.npy": (npy(np.array([{}], object)), "is not a NumPy array of numbers"),
    "page.htm": (b"<p>1,2,3", "is a web page"),
    "code.ts": (b"let x = 1", "is not an sktime file"),
    "other.json": (b'{"log": [{"a": [1, 2]}]}', "is not the JSON of"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_format(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_text(tmp_path, content, name)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_damage_far_into_a_file_is_explained(tmp_path, name):
    text = "\n".join(lines("{t},{x},{y},{z},ä", PLAIN_HEADER + ",label", np.tile(MG, (1500, 1)))).encode()
    content = gzip.compress(text, 1)[:-999] if name.endswith("gz") else text + "\n1,2,3,4,ä\n".encode("cp1252")
    with pytest.raises(InputError, match=f"{name}: (is not text in one encoding|the file cannot be unpacked)"):
        read_text(tmp_path, content, name)


def test_a_gz_file_is_limited_by_what_it_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_FILE_BYTES", 2000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_text(tmp_path, gzip.compress("\n".join(plain()).encode()), "a.csv.gz")


def test_the_manual_s_new_format_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "CONVERTERS", dict(documents.CONVERTERS))
    exec(blocks(ROOT / "docs/recordings.md", "python")[0], {})
    assert_is_the_motion(read_text(tmp_path, MG.astype("<i2").tobytes(), "a.acc", rate_hz=50))

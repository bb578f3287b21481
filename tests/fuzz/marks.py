"""The reader of tables of marks. The first byte chooses the table's name, and the recording that it is placed in."""

import tempfile
import warnings
from pathlib import Path

from tests.host.reading.test_marks import TABLES
from tests.tables import lines, write
from tinymgm import read
from tinymgm.reading.marks import read_marks, write_marks
from tinymgm_codegen.errors import InputError

RUNS = 300  # An input takes milliseconds, so the short run in the tests is shorter than the other targets'.
NAMES = ["day.marks.csv", "day.marks.json", "day.txt", "table.csv"]
RECORDINGS = [
    lines(time + "{x},{y},{z}", header + "x_mg,y_mg,z_mg")
    for header, time in (("time_s,", "{t},"), ("time,", "2027-01-02 10:{clock},"), ("", ""))
]


def seeds():
    tables = [table for _, table in TABLES.values()] + [["recording,start_s,end_s,regime,label", "day.csv,0,1,1,run"]]
    texts = ["\n".join(table) if isinstance(table, list) else table for table in tables]
    return [bytes([first]) + (text.encode() if isinstance(text, str) else text) for first in (0, 7) for text in texts]


def fuzz(data):
    if not data:
        return
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        write(Path(scratch, "day.csv"), RECORDINGS[data[0] % len(RECORDINGS)])
        # A table may name any path as its recording. Without slashes, it can name only files in this folder.
        content = data[1:].replace(b"/", b"").replace(b"\\", b"")
        write(Path(scratch, NAMES[data[0] % len(NAMES)]), content)
        try:
            recordings = read(scratch, rate_hz=50)
        except InputError:
            return
        for each in recordings:
            marks = list(each.marks or ())
            assert all(label and 0 <= start <= end <= len(each) / each.rate_hz + 1e-6 for start, end, label in marks)
            write_marks(path := Path(scratch, "again.csv"), marks)
            assert read_marks(path) == marks

"""The readers of recordings. The first byte chooses the kind of file, and the second the options.

One value of the second byte reads the file as a dated series instead.
"""

import gzip
import io
import tempfile
import warnings
from pathlib import Path, PurePath

import numpy as np

from tests.host.reading.test_documents import READ, npy, sktime
from tests.host.reading.test_formats import TIMED, UNTIMED
from tests.tables import MG
from tinymgm.reading import is_series, read_series
from tinymgm.reading.options import parse_options
from tinymgm.reading.reader import read_files
from tinymgm.reading.sources import RecordingFile
from tinymgm_codegen.errors import InputError

RUNS = 300  # An input takes milliseconds, so the short run in the tests is shorter than the other targets'.
SUFFIXES = [".csv", ".csv.gz", ".json", ".xlsx", ".npy", ".htm", ".ts"]
OPTIONS = [{}, {"rate_hz": 50}, {"rate_hz": 50, "unit": "mg"}, {"rate_hz": 50, "unit": "raw"}, {"counts_per_g": 64}]
AS_SERIES = len(OPTIONS)
DATES = ["2001-01-0{}", "0{}/01/2001", "2001010{}", "Jan {} 2001", "2001-01-01T0{}:00Z", "{}"]


def seeds():
    tables = ["\n".join(rows[:12]).encode() for rows in (*TIMED.values(), *UNTIMED.values()) if isinstance(rows, list)]
    gravity = (
        b"t,gravityX,gravityY,gravityZ,accX,accY,accZ,what\n0,0,0,1,.1,0,0,a\n.1,0,0,1,0,.1,0,a\n.2,0,0,1,0,0,0,b\n"
    )
    files = [
        *((".csv", table) for table in tables),
        (".csv", gravity),
        (".csv", gravity.decode().encode("utf-16")),
        (".csv", b"1700000000,1700000000,1700000000\n32,32,32\n1,2,63\n2,3,64\n"),
        (".csv.gz", gzip.compress(tables[0])),
        (".json", b'[{"name":"a","recordings":[{"samples":[{"vector":[0,0,1]},{"vector":[0,1,0]}]}]}]'),
        (
            ".json",
            b'[{"Timestamp":0,"ArrayAcc":[{"x":0,"y":0,"z":9}]},{"Timestamp":9,"ArrayAcc":[{"x":0,"y":1,"z":9}]}]',
        ),
        (".xlsx", READ["plain.xlsx"]),
        (".npy", npy(MG[:9])),
        (".htm", READ["MY_DATA.HTM"]),
        (".ts", sktime("a").encode()),
    ]
    series = ["date,rate\n" + "".join(f"{date.format(day)},1.{day}\n" for day in range(1, 5)) for date in DATES]
    return [
        *(bytes([SUFFIXES.index(suffix), 1]) + content for suffix, content in files),
        *(bytes([0, AS_SERIES]) + table.encode() for table in series),
    ]


def values_in(name, choice, content):
    if choice != AS_SERIES:
        file = RecordingFile(PurePath(name), len(content), lambda: io.BytesIO(content))
        return [each.samples for each in read_files([file], parse_options(**OPTIONS[choice]))]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content)
        return [read_series(path).values] if is_series(path) else []


def fuzz(data):
    if len(data) < 2:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            found = values_in("a" + SUFFIXES[data[0] % len(SUFFIXES)], data[1] % (len(OPTIONS) + 1), data[2:])
    except InputError:
        return
    assert all(len(each) and np.isfinite(each).all() for each in found)

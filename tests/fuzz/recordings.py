"""The readers of recordings. The first byte chooses the kind of file, and the second the options."""

import gzip
import io
import warnings
from pathlib import PurePath

import numpy as np

from tests.host.reading.test_documents import READ, npy, sktime
from tests.host.reading.test_formats import TIMED, UNTIMED
from tests.tables import MG
from tinymgm.reading.options import parse_options
from tinymgm.reading.reader import read_files
from tinymgm.reading.sources import RecordingFile
from tinymgm_codegen.errors import InputError

RUNS = 300  # An input takes milliseconds, so the short run in the tests is shorter than the other targets'.
SUFFIXES = [".csv", ".csv.gz", ".json", ".xlsx", ".npy", ".htm", ".ts"]
OPTIONS = [{}, {"rate_hz": 50}, {"rate_hz": 50, "unit": "mg"}, {"rate_hz": 50, "unit": "raw"}, {"counts_per_g": 64}]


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
    return [bytes([SUFFIXES.index(suffix), 1]) + content for suffix, content in files]


def fuzz(data):
    if len(data) < 2:
        return
    file = RecordingFile(PurePath("a" + SUFFIXES[data[0] % len(SUFFIXES)]), len(data), lambda: io.BytesIO(data[2:]))
    try:
        with warnings.catch_warnings(action="ignore"):
            recordings = read_files([file], parse_options(**OPTIONS[data[1] % len(OPTIONS)]))
    except InputError:
        return
    assert all(len(each) and np.isfinite(each.samples).all() for each in recordings)

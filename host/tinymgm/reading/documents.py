"""Opens any file as a table. A format that is not rows of text is first rewritten as CSV.

To add a format, write a function from a `RecordingFile` to a `Document`, and list it in `CONVERTERS`.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO, cast

import numpy as np
import pandas as pd

from tinymgm.reading.formats import Document
from tinymgm.reading.json_documents import from_json
from tinymgm.reading.sources import ACCELERATION_NAMES, MICROBIT_LOG_MARK, RecordingFile, abridged, explained
from tinymgm.reading.table import TextTable
from tinymgm.signals.names import meaning, words
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_UNPACKED_BYTES

SPREADSHEETS = (".xlsx", ".xls", ".ods")
_SINGLE_VALUE = re.compile(r"^>?([^\W\d][\w.]*) ?[:=] ?([-+]?[\d.]+)[ \t\r]*$", re.MULTILINE)
_NOT_READ = re.compile(r"\.(parquet|feather|cbor|mat|h5|hdf5|npz|pkl|sqlite|numbers|fit|gt3x|cwa|arff|tar)")


@contextmanager
def open_table(
    file: RecordingFile, on_read: Callable[[int], None] | None = None, label_column: str | None = None
) -> Iterator[TextTable]:
    """The file as a table. An InputError that is raised while it is open gets the file's name."""
    with explained(file.path):
        if _NOT_READ.fullmatch(file.suffix):
            raise InputError(f"is a {file.suffix[1:].title()} file, which is not read; save its samples as CSV")
        if file.suffix in CONVERTERS:
            document = CONVERTERS[file.suffix](file)
            yield TextTable(io.StringIO(document.csv, newline=None), document.format, label_column, on_read)
            return
        with file.text() as text:
            rows = io.StringIO(_from_single_values(file.whole(text)).csv) if _has_one_value_a_line(text) else text
            yield TextTable(rows, None, label_column, on_read)


def _from_spreadsheet(file: RecordingFile) -> Document:
    from python_calamine import CalamineError

    with file.binary() as stream:
        book = io.BytesIO(file.whole(stream))
    try:
        members = zipfile.ZipFile(book).filelist if zipfile.is_zipfile(book) else []
        if sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
        book.seek(0)
        sheets = pd.read_excel(book, None, header=None, dtype=object, na_filter=False, engine="calamine")
    except (CalamineError, ValueError, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(f"cannot be opened as a spreadsheet ({error}); save it as CSV") from error
    # A sheet of one column may hold a whole CSV line in each cell. It is written without quotes, so that the lines can
    # still be split into values.
    texts = {
        name: "\n".join(map(str, sheet[0])) + "\n" if sheet.shape[1] == 1 else Document.of(sheet, header=False).csv
        for name, sheet in sheets.items()
    }
    filled = [name for name, text in texts.items() if len(re.findall(r"(?m)^.*\d", text[:100_000])) > 5]
    filled = filled or list(texts)[:1]
    chosen = [name for known in ACCELERATION_NAMES for name in filled if words(name) == known][:1] or filled
    if len(chosen) != 1:
        raise InputError(f"has numbers on several sheets ({abridged(chosen)}); save each as its own file")
    return Document(texts[chosen[0]])


def _from_numpy(file: RecordingFile) -> Document:
    with file.binary() as stream:
        content = io.BytesIO(file.whole(stream))
    try:
        array = np.lib.format.read_array(content, allow_pickle=False)
        if array.dtype.kind not in "iufV" or not array.size:
            raise ValueError(f"it holds {array.size} values of the type {array.dtype}")
        if array.ndim == 3:
            return Document.of_takes([pd.DataFrame(take) for take in array])
        return Document.of(pd.DataFrame(array), header=bool(array.dtype.names))
    except Exception as error:  # NumPy parses the file's header as Python, which can fail in many ways.
        raise InputError(f"is not a NumPy array of numbers, shaped (samples, channels): {error}") from error


def _from_microbit_page(file: RecordingFile) -> Document:
    """The table in a micro:bit data logger's MY_DATA.HTM.

    The page ends with a copy of the board's flash memory, in parts padded with 0x00 or 0xFF. The part with most lines
    is the table.
    """
    with file.binary() as stream:
        _, mark, flash = file.whole(stream).rpartition(MICROBIT_LOG_MARK)
    if not mark:
        raise InputError("is a web page, and not a micro:bit's MY_DATA.HTM; save its table as CSV")
    table = max(re.split(rb"[\x00\xff]+", flash), key=lambda part: part.count(b"\n"))
    return Document(table.decode(errors="replace"))


def _from_sktime(file: RecordingFile) -> Document:
    """Reads sktime's .ts format: each line after "@data" is a recording, as channel:channel:...:label."""
    with file.text() as text:
        header, *data = re.split(r"(?im)^@data\s*$", file.whole(text), maxsplit=1)
    cases = [line.strip().split(":") for line in "".join(data).splitlines() if line.strip()]
    if not cases or re.search(r"(?i)@timestamps\s+true", header):
        raise InputError("is not an sktime file of evenly spaced samples; save its samples as CSV")
    labelled = re.search(r"(?i)@(class|target)label\s+true", header)
    labels = [case.pop() if labelled else None for case in cases]
    return Document.of_takes([pd.DataFrame([channel.split(",") for channel in case]).T for case in cases], labels)


def _has_one_value_a_line(text: TextIO) -> bool:
    """Whether each line holds one named value, as MakeCode and Teleplot print them: x:12, then y:-40, then z:998."""
    start = cast(io.BufferedReader, text.buffer).peek()[:1024].decode(text.encoding, errors="ignore")
    names = [name for name, _ in _SINGLE_VALUE.findall(start)]
    return len(names) > 0.7 * start.count("\n") and 1 < len(set(names)) < len(names) / 2


def _from_single_values(text: str) -> Document:
    pairs = pd.DataFrame(_SINGLE_VALUE.findall(text), columns=["name", "value"])
    counts = pairs["name"].value_counts()
    names = list(counts.index[counts > counts.max() / 2])
    first = next((name for name in names if meaning(name).axis == "x"), names[0])
    pairs["sample"] = (pairs["name"] == first).cumsum()
    values = pairs[pairs["sample"] > 0].drop_duplicates(["sample", "name"])
    return Document.of(values.pivot(index="sample", columns="name", values="value").reindex(columns=sorted(names)))


CONVERTERS: dict[str, Callable[[RecordingFile], Document]] = {
    ".json": from_json,
    **dict.fromkeys(SPREADSHEETS, _from_spreadsheet),
    ".npy": _from_numpy,
    ".htm": _from_microbit_page,
    ".html": _from_microbit_page,
    ".ts": _from_sktime,
}

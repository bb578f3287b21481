"""Reads and writes tables of marks: our own, `mine`'s, and those of Audacity, ELAN and Label Studio."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, TypeVar
from urllib.parse import unquote

from tinymgm.reading.clock import SECONDS_PER_UNIT
from tinymgm.reading.dialect import COMMENT, cleaned
from tinymgm.reading.documents import CONVERTERS, SPREADSHEETS
from tinymgm.reading.sources import MarkRow, RecordingFile, explained, single_file, stem_of
from tinymgm.reading.table import checked_label
from tinymgm.signals.names import meaning, words
from tinymgm.signals.recording import Mark
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_file
from tinymgm_codegen.limits import MAX_MARKS, MAX_MARKS_BYTES

AnyPath = TypeVar("AnyPath", bound=PurePath)
NEEDS = "a table of marks is named NAME.marks.csv, after its recording, and has the header start_s,end_s,label"
_COLUMNS = {
    "start": r"(start|begin|onset)",
    "end": r"(end|stop|offset)",
    "label": r"(labels?|class|activity|gesture|annotation|event)( name)?$",
    "recording": r"recording$",
    "regime": r"regime$",
    "subject": r"(subject|person)$",
}
_TIME = re.compile(r"(?:(?:(\d{1,6}):)?(\d{1,6}):)?([-+]?(?:\d{1,20}\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)", re.ASCII)
# The first line of an export without a header: Audacity's start, end and label, or ELAN's tier, person and two times.
_EXPORTED = re.compile(r"(\d+[.,]\d{6}\t){2}[^\t\n]*[^\W\de][^\t\n]*\n|\D[^\t\n]*\t.*(\d\d:\d\d:\d\d\.\d{3}\t.*){2}")
_END = "\uffff"  # A last line that we add. If it ends up inside a cell, a quote was never closed.
_LABEL_STUDIO = "timeserieslabels"
_LABEL_STUDIO_KEY = re.compile(rf'{_LABEL_STUDIO}"+: ?\[')


def marks_path(recording: AnyPath) -> AnyPath:
    """Where the table of marks for this recording belongs."""
    return recording.with_name(f"{stem_of(recording.name)}.marks.csv")


def marks_csv(marks: Iterable[Mark]) -> str:
    """The marks as a table. Their times must count from the first sample of the recording's file."""
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    rows.writerow(["start_s", "end_s", "label"])
    rows.writerows(
        [round(float(start_s), 6), round(float(end_s), 6), "'" * _needs_apostrophe(label) + label]
        for start_s, end_s, label in sorted(marks)
    )
    return text.getvalue()


def write_marks(path: Path, marks: Iterable[Mark]) -> None:
    write_file(path, marks_csv(marks))


def read_marks(path: Path) -> list[Mark]:
    """The named marks in a table, with their times as written. `tinymgm.read` places them in their recording."""
    rows = [row for rows in read_rows(single_file(path)).values() for row in rows]
    if any(row.is_stamp for row in rows):
        raise InputError(f"{path}: Label Studio's times need their recording; read that")
    return [Mark(float(row.start), float(row.end), row.label) for row in rows if row.label]


def _needs_apostrophe(label: str) -> bool:
    """Whether the label would not stay as it is in a spreadsheet, which runs =1+1 and turns 007 into 7."""
    return not re.fullmatch(r"[^\W\d].*(?<!\s)|[1-9]\d{0,9}|0", label, re.DOTALL)


def holds_marks(file: RecordingFile) -> bool:
    """Whether the file is a table of marks, though it is not named NAME.marks.csv."""
    if not 0 < file.size <= MAX_MARKS_BYTES:  # A pipe has no size, and can be read only once.
        return False
    start = ""
    with suppress(InputError):  # A damaged file is reported when it is read.
        if file.suffix not in SPREADSHEETS:
            with file.binary() as stream:
                start = stream.read(2**16).replace(b"\0", b"").decode("latin-1").lstrip("\xef\xbb\xbf\xff\xfe")
        elif file.size < 2**18:
            start = CONVERTERS[file.suffix](file).csv
    if re.fullmatch(r"(labels?|annotations?|intervals?|marks)\.\w+", file.path.name.lower()) and start[:1].isdigit():
        return True
    headers = (_columns(re.split(r'"?[\t;,|]"?', line.strip('"'))) for line in start[:2000].splitlines()[:10])
    has_header = any("label" in each for each in headers)
    return has_header or bool(_LABEL_STUDIO_KEY.search(start) or _EXPORTED.match(start[:300]))


def read_rows(file: RecordingFile) -> dict[str, list[MarkRow]]:
    """The table's rows, by the name of the recording that they are about. That is "" if the table does not say."""
    too_large = f"a table may have {MAX_MARKS:,} marks and {MAX_MARKS_BYTES >> 20} MiB; split it, and its recording"
    tables: dict[str, list[MarkRow]] = {}
    with explained(file.path):
        if file.suffix in SPREADSHEETS:
            text = CONVERTERS[file.suffix](file).csv
        else:
            with file.text() as stream:
                text = stream.read(MAX_MARKS_BYTES + 1)
        if len(text) > MAX_MARKS_BYTES:
            raise InputError(too_large)
        is_label_studio = file.suffix == ".json" or _LABEL_STUDIO_KEY.search(text)
        for count, (recording, row) in enumerate(_label_studio(text) if is_label_studio else _table(cleaned(text))):
            if count >= MAX_MARKS:
                raise InputError(too_large)
            rows = tables.setdefault(recording, [])
            if row:
                rows.append(row._replace(label=checked_label(unicodedata.normalize("NFC", row.label))))
    return tables


def _columns(names: list[str]) -> dict[str, list[int]]:
    """The columns that have each role, if `names` are the header of a table of marks. Otherwise {}."""
    found: dict[str, list[int]] = {}
    if not re.search(_COLUMNS["start"], "".join(names), re.IGNORECASE) or any(meaning(name).axis for name in names):
        return found
    for index, name in enumerate(map(words, names)):
        role = next((role for role, pattern in _COLUMNS.items() if re.match(pattern, name)), "other")
        if name and not re.match(r"duration|file( path)?$", name):
            found.setdefault(role, []).append(index)
    # ELAN can give each tier a column, which holds that tier's labels.
    if any(name.startswith("Begin Time - ") for name in names):
        found["label"] = sorted(found.get("label", []) + found.get("other", []))
    elif "label" in found:
        found["label"] = [min(found["label"], key=lambda index: words(names[index]) != "label")]
    return found if "start" in found and "end" in found else {}


def _table(text: str) -> Iterator[tuple[str, MarkRow | None]]:
    ended = text.removesuffix("\n") + "\n" + _END
    for separator in "\t;,| ":
        reader = csv.reader(io.StringIO(ended), delimiter=separator, skipinitialspace=True)
        for _, names in zip(range(20), reader, strict=False):
            if (columns := _columns([name.strip() for name in names])).get("label"):
                return _with_header(reader, names, columns, separator != "," and not re.search(r"\d\.\d", text))
    return _without_header(text)


def _with_header(
    reader: Any, names: list[str], columns: dict[str, list[int]], decimal_commas: bool
) -> Iterator[tuple[str, MarkRow | None]]:
    times = columns["start"][0], columns["end"][0]
    # ELAN's "ss.msec" is seconds with three decimals.
    units = [meaning(re.sub(r"ss\.ms(ec)?", " s", names[column])).unit for column in times]
    if "recording" not in columns:
        yield "", None
    for cells in reader:
        if not any(map(str.strip, cells)) or cells in (names, [_END]) or (times[0] == 0 and COMMENT.match(cells[0])):
            continue
        where, extra = f"line {reader.line_num}", cells[max(map(max, columns.values())) + 1 :]
        if any(map(str.strip, cells[len(names) :])) or (any(extra) and not names[-1]) or cells[-1].endswith(_END):
            raise InputError(f"{where} has too many cells, or an open quote; put quotes around a label with a comma")
        cells += [""] * len(names)
        if (units[0] == "ms" or not decimal_commas) and any(re.fullmatch(r"[1-9]\d*,\d{3}", cells[at]) for at in times):
            raise InputError(f"{where}: the comma in a time could mark thousands or decimals; write it without")
        start, end = (_seconds(cells[column], unit, where) for column, unit in zip(times, units, strict=True))
        recording, regime, subject = (
            cells[columns[role][0]].strip() if role in columns else None for role in ("recording", "regime", "subject")
        )
        for label in [cells[column] for column in columns["label"] if cells[column].strip()] or [""]:
            yield recording or "", _row(where, start, end, label, regime)._replace(subject=subject)


def _without_header(text: str) -> Iterator[tuple[str, MarkRow]]:
    """Reads Audacity's rows of start, end and label, and ELAN's, which have a tier first and may repeat each time."""
    if not text.strip():
        raise InputError(f"is empty; {NEEDS}")
    separator = next((each for each in "\t;" if each in text), ",")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        # Audacity may follow a mark with a line of frequencies, and ELAN may begin with the names of its videos.
        if not any(map(str.strip, cells)) or cells[0] == "\\" or COMMENT.match(cells[0]):
            continue
        times = [at for at, cell in enumerate(cells[:-1]) if re.fullmatch(r"-?\d[\d:]*[.,:]\d+", cell.strip())]
        alike = [at for at in times if cells[at].count(":") == cells[times[0]].count(":")]
        where = f"line {reader.line_num}"
        if len(alike) < 2 or (separator != "\t" and (times, len(cells)) != ([0, 1], 3)):
            raise InputError(f"{where} is not a mark; {NEEDS}")
        # Whole numbers between the times and the label are ELAN's milliseconds.
        label = next((cell for cell in cells[times[-1] + 1 :] if not cell.isdigit()), cells[-1])
        yield "", _row(where, _seconds(cells[alike[0]], "s", where), _seconds(cells[alike[1]], "s", where), label)


def _seconds(cell: str, unit: str | None, where: str) -> float:
    text = cell.strip().replace(",", "" if re.fullmatch(r"\d+(,\d{3})+\.\d+", cell.strip()) else ".")
    if not (found := _TIME.fullmatch(text)):
        raise InputError(f"{where}: {cell[:40]!r} is not a time; write seconds, such as 12.5")
    hours, minutes, number = found.groups()
    if minutes:
        return 3600 * int(hours or 0) + 60 * int(minutes) + float(number)
    if unit not in SECONDS_PER_UNIT:
        raise InputError(f"{where}: the unit of {cell[:40]} is not stated; {NEEDS}")
    return float(number) * SECONDS_PER_UNIT[unit]


def _row(where: str, start: float, end: float, cell: str, regime: str | None = None) -> MarkRow:
    label = cell[1:] if cell[1:] and cell[0] == "'" and _needs_apostrophe(cell[1:]) else cell.strip()
    if end < start:
        raise InputError(f"{where} needs an end that is not before its start")
    if not label and regime is None:
        raise InputError(f"{where} has no label; name the mark, or remove it")
    return MarkRow(where, start, end, label, regime)


def _label_studio(text: str) -> list[tuple[str, MarkRow | None]]:
    """Reads Label Studio's exports: JSON, JSON-MIN and CSV. Its predictions and drafts are not marks."""
    found: list[tuple[str, MarkRow | None]] = []
    names = set()
    try:
        csv.field_size_limit(MAX_MARKS_BYTES)  # In a CSV, one cell holds all the marks of a recording.
        tasks = json.loads(text) if text.lstrip()[:1] in "[{" else list(csv.DictReader(io.StringIO(text)))
        for task in tasks if isinstance(tasks, list) else [tasks]:
            links = [link for link in task.get("data", task).values() if re.search(r"^\S.*\.[ct]sv$", str(link))]
            # An uploaded file's name gets eight hexadecimal digits before it.
            name = re.sub(r"^.*[/\\](?:[0-9a-f]{8}-)?|\0", "", unquote(links[0])) if links else ""
            for regions in _annotations(task):
                if name in names:
                    raise InputError(f"has several annotations of {name or 'its recording'}; keep one")
                names.add(name)
                found += [(name, None)] + [
                    (name, MarkRow(f"the mark at {each['start']}", each["start"], each["end"], label, is_stamp=True))
                    for each in regions
                    for label in filter(None, map(str.strip, each.get(_LABEL_STUDIO, ())))
                ]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"is not Label Studio's export of a time series ({error}); {NEEDS}") from error
    return found


def _annotations(task: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """Each annotation of one recording, as a list of its regions. Only the full JSON keeps several in one task."""
    if "annotations" in task:
        kept = [each for each in task["annotations"] if not each.get("was_cancelled")]
        return [[region.get("value", {}) for region in each["result"]] for each in kept]
    cells = [cell for cell in task.values() if _LABEL_STUDIO in str(cell)]
    regions = [region for cell in cells for region in (json.loads(cell) if isinstance(cell, str) else cell)]
    return [regions] if regions or task.get("annotation_id") else []

"""How a table is written: its separator, numbers, header and first row, found from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from tinymgm.reading.names import meaning
from tinymgm.reading.printed import CLOCK, Template, find_template
from tinymgm_codegen.errors import InputError

MAX_COLUMNS = 25_000
Kind = Literal["number", "date", "text", "empty"]

_SEPARATORS = ("\t", ";", ",", "|", " ")
_MARKS = ((".", ""), (",", ""), (".", ","), (",", "."))  # decimal, thousands
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{1,4}(?P<mark>[-/.]) ?\d{1,2}(?P=mark) ?\d{1,4}|\d{4}[-/]\d\d|\d\d?/\d{4}|\d{4}[- ]?q[1-4]|\d{4}年\d+月\d+日"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)?[- /]?)?{_MONTH}[- /]?(?:\d\d?(?:st|nd|rd|th)?,? )?\d{{2,4}}"
)
_HOUR = r"\d{1,2}:\d\d(?::\d\d)?(?:[.:]\d+|,\d{3})?(?: ?[ap]m)?(?: ?(?:z|utc|gmt))?(?: ?[-+]\d\d(?::?\d\d)?)?"
_DATE = re.compile(rf"(?:[a-z]{{3,9}},? )?(?:{_DAY})(?:(?:,? +|[t_]){_HOUR})?|{_HOUR}", re.IGNORECASE)
_MONITOR_STAMP = re.compile(rf"^\[?({CLOCK})(?:\]| ->| >) ?", re.MULTILINE)
# What must be there, what is replaced, and by what.
_CLEANING = (
    ("\x1b", re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]"), ""),
    ("\0", re.compile("\0+"), "\ufffd"),
    ("\ufeff", re.compile("\ufeff"), ""),
    ("−", re.compile(r"−(?=\d)"), "-"),
    ("\xa0", re.compile(r"(?<=\d)\xa0|\xa0(?=[-+]?\d)"), ""),
    ("\u202f", re.compile(r"(?<=\d)\u202f(?=\d)"), ""),
)


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of blanks
    decimal: str = "."
    thousands: str = ""
    stamped: bool = False  # by a serial monitor
    template: Template | None = None
    kinds: list[Kind] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # empty without a header
    first_row: int = 0  # lines before it are the banner and the header

    def tidy(self, text: str) -> str:
        """Line for line, with nothing left but cells and separators."""
        for sign, pattern, replacement in _CLEANING:
            if sign in text:
                text = pattern.sub(replacement, text)
        if self.template:
            return self.template.rewrite(text)
        if self.stamped:
            text = _MONITOR_STAMP.sub(rf"\1{self.separator}", text)
        return (text + "\n").replace(";\n", "\n")[:-1] if self.separator != ";" and ";" in text else text

    def cells(self, line: str) -> list[str]:
        if self.separator == " ":
            line = " ".join(line.split())
        try:
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        except csv.Error:
            return []
        return [cell.strip() for cell in cells]

    def kind(self, cell: str) -> Kind:
        if _number(self.decimal, self.thousands).fullmatch(cell):
            return "number"
        return "empty" if not cell else "date" if len(cell) < 60 and _DATE.fullmatch(cell) else "text"


@cache
def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:\{thousands}\d{{3}})+|" if thousands else ""
    return re.compile(rf"[-+]?(?:(?:{grouped}\d+)(?:\{decimal}\d*)?|\{decimal}\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def sniff(head: str, name: str) -> Dialect:
    if head[:4000].count("\0") > len(head[:4000]) // 50 and not re.search(r"\d[,;\t ]+-?\d.*\n.*\d\n", head):
        raise InputError(f"{name}: is not UTF-8 text; save it as CSV in UTF-8")
    lines = head.split("\n")
    sample = _sample(lines)
    if not sample:
        problem = "holds no rows of numbers" if head.strip() else "is empty"
        raise InputError(f"{name}: {problem}; a recording is a table such as time_s,x_mg,y_mg,z_mg")
    text = "\n".join(sample)
    if template := find_template(Dialect(";").tidy(text).split("\n")):
        dialect = Dialect("\t", template=template)
    elif re.match(r"[^\d,;\t\n]+\n", head) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in sample):
        dialect = Dialect(";", ",")  # one name, so one column
    else:
        dialect = _best_fit(text)
    rows = _usual_rows(dialect, text)
    if not rows:
        raise InputError(f"{name}: holds no columns of numbers; a recording is a table such as time_s,x_mg,y_mg,z_mg")
    if len(rows[0]) > MAX_COLUMNS:
        raise InputError(f"{name}: has more than {MAX_COLUMNS} columns; write one sample per row")
    if not dialect.thousands and not template and _groups_thousands(rows, dialect.decimal):
        dialect = replace(dialect, decimal="," if dialect.decimal == "." else ".", thousands=dialect.decimal)
    kinds = [_column_kind([dialect.kind(cell) for cell in column]) for column in zip(*rows, strict=True)]
    return _with_header(replace(dialect, kinds=kinds), lines, name)


def _sample(lines: list[str]) -> list[str]:
    """Lines from all over the head, so that neither a banner nor a quiet start decides."""
    candidates = [line for line in lines[:: len(lines) // 400 + 1] if re.search(r"\d", line)]
    candidates = [line for line in candidates if not line.startswith("#")]
    most = max(2, min(40, 8000 * len(candidates) // (sum(map(len, candidates)) + 1)))
    return candidates[:: -(len(candidates) // most + 1)]


def _best_fit(text: str) -> Dialect:
    """The first that leaves the most digits inside numbers and dates."""
    stamped = bool(_MONITOR_STAMP.search(text))
    best, best_digits = Dialect(","), 0
    for separator in _SEPARATORS:
        if separator != "," and separator not in text:
            continue
        rows = _split(Dialect(separator, stamped=stamped), text)
        for decimal, thousands in _MARKS if any("," in cell for row in rows for cell in row) else _MARKS[:1]:
            dialect = Dialect(separator, decimal, thousands, stamped)
            cells = "".join(cell for row in _usual(dialect, rows) for cell in row if dialect.kind(cell) != "text")
            if (digits := len(re.findall(r"\d", cells))) > best_digits:
                best, best_digits = dialect, digits
    return best


def _split(dialect: Dialect, text: str) -> list[list[str]]:
    return [dialect.cells(line) for line in dialect.tidy(text).split("\n")]


def _usual(dialect: Dialect, rows: list[list[str]]) -> list[list[str]]:
    rows = [row for row in rows if any(dialect.kind(cell) == "number" for cell in row)]
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    return [row for row in rows if len(row) == width]


def _usual_rows(dialect: Dialect, text: str) -> list[list[str]]:
    return _usual(dialect, _split(dialect, text))


def _groups_thousands(rows: list[list[str]], mark: str) -> bool:
    """Whether a column runs like 998 and 1,024, and no other number has the mark."""
    grouped = re.compile(rf"-?[1-9]\d?\{mark}\d{{3}}")
    marked = [cell for row in rows for cell in row if re.fullmatch(rf"[-+\d]*\{mark}[-+\deE]*", cell)]
    return all(map(grouped.fullmatch, marked)) and any(
        any(map(grouped.fullmatch, column)) and any(re.fullmatch(r"-?\d{3}", cell) for cell in column)
        for column in zip(*rows, strict=True)
    )


def _column_kind(kinds: list[Kind]) -> Kind:
    filled = Counter(kind for kind in kinds if kind != "empty")
    return max(filled, key=lambda kind: (filled[kind], kind == "number"), default="empty")


def _with_header(dialect: Dialect, lines: list[str], name: str) -> Dialect:
    """The header is the best line above the first row. A line of units under it is joined to it."""
    above: list[tuple[int, list[str]]] = []
    needed = [index for index, kind in enumerate(dialect.kinds) if kind in ("number", "date")]
    for number, line in enumerate(lines):
        cells = dialect.cells(dialect.tidy(line))
        filled = [index for index in needed if index < len(cells) and cells[index]]
        fitting = 2 * len(filled) > len(needed) and all(dialect.kind(cells[at]) == dialect.kinds[at] for at in filled)
        counts_columns = len(cells) > 1 and [cell for cell in cells if cell] == list(map(str, range(len(cells))))
        if fitting and len(cells) >= len(dialect.kinds) and not counts_columns and line[:1] != "#":
            break
        names = _header_cells(dialect, line)
        if any(names) and all(dialect.kind(cell) in ("text", "empty") for cell in names):
            above.append((number, names))
    else:
        raise InputError(f"{name}: none of its first rows is complete; fill in or remove the empty columns")
    if dialect.template and dialect.template.names:
        return replace(dialect, names=dialect.template.names, first_row=number)
    width = len(dialect.kinds)
    fits = [(at, names) for at, names in above if len(names) > needed[-1] and sum(map(bool, names)) >= len(needed) - 1]
    fits = [(at, names) for at, names in fits if any(re.search(r"[^\W\d]", cell) for cell in names)]
    fits = [(at, names) for at, names in fits if not any(names[width:]) or _known(names) > 1]
    if not fits:
        if any(_known(names) > 2 for _, names in above):
            raise InputError(f"{name}: the header has fewer names than the rows have values ({width}); name them all")
        return replace(dialect, first_row=number)
    at, names = max(fits, key=lambda fit: (_known(fit[1]), fit[0]))
    units = dict(above).get(at + 1, [])
    if len(units) == len(names) and all(len(unit) < 12 for unit in units) and units != names:
        names = [f"{cell} ({unit.strip('()[]')})" if unit else cell for cell, unit in zip(names, units, strict=True)]
    # Damaged rows right under the header are counted like any others.
    first_row = max(each for each, _ in above) + 1 if not dialect.template else number
    width = max(width, len(names))
    kinds: list[Kind] = [*dialect.kinds, *["empty"] * width]  # type: ignore[list-item]
    return replace(dialect, kinds=kinds[:width], names=(names + [""] * width)[:width], first_row=first_row)


def _header_cells(dialect: Dialect, line: str) -> list[str]:
    line = re.sub(r"^\s*(#|//|%)+ *", "", line[:100_000])
    if dialect.template:
        return [cell.strip() for cell in re.split(r"[,;\t]", line)]
    if dialect.separator == " ":
        line = re.sub(r"(?<=\w) (?=[(\[])", "", line)
    cells = dialect.cells(dialect.tidy(line))
    if len(cells) == 1 and len(dialect.kinds) > 1:
        cells = re.split(r"\s*[,;\t]\s*", cells[0])
    return ["time", *cells[1:]] if dialect.stamped and cells and dialect.kind(cells[0]) == "date" else cells


def _known(names: list[str]) -> int:
    return sum(meaning(name).role != "value" or meaning(name).axis is not None for name in names[:200])

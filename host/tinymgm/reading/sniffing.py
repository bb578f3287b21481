"""Finds a table's dialect (its separator, decimal mark, header and so on) from its first lines."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from tinymgm.reading.dialect import COMMENT, MONITOR_STAMP, Dialect, Kind
from tinymgm.reading.header import with_header
from tinymgm.reading.printed import find_template
from tinymgm.signals.names import meaning
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_COLUMNS

_SEPARATORS = ("\t", ";", ",", "|", " ")
# The pairs of a decimal mark and a thousands mark that are tried.
_MARKS = ((".", ""), (",", ""), (".", ","), (",", "."))


def sniff(head: str, name: str) -> Dialect:
    lines = head.split("\n")
    sample = _sample(lines)
    if not sample:
        problem = "holds no rows of numbers" if head.strip() else "is empty"
        raise InputError(f"{name}: {problem}; a recording is a table such as time_s,x_mg,y_mg,z_mg")
    text = "\n".join(sample)
    template = find_template(Dialect(";").tidy(text).split("\n"))
    # Under a header with only one name, 1,5 is a number with a decimal comma, not two columns.
    lone = re.match(r"[^\d,;\t\n]+\n", head) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in sample)
    plain = Dialect(";", ",") if lone else _best_fit(text)
    if not template:
        return _with_columns(plain, text, lines, name)
    # A plain table with a cell such as speed=3 can look like a program's output (x=1, y=2), so try it as a table first.
    with suppress(InputError):
        plain = _with_columns(plain, text, lines, name)
        columns = zip(plain.names, plain.kinds, strict=False)
        if sum(kind == "number" and meaning(title).axis is not None for title, kind in columns) >= 3:
            return plain
    return _with_columns(Dialect("\t", template=template), text, lines, name)


def _with_columns(dialect: Dialect, text: str, lines: list[str], name: str) -> Dialect:
    rows = _usual_rows(dialect, text)
    if not rows:
        raise InputError(f"{name}: holds no columns of numbers; a recording is a table such as time_s,x_mg,y_mg,z_mg")
    if len(rows[0]) > MAX_COLUMNS:
        raise InputError(f"{name}: has more than {MAX_COLUMNS} columns; write one sample per row")
    if not dialect.thousands and not dialect.template and _groups_thousands(rows, dialect.decimal):
        dialect = replace(dialect, decimal="," if dialect.decimal == "." else ".", thousands=dialect.decimal)
    kinds = [_column_kind([dialect.kind(cell) for cell in column]) for column in zip(*rows, strict=True)]
    return with_header(replace(dialect, kinds=kinds), lines, name)


def _sample(lines: list[str]) -> list[str]:
    """Up to 40 lines with digits, picked from all over `lines`.

    The first lines alone could mislead: they may be a title, or zeros that do not show the decimal mark.
    """
    candidates = [line for line in lines[:: len(lines) // 400 + 1] if re.search(r"\d", line)]
    candidates = [line for line in candidates if not COMMENT.match(line)] or candidates[1:]
    most = max(2, min(40, 8000 * len(candidates) // (sum(map(len, candidates)) + 1)))
    return candidates[:: -(len(candidates) // most + 1)]


def _best_fit(text: str) -> Dialect:
    """The separator and decimal mark that put the most digits into valid numbers and dates. The first wins a tie."""
    stamped = bool(MONITOR_STAMP.search(text))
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
    """Whether `mark` groups thousands: a column mixes numbers like 998 and 1,024, and no number uses it otherwise."""
    grouped = re.compile(rf"-?[1-9]\d?\{mark}\d{{3}}")
    marked = [cell for row in rows for cell in row if re.fullmatch(rf"[-+\d]*\{mark}[-+\deE]*", cell)]
    return all(map(grouped.fullmatch, marked)) and any(
        any(map(grouped.fullmatch, column)) and any(re.fullmatch(r"-?\d{3}", cell) for cell in column)
        for column in zip(*rows, strict=True)
    )


def _column_kind(kinds: list[Kind]) -> Kind:
    filled = Counter(kind for kind in kinds if kind != "empty")
    return max(filled, key=lambda kind: (filled[kind], kind == "number"), default="empty")

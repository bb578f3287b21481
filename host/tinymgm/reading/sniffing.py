"""Finds a table's dialect (its separator, decimal mark, header and so on) from its first lines."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from tinymgm.reading.dialect import COMMENT, MONITOR_STAMP, Dialect, Kind
from tinymgm.reading.formats import START_AND_RATE
from tinymgm.reading.printed import find_template
from tinymgm.signals.names import meaning
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_COLUMNS

_SEPARATORS = ("\t", ";", ",", "|", " ")
# The pairs of a decimal mark and a thousands mark that are tried.
_MARKS = ((".", ""), (",", ""), (".", ","), (",", "."))
_THREE_NUMBERS = re.compile(r".*?\d[,;|\s]\D*\d[\d.]*[,;|\s]\D*\d")


def sniff(head: str) -> Dialect:
    lines = head.split("\n")
    sample = _sample(lines)
    if not sample:
        problem = "holds no rows of numbers" if head.strip() else "is empty"
        raise InputError(f"{problem}; a recording is a table such as time_s,x_mg,y_mg,z_mg")
    text = "\n".join(sample)
    template = find_template(Dialect(";").tidy(text).split("\n"))
    # Under a header with only one name, 1,5 is a number with a decimal comma, not two columns.
    lone = re.match(r"[^\d,;\t\n]+\n", head) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in sample)
    plain = Dialect(";", ",") if lone else _best_fit(text)
    if not template:
        return _with_columns(plain, text, lines)
    # A plain table with a cell such as speed=3 can look like a program's output (x=1, y=2), so try it as a table first.
    with suppress(InputError):
        plain = _with_columns(plain, text, lines)
        columns = zip(plain.names, plain.kinds, strict=False)
        if sum(kind == "number" and meaning(title).axis is not None for title, kind in columns) >= 3:
            return plain
    return _with_columns(Dialect("\t", template=template), text, lines)


def _with_columns(dialect: Dialect, text: str, lines: list[str]) -> Dialect:
    rows = _usual(dialect, _split(dialect, text))
    if not rows:
        raise InputError("holds no columns of numbers; a recording is a table such as time_s,x_mg,y_mg,z_mg")
    if len(rows[0]) > MAX_COLUMNS:
        raise InputError(f"has more than {MAX_COLUMNS} columns; write one sample per row")
    if not dialect.thousands and not dialect.template and _groups_thousands(rows, dialect.decimal):
        dialect = replace(dialect, decimal="," if dialect.decimal == "." else ".", thousands=dialect.decimal)
    kinds = [_column_kind([dialect.kind(cell) for cell in column]) for column in zip(*rows, strict=True)]
    return _with_header(replace(dialect, kinds=kinds), lines)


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


def _with_header(dialect: Dialect, lines: list[str]) -> Dialect:
    """Adds where the rows begin, and which of the lines above them names the columns."""
    if re.match(START_AND_RATE, "\n".join(line[:200] for line in lines[:2])):
        return replace(dialect, first_row=2)
    start = next((number for number, line in enumerate(lines) if _is_row(dialect, line)), None)
    if start is None:
        raise InputError("none of its first rows is complete; fill in or remove the empty columns")
    above = {at: cells for at in range(start) if _is_text(dialect, cells := _header_cells(dialect, lines[at]))}
    # Damaged rows just above the first good one belong to the table, so that they are reported and not passed over.
    while start and _THREE_NUMBERS.match(line := lines[start - 1][:200]):
        if COMMENT.match(line) or _counts_columns(dialect.cells(lines[start - 1])):
            break
        start -= 1
    if dialect.template and dialect.template.names:
        return replace(dialect, names=dialect.template.names, first_row=start)
    names = _best_names(dialect, above)
    if not names:
        if any(_known(cells) > 2 for cells in above.values()):
            raise InputError("the header has fewer names than the rows have values; name every column")
        return replace(dialect, first_row=start)
    unfilled: list[Kind] = ["empty"] * (len(names) - len(dialect.kinds))
    names += [""] * (len(dialect.kinds) - len(names))
    return replace(dialect, kinds=dialect.kinds + unfilled, names=names, first_row=max(above) + 1)


def _needed(dialect: Dialect) -> list[int]:
    return [index for index, kind in enumerate(dialect.kinds) if kind in ("number", "date")]


def _is_row(dialect: Dialect, line: str) -> bool:
    cells = dialect.cells(dialect.tidy(line))
    if len(cells) < len(dialect.kinds) or COMMENT.match(line) or _counts_columns(cells):
        return False
    needed = _needed(dialect)
    filled = [index for index in needed if cells[index]]
    return 2 * len(filled) > len(needed) and all(dialect.kind(cells[at]) == dialect.kinds[at] for at in filled)


def _counts_columns(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2, ...: the header that pandas writes for unnamed columns, not a row of data.

    An empty cell comes first if pandas wrote its index too.
    """
    cells = cells[1:] if cells[:1] == [""] else cells
    return len(cells) > 1 and cells == list(map(str, range(len(cells))))


def _is_text(dialect: Dialect, cells: list[str]) -> bool:
    has_letters = re.search(r"[^\W\d]", "".join(cells))
    return bool(has_letters) and all(dialect.kind(cell) in ("text", "empty") for cell in cells)


def _best_names(dialect: Dialect, above: dict[int, list[str]]) -> list[str]:
    """The columns' names, or [] if none of the lines `above` the rows is wide enough to be the header.

    The line with most recognised names, such as time or x, wins. Units on the line under it are added to the names.
    """
    needed = _needed(dialect)
    fitting = [
        number
        for number, cells in above.items()
        if len(cells) > needed[-1] and sum(map(bool, cells)) >= len(needed) - 1
        if not any(cells[len(dialect.kinds) :]) or _known(cells) > 1
    ]
    if not fitting:
        return []
    best = max(fitting, key=lambda number: (_known(above[number]), number))
    names, units = above[best], above.get(best + 1, [])
    if len(units) != len(names) or any(len(unit) > 11 for unit in units):
        return names
    return [f"{cell} ({unit.strip('()[]')})" if unit else cell for cell, unit in zip(names, units, strict=True)]


def _header_cells(dialect: Dialect, line: str) -> list[str]:
    line = re.sub(r"^\s*(#|//|%)+ *((columns?|fields|format): *)?", "", line[:100_000], flags=re.IGNORECASE)
    if dialect.template:
        return [cell.strip() for cell in re.split(r"[,;\t]", line)]
    if dialect.separator == " ":
        line = re.sub(r"(?<=\w) (?=[(\[])", "", line)
    cells = dialect.cells(dialect.tidy(line))
    if sum(map(bool, cells)) == 1 < len(dialect.kinds):
        # A header that was typed by hand may be punctuated unlike the rows.
        text = "".join(cells)
        cells = re.split(r"\s*[,;|\t]\s*", text)
        if len(cells) == 1 and _known(spaced := re.split(r"\s+(?![(\[])", text)) > 2:
            cells = spaced
    elif dialect.separator == " " and re.search("[,;|]", line):
        cells = re.split(r"\s*[,;|]\s*", line.strip())
    return ["time", *cells[1:]] if dialect.stamped and cells and dialect.kind(cells[0]) == "date" else cells


def _known(names: list[str]) -> int:
    return sum(meaning(name).role != "value" or meaning(name).axis is not None for name in names[:200])

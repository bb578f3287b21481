"""Where a table's rows begin, and which of the lines above them names its columns."""

import re
from dataclasses import replace

from tinymgm.reading.dialect import COMMENT, Dialect, Kind
from tinymgm.reading.formats import START_AND_RATE
from tinymgm.signals.names import meaning
from tinymgm_codegen.errors import InputError

_THREE_NUMBERS = re.compile(r"[^#]*?\d[,;|\s]\D*\d[\d.]*[,;|\s]\D*\d")


def with_header(dialect: Dialect, lines: list[str], name: str) -> Dialect:
    if re.match(START_AND_RATE, "\n".join(line[:200] for line in lines[:2])):
        return replace(dialect, first_row=2)
    start = next((number for number, line in enumerate(lines) if _is_row(dialect, line)), None)
    if start is None:
        raise InputError(f"{name}: none of its first rows is complete; fill in or remove the empty columns")
    above = {
        number: cells for number in range(start) if _is_text(dialect, cells := _header_cells(dialect, lines[number]))
    }
    # Damaged rows just above the first good one belong to the table, so that they are reported and not passed over.
    while start and _is_damaged_row(dialect, lines[start - 1]):
        start -= 1
    if dialect.template and dialect.template.names:
        return replace(dialect, names=dialect.template.names, first_row=start)
    names = _best_names(dialect, above)
    if not names:
        if any(_known(cells) > 2 for cells in above.values()):
            raise InputError(f"{name}: the header has fewer names than the rows have values; name every column")
        return replace(dialect, first_row=start)
    unfilled: list[Kind] = ["empty"] * (len(names) - len(dialect.kinds))
    names += [""] * (len(dialect.kinds) - len(names))
    return replace(dialect, kinds=dialect.kinds + unfilled, names=names, first_row=max(above) + 1)


def _is_damaged_row(dialect: Dialect, line: str) -> bool:
    return (
        bool(_THREE_NUMBERS.match(line[:200])) and not COMMENT.match(line) and not _counts_columns(dialect.cells(line))
    )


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

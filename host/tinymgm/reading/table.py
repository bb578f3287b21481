"""Reads a table of text in blocks of rows, and keeps each row's line number for messages."""

import io
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TextIO

import numpy as np
import pandas as pd

from tinymgm.reading.dialect import COMMENT, Dialect, Kind
from tinymgm.reading.formats import Format, format_of
from tinymgm.reading.sniffing import sniff
from tinymgm.reading.sources import abridged
from tinymgm.signals.names import Meaning, meaning, words
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_FILE_BYTES, MAX_LABEL_BYTES, MAX_LINE_BYTES

HEAD_CHARACTERS = 2**19  # The size of the first block, the head, from which a file's layout is inferred.
BLOCK_CHARACTERS = MAX_LINE_BYTES
_MOST_CELLS = 2**23  # The limit on one block's rows times its columns, since short lines are padded to the full width.
_NAMING_ROLES = ("label", "subject", "take", "sensor")
# A quoted cell of text with a line break in it. Its breaks become _INNER_BREAK, so that each row stays one line.
_BROKEN_CELL = re.compile(r'"(?<![^,;|\t\n]")(?=(?:[^"\n]|"")*+\n)(?:[^"]|""){1,100}+"(?![^,;|\t\n])')
_INNER_BREAK = "\x1f"


@dataclass
class Rows:
    """One block of a table. It has a row for each line, blank and damaged ones included."""

    # The cells. An extra last column is empty except in lines with too many cells, or that the file's end cuts off.
    frame: pd.DataFrame
    first_line: int
    text: str
    dialect: Dialect

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def misshapen(self, last_column: int) -> np.ndarray:
        """Which lines have too many cells, or too few to reach `last_column`, as when a line has lost its start."""
        short = self.frame[last_column].isna().to_numpy(copy=True)
        if (separator := self.dialect.separator) != " ":
            short[short] = [self.lines[index].count(separator) < last_column for index in np.flatnonzero(short)]
        return short | self.frame.iloc[:, -1].notna().to_numpy()

    def only_other_cells(self, columns: list[int], time_column: int) -> np.ndarray:
        """Finds rows that another sensor wrote: `columns` are all empty there, but some other number is filled in."""
        numbers = [index for index, kind in enumerate(self.dialect.kinds) if kind == "number" and index != time_column]
        return self.frame[columns].isna().all(axis=1).to_numpy() & self.frame[numbers].notna().any(axis=1).to_numpy()

    def numbers(self, columns: list[int]) -> np.ndarray:
        """The cells of `columns` as floats, with NaN wherever a cell is not a number below 1e30 in size."""
        values = np.column_stack([self._numbers(self.frame[column]) for column in columns])
        values[~(np.abs(values) < 1e30)] = np.nan
        return values

    def _numbers(self, cells: pd.Series) -> np.ndarray:
        if cells.dtype.kind not in "iuf":
            cells = cells.astype(str).str.strip()
            if self.dialect.thousands:
                cells = cells.str.replace(self.dialect.thousands, "", regex=False)
            cells = pd.to_numeric(cells.str.replace(self.dialect.decimal, ".", regex=False), errors="coerce")
        return cells.to_numpy(float)

    def texts(self, column: int) -> np.ndarray:
        """A column's cells as strings, with "" for an empty cell."""
        codes, distinct = pd.factorize(np.asarray(self.frame[column], object))
        texts = (unicodedata.normalize("NFC", str(cell).strip()).replace(_INNER_BREAK, "\n") for cell in distinct)
        return np.array([*texts, ""], object)[codes]


def checked_label(label: str) -> str:
    if re.search(r"[\x80-\x9f\ud800-\udfff\ufffd]", label):  # Text in an encoding that is not read comes out as these.
        raise InputError(f"the name {label[:40]!r} is not UTF-8 text; save the file as CSV in UTF-8")
    if len(label.encode(errors="replace")) > MAX_LABEL_BYTES:
        raise InputError(f"the name {label[:40]!r}... is longer than {MAX_LABEL_BYTES} bytes")
    return label


class TextTable:
    """An open table. Its first block, the head, is read on opening, and the layout is inferred from the head alone.

    Whatever reads the table adds to `notes` what it inferred, and leaves it to `open_table` to name the file in errors.
    """

    def __init__(
        self, stream: TextIO, format: Format | None, label_column: str | None, on_read: Callable[[int], None] | None
    ) -> None:
        """`on_read` is told how many characters each read takes from the stream."""
        self._on_read = on_read
        self._stream = stream
        self._damaged_lines = array("q")
        self._example = ""
        self._characters = 0
        head = self._read(HEAD_CHARACTERS)
        self.goes_on = len(head) >= HEAD_CHARACTERS
        guessed = not (head.isascii() or (stream.encoding or "utf").lower().startswith("utf"))
        self.notes = ["took the text for Windows-1252; if names look wrong, save it as UTF-8"] if guessed else []
        self.dialect = sniff(head)
        *above, body = head.split("\n", self.dialect.first_row)
        self.kinds = self.dialect.kinds
        self.banner = "\n".join(above)
        self.format = format or format_of(self.banner, self.dialect.names, self.kinds)
        self.names = self.dialect.names or list(self.format.names)
        self.names += [""] * (len(self.kinds) - len(self.names)) if self.names else []
        self.meanings = [meaning(name) for name in self.names or [""] * len(self.kinds)]
        # A file without that column may be labelled in another way, so that one folder can hold both kinds.
        if label_column and (chosen := self.column_named(label_column)) is not None:
            self.meanings = [Meaning("other") if each.role == "label" else each for each in self.meanings]
            self.meanings[chosen] = Meaning("label")
        elif label_column:
            self.notes.append(f"has no column {label_column}, so --label-column is not used")
        self.head = self._parse(body, len(above) + 1)

    def column_named(self, name: str) -> int | None:
        """Finds a column by its name, with or without its unit, or by its number from 1."""
        for spell in (str, words, lambda text: words(re.sub(r"[(\[].*", "", text))):
            if spell(name) in (spelled := list(map(spell, self.names))):
                return spelled.index(spell(name))
        return int(name) - 1 if re.fullmatch(r"[0-9]{1,5}", name) and 1 <= int(name) <= len(self.kinds) else None

    def columns(self, *roles: str, kind: Kind | None = None) -> list[int]:
        """The columns whose names give them one of these roles, and whose cells are of this kind."""
        return [at for at, each in enumerate(self.meanings) if each.role in roles and kind in (None, self.kinds[at])]

    def title(self, *columns: int) -> str:
        return ", ".join((self.names and self.names[column]) or f"column {column + 1}" for column in columns)

    def blocks(self) -> Iterator[Rows]:
        """The head and the blocks after it. A table can be gone through only once."""
        yield (rows := self.head)
        while text := self._read(BLOCK_CHARACTERS):
            yield (rows := self._parse(text, rows.first_line + len(rows), before=rows.text[-2000:]))

    def skip(self, rows: Rows, unusable: np.ndarray) -> np.ndarray:
        """Returns the indices of the `unusable` rows that are blank lines or repeated headers.

        The other unusable rows, except comments, are counted as damaged, for `damage_notes`.
        """
        dividers = []
        for index in np.flatnonzero(unusable).tolist():
            line = rows.lines[index]
            content = self.dialect.cells(line)[self.dialect.stamped :] if line else []
            if COMMENT.match(line):
                continue
            if not re.search(r"[\w?]", "".join(content)) or content == self.dialect.names[self.dialect.stamped :]:
                dividers.append(index)
            else:
                self._damaged_lines.append(rows.first_line + index)
                self._example = self._example or line[:60]
        return np.array(dividers, int)

    def damage_notes(self, usable: int, tolerated: float = 0.2) -> list[str]:
        """A note on the damaged rows so far, if any. Raises an error if there are too many, or if there are no rows.

        `usable` is the number of good rows. Too many is more than `usable`, or more than 5 + `tolerated` * `usable`.
        """
        damaged = len(self._damaged_lines)
        lines = f"line{'s' * (damaged > 1)} {abridged(self._damaged_lines)}"
        if not usable and not damaged:
            raise InputError("holds no samples")
        if damaged > min(usable, 5 + tolerated * usable):
            raise InputError(
                f"too many rows have missing or extra cells, or text for a number ({lines}, "
                f"such as {self._example!r}); mend them, or choose other columns with --channels"
            )
        return [f"skipped {damaged} damaged ({lines}), such as {self._example!r}"] if damaged else []

    def _read(self, characters: int) -> str:
        text = self._stream.read(characters)
        if len(text) == characters:
            text += self._stream.readline(MAX_LINE_BYTES + 1)
            if len(text) - text.rfind("\n", 0, -1) > MAX_LINE_BYTES + 2:
                raise InputError(f"has a line of more than {MAX_LINE_BYTES} bytes; it is not a table")
            for _ in range(3):  # A block must not end within a cell.
                text += self._stream.readline(MAX_LINE_BYTES) if '"' in text and text.count('"') % 2 else ""
        self._characters += len(text)
        if self._characters > MAX_FILE_BYTES:  # A .gz file's size on disk does not show how large it unpacks.
            raise InputError(f"unpacks to more than {MAX_FILE_BYTES >> 30} GiB; split it")
        if self._on_read:
            self._on_read(len(text))
        return _BROKEN_CELL.sub(lambda cell: cell[0].replace("\n", _INNER_BREAK), text)

    def _parse(self, text: str, first_line: int, before: str = "") -> Rows:
        text = self.dialect.tidy(text)
        cut = not text.endswith("\n") and self._cut_off(before + text[-2000:])
        text = text.removesuffix("\n")
        count = text.count("\n") + 1
        if count * len(self.kinds) > _MOST_CELLS:
            raise InputError(f"most lines after line {first_line} are far too short; remove them")
        frame = self._frame(text)
        if frame is None or len(frame) != count:  # A quote that is never closed has joined several lines.
            frame = self._frame("\n".join(map(self._requoted, text.split("\n"))))
        if frame is None or len(frame) != count:
            raise InputError(f"cannot be split into rows after line {first_line}; check its quotes")
        if cut:
            frame.loc[count - 1, len(self.kinds)] = "cut"
        return Rows(frame, first_line, text, self.dialect)

    def _requoted(self, line: str) -> str:
        cells = ['"' + cell.replace('"', '""') + '"' for cell in self.dialect.cells(line)]
        return self.dialect.separator.join(cells) if '"' in line else line

    def _cut_off(self, ending: str) -> bool:
        """Whether the file's last cell is cut short: it has fewer decimals or letters than the cells above it."""
        *above, last = ((self.dialect.cells(line) or [""])[-1] for line in ending.split("\n")[1:][-20:] or [""])
        if len(above) < 8:
            return False
        if self.dialect.kind(above[-1]) == "text":
            return bool(last) and above[-1] != last and above[-1].startswith(last)
        decimals = {len(cell.partition(self.dialect.decimal)[2]) for cell in above}
        return len(decimals) == 1 and len(last.partition(self.dialect.decimal)[2]) < decimals.pop()

    def _frame(self, text: str) -> pd.DataFrame | None:
        dialect, width = self.dialect, len(self.kinds)
        texts = [at for at, kind in enumerate(self.kinds) if kind in ("text", "date")] + self.columns(*_NAMING_ROLES)
        header = dialect.separator.join("c" * (width + 1))
        try:
            return pd.read_csv(
                io.BytesIO(f"{header}\n{text}\n".encode()),
                sep=r"\s+" if dialect.separator == " " else dialect.separator,
                decimal=dialect.decimal,
                thousands=dialect.thousands or None,
                header=0,
                names=range(width + 1),
                usecols=range(width + 1),
                index_col=False,
                dtype=dict.fromkeys([*texts, width], object),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except (pd.errors.ParserError, OverflowError):
            return None

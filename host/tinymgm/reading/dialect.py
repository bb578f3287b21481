"""How a table is written: its separator, numbers, header and first row."""

import csv
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from tinymgm.reading.printed import STAMP, Template

Kind = Literal["number", "date", "text", "empty"]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{1,4}(?P<mark>[-/.]) ?\d{1,2}(?P=mark) ?\d{1,4}|\d{4}[-/]\d\d|\d\d?/\d{4}|\d{4}[- ]?q[1-4]|\d{4}年\d+月\d+日"
    r"|\d{8}(?=[ t_]\d\d:)"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)?[- /]?)?{_MONTH}[- /]?(?:\d\d?(?:st|nd|rd|th)?,? )?\d{{2,4}}"
)
_HOUR = r"\d{1,2}:\d\d(?::\d\d)?(?:[.:]\d+|,\d{3})?(?: ?[ap]m)?(?: ?(?:z|utc|gmt))?(?: ?[-+]\d\d(?::?\d\d)?)?"
_DATE = re.compile(rf"(?:[a-z]{{3,9}},? )?(?:{_DAY})(?:(?:,? +|[t_]){_HOUR})?|(?:\d+ days?,? )?{_HOUR}", re.IGNORECASE)
MONITOR_STAMP = re.compile(rf"^\[?({STAMP})(?:\]| ->| >) ?", re.MULTILINE)
# Matches a comment line, which a spreadsheet may have put in quotes. Errors such as #N/A and #DIV/0! do not match.
COMMENT = re.compile(r'^[ \t]*"?(?:#(?![A-Z/]+[!?0A])|//|%).*', re.MULTILINE)
# Replacements that remove stray characters, as (character, pattern, replacement). For speed, a pattern is tried only
# if the text holds its character.
_CLEANING = (
    ("\x1b", re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]"), ""),
    ("\0", re.compile(r"(?<=[^\W\d])\0+(?=[,;\t\n])"), ""),  # Fixed-width exports pad text cells with NULs.
    ("\0", re.compile("\0+"), "\ufffd"),
    ("\ufeff", re.compile("\ufeff"), ""),
    ("−", re.compile(r"−(?=\d)"), "-"),
    ("\xa0", re.compile(r"(?<=\d)\xa0|\xa0(?=[-+]?\d)"), ""),
    ("\u202f", re.compile(r"(?<=\d)\u202f(?=\d)"), ""),
)


def cleaned(text: str) -> str:
    for sign, pattern, replacement in _CLEANING:
        if sign in text:
            text = pattern.sub(replacement, text)
    return text


@dataclass(frozen=True)
class Dialect:
    separator: str  # the character between cells; a space stands for any run of blanks
    decimal: str = "."
    thousands: str = ""
    stamped: bool = False  # whether a serial monitor has put its own time before each line
    template: Template | None = None
    kinds: list[Kind] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the columns' names; empty if there is no header
    first_row: int = 0  # the first row's line, counted from 0; the header and any other text lie above it

    def tidy(self, text: str) -> str:
        """The same lines, with nothing left in them but cells and separators."""
        text = cleaned(text)
        # Comments are cut down to "#", so that a row which is commented out is not read. That is not done if the first
        # column holds text, since a label there may start like a comment.
        if self.kinds[:1] not in ([], ["text"]) and any(mark in text for mark in ("#", "//", "%")):
            text = COMMENT.sub("#", text)
        if self.template:
            return self.template.rewrite(text)
        if self.stamped:
            text = MONITOR_STAMP.sub(rf"\1{self.separator}", text)
        if ";" not in text:
            return text
        # Drop the semicolon with which some loggers end each line, even if a spreadsheet has put it in the last cell.
        text = (text + "\n").replace(';"\n', '"\n').replace(";,\n", ",\n")
        return (text if self.separator == ";" else text.replace(";\n", "\n"))[:-1]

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

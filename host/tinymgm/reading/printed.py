"""Rewrites lines as programs print them, such as `x:1, y:2` or `(1, 2)`, as rows of a table.

A template is the text around the numbers, which is the same on every line.
"""

import re
from collections import Counter
from dataclasses import dataclass

STAMP = r"(?:\d{4}-\d\d-\d\d[ T])?\d{1,2}:\d\d:\d\d(?:[.,:]\d+)?"
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_VALUE = rf"({STAMP}|{_NUMBER})"
_VALUES = re.compile(rf"(?<![\w^.]){_VALUE}")
_SIGNS = re.compile(
    r"""[^\W\d]["']?\s?[:=]\s*[-+]?\d|[(\[]\s*[-+]?\d[\d.]*,"""
    r"|\d ?(m?g|m/s\S*)[,;\s]+[-+]?\d|\d[,\s]+[XYZxyz][,\s]+[-+]?\d"
)
_NAMING = re.compile(r"""\b(label|class|activity|gesture|subject)["']?\s*[:=]\s*["']?([^,;"'}\t]*)["']?""", re.I)
_OTHER_SENSOR = re.compile(r"(?!.*acc)\W*(gyr|rotation|mag|temp)", re.IGNORECASE)
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Template:
    pattern: re.Pattern[str]
    names: list[str]  # the values' names, such as x in x:1; empty unless every value has a name

    def rewrite(self, text: str) -> str:
        """Turns each line into a row of tab-separated values.

        In a line that does not fit the template, digits become "?", so that it is later reported as a damaged row.
        """
        return "\n".join(map(self._row, text.split("\n")))

    def _row(self, line: str) -> str:
        if found := self.pattern.fullmatch(_NAMING.sub("", line).strip()):
            return "\t".join([*found.groups(), *(value for _, value in _NAMING.findall(line))])
        return "#" if _OTHER_SENSOR.match(line) else re.sub(r'[\d"\t]', "?", line)


def find_template(lines: list[str]) -> Template | None:
    """The template that fits most of the lines, or None if the lines are plain rows of a table."""
    if 2 * sum(len(line) < _LONGEST_LINE and bool(_SIGNS.search(line)) for line in lines) <= len(lines):
        return None
    lines = [line for line in lines if len(line) < _LONGEST_LINE]
    pieces = [_VALUES.split(_NAMING.sub("", line).strip()) for line in lines]
    wordings = [tuple("".join(text.split()) for text in each[::2]) for each in pieces]
    counts = Counter(wording for wording in wordings if len(wording) > 1 and not _OTHER_SENSOR.match(wording[0]))
    if not counts:
        return None
    usual = wordings.index(counts.most_common(1)[0][0])
    example = pieces[usual]
    texts = [r"\s*".join(["", *map(re.escape, text.split()), ""]) if text.strip() else r"\s+" for text in example[::2]]
    texts[0], texts[-1] = ("" if text == r"\s+" else text for text in (texts[0], texts[-1]))
    names = [_name(before, value) for before, value in zip(example[:-1:2], example[1::2], strict=True)]
    names += [key for key, _ in _NAMING.findall(lines[usual])]
    return Template(re.compile(_VALUE.join(texts)), names if all(names) else [])


def _name(before: str, value: str) -> str:
    found = re.search(r"""(\w+(?: ?\(.*\))?)(?:["']?\s*[:=]|(?<=\b[XYZxyz]),?)[\s"]*$""", before)
    return found[1] if found else "time" if ":" in value else ""

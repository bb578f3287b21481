"""What is known about particular tools' files, beyond what their headers say. To add a tool, list it in FORMATS."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Format:
    tool: str = ""
    # A file is this tool's if three patterns all match: `banner` in the lines above its rows, `header` in its columns'
    # names joined by commas, and `kinds` in a letter for each column (n for number, t text, d date, e empty).
    banner: str = ""
    header: str = ""
    kinds: str = ""
    # What is known about a file that matches.
    names: tuple[str, ...] = ()  # the columns' names, if the tool writes no header
    unit: str | None = None
    counts_per_g: float | None = None
    gyroscope_unit: str | None = None
    time_unit: str | None = None
    rate: str | None = None  # a pattern whose group "hz" captures the sample rate from the lines above the rows
    # the tool's intended rate, if its files do not say; --rate overrides it
    nominal_rate_hz: float | None = None
    gravity_apart: bool = False  # whether the tool may save acceleration without gravity, and gravity in another file
    holds_values: bool = False  # whether the tool repeats the last acceleration whenever another sensor reports
    unbroken: bool = False  # whether a recording carries on past blank lines, which would otherwise end it
    refusal: str | None = None


@dataclass(frozen=True)
class Document:
    """A file such as JSON or a spreadsheet, rewritten as CSV. The header gives any units, as in time_ms or x (m/s2)."""

    csv: str
    format: Format | None = None  # what else is known about the tool, such as its usual rate

    @classmethod
    def of(cls, frame: pd.DataFrame, header: bool = True, format: Format | None = None) -> "Document":
        return cls(frame.to_csv(index=False, header=header, lineterminator="\n"), format)

    @classmethod
    def of_takes(
        cls, takes: list[pd.DataFrame], labels: Sequence[Any] = (), format: Format | None = None
    ) -> "Document":
        frame = pd.concat(takes, keys=range(len(takes)))
        frame = frame.rename(columns=lambda name: f"channel{name + 1}" if isinstance(name, int) else name)
        numbers = frame.index.get_level_values(0)
        if any(labels):
            frame["label"] = pd.Series(labels, dtype=object).to_numpy()[numbers]
        return cls.of(frame.assign(recording=numbers), format=format)


# Matches Empatica's header, which looks like two rows: the start time in every column, then the rate in every column.
START_AND_RATE = (
    r"""^\W*(?P<start>[12]\d{9}|\d{4}-\d\d-\d\d[ T][\d:]{8})(?:[.,]\d+)?(?:\W+(?P=start)(?:[.,]\d+)?)*[^\w\n]*\n"""
    r"""\W*(?P<hz>[1-9]\d{0,3})(?:[.,]0+)?(?:[^\w\n]+(?P=hz)(?:[.,]0+)?)*[^\w\n]*$"""
)
FORMATS = (
    Format("ActiGraph", banner=r"ActiGraph.* at \d+ Hz", unit="g", rate=r" at (?P<hz>\d+) Hz", unbroken=True),
    Format(
        "ActiGraph",
        banner=r"Created By ActiGraph",
        refusal="holds activity counts, not acceleration; export the raw data from ActiLife",
    ),
    Format("GRT", banner=r"^GRT_", refusal="is in GRT's own format, which is not read; save its samples as CSV"),
    Format("Physics Toolbox", header=r"(?i)\bg[ _-]?F[ _-]?x\b", unit="g", gyroscope_unit="rad/s", holds_values=True),
    Format("Sensor Logger", header=r"(?i)\bseconds_elapsed,z,y,x\b", unit="m/s2", gravity_apart=True),
    Format("Sensor Logger", header=r"(?=.*\bseconds_elapsed\b).*\brotationRateX\b", unit="g", gyroscope_unit="rad/s"),
    Format("Empatica E4", banner=START_AND_RATE, kinds="^nnne*$", counts_per_g=64, rate=START_AND_RATE),
    Format("Arduino", header=r"^aX,aY,aZ,gX,gY,gZ$", gyroscope_unit="deg/s"),
    Format("Edge Impulse", header=r"(?i)^timestamp,.*\baccX\b", time_unit="ms"),
    Format(
        "WISDM", header=r"^$", kinds=r"^ntnnnne*$", time_unit="ns", names=("subject", "label", "time", "x", "y", "z")
    ),
)
_ANY_TOOL = Format(
    rate=r"(?i)(?:sampl\w*[ _](?:rate|freq\w*)|^\W*(?:rate|odr|fs))[ =:,;\t]+(?P<hz>\d+(?:[.,]\d+)?) ?Hz"
)


def format_of(banner: str, names: Sequence[str], kinds: Sequence[str]) -> Format:
    seen = (banner, ",".join(names), "".join(kind[0] for kind in kinds))
    return next(
        (each for each in FORMATS if all(map(re.search, (each.banner, each.header, each.kinds), seen))), _ANY_TOOL
    )

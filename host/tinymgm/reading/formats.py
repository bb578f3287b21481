"""What is known about particular tools' files, beyond what their headers say. A new tool is one more entry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    tool: str = ""
    # How it is recognised: patterns for the lines above the rows, the names joined by commas,
    # and the columns' kinds (n for number, t for text, d for date, e for empty).
    banner: str = ""
    header: str = ""
    kinds: str = ""
    # What is known then.
    names: tuple[str, ...] = ()  # of its columns, if it writes no header
    unit: str | None = None
    gyroscope_unit: str | None = None
    time_unit: str | None = None
    rate: str | None = None  # a pattern that finds it, in Hz, above the rows
    holds_values: bool = False  # repeats the last acceleration whenever another sensor reports
    unbroken: bool = False  # blank lines do not end a recording
    refusal: str | None = None


FORMATS = (
    Format("ActiGraph", banner=r"ActiGraph.* at \d+ Hz", unit="g", rate=r" at (\d+) Hz", unbroken=True),
    Format(
        "ActiGraph",
        banner=r"Created By ActiGraph",
        refusal="holds activity counts, not acceleration; export the raw data from ActiLife",
    ),
    Format("Physics Toolbox", header=r"(?i)\bg[ _-]?F[ _-]?x\b", unit="g", gyroscope_unit="rad/s", holds_values=True),
    Format("Sensor Logger", header=r"(?i)\bseconds_elapsed,z,y,x\b", unit="m/s2"),
    Format("Arduino", header=r"^aX,aY,aZ,gX,gY,gZ$", gyroscope_unit="deg/s"),
    Format("Edge Impulse", header=r"(?i)^timestamp,.*\baccX\b", time_unit="ms"),
    Format(
        "WISDM", header=r"^$", kinds=r"^ntnnnne*$", time_unit="ns", names=("subject", "label", "time", "x", "y", "z")
    ),
)
_ANY_TOOL = Format(rate=r"(?i)(?:sampl\w*[ _](?:rate|freq\w*)|^\W*(?:rate|odr|fs))[ =:,;\t]+(\d+(?:\.\d+)?) ?Hz")


def format_of(banner: str, names: Sequence[str], kinds: Sequence[str]) -> Format:
    seen = (banner, ",".join(names), "".join(kind[0] for kind in kinds))
    return next(
        (each for each in FORMATS if all(map(re.search, (each.banner, each.header, each.kinds), seen))), _ANY_TOOL
    )

"""Writes the table in which users name the regimes, and which `read` and `train` take as it is."""

import os
from pathlib import Path

import pandas as pd

from tinymgm.mining.regimes import Regimes
from tinymgm.mining.trace import Trace
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_file

HEADER = ("recording", "start_s", "end_s", "regime", "label")


def check_table(trace: Trace, table: Path) -> tuple[Path, float]:
    """The recording's path and rate. Raises if either is missing, or if the file `table` may hold a user's labels."""
    if not trace.rate_hz or not trace.path or not trace.path.is_file():
        raise InputError(f"{trace.name}: a labelling table needs a sensor's recording, in a file, with a rate")
    if table.is_file() and not _is_unnamed_table(table):
        raise InputError(f"{table}: may hold your labels, so it is not replaced; delete it or choose another name")
    return trace.path, trace.rate_hz


def write_table(trace: Trace, regimes: Regimes, table: Path) -> None:
    recording, rate_hz = check_table(trace, table)
    name = _as_seen_from(table.absolute().parent.resolve(), recording.resolve())
    times = trace.stamps
    rows = [(name, times[start], times[end - 1] + 1 / rate_hz, regime, "") for start, end, regime in regimes.segments]
    write_file(table, pd.DataFrame(rows, columns=HEADER).round(6).to_csv(index=False, lineterminator="\n"))


def _is_unnamed_table(table: Path) -> bool:
    with table.open("rb") as lines:
        return lines.readline(100).strip() == ",".join(HEADER).encode() and all(
            line.strip().endswith(b",") for line in lines
        )


def _as_seen_from(folder: Path, recording: Path) -> str:
    if folder.anchor != recording.anchor:  # There is no relative path to another Windows drive.
        return recording.as_posix()
    name = Path(os.path.relpath(recording, folder)).as_posix()
    # A spreadsheet would run a name that starts with a sign such as = as a formula, so ./ goes before it.
    return name if name[0].isalnum() or name[0] == "." else f"./{name}"

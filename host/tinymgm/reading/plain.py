"""Writes recordings in tinymgm's own plain CSV form, and turns labels into file names and back."""

import csv
import io
import re
import unicodedata
from urllib.parse import unquote

import numpy as np

from tinymgm.signals.recording import AXES, Recording
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_LABEL_BYTES

# Characters and names that have a special meaning to a file system, to a shell or to `read` itself.
_UNSAFE = re.compile(
    r"""[\x00-\x1f\x7f-\x9f/\\:*?"<>|%.]|^[\s\-=+@~_$]|\s$|^(?=(con|prn|aux|nul|com\d|lpt\d|inbox|readme|licen[cs]e)$).""",
    re.IGNORECASE,
)


def plain_csv(recording: Recording, times_s: np.ndarray | None = None) -> str:
    """The recording as CSV text, with a header such as time_s,x_mg,y_mg,z_mg, and a subject column if it has one.

    The label is left out, as it belongs in the file's name. Unless `times_s` gives them, the times start at 0 and
    follow the recording's rate.
    """
    in_mg = recording.unit == "mg"
    names = [f"{name}_mg" if in_mg and name in AXES else name for name in recording.channels]
    header = _row(["time_s", *names, *(["subject"] if recording.subject else [])])
    ending = _row(["", recording.subject]) if recording.subject else "\n"
    text = io.StringIO()
    times_s = np.arange(len(recording)) / recording.rate_hz if times_s is None else times_s
    rows = np.column_stack([times_s, recording.samples])
    np.savetxt(text, rows, fmt=["%.12g"] + ["%.7g" if in_mg else "%.15g"] * len(names), delimiter=",", newline=ending)
    return header + text.getvalue()


def _row(cells: list[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def label_to_name(label: str) -> str:
    """A file or folder name that is safe on every system, and that `name_to_label` turns back."""
    if not label or len(label.encode(errors="replace")) > MAX_LABEL_BYTES:
        raise InputError(f"a label must have 1 to {MAX_LABEL_BYTES} bytes")
    return _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), label)


def name_to_label(name: str) -> str:
    return unicodedata.normalize("NFC", unquote(name))  # macOS stores accents apart from their letters

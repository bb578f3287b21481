"""The JSON files of motion tools, rewritten as tables. Their values are checked when the table is read."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tinymgm.reading.formats import Document, Format
from tinymgm.reading.sources import RecordingFile
from tinymgm_codegen.errors import InputError

_MICROBIT_APPS = Format("CreateAI or ML Machine", unit="g", nominal_rate_hz=50)


def from_json(file: RecordingFile) -> Document:
    with file.text() as text:
        content = file.whole(text)
    try:
        return _document(json.loads(content))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            "is not the JSON of Edge Impulse, CreateAI, ML Machine or Movesense, "
            f"nor a list of samples ({cause}); save its samples as CSV"
        ) from error


def _document(content: Any) -> Document:
    match content:
        case {"payload": payload}:  # Edge Impulse
            names = [f"{each['name']} ({each.get('units', '')})" for each in payload["sensors"]]
            frame = pd.DataFrame(payload["values"], columns=names)
            frame.insert(0, "time_ms", np.arange(len(frame)) * float(payload["interval_ms"]))
            return Document.of(frame)
        case ([{"recordings": _}, *_] as actions) | {"actions": [{"recordings": _}, *_] as actions}:
            takes = [(action["name"], take) for action in actions for take in action["recordings"]]
            # CreateAI writes the values of each axis, and ML Machine the samples one by one.
            values = (take.get("data") or [each["vector"] for each in take.get("samples", [])] for _, take in takes)
            frames = [pd.DataFrame(each, columns=["x", "y", "z"]) for each in values]
            return Document.of_takes(frames, [label for label, _ in takes], _MICROBIT_APPS)
        case [[*_], *_]:
            return Document.of(pd.DataFrame(content).add_prefix("channel"))
    if packets := list(_packets(content)):
        return _movesense(packets)
    frame = pd.DataFrame(content, dtype=object)
    if not len(frame) or all(isinstance(cell, dict | list | str) and "{" in str(cell) for cell in frame.iloc[0]):
        raise ValueError("its values are nested or missing")
    return Document.of(frame)


def _packets(content: Any) -> Iterator[dict[str, Any]]:
    """Yields the Movesense packets of acceleration found at any depth, since its tools wrap them in different ways."""
    if isinstance(content, dict) and content.get("ArrayAcc"):
        yield content
    elif isinstance(content, dict | list):
        for inner in content.values() if isinstance(content, dict) else content:
            yield from _packets(inner)


def _movesense(packets: list[dict[str, Any]]) -> Document:
    """The packets' samples as a table. A packet has only its first sample's time, so the rest get the usual period."""
    if len(packets) < 2:
        raise ValueError("one packet does not show the rate")
    counts = np.array([len(each["ArrayAcc"]) for each in packets])
    starts = np.array([float(each["Timestamp"]) for each in packets])
    periods = np.diff(starts) / counts[:-1]
    # The time between samples. Long gaps are lost packets, and are left out of the mean.
    period = periods[periods <= 1.5 * np.median(np.abs(periods))].mean()
    frame = pd.DataFrame([sample for each in packets for sample in each["ArrayAcc"]]).add_suffix(" (m/s2)")
    frame["time_ms"] = starts.repeat(counts) + period * np.concatenate([np.arange(count) for count in counts])
    return Document.of(frame)

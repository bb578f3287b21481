"""The JSON files of motion tools, rewritten as tables."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import numpy as np
import pandas as pd

from tinymgm.reading.formats import Document, Format
from tinymgm.reading.sources import RecordingFile
from tinymgm_codegen.errors import InputError

_MICROBIT_APPS = Format("CreateAI or ML Machine", unit="g", nominal_rate_hz=50)


class _Sensor(msgspec.Struct):
    name: str
    units: str = ""


class _Payload(msgspec.Struct):
    interval_ms: Annotated[float, msgspec.Meta(gt=0)]
    sensors: list[_Sensor]
    values: list[list[float | None] | float]


class _Sample(msgspec.Struct):
    vector: tuple[float | None, float | None, float | None]


class _Take(msgspec.Struct):
    data: dict[str, list[float | None]] = {}  # the values of each axis, as CreateAI writes a take
    samples: list[_Sample] = []  # the samples one by one, as ML Machine writes a take


class _Action(msgspec.Struct):
    name: str
    recordings: list[_Take]


class _Packet(msgspec.Struct, rename="pascal"):
    timestamp: float  # the time of the packet's first sample, in ms
    array_acc: Annotated[list[dict[str, float]], msgspec.Meta(min_length=1)]


def from_json(file: RecordingFile) -> Document:
    with file.text() as text:
        content = file.whole(text)
    try:
        return _document(json.loads(content))
    except (msgspec.MsgspecError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{file.path}: is not the JSON of Edge Impulse, CreateAI, ML Machine or Movesense, "
            f"nor a list of samples ({error}); save its samples as CSV"
        ) from error


def _document(content: Any) -> Document:
    match content:
        case {"payload": payload}:
            return _edge_impulse(msgspec.convert(payload, _Payload, strict=False))
        case [{"recordings": _}, *_] | {"actions": [{"recordings": _}, *_]}:
            return _microbit(
                msgspec.convert(content if isinstance(content, list) else content["actions"], list[_Action])
            )
        case [[*_], *_]:
            return Document.of(pd.DataFrame(content).add_prefix("channel"))
    if packets := list(_packets(content)):
        return _movesense(msgspec.convert(packets, list[_Packet]))
    frame = pd.DataFrame(content, dtype=object)
    if not len(frame) or all(isinstance(cell, dict | list | str) and "{" in str(cell) for cell in frame.iloc[0]):
        raise ValueError("its values are nested or missing")
    return Document.of(frame)


def _edge_impulse(payload: _Payload) -> Document:
    frame = pd.DataFrame(payload.values, columns=[f"{each.name} ({each.units})" for each in payload.sensors])
    frame.insert(0, "time_ms", np.arange(len(frame)) * payload.interval_ms)
    return Document.of(frame)


def _microbit(actions: list[_Action]) -> Document:
    takes = [(action.name, take) for action in actions for take in action.recordings]
    frames = [
        pd.DataFrame(take.data or [sample.vector for sample in take.samples], columns=["x", "y", "z"])
        for _, take in takes
    ]
    return Document.of_takes(frames, [label for label, _ in takes], _MICROBIT_APPS)


def _packets(content: Any) -> Iterator[dict[str, Any]]:
    """Yields the Movesense packets of acceleration found at any depth, since its tools wrap them in different ways."""
    if isinstance(content, dict) and "ArrayAcc" in content:
        yield content
    elif isinstance(content, dict | list):
        for inner in content.values() if isinstance(content, dict) else content:
            yield from _packets(inner)


def _movesense(packets: list[_Packet]) -> Document:
    """The packets' samples as a table. A packet has only one time, so its samples are spaced at the usual period."""
    if len(packets) < 2:
        raise ValueError("one packet does not show the rate")
    counts = np.array([len(each.array_acc) for each in packets])
    starts = np.array([each.timestamp for each in packets])
    periods = np.diff(starts) / counts[:-1]
    # The time between samples. Long gaps are lost packets, and are left out of the mean.
    period = periods[periods <= 1.5 * np.median(np.abs(periods))].mean()
    frame = pd.DataFrame([sample for each in packets for sample in each.array_acc]).add_suffix(" (m/s2)")
    frame["time_ms"] = starts.repeat(counts) + period * np.concatenate([np.arange(count) for count in counts])
    return Document.of(frame)

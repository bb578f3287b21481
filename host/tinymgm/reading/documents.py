"""Files that are not laid out in rows, rewritten as tables for the one table reader."""

import io
import re
from typing import Annotated, Any, TextIO, cast

import msgspec
import numpy as np
import pandas as pd

from tinymgm.reading.sources import Source
from tinymgm.signals.names import meaning
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_JSON_BYTES

_SINGLE_VALUE = re.compile(r"^>?([^\W\d][\w.]*) ?[:=] ?([-+]?[\d.]+)[ \t\r]*$", re.MULTILINE)
_CREATEAI_RATE_HZ = 50  # nominal; its exports carry no times


class _Sensor(msgspec.Struct):
    name: str
    units: str = ""


class _Payload(msgspec.Struct):
    interval_ms: Annotated[float, msgspec.Meta(gt=0)]
    sensors: list[_Sensor]
    values: list[list[float | None] | float]


class _Take(msgspec.Struct):
    data: dict[str, list[float | None]]


class _Action(msgspec.Struct):
    name: str
    recordings: list[_Take]


def as_table(source: Source, text: TextIO) -> TextIO:
    """The text itself, if it is a table already."""
    is_json = source.path.suffix.lower() == ".json"
    if not is_json and not _has_one_value_a_line(text):
        return text
    if source.size > MAX_JSON_BYTES:
        raise InputError(f"{source.path}: a file of this kind may have {MAX_JSON_BYTES >> 20} MiB; export it as CSV")
    frame = _from_json(text.read(), str(source.path)) if is_json else _from_single_values(text.read())
    return io.StringIO(frame.to_csv(index=False, lineterminator="\n"))


def _has_one_value_a_line(text: TextIO) -> bool:
    """As MakeCode and Teleplot print them: x:12, then y:-40, then z:998."""
    start = cast(io.BufferedReader, text.buffer).peek(512)[:512].decode(errors="replace")
    names = [name for name, _ in _SINGLE_VALUE.findall(start)]
    return len(names) > 0.7 * start.count("\n") and 1 < len(set(names)) < len(names) / 2


def _from_single_values(text: str) -> pd.DataFrame:
    pairs = pd.DataFrame(_SINGLE_VALUE.findall(text), columns=["name", "value"])
    counts = pairs["name"].value_counts()
    names = list(counts.index[counts > counts.max() / 2])
    first = next((name for name in names if meaning(name).axis == "x"), names[0])
    pairs["sample"] = (pairs["name"] == first).cumsum()
    values = pairs[pairs["sample"] > 0].drop_duplicates(["sample", "name"])
    return values.pivot(index="sample", columns="name", values="value").reindex(columns=sorted(names))


def _from_json(text: str, name: str) -> pd.DataFrame:
    try:
        return _frame(msgspec.json.decode(text))
    except (msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{name}: is not the JSON of Edge Impulse or CreateAI, nor a list of samples ({error}); export it again"
        ) from error


def _frame(document: Any) -> pd.DataFrame:
    match document:
        case {"payload": payload}:
            return _edge_impulse(msgspec.convert(payload, _Payload))
        case [{"recordings": _}, *_]:
            return _createai(msgspec.convert(document, list[_Action]))
        case [[*_], *_]:
            return pd.DataFrame(document).add_prefix("channel")
    return pd.DataFrame(document, dtype=object)


def _edge_impulse(payload: _Payload) -> pd.DataFrame:
    frame = pd.DataFrame(payload.values, columns=[f"{each.name} ({each.units})" for each in payload.sensors])
    frame.insert(0, "time_ms", np.arange(len(frame)) * payload.interval_ms)
    return frame


def _createai(actions: list[_Action]) -> pd.DataFrame:
    takes = [(action.name, pd.DataFrame(take.data)) for action in actions for take in action.recordings]
    return pd.concat(
        frame.add_suffix("_g").assign(time_s=frame.index / _CREATEAI_RATE_HZ, label=label, recording=number)
        for number, (label, frame) in enumerate(takes)
    )

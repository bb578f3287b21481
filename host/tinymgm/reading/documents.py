"""JSON exports, rewritten as tables for the one table reader."""

import io
from typing import Annotated, Any, TextIO

import msgspec
import numpy as np
import pandas as pd

from tinymgm_codegen.errors import InputError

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


def json_as_table(text: str, name: str) -> TextIO:
    try:
        frame = _frame(msgspec.json.decode(text))
    except (msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{name}: is not the JSON of Edge Impulse or CreateAI, nor a list of samples ({error}); export it again"
        ) from error
    return io.StringIO(frame.to_csv(index=False, lineterminator="\n"))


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

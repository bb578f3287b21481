"""The sources of firmware that are the same on every board: the link, the application loop and a model."""

import math

from msgspec.structs import replace

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_TAUGHT_LABEL_BYTES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import describe
from tinymgm_codegen.model.signal import Signal
from tinymgm_codegen.sources import firmware_files, render
from tinymgm_codegen.targets.c import c_files, with_scorer
from tinymgm_codegen.targets.journal import clip_config
from tinymgm_codegen.targets.link import link_files

_RECORD_OVERHEAD = 28  # the bytes of a stored record's header and checksum: see docs/formats.md
# How far past its nominal range a clipped sensor may seem to read, as a factor. A range of ±8 g reads up to 8003 mg on
# an LSM303AGR and 8192 in MakeCode, and resampling overshoots.
_CLIPPED_PAST_RANGE = 1.07
GYROSCOPE_CHANNELS = ("gx_mrad_s", "gy_mrad_s", "gz_mrad_s")


def takes_motion(signal: Signal) -> bool:
    """Whether the model takes what a board measures: acceleration, and perhaps a gyroscope of known unit."""
    return signal.spatial and signal.channels[3:] in ((), GYROSCOPE_CHANNELS) and set(signal.scales) == {1}


def needed_range_mg(signal: Signal) -> int:
    """The range, in milli-g, that a sensor needs for what training saw.

    It is a little under training's largest value, so that recordings clipped at 8 g ask for 8 g, not a coarser 16 g.
    """
    return round(signal.peak / _CLIPPED_PAST_RANGE)


def storage_size(model: Model | None, page_size: int) -> int:
    """The store's size in bytes: room for two copies of what is taught, each in whole pages. 0 if there is no store."""
    if not (model and model.learns and page_size):
        return 0
    labels = (model.slots - len(model.all_labels)) * (MAX_TAUGHT_LABEL_BYTES + 1)
    return 2 * math.ceil((_RECORD_OVERHEAD + labels + len(model.counts)) / page_size) * page_size


def application_files(
    model: Model | None,
    name: str = "model",
    gyroscope: bool = True,
    *,
    journal_ram: int = 0,
    broadcast: bool = False,
    rate_hz: float | None = None,
) -> dict[str, str]:
    """The firmware's sources by name, all but the board's own, which implement board.h. No model gives a recorder.

    With `gyroscope`, the firmware passes a gyroscope's values on to a host even if the model does not take them.
    It has a journal if that may take enough bytes of RAM. `rate_hz` is for a recorder.
    """
    description = describe(model)
    if rate_hz:
        description = replace(description, signal=replace(description.signal, rate_hz=rate_hz))
    signal = description.signal
    config = {
        "HASH": f"0x{model.hash if model else 0:08X}UL",
        "CHANNELS": len(signal.channels),
        "TAKES_MOTION": int(takes_motion(signal)),
        "SENSOR_CHANNELS": 6 if gyroscope or len(signal.channels) == 6 else 3,
        "RATE_MILLIHZ": f"{round(signal.rate_hz * 1000)}UL",
        "RANGE_MG": f"{needed_range_mg(signal)}U",
        "WINDOW": f"{description.window or 0}UL",
        "CLASSES": len(model.all_labels) if model else 0,
        "SLOTS": model.slots if model else 0,
        "LEARNS": int(description.learns),
        "COUNTS_SIZE": f"{len(model.counts) if model else 0}UL",
        "SPOTS_ANOMALIES": int(description.task == "machine"),
        "BROADCASTS": int(broadcast),
        **{macro: f"{count}UL" for macro, count in clip_config(description, journal_ram).items()},
    }
    files = firmware_files("store/*.[ch]", "app/*.[ch]") | {
        "app_config.h": render("app/app_config.h.j2", config=config),
        "app_model.c": render("app/app_model.c.j2", model=model, name=name),
    }
    if f"{name.lower()}.h" in files:
        raise InputError(f"the name {name!r} belongs to the firmware around the model; give another --name")
    return with_scorer(files) | link_files() | (c_files(model, name) if model else {})

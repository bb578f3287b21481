"""The firmware of every board, but for the board's own part: the link, the application loop and a model."""

import math

import msgspec

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_TAUGHT_LABEL_BYTES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import describe
from tinymgm_codegen.model.signal import Signal
from tinymgm_codegen.sources import firmware_files, render
from tinymgm_codegen.targets.c import c_files

_RECORD_OVERHEAD = 28  # a stored record's header and checksum: see docs/store.md


def takes_acceleration(signal: Signal) -> bool:
    """Whether a board's own sensor can feed such a model."""
    return signal.spatial and len(signal.channels) == 3


def storage_size(model: Model | None, page_size: int) -> int:
    """Whole pages for two records of what was taught."""
    if not (model and model.learns and page_size):
        return 0
    labels = (model.slots - len(model.all_labels)) * (MAX_TAUGHT_LABEL_BYTES + 1)
    return 2 * math.ceil((_RECORD_OVERHEAD + labels + len(model.counts)) / page_size) * page_size


def application_files(model: Model | None, name: str = "model") -> dict[str, str]:
    """One flat folder that, with the functions of its board.h, is a whole program. Without a model, a recorder."""
    description = describe(model)
    text = msgspec.json.encode(description) if model else b""
    signal = description.signal
    config = {
        "HASH": f"0x{model.hash if model else 0:08X}UL",
        "CHANNELS": len(signal.channels),
        "TAKES_ACCELERATION": int(takes_acceleration(signal)),
        "RATE_MILLIHZ": f"{round(signal.rate_hz * 1000)}UL",
        "PEAK_MG": f"{signal.peak}U",
        "WINDOW": f"{description.window or 0}UL",
        "CLASSES": len(model.all_labels) if model else 0,
        "SLOTS": model.slots if model else 0,
        "LEARNS": int(description.learns),
        "COUNTS_SIZE": f"{len(model.counts) if model else 0}UL",
        "DESCRIPTION_SIZE": f"{len(text)}UL",
    }
    files = firmware_files("link/*.[ch]", "store/*.[ch]", "app/*.[ch]") | {
        "app_config.h": render("app/app_config.h.j2", config=config),
        "app_model.c": render("app/app_model.c.j2", model=model, name=name, description=text),
    }
    if f"{name.lower()}.h" in files:
        raise InputError(f"the name {name!r} belongs to the firmware around the model; give another --name")
    return files | (c_files(model, name) if model else {})

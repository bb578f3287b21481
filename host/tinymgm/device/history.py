"""What this computer remembers of the boards that it has flashed or taught, in the user's data folder."""

from pathlib import Path
from urllib.parse import quote

import platformdirs

from tinymgm.device.ports import usb_port_named
from tinymgm_codegen.files import write_file
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import encode_model, load_model


def data_folder() -> Path:
    return platformdirs.user_data_path("tinymgm", appauthor=False)


def _model_path(model_hash: int) -> Path:
    return data_folder() / "flashed" / f"{model_hash:08x}.mgm"


def _marker_path(port: str) -> Path:
    """The file that marks a board as learnable, named after its USB serial number or, failing that, its port."""
    usb = usb_port_named(port)
    return data_folder() / "learners" / quote(((usb and usb.serial_number) or port).lower(), safe="")[-200:]


def keep_model(model: Model) -> None:
    """Keep a copy of a model. Saving a board's lessons needs its model, and the user may overwrite the original."""
    write_file(_model_path(model.hash), encode_model(model))


def kept_model(model_hash: int) -> Model | None:
    return load_model(_model_path(model_hash)) if _model_path(model_hash).exists() else None


def mark_learner(port: str) -> None:
    """Remember that the board on this port has a model that can be taught."""
    write_file(_marker_path(port), "")


def unmark_learner(port: str) -> None:
    if is_learner(port):
        _marker_path(port).unlink()


def is_learner(port: str) -> bool:
    return _marker_path(port).exists()

"""Building one firmware file from a model, the wearable's main loop and a board's own code."""

from os import PathLike
from pathlib import Path

from tinymgm_codegen.build.boards import Board, board_named
from tinymgm_codegen.build.images import firmware_format, flash_used, intel_hex, ram_used
from tinymgm_codegen.build.sizes import Footprint, footprint
from tinymgm_codegen.build.toolchains import compile_firmware
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_file
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import describe
from tinymgm_codegen.sources import firmware_files, render
from tinymgm_codegen.targets.application import application_files, needed_range_mg, storage_size, takes_motion
from tinymgm_codegen.targets.journal import clip_config

_OWN_RAM = 2048  # a little more than the firmware's own variables take, without the model and the journal's ring
_KEY_PAGES = 2
_MOST_BROADCAST_CLASSES = 21  # three of BTHome's buttons, with seven kinds of press each
_CLOCK_ERROR = 1.1  # A sensor's clock may be 10% out, and so may the rate that was measured from it.


def _journal_ram(model: Model | None, board: Board) -> int:
    """The bytes of RAM that are left for the journal, or 0 on a board that cannot have one."""
    spare = board.ram.size - board.ram.stack - _OWN_RAM - (footprint(model).ram if model else 0)
    return spare if board.flash.page else 0


def _check_rate(model: Model | None, board: Board, rate_hz: float) -> None:
    if model and rate_hz != model.signal.rate_hz:
        raise InputError(
            f"the model takes {model.signal.rate_hz:g} samples a second; leave out --rate, or the model for a recorder"
        )
    if board.rate_hz and not 1 <= rate_hz <= board.rate_hz:
        raise InputError(f"the {board.title} records at 1 to {board.rate_hz} Hz; give a --rate in that range")


def _broadcast_sources(model: Model | None, board: Board) -> dict[str, str]:
    if "nrf5/*" not in board.shares:
        raise InputError(f"the {board.title} has no radio; only a micro:bit can --broadcast")
    if not model:
        raise InputError("a recorder has no events to --broadcast; give a model")
    if model.slots > _MOST_BROADCAST_CLASSES:
        raise InputError(
            f"the model has {model.slots} classes, counting any spare slots, and a broadcast can tell only"
            f" {_MOST_BROADCAST_CLASSES} apart; train it with fewer, or leave out --broadcast"
        )
    return firmware_files("boards/broadcast/*")


def _check_fit(needed: Footprint, board: Board, what: str) -> None:
    if needed.flash > board.flash.size or needed.ram > board.ram.size:
        raise InputError(
            f"the model does not fit the {board.title}: {what} {needed.flash:,} B of flash and {needed.ram:,} B of RAM,"
            f" and the board has {board.flash.size:,} and {board.ram.size:,};"
            " train a smaller one: without --learnable, or with --preset tiny, --flash or --ram"
        )


def compile_image(model: Model | None, board: Board, broadcast: bool, rate_hz: float | None) -> tuple[bytes, Footprint]:
    """The firmware as an ELF, and the flash and RAM that it needs, with its store and its stack."""
    if rate_hz is not None:
        _check_rate(model, board, rate_hz)
    if model:  # A compiler for an 8-bit chip would fail on the arrays of a model that is too large.
        _check_fit(footprint(model), board, "by itself it needs about")
    gyroscope, ram = model is None and board.gyroscope, _journal_ram(model, board)
    files = application_files(model, gyroscope=gyroscope, journal_ram=ram, broadcast=broadcast, rate_hz=rate_hz)
    own = [f"{board.name}/*.{suffix}" for suffix in ("c", "h", "cpp", "ino")]
    files |= firmware_files("sensors/*.h", *(f"boards/{pattern}" for pattern in (*board.shares, *own)))
    files |= _broadcast_sources(model, board) if broadcast else {}
    store, key = storage_size(model, board.flash.page), broadcast * _KEY_PAGES * board.flash.page
    if board.builder == "bare-metal":
        files["link.ld"] = render("boards/link.ld.j2", board=board, storage_size=store, key_size=key)
    elf = compile_firmware(board, files)
    needed = Footprint(flash_used(elf) + store + key, ram_used(elf) + board.ram.stack)
    _check_fit(needed, board, "its firmware needs")
    return elf, needed


def build_firmware(
    model: Model | None, board: str, path: str | PathLike[str], broadcast: bool = False, rate_hz: float | None = None
) -> Footprint:
    """Write firmware as .hex or .elf, and return the flash and RAM that it needs.

    Without a model, the firmware is a recorder, which runs at `rate_hz`. A journal takes the flash that is left.
    """
    suffix = firmware_format(Path(path))
    elf, needed = compile_image(model, board_named(board), broadcast, rate_hz)
    write_file(Path(path), elf if suffix == ".elf" else intel_hex(elf))
    return needed


def cautions(model: Model | None, board: Board) -> list[str]:
    """Warnings for the ways in which the board's own sensor or storage will not serve the model."""
    if not (model and board.range_mg):
        return []
    signal, found = model.signal, []
    if not takes_motion(signal):
        return [
            "The model takes other channels than acceleration in milli-g and a gyroscope in milli-rad/s, "
            f"so the {board.title} can only answer verify."
        ]
    if len(signal.channels) == 6 and not board.gyroscope:
        return [f"The model takes a gyroscope, which the {board.title} lacks, so it can only answer verify."]
    if signal.gravity is False:
        found.append(f"The model was trained without gravity, which the {board.title} measures: record with the board.")
    if needed_range_mg(signal) > board.range_mg:
        found.append(
            f"Training reached {signal.peak / 1000:.1f} g; the {board.title} may clip at {board.range_mg // 1000} g."
        )
    if model.learns and not board.flash.page:
        found.append(f"The {board.title} forgets at a reset what it is taught.")
    if board.flash.page and not clip_config(describe(model), _journal_ram(model, board))["RING_SAMPLES"]:
        found.append(f"The model leaves the {board.title} too little RAM for a journal, so it keeps no clips.")
    if signal.rate_hz > _CLOCK_ERROR * board.rate_hz:
        found.append(f"The model takes {signal.rate_hz:g} samples a second; the {board.title} gives {board.rate_hz}.")
    return found

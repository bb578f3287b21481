"""Pressing keys on the user's behalf, through pynput."""

import os
import re
from collections.abc import Callable

from tinymgm.cli.output import note
from tinymgm_codegen.errors import InputError, TinymgmError

_OTHER_NAMES = {"control": "ctrl", "escape": "esc", "return": "enter", "option": "alt", "mute": "volumemute"}
_OTHER_NAMES |= dict.fromkeys(("command", "super", "win"), "cmd")


def _plain(name: str) -> str:
    """One spelling for page_down, PageDown and "page down", and for media_next and next."""
    name = re.sub(r"[\W_]", "", name).lower().removeprefix("media")
    return _OTHER_NAMES.get(name, name)


def key_presser(combination: str) -> Callable[[], None]:
    """A function that presses a key, such as "right", or several together, such as "ctrl+shift+t"."""
    try:
        from pynput.keyboard import Controller, Key  # It connects to the display as it is imported.
    except ModuleNotFoundError as error:
        raise TinymgmError('--key needs the extra keys; in the tinymgm folder, run: pip install ".[keys]"') from error
    except ImportError as error:
        raise TinymgmError("--key finds no desktop to press keys on; run it in one, or use --on") from error
    named = {_plain(name): key for name, key in Key.__members__.items()}
    names = [name.strip() or name for name in re.split(r"(?<=.)\+(?=.)", combination)]
    # A capital would add Shift, which nobody means by Ctrl+C.
    keys = [named.get(_plain(name)) if len(name) != 1 else name.lower() if names[1:] else name for name in names]
    if None in keys:
        raise InputError(
            f"--key knows no {names[keys.index(None)]!r}; give a character or: {', '.join(Key.__members__)}"
        )
    if os.environ.get("WAYLAND_DISPLAY"):
        note(
            f"On Wayland, {combination} reaches only programs that run in Xwayland. For others, use --on with ydotool."
        )
    keyboard = Controller()

    def press() -> None:
        with keyboard.pressed(*keys[:-1]):
            keyboard.tap(keys[-1])

    return press

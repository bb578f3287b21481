"""A desktop of the tests' own, under Xvfb, with one window that notes each key that it gets."""

import os
import re
import subprocess
import time
from contextlib import ExitStack, contextmanager

from tests.tools import require


@contextmanager
def screen(folder):
    """Yields the environment for a program on that desktop, and a function that gives the keys pressed so far."""
    for program in ("Xvfb", "xev", "xdotool"):
        require(program)
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        server = start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", stdout=subprocess.PIPE)
        environment = os.environ | {"DISPLAY": f":{int(server.stdout.readline())}", "WAYLAND_DISPLAY": ""}
        environment["XAUTHORITY"] = str(folder / "authority")
        (folder / "authority").touch()
        log = folder / "keys.txt"
        start("xev", "-event", "keyboard", "-name", "keys", env=environment, stdout=stack.enter_context(log.open("w")))

        def xdotool(*arguments):
            subprocess.run(["xdotool", *arguments], env=environment, check=True, timeout=60)

        def pressed():
            """A last key of our own shows when the window has had all the others."""
            xdotool("key", "F12")
            deadline = time.monotonic() + 60
            while "F12" not in (text := log.read_text()) and time.monotonic() < deadline:
                time.sleep(0.05)
            keys = re.findall(r"KeyPress event.*?state (\w+), keycode \d+ \(keysym \w+, (\w+)\)", text, re.DOTALL)
            assert keys[-1] == ("0x0", "F12"), "a key was left down"
            return [("ctrl+" if int(state, 0) & 4 else "") + key for state, key in keys[:-1]]

        xdotool("search", "--sync", "--onlyvisible", "--name", "^keys$", "windowfocus", "--sync")
        yield environment, pressed

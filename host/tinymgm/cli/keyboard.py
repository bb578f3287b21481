"""Reading single keys without waiting for one. click's getchar waits, and garbles what is printed meanwhile."""

import os
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def typed_keys() -> Iterator[Callable[[], str]]:
    """Yields a function that returns the keys typed since it was last called."""
    if sys.platform == "win32":
        import msvcrt

        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""
        return
    import termios
    import tty

    def typed() -> str:
        with suppress(OSError):  # Standard input may be closed, or may be no file.
            if not _in_background() and select.select([sys.stdin], [], [], 0)[0]:
                return os.read(sys.stdin.fileno(), 64).decode("ascii", "ignore")
        return ""

    with ExitStack() as stack:
        if sys.stdin.isatty() and not _in_background():
            stack.callback(termios.tcsetattr, sys.stdin, termios.TCSADRAIN, termios.tcgetattr(sys.stdin))
            tty.setcbreak(sys.stdin, termios.TCSANOW)
        yield typed


def _in_background() -> bool:
    """Whether a shell has the terminal, in which case touching it would stop this process."""
    with suppress(OSError):
        return os.tcgetpgrp(sys.stdin.fileno()) != os.getpgrp()
    return False

"""Running the user's commands, and pressing keys, when a board reports an event."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Thread

from tinymgm.cli.output import UNKNOWN_MOTION, note
from tinymgm.cli.pressing import key_presser
from tinymgm_codegen.errors import InputError

_HEAD_START_SECONDS = 1
_STDERR = 2


@contextmanager
def reacting(
    commands: Sequence[tuple[str, str]], keys: Sequence[tuple[str, str]], labels: Sequence[str], keep_stdout_clean: bool
) -> Iterator[Callable[[str | None], None]]:
    """Yields what to call with each event. Takes the (label, command) of each --on and the (label, key) of each --key.

    Commands start in the order of their events, in another thread, so that no event is missed while a slow one runs.
    A label never becomes part of a command.
    """
    # A shell needs the brackets of "(unknown)" to be quoted, so they may be left out.
    spellings = {"unknown": UNKNOWN_MOTION} if UNKNOWN_MOTION in labels and "unknown" not in labels else {}
    for label, _ in (*commands, *keys):
        if spellings.get(label, label) not in labels:
            raise InputError(f"the board has no class {label!r} to act on; it has: {', '.join(labels)}")

    def start(command: str) -> None:
        (runner := Thread(target=_run, args=(command, keep_stdout_clean), daemon=True)).start()
        runner.join(_HEAD_START_SECONDS)  # A command that opens a program may never end, and must not hold up the next.

    def react(event: str | None) -> None:
        for label, action in actions:
            if spellings.get(label, label) == event:
                action()

    with ThreadPoolExecutor(1) as starter:
        actions: list[tuple[str, Callable[[], object]]] = [(label, key_presser(key)) for label, key in keys]
        actions += [(label, partial(starter.submit, start, command)) for label, command in commands]
        try:
            yield react
        except KeyboardInterrupt:
            starter.shutdown(cancel_futures=True)
            raise


def _run(command: str, keep_stdout_clean: bool) -> None:
    stdout = _STDERR if keep_stdout_clean else None
    try:
        if status := subprocess.call(command, shell=True, stdin=subprocess.DEVNULL, stdout=stdout):
            note(f"The command {command!r} failed with status {status}.")
    except OSError as error:
        note(f"The command {command!r} could not be started: {error}")

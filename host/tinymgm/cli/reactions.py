"""Running the user's commands, and pressing keys, when a board reports an event."""

import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Self

from tinymgm.cli.output import UNKNOWN_MOTION, note
from tinymgm.cli.pressing import key_presser
from tinymgm_codegen.errors import InputError

_HEAD_START_SECONDS = 1
_STDERR = 2


class Reactions:
    """Runs the shell commands that are paired with an event's label. The label never becomes part of a command.

    Commands start in the order of their events, in another thread, so that no event is missed while a slow one runs.
    """

    def __init__(
        self,
        commands: Sequence[tuple[str, str]],
        keys: Sequence[tuple[str, str]],
        labels: Sequence[str],
        keep_stdout_clean: bool,
    ) -> None:
        """Takes the (label, command) of each --on, the (label, key) of each --key, and the labels that the board has.

        A pair may spell "(unknown)" as "unknown", since a shell needs brackets to be quoted.
        """
        spellings = {"unknown": UNKNOWN_MOTION} if UNKNOWN_MOTION in labels and "unknown" not in labels else {}
        for label, _ in (*commands, *keys):
            if spellings.get(label, label) not in labels:
                raise InputError(f"the board has no class {label!r} to act on; it has: {', '.join(labels)}")
        self._commands = [(spellings.get(label, label), command) for label, command in commands]
        self._presses = [(spellings.get(label, label), key_presser(key)) for label, key in keys]
        self._stdout = _STDERR if keep_stdout_clean else None
        self._starter = ThreadPoolExecutor(1)
        self._running: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Start the commands that are still queued, unless Ctrl-C was pressed. Any still running are left to run."""
        self._starter.shutdown(cancel_futures=error_type is KeyboardInterrupt)
        self._report_failures()

    def react_to(self, event: str | None) -> None:
        for label, press in self._presses:
            if label == event:
                press()
        for label, command in self._commands:
            if label == event:
                self._starter.submit(self._run, command)

    def _run(self, command: str) -> None:
        try:
            process = subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, stdout=self._stdout)
        except OSError as error:
            note(f"The command {command!r} could not be started: {error}")
            return
        self._running.append(process)
        # Wait only briefly, since a command that opens a program may never end, and would hold up the next one.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_HEAD_START_SECONDS)
        self._report_failures()

    def _report_failures(self) -> None:
        for process in [each for each in self._running if each.poll() is not None]:
            self._running.remove(process)
            if process.returncode:
                note(f"The command {process.args!r} failed with status {process.returncode}.")

"""What all tabs share: the folder as it was last read, the live board, the running chore and the latest message."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock, RLock, Thread
from typing import NamedTuple

import msgspec

from tinymgm.folder.changes import inside, last_change, undo
from tinymgm.folder.editing import Editor, editing
from tinymgm.folder.inbox import InboxClip, waiting_clips
from tinymgm.studio.boards import BoardChoice, found_boards
from tinymgm.studio.live import LiveBoard
from tinymgm.studio.shelf import Shelf, ShelfReader, file_stamp, stamp_of
from tinymgm.studio.trainer import Verdict
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.files import write_file
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import AS_TRAINED
from tinymgm_codegen.model.file import load_model

MODEL_FILE, VERDICT_FILE, SENSITIVITY_FILE = "model.mgm", ".studio/verdict.json", ".studio/sensitivity"
_LOOK_SECONDS = 1


class Notice(NamedTuple):
    words: str
    kind: str  # as for a callout
    undoes: str | None  # the change that its Undo button takes back
    at: float


@dataclass(eq=False)
class Chore:
    """Something slow, such as training. There is one at a time."""

    title: str
    share: float = 0
    doing: str = ""
    cancelled: Event = field(default_factory=Event)


class Workbench:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder.resolve(), scratch
        self.shelf = Shelf()
        self.model: Model | None = None
        self.verdict: Verdict | None = None
        self.sensitivity = AS_TRAINED
        self.inbox: list[InboxClip] = []
        self.undoable: str | None = None
        self.boards: list[BoardChoice] = []
        self.notice: Notice | None = None
        self.chore: Chore | None = None
        self.live = LiveBoard(scratch, lambda words: self.say(words, "problem"))
        self._reader = ShelfReader(self.folder)
        self._stamps: dict[str, object] = {}
        self._lock, self._chore_lock, self._closed = RLock(), Lock(), Event()
        with suppress(OSError, ValueError):
            self.sensitivity = min(max(int((self.folder / SENSITIVITY_FILE).read_bytes()), 0), 100)
        Thread(target=self._keep_looking, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if chore := self.chore:
            chore.cancelled.set()
        with self._chore_lock:
            self.live.connect(None)

    def say(self, words: str, kind: str = "good", undoes: str | None = None) -> None:
        self.notice = Notice(self.shorter(words), kind, undoes, time.monotonic())

    def shorter(self, words: str) -> str:
        """The words without the folder's path before each file's name."""
        return words.replace(str(self.folder / "_")[:-1], "")

    @contextmanager
    def changing(self, recording: bool = False) -> Iterator[None]:
        """For whatever writes to the folder: no tab sees it half changed, and all see the result."""
        if self.live.take and not recording:
            raise TinymgmError("a recording is under way; wait until it is done")
        with self._lock:
            try:
                yield
            finally:
                self.look()

    def edit(self, what: str, edits: Callable[[Editor], object]) -> None:
        with self.changing(), editing(self.folder, what) as editor:
            edits(editor)
        self.say(what, undoes=what)

    def undo(self, what: str) -> None:
        with self.changing():
            if last_change(self.folder) != what:
                raise TinymgmError("the folder has been changed since, so nothing was undone")
            undo(self.folder)
        self.say(f"Undone: {what}")

    def keep_sensitivity(self) -> None:
        path = inside(self.folder, self.folder / SENSITIVITY_FILE)
        path.unlink(missing_ok=True)  # It might be a link to elsewhere.
        write_file(path, str(self.sensitivity))

    @contextmanager
    def busy(self, title: str) -> Iterator[Chore]:
        if self.live.take or not self._chore_lock.acquire(blocking=False):
            raise TinymgmError(f"{self.chore.title if self.chore else 'Recording'} is under way; wait until it is done")
        try:
            self.chore, self.notice = Chore(title), None
            yield self.chore
        finally:
            self.chore = None
            self._chore_lock.release()

    def look(self) -> None:
        """Catch up with the folder, which the commands may have changed."""
        with self._lock:
            if stamp_of(self.folder) != self.shelf.stamp:
                self.shelf = self._reader.read()
            if self._has_changed(MODEL_FILE) | self._has_changed(VERDICT_FILE):
                self._load_model()
            self.inbox, self.undoable = waiting_clips(self.folder), last_change(self.folder)

    def _has_changed(self, name: str) -> bool:
        before, self._stamps[name] = self._stamps.get(name), file_stamp(self.folder / name)
        return before != self._stamps[name]

    def _load_model(self) -> None:
        model, verdict = None, None
        try:
            model = load_model(self.folder / MODEL_FILE) if self._stamps[MODEL_FILE] else None
        except InputError as error:
            self.say(str(error), "problem")
        with suppress(OSError, msgspec.DecodeError):
            verdict = msgspec.json.decode((self.folder / VERDICT_FILE).read_bytes(), type=Verdict)
        self.model, self.verdict = model, verdict if model and verdict and verdict.model_hash == model.hash else None

    def _keep_looking(self) -> None:
        while not self._closed.is_set():
            with suppress(OSError):  # A file may vanish while it is looked at.
                self.boards = found_boards()
                if not self.live.take:  # A take's file grows all the time.
                    self.look()
            self._closed.wait(_LOOK_SECONDS)

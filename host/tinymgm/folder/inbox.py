"""A folder's inbox: clips of what happened while a model was worn, which train nothing until they are reviewed.

inbox/NAME.csv            a clip that waits, beside a hidden .NAME.json that says why it was kept
inbox/.settled/NAME.csv   the same file, once it has been reviewed
reviewed/LABEL/NAME.csv   the part of it that trains
"""

import hashlib
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from tinymgm.reading import read
from tinymgm.reading.plain import label_to_name, plain_csv
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import cannot_write, write_file, write_files, write_numbered_file
from tinymgm_codegen.model import check_label

INBOX, REVIEWED, _SETTLED = "inbox", "reviewed", ".settled"
IGNORED = "ignored"  # the label of the clips that were reviewed as motion to say nothing about

Why = Literal["event", "near miss", "anomaly", "wrong", "missed", "take"]
ASKED_FOR = ("wrong", "missed", "take")  # The wearer asked for these clips; the model kept the others.


class ClipNote(msgspec.Struct, frozen=True):
    why: Why = "take"
    said: str | None = None  # the label of the event, or of the class that came nearest to one
    confidence: int | None = None
    at_s: float | None = None  # when the model said it, from the clip's first sample
    added: float = 0  # when the clip came into the inbox, in Unix time


class InboxClip(NamedTuple):
    path: Path
    note: ClipNote

    def read(self) -> Recording:
        return max(read(self.path), key=len)


def add_clip(folder: Path, recording: Recording, note: ClipNote, origin: str = "") -> InboxClip | None:
    """Keep a clip, which is on disk when this returns. Returns None if the folder already has it, reviewed or not.

    A clip is known by its samples and its `origin`, such as its number in a board's journal. If the wearer asks for a
    clip that the model has kept, as by calling its event wrong, the clip takes the new note.
    """
    text = plain_csv(recording)
    name = hashlib.sha256(f"{origin}\n{text}".encode()).hexdigest()[:12]
    clip = InboxClip(folder / INBOX / f"clip-{name}.csv", msgspec.structs.replace(note, added=time.time()))
    if _settled(clip.path).exists():
        return None
    if clip.path.exists() and (note.why not in ASKED_FOR or _note_of(clip.path).why == note.why):
        return None
    write_files({_note_path(clip.path): msgspec.json.encode(clip.note), clip.path: text})
    return clip


def waiting_clips(folder: Path) -> list[InboxClip]:
    """The clips to review: first those that the wearer asked for, and then the others, each from the oldest."""
    clips = [InboxClip(path, _note_of(path)) for path in sorted((folder / INBOX).glob("[!.]*.csv"))]
    return sorted(clips, key=lambda clip: (clip.note.why not in ASKED_FOR, clip.note.added))


def settle(clip: InboxClip, label: str | None, span: slice = slice(None)) -> Path | None:
    """Take a clip out of the inbox: as a take of `label`, as motion to ignore if that is IGNORED, or aside if None.

    Only the samples in `span` train. Returns the file that does, if any. The whole clip is kept in any case.
    """
    take = None if label is None else _write_take(clip, label, span)
    _move(clip.path, _settled(clip.path))
    return take


def unsettle(clip: InboxClip, take: Path | None) -> None:
    """Undo `settle`, which returned `take`."""
    _move(_settled(clip.path), clip.path)
    if take:
        take.unlink(missing_ok=True)


def _write_take(clip: InboxClip, label: str, span: slice) -> Path:
    check_label(label)
    folder, name, whole = clip.path.parents[1], label_to_name(label), clip.read()
    text = plain_csv(replace(whole, samples=whole.samples[span]))
    if clip.note.why == "take" and label != IGNORED:
        # A take by button holds repetitions, so it joins those that `record` made.
        place = folder / name if (folder / name).is_dir() and name not in (INBOX, REVIEWED) else folder
        return write_numbered_file(lambda number: place / f"{name}.{number:03}.csv", text.encode())
    write_file(take := folder / REVIEWED / name / clip.path.name, text)
    return take


def _move(path: Path, target: Path) -> None:
    if target.exists():
        raise InputError(f"{path}: cannot be moved, since {target} exists; rename one of them")
    try:
        target.parent.mkdir(exist_ok=True)
        path.rename(target)
    except OSError as error:
        raise cannot_write(target, error) from error


def _settled(path: Path) -> Path:
    return path.parent / _SETTLED / path.name


def _note_path(path: Path) -> Path:
    return path.with_name(f".{path.stem}.json")


def _note_of(path: Path) -> ClipNote:
    try:
        return msgspec.json.decode(_note_path(path).read_bytes(), type=ClipNote)
    except (FileNotFoundError, msgspec.DecodeError):
        return ClipNote()  # The user put the file there, or copied it without its note.

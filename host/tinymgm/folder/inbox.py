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

from tinymgm.folder.changes import Change, free_path
from tinymgm.reading import read
from tinymgm.reading.places import REVIEWED
from tinymgm.reading.plain import label_to_name, plain_csv
from tinymgm.reading.sources import INBOX
from tinymgm.signals.recording import Recording
from tinymgm_codegen.files import write_files
from tinymgm_codegen.model import check_label

_SETTLED = ".settled"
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

    Only the samples in `span` train. Returns the file that does, if any. The whole clip is kept in any case, and
    `changes.undo` brings it back.
    """
    folder, take = clip.path.parents[1], None
    with Change(folder, f"Review {clip.path.name}") as change:
        if label is not None:
            take, whole = free_path(_place_for(clip, label)), clip.read()
            change.write(take, plain_csv(replace(whole, samples=whole.samples[span])))
        change.move(clip.path, free_path(_settled(clip.path)))
    return take


def _place_for(clip: InboxClip, label: str) -> Path:
    check_label(label)
    folder, name = clip.path.parents[1], label_to_name(label)
    if clip.note.why != "take" or label == IGNORED:
        return folder / REVIEWED / name / f"clip-{clip.path.name.removeprefix('clip-')}"
    # A take by button holds repetitions, so it joins those that `record` made.
    return (folder / name if (folder / name).is_dir() and name != REVIEWED else folder) / f"{name}.001.csv"


def _settled(path: Path) -> Path:
    return path.parent / _SETTLED / path.name


def _note_path(path: Path) -> Path:
    return path.with_name(f".{path.stem}.json")


def _note_of(path: Path) -> ClipNote:
    try:
        return msgspec.json.decode(_note_path(path).read_bytes(), type=ClipNote)
    except (FileNotFoundError, msgspec.DecodeError):
        return ClipNote()  # The user put the file there, or copied it without its note.

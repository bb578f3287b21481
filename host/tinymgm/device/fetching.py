"""Bringing the clips of a board's journal into a folder's inbox, and emptying the journal."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

from tinymgm.device.journal import MAX_JOURNAL_BYTES, JournalClip, clips_in
from tinymgm.device.link import Link, open_link
from tinymgm.device.protocol import Kind
from tinymgm.device.session import LinkError
from tinymgm.device.source import board_recording
from tinymgm.folder.inbox import INBOX, ClipNote, InboxClip, Why, add_clip
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.protocol import JOURNAL_BLOCK

_PAST_THE_END = 2**32 - 1


def fetch(port: str | None, folder: Path | None, progress: Callable[[float], None] = lambda _: None) -> list[InboxClip]:
    """Bring the journal's clips into the folder's inbox, and return those that are new there.

    The journal is emptied only when all of them are on disk. Without a folder it is emptied unread.
    """
    with open_link(port) as link:
        if not _journal_size(link):
            raise TinymgmError(f"{link.name}: the board keeps no journal; a micro:bit does, after: tinymgm flash")
        added = copy_journal(link, folder, progress) if folder else []
        # A board that has gone back to its sensor since it was read refuses this, so no newer clip can be erased.
        step, pages = 0, 1
        while step < pages:
            pages = int.from_bytes(link.session.request(Kind.ERASE_JOURNAL, step.to_bytes(4, "little")), "little")
            link.expect(pages <= MAX_JOURNAL_BYTES // JOURNAL_BLOCK)
            step += 1
    return added


def _journal_size(link: Link) -> int:
    """In bytes, or 0 if the firmware has no journal. From this call on, the board adds nothing to it."""
    answer = link.offers(Kind.READ_JOURNAL, _PAST_THE_END.to_bytes(4, "little"))
    if (size := int.from_bytes(answer or b"", "little")) > MAX_JOURNAL_BYTES:
        raise LinkError(f"{link.name}: its journal is over the limit of {MAX_JOURNAL_BYTES:,} bytes; flash it again")
    return size


def _read_journal(link: Link, progress: Callable[[float], None]) -> list[JournalClip]:
    size, offset, blocks = _journal_size(link), 0, bytearray()
    while offset < size:
        # The board skips the blocks that hold nothing, and says where the bytes that it sends begin.
        answer = link.session.request(Kind.READ_JOURNAL, offset.to_bytes(4, "little"))
        start, chunk = int.from_bytes(answer[:3], "little"), answer[3:]
        link.expect(start >= offset and (start - offset) % JOURNAL_BLOCK == 0 and bool(chunk or start == size))
        blocks += chunk
        offset = start + len(chunk)
        progress(offset / size)
    try:
        return clips_in(bytes(blocks))
    except TinymgmError as error:
        raise TinymgmError(f"{link.name}: {error}") from error


def copy_journal(link: Link, folder: Path, progress: Callable[[float], None] = lambda share: None) -> list[InboxClip]:
    """Add the journal's clips to the folder's inbox, and return those that are new there."""
    added = []
    for clip in _read_journal(link, progress):
        recording = board_recording(clip.samples, clip.rate_hz)
        why = cast(Why, clip.why.name.lower().replace("_", " "))
        said = (clip.confidence, clip.moment / clip.rate_hz) if clip.moment else (None, None)
        added.append(add_clip(folder, recording, ClipNote(why, clip.label, *said), origin=str(clip.number)))
        _journal_size(link)  # This keeps the board waiting, however slow the disk is.
    # The new files' names must be on disk too before the board forgets the clips. Windows cannot open a folder.
    with suppress(OSError):
        inbox = os.open(folder / INBOX, os.O_RDONLY)
        try:
            os.fsync(inbox)
        finally:
            os.close(inbox)
    return [clip for clip in added if clip]

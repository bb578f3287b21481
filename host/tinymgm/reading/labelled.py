"""Reads the recordings for a job such as training, and sees that each has a label or marks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tinymgm.reading.options import parse_options
from tinymgm.reading.places import find_files
from tinymgm.reading.reader import read_files
from tinymgm.reading.sources import INBOX
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.signal import Signal

Note = Callable[[str], None]


def read_all(
    paths: Iterable[str | Path],
    reading: dict[str, Any],
    *,
    note: Note,
    labelled: bool = False,
    signal: Signal | None = None,
    labels: str | None = None,
    with_held_out: bool = False,
) -> list[Recording]:
    """Reads the recordings, and tells `note` what was inferred about them. `reading` holds `tinymgm.read`'s keywords.

    With `signal`, which describes a model's input, the channels that the model takes are read.
    With `labelled`, a file with neither a label nor marks is an error, clips in an inbox are left out, and so is a
    test/ folder unless `with_held_out` is set.
    """
    given = list(map(Path, paths))
    if labelled and (waiting := [path for path in given if _is_in_an_inbox(path)]):
        given = [path for path in given if path not in waiting]
        if not given:
            raise InputError(f"{waiting[0]}: clips in an {INBOX} have no labels yet; tinymgm review files them")
        note(f"{waiting[0]}: is left out until tinymgm review files it")
    files = find_files(given, labels)
    if not labelled:
        files = [replace(each, label_doubt=None) for each in files]
    elif not with_held_out:
        kept_back = "kept for testing, and not learned; tinymgm evaluate tests on it"
        tell_notes(((str(each.path), kept_back) for each in files if each.held_out), note)
        files = [each for each in files if not each.held_out]
    recordings = read_files(files, replace(parse_options(**reading, signal=signal), needs_labels=labelled))
    tell_notes(((recording.source, text) for recording in recordings for text in recording.notes), note)
    if labelled:
        recordings = _labelled(recordings, {str(each.path): each.spare_label for each in files}, note)
        marks = {mark.label for each in recordings for mark in each.marks or ()}
        _warn_of_near_twins({each.label for each in recordings if each.label} | marks, note)
    return recordings


def tell_notes(notes: Iterable[tuple[str, str]], note: Note) -> None:
    """Tells notes that are given as (file, text). Texts that differ only in their figures are told once."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for source, text in notes:
        kinds[re.sub(r"(?<![\w'])\d[\d.]*", "", text)].setdefault(source, text)
    for texts in kinds.values():
        first, *others = texts
        more = f" and {len(others)} more" if others else ""
        likewise = " (the figures are the first file's)" if len(set(texts.values())) > 1 else ""
        note(f"{first}{more}: {texts[first]}{likewise}")


def _is_in_an_inbox(path: Path) -> bool:
    return (path if path.is_dir() else path.parent).resolve().name == INBOX


def _labelled(recordings: list[Recording], spare_labels: dict[str, str | None], note: Note) -> list[Recording]:
    settled = {each.source for each in recordings if each.marks is not None or each.reviewed}
    with_labels = {each.source for each in recordings if each.label is not None} - settled
    unlabelled = [each.source for each in recordings if each.label is None and each.source not in settled]
    for source in unlabelled:
        if source not in with_labels and (with_labels or not spare_labels.get(source)):
            raise InputError(
                f"{source}: has no label; put it in a folder named after its label and give the folder above that, "
                "name it LABEL.anything.csv, give --labels names or --label-column, or write its NAME.marks.csv"
            )
    if unlabelled and not with_labels:
        note("Each recording is labelled with the name of its file or folder.")
        return [
            each if each.source in settled else replace(each, label=spare_labels[each.source]) for each in recordings
        ]
    left_out = "rows without a label are left out; if nothing happens in them, give --unlabelled nothing"
    tell_notes(((source, left_out) for source in unlabelled), note)
    return [each for each in recordings if each.label is not None or each.source in settled]


def _warn_of_near_twins(labels: set[str], note: Note) -> None:
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[unicodedata.normalize("NFKC", label).casefold().strip(" .")].append(label)
    for twins in spellings.values():
        if len(twins) > 1 and len(twins[0]) > 1:
            note(f"{' and '.join(map(repr, twins))} are separate classes; if they are one, spell them alike.")

"""What a file's folders and name say about it: its label, and whether it is kept for testing."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, cast

from tinymgm.reading.marking import with_marks
from tinymgm.reading.plain import name_to_label
from tinymgm.reading.sources import RecordingFile, abridged, files_under, stem_of, without_gz

REVIEWED = "reviewed"  # `review` files each clip as reviewed/LABEL/clip-NAME.csv.
# What a zip, a browser or a file manager adds to the name of a copy.
_COPY = re.compile(r"\.zip$| ?\(\d+\)|[ _-]+copy( \d+)?|^copy of ", re.IGNORECASE)
_PART = re.compile(r"(?:(?P<train>train(?:ing)?)|(?P<test>test(?:ing)?|val|valid|validation))(?:[-_ ]?(?:data|set)+)?")
_AS_RECORD_NAMES_IT = re.compile(r"[^.]+\.\d{3}\.csv")
# The first dot of these names belongs to a date or a time: 2027-01-02 14.10.csv, 02.01.2027.csv, 1709632800.25.csv.
_DOT_IN_A_TIME = re.compile(r"[^.]*?(\d{4}-\d\d-\d\d[^.]*\d\.\d|\d{6}\.\d|\d\.\d\d?\.\d\d)")


def find_files(paths: Iterable[Path], labels: str | None = None) -> list[RecordingFile]:
    """The files under all the paths, each with its label.

    `labels` says whether the labels are the "folders" or the files' "names". With None, that is inferred.
    """
    paths = list(paths)
    paths = [path for path in paths if path.suffix != ".toml"] or paths  # A shell's * gives the settings too.
    groups = list(map(_without_copies, with_marks(list(map(files_under, paths)))))
    for group, path, for_testing in zip(groups, paths, _given_for_testing(paths), strict=True):
        for each in group:
            if each.path.match(f"{REVIEWED}/*/clip-*.csv"):
                each.reviewed, each.label = True, name_to_label(each.path.parent.name)
        if takes := [each for each in group if not each.reviewed]:
            _unwrap(takes, zipped=path.is_file())
            _split(takes, for_testing)
    files = sorted(chain(*groups), key=lambda each: each.reviewed)
    label = _label_by_folders if labels == "folders" else _label_by_names if labels == "names" else _label_by_either
    # Marked recordings and reviewed clips bring their own labels, wherever they lie.
    label([each for each in files if not (each.marks or each.reviewed)])
    return files


def _without_copies(files: list[RecordingFile]) -> list[RecordingFile]:
    """Leaves out each file that both its bytes and its place show to be a copy. Other equal files get a note."""
    sizes = Counter(each.size for each in files)
    firsts: dict[bytes, RecordingFile] = {}
    copies = set()
    # A zip and a backup folder put their copies deeper than the originals.
    for each in sorted(files, key=lambda each: (not each.marks, len(each.place), len(str(each.path)))):
        if each.size and sizes[each.size] > 1:
            with each.binary() as stream:
                first = firsts.setdefault(hashlib.file_digest(cast(Any, stream), "sha1").digest(), each)
            ours, theirs = ([_COPY.sub("", name) for name in file.place] for file in (each, first))
            zipped = ".zip" in str(each.place).lower() and ".zip" not in str(first.place).lower()
            if first is not each and (ours[-len(theirs) :] == theirs or (zipped and ours[-1] == theirs[-1])):
                copies.add(each)
            elif first is not each:
                each.notes += ("holds the same bytes as another file; if it is a copy, remove it",)
    kept = [each for each in files if each not in copies]
    if copies:
        note = f"left out, as copies: {abridged(['/'.join(each.place) for each in files if each in copies])}"
        kept[0].notes = tuple(dict.fromkeys((*files[0].notes, *kept[0].notes, note)))
    return kept


def _label_by_folders(files: list[RecordingFile]) -> None:
    for each in files:  # A folder such as test/ is no label.
        each.label = (_part(_any_folder(each)) and _label_in_name(each)) or _any_folder(each)


def _label_by_names(files: list[RecordingFile]) -> None:
    """Also takes the folders for people, if there are several and each holds several labels."""
    # In speed1.csv and speed2.csv, the number is part of the label.
    numbers_count = len({_label_in_name(each) or _numbered(each) or _stem(each) for each in files}) == 1
    labels = defaultdict(set)
    for each in files:
        each.label = _label_in_name(each) or (not numbers_count and _numbered(each)) or _stem(each)
        labels[_any_folder(each)].add(each.label)
    if len(labels) > 1 and min(map(len, labels.values())) > 1 and not any(map(_part, labels)):
        for each in files:
            each.subject = _any_folder(each)
            each.notes += ("took the folders for people; a subject column overrides",)


def _label_by_either(files: list[RecordingFile]) -> None:
    """A folder's name wins over a file's. Where either could be the label, the user must choose."""
    judged = [each for each in files if _inner_folder(each) or not _part(_any_folder(each))]
    named = {each: label for each in judged if (label := _label_in_name(each))}
    doubt = _doubt_about_nesting(files)
    if 2 * len(named) > len(judged) and not all(_agree(label, _any_folder(each)) for each, label in named.items()):
        names, folders = set(named.values()), {name for name in map(_any_folder, named) if not _part(name)}
        recorded = all(_AS_RECORD_NAMES_IT.fullmatch(each.place[-1]) for each in named)
        if recorded and len(names) > 1 and len(named) == len(judged):
            for each in files:
                each.label = _label_in_name(each)
            return
        # Names that all start alike (take.1.csv), or with a numbered word (take1.raw.csv), are of takes, not classes.
        only_takes = len(names) == 1 or any(re.search(r"\d", name) for name in names)
        if len(folders) > 1 and not (only_takes and not recorded and all(map(_inner_folder, named))):
            doubt = _either(sorted(folders), sorted(names))
    for each, spare in zip(files, _spare_labels(files), strict=True):
        each.label_doubt = doubt
        if not doubt:
            each.label, each.spare_label = _inner_folder(each) or _label_in_name(each), spare


def _either(folders: list[str], names: list[str]) -> str:
    return (
        f"the labels could be the folders ({abridged(folders)}) or the starts of the file names ({abridged(names)}); "
        "give --labels folders or --labels names"
    )


def _doubt_about_nesting(files: list[RecordingFile]) -> str | None:
    """A message for the user if the labels could be either the outer folders or the names in them. Otherwise None.

    With ada/row/, ada/curl/, bob/row/ and bob/curl/, nothing tells the people from the classes, nor with
    ada/row_01.csv and so on. A lone outer folder gets the message too, as it may only wrap the rest.
    """
    inner = defaultdict(set)
    for each in files:
        name = each.place[1] if each.place[2:] else _label_in_name(each) or _numbered(each)
        if not name or re.search(r"\d", name):  # Numbered folders are takes or sessions.
            return None
        inner[_any_folder(each)].add(name)
    counts = Counter(name for names in inner.values() for name in names)
    shared = sorted(name for name, count in counts.items() if count >= min(2, len(inner)))
    if len(shared) < 2 or not all(each.place[1:] or not _label_in_name(each) for each in files):
        return None
    if not any(each.place[2:] for each in files):
        return _either(sorted(inner), shared)
    return (
        f"the labels could be the outer folders ({abridged(sorted(inner))}) or what is in them "
        f"({abridged(shared)}); give --labels folders for the outer ones, or else give each of those as a path"
    )


def _agree(name: str, folder: str) -> bool:
    return re.match(rf"{re.escape(folder.casefold())}(?![^\W\d_])", name.casefold()) is not None


def _spare_labels(files: list[RecordingFile]) -> list[str | None]:
    """For each file, a label to use if nothing else gives one, or None.

    It is the folder's name if the files lie in several (`walk/*.csv run/*.csv`), or else the file's own name
    (`punch.csv flex.csv`). File names are not used if any has a digit, since numbered files are takes, not classes.
    """
    folders: list[str | None] = [_any_folder(each) for each in files]
    if len({name for name in folders if not _part(str(name))}) > 1:
        return folders
    stems = [_stem(each) for each in files]
    plain = len(set(stems)) > 1 and not re.search(r"\d", "".join(stems))
    return [_stem(each) if plain and not _part(each.place[-1], is_file=True) else None for each in files]


def _unwrap(files: list[RecordingFile], zipped: bool) -> None:
    """Drops a zip's one outer folder, which is no label, from each file's `place` (its folders, then its name)."""
    while min(len(each.place) for each in files) > 1 and len({each.place[0] for each in files}) == 1:
        is_archive = zipped or files[0].place[0].lower().endswith(".zip")
        if not (is_archive and all(len(each.place) > 2 or _label_in_name(each) for each in files)):
            break
        for each in files:
            each.place = each.place[1:]


def _given_for_testing(paths: list[Path]) -> list[bool]:
    """For each path, whether it is test data that was given beside training data, as in `data/train data/test`."""
    whole = [path.absolute().parts for path in paths]
    common = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*whole, strict=False))))
    parts = [
        {*map(_part, names[common:-1]), _part(names[-1], is_file=path.is_file())}
        for path, names in zip(paths, whole, strict=True)
    ]
    has_training = any("train" in found for found in parts)
    return [has_training and "test" in found for found in parts]


def _split(files: list[RecordingFile], for_testing: bool) -> None:
    """Drops folders such as train/ and test/, which are no labels, from each file's `place` (its folders and name).

    If there are both, the test files are marked `held_out`.
    """
    parts = [{*map(_part, each.place[:-1]), _part(each.place[-1], is_file=True)} for each in files]
    split = {"train", "test"} <= set().union(*parts)
    # A lone train/ or test/ is taken for a class, unless all the files are in it and have labels of their own.
    drops = split or all(_part(each.place[0]) and (len(each.place) > 2 or _label_in_name(each)) for each in files)
    for each, found in zip(files, parts, strict=True):
        each.place = (*(folder for folder in each.place[:-1] if not (drops and _part(folder))), each.place[-1])
        each.held_out = for_testing or (split and "test" in found)


def _part(name: str, is_file: bool = False) -> str | None:
    """Which part of the data a name stands for: "train", "test" or None. Files count too, as in Walks_TEST.ts."""
    word = (re.split(r"[_\-]", stem_of(name))[-1] if is_file else name).lower().removesuffix(".zip")
    return found.lastgroup if (found := _PART.fullmatch(word)) else None


def _inner_folder(file: RecordingFile) -> str | None:
    """The file's first folder under the path that the user gave, as a label. None if it lies directly in that path."""
    return name_to_label(re.sub(r"(?i)(\..*)?\.zip$", "", file.place[0])) if file.place[1:] else None


def _any_folder(file: RecordingFile) -> str:
    outer = next((each for each in Path(file.path).absolute().parents if each.suffix.lower() != ".zip"), Path())
    return _inner_folder(file) or name_to_label(outer.name)


def _stem(file: RecordingFile) -> str:
    return name_to_label(stem_of(file.place[-1]))


def _label_in_name(file: RecordingFile) -> str | None:
    """The label in a file name of the form LABEL.anything.csv, or None if the name is not of that form."""
    name = without_gz(file.place[-1])
    if name.count(".") < 2 or (_DOT_IN_A_TIME.match(name) and not _AS_RECORD_NAMES_IT.fullmatch(name)):
        return None
    return name_to_label(name.partition(".")[0]) or None


def _numbered(file: RecordingFile) -> str | None:
    """The name in a file name such as circle_01.csv, circle (2).csv or 03-circle.csv, or None if it has no number."""
    found = re.fullmatch(r"(\D+?)[\s_(#-]*\d[\d\s_)-]*|\d+[\s_-]+(\D+)", _stem(file))
    return found and (found[1] or found[2])

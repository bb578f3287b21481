"""Cutting takes and marked recordings into the pieces that a task trains on."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tinymgm.signals.bursts import LONGEST_GESTURE_SECONDS, MARGIN_SECONDS, Repetition, capture_length, find_bursts
from tinymgm.signals.doubts import Doubt, without_gestures
from tinymgm.signals.recording import Recording
from tinymgm.training.task import Motion, seen_in
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Task

ASKED, STILL = "as asked", "as it is stillness"  # two of the reasons for which a label is ignored
# A take of one gesture that is no longer than this stays whole, since someone has chosen where it starts and ends.
_CLIP_SECONDS = 6
_MOST_TIME_MARKED = 0.8  # Marks that cover more of their recording may be steps of an activity, however brief.


@dataclass(frozen=True)
class Takes:
    """The recordings to train on, once takes have been cut and marks cut out."""

    task: Task
    recordings: list[Recording]  # Each has a label, which may be an ignored one.
    origins: np.ndarray  # for each of `recordings`, the number of the take or marked recording that it came from
    ignored: dict[str, str]  # the labels to say nothing about, each with the reason
    doubts: list[Doubt]  # what was left out, and why

    def check_learns(self) -> None:
        if all(each.label in self.ignored for each in self.recordings):
            reasons = "".join(f"; {label} is ignored, {why}" for label, why in self.ignored.items())
            way_out = "leave a pause after each gesture, give each a file of its own, or mark them in NAME.marks.csv"
            way_out = way_out if self.task == "gestures" else "label or mark what the model should learn"
            raise InputError(f"there is nothing to learn{reasons}; ignore fewer labels, or {way_out}")


def piece_of(take: Recording, span: slice, kind: type[Recording] = Repetition) -> Recording:
    start_s = take.start_s + span.start / take.rate_hz
    return replace(kind(**vars(take)), samples=take.samples[span], start_s=start_s, marks=None)


def repetitions_of(take: Recording) -> list[Recording]:
    """Each gesture in a take, with a little of the pause around it. A take that is not in milli-g stays whole."""
    if take.unit != "mg" or isinstance(take, Repetition) or take.reviewed:
        return [take]
    if length := capture_length(take.samples, take.rate_hz):
        return [piece_of(take, slice(start, start + length)) for start in range(0, len(take), length)]
    return [piece_of(take, span) for span in find_bursts(take.samples, take.rate_hz).with_margins()]


def classes_of(recordings: list[Recording], ignored: Collection[str], task: Task | None) -> dict[str, list[Recording]]:
    """The takes and marked spans that show what each label is. A reviewed clip shows nothing, as it was cut to size."""
    classes = defaultdict(list)
    for piece in (piece for each in recordings for piece in _labelled_parts(each, task)):
        if piece.label not in ignored and not piece.reviewed:
            classes[str(piece.label)].append(piece)
    return dict(classes)


def cut_takes(recordings: list[Recording], task: Task, asked: Collection[str], spots: bool) -> Takes:
    """Cut the recordings for a task. If the model `spots` gestures, a class that holds none is ignored too."""
    ignored, whole = dict.fromkeys(asked, ASKED), task in ("gestures", "clips")
    seen = {label: seen_in(takes) for label, takes in classes_of(recordings, asked, task).items() if whole}
    for label, each in seen.items():
        if spots and each.motion is Motion.STILL:
            ignored[label] = STILL
        elif spots and each.motion is Motion.CONTINUOUS and each.take_s > LONGEST_GESTURE_SECONDS:
            ignored[label] = "as it never pauses"
    cut = {Motion.REPEATED} if task == "clips" else set(Motion) - {Motion.STILL}
    clip_s = LONGEST_GESTURE_SECONDS if task == "clips" else _CLIP_SECONDS
    pieces, origins, doubts = [], [], []
    for number, take in enumerate(recordings):
        parts, own = list(_labelled_parts(take, task)), None if take.label in ignored else seen.get(str(take.label))
        if take.marks is None and own and own.motion in cut and (own.several or _seconds(take) > clip_s):
            parts = repetitions_of(take)
            if not parts:
                doubts.append(Doubt.about(take, "empty", "holds no motion, so it is left out"))
            endless = [each for each in parts if _seconds(each) > LONGEST_GESTURE_SECONDS + 4 * MARGIN_SECONDS]
            doubts += [Doubt.about(each, "long", "is too long for a gesture, so it is left out") for each in endless]
            parts = [each for each in parts if each not in endless]
        pieces += parts
        origins += [number] * len(parts)
    pieces, hidden = without_gestures(pieces, ignored if spots else ())
    return Takes(task, pieces, np.array(origins, np.int64), ignored, doubts + hidden)


def unmarked_parts(stream: Recording, least_s: float) -> list[Recording]:
    """The stretches of a marked recording in which nothing happens for `least_s` or longer."""
    marks = sorted(stream.marks or ())
    starts = np.maximum.accumulate([0, *(mark.end_s for mark in marks)])
    gaps = zip(starts, [*(mark.start_s for mark in marks), _seconds(stream)], strict=True)
    return [piece_of(stream, _span(stream, *gap), Recording) for gap in gaps if gap[1] - gap[0] >= least_s]


def sittings_of(recordings: list[Recording]) -> int:
    """How many pairs of a person and a day the recordings are known to come from. Reviewed clips do not count."""
    days: dict[str | None, set[str | None]] = defaultdict(set)
    for each in recordings:
        if not each.reviewed:
            days[each.subject].add(each.day)
    if len(days) > 1:
        days.pop(None, None)  # The takes without a name may be any of the named people's.
    return max(sum(max(len(known - {None}), 1) for known in days.values()), 1)


def _labelled_parts(recording: Recording, task: Task | None) -> Iterator[Recording]:
    """The recording itself, or each of its marks. A gesture gets margins, which stop short of its neighbours."""
    if recording.marks is None:
        yield recording
        return
    marks = sorted(recording.marks)
    sparse = sum(end_s - start_s for start_s, end_s, _ in marks) <= _MOST_TIME_MARKED * _seconds(recording)
    ends, starts = [0, *(mark.end_s for mark in marks)], [*(mark.start_s for mark in marks[1:]), np.inf]
    for (start_s, end_s, label), earliest, latest in zip(marks, ends, starts, strict=False):
        gesture = end_s - start_s <= LONGEST_GESTURE_SECONDS and (task == "gestures" or (sparse and not task))
        if gesture:
            start_s = min(start_s, max(start_s - MARGIN_SECONDS, earliest))
            end_s = max(end_s, min(end_s + MARGIN_SECONDS, latest))
        piece = piece_of(recording, _span(recording, start_s, end_s), Repetition if gesture else Recording)
        yield replace(piece, label=label)


def _span(recording: Recording, start_s: float, end_s: float) -> slice:
    start = max(min(round(start_s * recording.rate_hz), len(recording) - 2), 0)
    return slice(start, max(round(end_s * recording.rate_hz), start + 2))


def _seconds(recording: Recording) -> float:
    return len(recording) / recording.rate_hz

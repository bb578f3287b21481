"""Recording one take into a folder, as `record` and the studio both do."""

import datetime
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tinymgm.device.capture import Capture
from tinymgm.device.saving import TakeFile
from tinymgm.device.source import LiveSource
from tinymgm.device.takes import recordings_of
from tinymgm.estimator.training_data import pitch_notes
from tinymgm.folder.settings import SETTINGS_FILE, add_ignored, read_settings, update_settings
from tinymgm.reading.options import Options
from tinymgm.signals.bursts import ENOUGH_REPETITIONS, LONGEST_GESTURE_SECONDS, MARGIN_SECONDS, find_bursts
from tinymgm.signals.recording import Recording
from tinymgm.training.task import Motion, plain_task, seen_in
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.model import check_label

TAKE_SECONDS = 20
_LONGEST_TAKE_SECONDS = 60
_GIVEN_UP_SECONDS = 8  # A wearer who has finished no repetition for this long has stopped.
_RECOUNT_SECONDS = 0.25
# Repetitions are no longer counted once a take has more samples than this. Each count goes through the whole take,
# and would delay reading the serial port.
_MOST_COUNTED_SAMPLES = 30_000

# Is called after each batch of samples, with the number of repetitions so far. If it returns True, the take ends.
Watch = Callable[[Capture, int], bool | None]


class RecordedTake(NamedTuple):
    paths: list[Path]
    samples: int
    rate_hz: float
    lost: int
    repetitions: int | None  # None for an activity or raw values
    motion: str  # a sentence on what the take holds, or nothing
    notes: list[str]
    failure: TinymgmError | None  # what ended the take early, if that was not the user


def check_names(label: str, subject: str | None) -> None:
    check_label(label)
    # The subject is written into a CSV file, and a spreadsheet would run a name such as =1+1 as a formula.
    if subject is not None and not (subject[:1].isalnum() and subject.isprintable()):
        raise InputError(f"the subject {subject!r} must start with a letter or a digit, and be printable; rename it")


def record_take(
    source: LiveSource,
    folder: Path,
    label: str,
    options: Options | None = None,
    subject: str | None = None,
    ignore: bool = False,
    seconds: float | None = None,
    watch: Watch = lambda capture, repetitions: None,
    get_ready: Callable[[], None] = lambda: None,
) -> RecordedTake:
    """Record a take, and note in the folder's settings what it shows. A take that ends early is kept.

    With `ignore`, the label is motion to say nothing about. `get_ready` is called when only the motion is left to do.
    """
    check_names(label, subject)
    _check_writable(folder)
    is_ignored = label in read_settings(folder).get("ignore", ()) or ignore
    get_ready()
    if ignore:  # This comes first, so that the file does not become a class even if this process is killed.
        add_ignored(folder, label)
    capture, options = Capture(source), options or Options()
    file, failure = TakeFile(capture, options, folder, label, subject), None

    def keep(capture: Capture, repetitions: int) -> bool | None:
        file.catch_up()
        return watch(capture, 0 if ignore else repetitions)

    try:
        run_take(capture, seconds or (TAKE_SECONDS if ignore else None), keep)
    except (KeyboardInterrupt, TinymgmError) as error:
        if len(capture) < 2:
            file.discard()
            raise
        failure = error if isinstance(error, TinymgmError) else None
    recordings, notes = recordings_of(capture, options)
    try:
        paths = file.finish(recordings)
    except TinymgmError as error:
        rescue = f". What came before the failure is in {file.path}" if file.path else ""
        raise TinymgmError(f"{error}{rescue}") from error
    (repetitions, motion), task = _motion_in(recordings), plain_task({label: recordings})
    if is_ignored:
        repetitions, motion = None, f"Models will say nothing about {label}, as {SETTINGS_FILE} lists it to ignore."
    else:
        if task == "machine" and repetitions is None and motion:
            motion = "It holds a steady vibration."
            notes += pitch_notes(recordings)
        try:
            _note_take(folder, paths, (repetitions or 0) > 2 and task == "gestures")
        except TinymgmError as error:
            failure = failure or error
    samples = sum(map(len, recordings))
    return RecordedTake(paths, samples, capture.rate_hz, capture.lost, repetitions, motion, notes, failure)


def run_take(capture: Capture, seconds: float | None, watch: Watch) -> None:
    """Without `seconds`, the take lasts TAKE_SECONDS, or longer if the wearer is still making repetitions."""
    count, counted_at, waits_until = 0, 0, 0.0

    def more_are_coming() -> bool:
        return not seconds and len(capture) < waits_until

    for _ in capture.run(seconds or TAKE_SECONDS, more_are_coming):
        rate_hz = capture.rate_so_far_hz
        if rate_hz and counted_at + _RECOUNT_SECONDS * rate_hz <= len(capture) <= _MOST_COUNTED_SAMPLES:
            # The samples' unit may be unknown. Their median magnitude is taken to be gravity, and is scaled to 1000 mg.
            axes = capture.since(0)[1][:, :3]
            bursts = find_bursts(axes * (1000 / (np.median(np.linalg.norm(axes, axis=1)) or 1000)), rate_hz)
            over = bursts.spans[:, 1] <= bursts.length - MARGIN_SECONDS * rate_hz
            finished = int(np.sum(over & (bursts.seconds <= LONGEST_GESTURE_SECONDS))) if axes.shape[1] == 3 else 0
            count, counted_at, waits_until = max(count, finished), len(capture), 0
            if bursts.are_brief and 2 <= finished < ENOUGH_REPETITIONS:
                waits_until = min(bursts.spans[-1, 1] + _GIVEN_UP_SECONDS * rate_hz, _LONGEST_TAKE_SECONDS * rate_hz)
        if watch(capture, count):
            return


def _motion_in(recordings: list[Recording]) -> tuple[int | None, str]:
    motion = seen_in(recordings).motion
    if motion is Motion.RAW:
        return None, ""
    if motion is Motion.STILL:
        return 0, "It holds only stillness."
    found = [find_bursts(each.samples, each.rate_hz) for each in recordings]
    if (count := sum(map(len, found))) and all(bursts.are_brief for bursts in found if len(bursts)):
        return count, f"It holds {count} repetition{'s' * (count > 1)}."
    return None, "It holds continuous motion, as of an activity."


def _note_take(folder: Path, paths: list[Path], gestures: bool) -> None:
    """Note the take's day, which its file does not state, and the task if the folder has none yet."""
    settings, today = read_settings(folder), datetime.date.today()
    days = settings.get("days", {})
    changes: dict[str, object] = {"days": days | {today: (*days.get(today, ()), *(path.stem for path in paths))}}
    if gestures and not {"task", "window"} & set(settings):
        changes["task"] = "gestures"
    update_settings(folder, changes)


def _check_writable(folder: Path) -> None:
    """Make the folder and try writing to it, so that any failure comes before the wearer has made the motion."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise TinymgmError(f"{folder}: cannot write ({error.strerror}); choose another folder with -o") from error

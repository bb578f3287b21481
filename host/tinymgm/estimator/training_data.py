"""From folders and options to a trained model, as `train` and the studio both go."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from tinymgm.estimator.classifier import Classifier
from tinymgm.estimator.labels import labels_in
from tinymgm.folder import settings
from tinymgm.folder.settings import READING, SETTINGS_FILE, TRAINING, keywords, read_settings
from tinymgm.reading.convert import signal_for, to_samples
from tinymgm.reading.labelled import read_all
from tinymgm.signals.aliasing import may_be_aliased
from tinymgm.signals.bursts import ENOUGH_REPETITIONS
from tinymgm.signals.recording import Recording
from tinymgm.training.takes import Takes
from tinymgm.training.task import Motion, UnclearTaskError, motions_in, plain_task
from tinymgm_codegen.model import Model, Task
from tinymgm_codegen.model.signal import Signal


class Trained(NamedTuple):
    model: Model
    classifier: Classifier
    notes: list[str]  # sentences for the user, on what may serve better


@dataclass(frozen=True)
class TrainingData:
    recordings: list[Recording]
    options: dict[str, Any]  # under their names on the command line
    from_folder: dict[str, Any]  # those of `options` that came from a tinymgm.toml
    folder: Path | None = None  # where an answer can be kept
    task_kept_for: tuple[str, ...] = ()

    @property
    def classifier(self) -> Classifier:
        return Classifier(**keywords({name: value for name, value in self.options.items() if name not in READING}))

    def task(self) -> Task:
        """Raises UnclearTaskError if nothing settles the task, or if the recordings speak against their folder's."""
        task = self.classifier.task_for(self.recordings)
        if "task" in self.from_folder and self._disagrees(task):
            reason = f"{SETTINGS_FILE} says {task}, but not all the recordings look like that"
            raise UnclearTaskError(reason, motions_in(self.classifier.classes(self.recordings)))
        return task

    def without_gestures(self) -> list[str]:
        """The labels that are not ignored, and hold motion but no gestures."""
        motions = motions_in(self.classifier.classes(self.recordings))
        return [label for label in motions if motions[label] in (Motion.CONTINUOUS, Motion.IRREGULAR, Motion.SIMILAR)]

    def answered(self, task: Task, ignore: Sequence[str] = ()) -> "TrainingData":
        """The data with the user's answer: the task, and more labels to ignore."""
        answer = {"task": task} | ({"ignore": (*self.options.get("ignore", ()), *ignore)} if ignore else {})
        from_folder = {name: value for name, value in self.from_folder.items() if name not in answer}
        return replace(self, options=self.options | answer, from_folder=from_folder)

    def keep_answer(self, ignore: Sequence[str] = ()) -> None:
        """Note the task and these ignored labels in the folder, so that the question comes only once."""
        if self.folder:
            task, ignored = self.options["task"], (*read_settings(self.folder).get("ignore", ()), *ignore)
            kept_for = labels_in(self.recordings) if self._disagrees(task) else self.task_kept_for or None
            settings.update_settings(self.folder, {"task": task, "ignore": ignored or None, "task-kept-for": kept_for})

    def takes(self) -> Takes:
        return self.classifier.set_params(task=self.task()).takes(self.recordings)

    def train(self, progress: Callable[[float], None] = lambda share: None) -> Trained:
        classifier = self.classifier.set_params(task=self.task()).fit(self.recordings, progress=progress)
        reading = {name: value for name, value in self.options.items() if name in READING}
        classifier.model_ = structs.replace(classifier.model_, options=classifier.model_.options | reading)
        return Trained(classifier.model_, classifier, list(_notes(classifier, self.recordings)))

    def _disagrees(self, task: Task) -> bool:
        classes = self.classifier.classes(self.recordings)
        if task == "clips" or classes.keys() <= set(self.task_kept_for):
            return False
        rival = plain_task(classes) not in (None, task, "clips")
        return rival or (task == "gestures" and bool(self.without_gestures()))


def read_training_data(
    paths: Iterable[str | Path],
    options: Mapping[str, Any] | None = None,
    *,
    note: Callable[[str], None] = lambda text: None,
    with_held_out: bool = False,
    signal: Signal | None = None,
) -> TrainingData:
    """Read labelled recordings. `options`, under their names on the command line, override the folders' own.

    With `signal`, the recordings are for a finished model, so the folders give only what to ignore and how to read.
    """
    places, given = list(map(Path, paths)), dict(options or {})
    taken = settings.settings_for(places, {*given, *(TRAINING.keys() - {"ignore"} if signal else ())})
    kept_for = taken.pop("task-kept-for", ())
    reading = keywords({name: value for name, value in (taken | given).items() if name in READING})
    labels = reading.pop("labels", None)
    recordings = read_all(
        places, reading, note=note, labelled=True, signal=signal, labels=labels, with_held_out=with_held_out
    )
    listed, present = taken.pop("ignore", ()), labels_in(recordings)
    if gone := [label for label in listed if label not in present]:  # Its takes may have gone, or it may be misspelt.
        note(f"{SETTINGS_FILE} ignores {', '.join(gone)}, but the labels are {', '.join(present)}.")
    if ignored := tuple(label for label in listed if label in present):
        taken["ignore"] = ignored
    days = {
        (place, name): day.isoformat()
        for place in places
        for day, names in read_settings(place).get("days", {}).items()
        for name in names
    }
    files = (Path(each.source) for each in recordings)
    dated = zip(recordings, (days.get((file.parent, file.stem)) for file in files), strict=True)
    recordings = [replace(each, day=each.day or day) for each, day in dated]
    folder = places[0] if len(places) == 1 and places[0].is_dir() else None
    return TrainingData(recordings, taken | given, taken, folder, kept_for)


def pitch_notes(takes: list[Recording], rate_hz: float | None = None) -> Iterable[str]:
    """A warning if a machine's vibration may be too fast for the takes' rate, or for a model's `rate_hz`."""
    signal = signal_for(takes, rate_hz, None)
    if may_be_aliased([to_samples(each, signal) for each in takes], signal):
        yield (
            f"the vibration may be faster than {signal.rate_hz / 2:g} Hz, half the rate, so its pitch is lost; "
            "record with a higher --rate"
        )


def _notes(classifier: Classifier, recordings: list[Recording]) -> Iterable[str]:
    model = classifier.model_
    if model.task != classifier.task:
        yield "Spotting needs acceleration and a preset other than paper, so this model finds gestures between pauses."
    if few := [use.label for use in classifier.label_uses_ if 0 < (use.repetitions or 0) < ENOUGH_REPETITIONS]:
        yield f"Record more of {', '.join(few)}: a gesture needs about {ENOUGH_REPETITIONS} repetitions."
    if classifier.window_samples(model.signal.rate_hz) not in (None, model.window):
        yield f"The window is rounded to {model.window} samples, an even number of {model.scorer.tick}-sample ticks."
    longest_s = max(len(each) / each.rate_hz for each in recordings)
    if model.window and model.window / model.signal.rate_hz > 1.1 * longest_s:
        yield f"No recording fills one window: the longest has {longest_s:.3g} s. A shorter --window would be better."
    if model.task == "machine":
        states = classifier.classes(recordings).items()
        if folded := {label: text for label, takes in states for text in pitch_notes(takes[:12], model.signal.rate_hz)}:
            yield f"{', '.join(folded)}: {folded.popitem()[1]}"
    for first, second, share in classifier.confusions_:
        yield (
            f"Worn in all the ways that --worn and --mirror allow, {first} and {second} can hardly be told apart: "
            f"{share:.0%} are mixed up. Give both one label, change one of the motions, or allow fewer ways."
        )

"""A classifier's settings, and the training job that they make of some recordings."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from tinymgm.estimator.labels import in_order, label_type_of, labels_in, with_labels
from tinymgm.folder.inbox import IGNORED
from tinymgm.reading.convert import signal_for, to_samples
from tinymgm.signals.bursts import LONGEST_GESTURE_SECONDS
from tinymgm.signals.recording import Recording
from tinymgm.training.job import MIRRORS, WAYS_WORN, Job, MarkedStream
from tinymgm.training.takes import Takes, classes_of, cut_takes, sittings_of, unmarked_parts
from tinymgm.training.task import TASKS, UnclearTaskError, motions_in, plain_task
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_WINDOW_SAMPLES
from tinymgm_codegen.model import OptionValue, Task, check_class_count, check_label
from tinymgm_codegen.model.signal import Signal

FEWEST_FALSE_EVENTS, MOST_FALSE_EVENTS = 0.001, 3600
WINDOW_SECONDS = 2.56
MACHINE_WINDOW_SAMPLES, MACHINE_WINDOW_SECONDS = 1024, 0.2  # A window that reaches both shows a vibration well.
_COUNTS = ("seed", "spare", "flash", "ram")  # the settings that are whole numbers


@dataclass(eq=False, kw_only=True)
class PaperSettings:
    """The settings that only the paper preset takes. docs/paper.md explains them."""

    delay: int | None = None
    dimension: int | None = None
    tau: int | None = None
    bins: int | None = None
    radius: int | None = None
    joint: bool | None = None
    match: str | None = None
    slide: int | None = None
    alpha: float | None = None
    beta: float | None = None


@dataclass(eq=False)
class Settings(PaperSettings):
    preset: str = "default"
    rate_hz: float | None = None  # the sample rate of the model, and of recordings that are given as plain arrays
    unit: str | None = None  # the unit of recordings that are given as plain arrays
    # A window's length, in samples or as a time such as "2.5s". With None or "whole", each recording is judged whole.
    window: int | str | None = "auto"
    learnable: bool = False
    spare: int | None = None
    repetitions: bool = False
    flash: int | None = None
    ram: int | None = None
    seed: int = 0
    jobs: int | None = None
    # The false events that a gesture model may give in an hour of everyday motion; "balanced" for the best F1 instead.
    false_events: float | Literal["balanced"] = 1
    ignore: Sequence[Any] = ()  # the labels of recordings that the model should answer with unknown
    worn: str = "fixed"
    mirror: str | None = None  # to serve both wrists: the axis, "x", "y" or "z", that changes sign on the other wrist
    task: Task | None = None  # None leaves it to the recordings, if they make it plain

    def ignored_among(self, labels: Collection[str]) -> list[str]:
        """`ignore` as text. A number is spelt as `labels` have it: 0, or 0.0."""
        given = [] if self.ignore is None else np.atleast_1d(np.array(self.ignore, object))
        return [str(float(each) if isinstance(each, Real) and str(float(each)) in labels else each) for each in given]

    def classes(self, recordings: list[Recording]) -> dict[str, list[Recording]]:
        """The takes and marked spans of each label that is not ignored, from which the task is decided."""
        return classes_of(recordings, self._checked_ignores(recordings), None)

    def task_for(self, recordings: list[Recording]) -> Task:
        """The task that was given, that other settings imply, or that is plain. Else raises UnclearTaskError."""
        self._check()
        whole, sized = self.window is None or str(self.window).lower() == "whole", self._has_window_length()
        if self.task is not None:
            if sized if self.task in ("gestures", "clips") else whole:
                raise InputError(f"a model of {self.task} has {'no ' * sized}windows; leave out --window or --task")
            return self.task
        if whole:
            return "gestures" if all(each.unit == "mg" for each in recordings) else "clips"
        classes = self.classes(recordings)
        if not classes and not any(each.reviewed for each in recordings):
            raise InputError("every label is ignored, or nothing is marked, which leaves nothing to learn")
        plain = plain_task(classes)
        if plain == "machine" and self.learnable:
            plain = None  # A machine's model cannot be taught.
        # Repetitions within a long take are counted as an activity goes on.
        counted = self.repetitions and any(len(each) > LONGEST_GESTURE_SECONDS * each.rate_hz for each in recordings)
        if sized or counted:
            return "machine" if plain == "machine" and not self.repetitions else "activities"
        if plain is None:
            raise UnclearTaskError("the recordings do not make plain what the model is for", motions_in(classes))
        return plain

    def takes(self, recordings: list[Recording], labels: np.ndarray | None = None) -> Takes:
        """The recordings as they will train: with takes of gestures cut into repetitions, and marks cut out.

        Without `labels`, each recording brings its own label or marks. What was cut once is never cut again.
        """
        recordings = with_labels(recordings, labels)
        task = self.task_for(recordings)
        # The paper preset can only learn stillness as a class.
        spots = task == "gestures" and self.preset != "paper" and all(each.unit == "mg" for each in recordings)
        return cut_takes(recordings, task, self._checked_ignores(recordings), spots)

    def job(
        self,
        recordings: list[Recording],
        labels: np.ndarray | None,
        people: np.ndarray,
        takes: Takes | None = None,
        **details: Any,
    ) -> Job:
        """The training job for these recordings. Give their `takes` if they are at hand."""
        from tinymgm.training.everyday import Everyday

        takes = takes or self.takes(recordings, labels)
        takes.check_learns()
        learned = np.array([each.label not in takes.ignored for each in takes.recordings], bool)
        pieces, ignored = list(compress(takes.recordings, learned)), list(compress(takes.recordings, ~learned))
        texts = in_order({str(each.label) for each in pieces}, "str" if labels is None else label_type_of(labels))
        check_class_count(len(texts) + (self.spare or 0))
        for text in (*texts, *takes.ignored):
            check_label(text)
        signal = signal_for(takes.recordings, self.rate_hz, self.unit)
        if (self.worn != "fixed" or self.mirror) and not signal.spatial:
            raise InputError("worn and mirror turn three axes of acceleration; give a unit other than raw")
        if self.repetitions and not signal.spatial:
            raise InputError("repetitions are counted on three axes of acceleration; give a unit other than raw")
        samples = [to_samples(each, signal) for each in pieces]
        classes = np.array([texts.index(str(each.label)) for each in pieces])
        task, window = takes.task, self.window_samples(signal.rate_hz)
        if task == "gestures" and (self.preset == "paper" or not Everyday.serves(signal)):
            task = "clips"  # Spotting needs a bank, and everyday motion to train against.
        if task in ("activities", "machine") and not window:
            window = _usual_window(np.array(list(map(len, samples))), classes, signal.rate_hz)
            if task == "machine":
                window = min(window, max(MACHINE_WINDOW_SAMPLES, round(MACHINE_WINDOW_SECONDS * signal.rate_hz)))

        owners = people[takes.origins]
        marked = {number: each for number, each in enumerate(recordings) if each.marks is not None}
        if len(takes.origins) > len(set(people.tolist())) == len(people) and not marked:
            # No person has two takes, as when no one is named. Each repetition then counts as a person, so that
            # repetitions can be held out one by one.
            owners = np.arange(len(owners))
        numbers = {person: number for number, person in enumerate(np.unique(owners[learned]).tolist())}
        streams, ignored_people = [], owners[~learned].tolist()
        for origin, stream in marked.items():
            if task == "gestures":
                streams.append(_marked_stream(stream, signal, texts, numbers.setdefault(people[origin], len(numbers))))
            elif window and task == "activities":
                parts = unmarked_parts(stream, window / signal.rate_hz)
                ignored, ignored_people = ignored + parts, ignored_people + [people[origin]] * len(parts)
        if self.false_events == "balanced" and not any(len(each.marks) for each in streams):
            raise InputError(
                "--false-events balanced weighs misses against false events, which needs gestures that are marked "
                "in a recording (NAME.marks.csv); add one, or give a number of false events an hour"
            )
        counts: dict[str, Any] = {name: int(value) for name in _COUNTS if (value := getattr(self, name)) is not None}
        paper = {each.name: getattr(self, each.name) for each in fields(PaperSettings)}
        return Job(
            samples,
            classes,
            np.array([numbers[person] for person in owners[learned].tolist()]),
            tuple(texts),
            signal,
            window,
            task=task,
            preset=self.preset,
            learnable=self.learnable,
            repetitions=self.repetitions,
            jobs=self.jobs,
            options={name: value for name, value in paper.items() if value is not None},
            false_events=self.false_events,
            streams=streams,
            cut_out=frozenset(row for row, at in enumerate(takes.origins[learned]) if streams and at in marked),
            ignored=[to_samples(each, signal) for each in ignored],
            ignored_people=np.unique(ignored_people, return_inverse=True)[1],
            recorded_rates_hz=tuple(each.rate_hz for each in pieces),
            sittings=sittings_of(pieces),
            worn=self.worn,
            mirror=self.mirror,
            **(counts | details),
        )

    def as_options(self, task: Task) -> dict[str, OptionValue]:
        """The settings that shape the model and are not the usual ones, under their names on the command line."""
        given = replace(self, task=task, unit=None, jobs=None, ignore=tuple(self.ignored_among(())))
        options = {}
        for each in sorted(fields(given), key=lambda each: each.name != "task"):
            if (value := getattr(given, each.name)) != each.default:
                name = "model-rate" if each.name == "rate_hz" else each.name.replace("_", "-")
                plain = value.item() if isinstance(value, np.generic) else "whole" if value is None else value
                options[name] = str(plain) if isinstance(plain, int) and abs(plain) >= 2**63 else plain
        return options

    def _checked_ignores(self, recordings: list[Recording]) -> list[str]:
        present = labels_in(recordings)
        asked = self.ignored_among(present)
        for text in asked:
            if text not in present:
                raise InputError(f"no recording has the label {text!r} to ignore; the labels are {', '.join(present)}")
        return asked + [IGNORED] * any(each.reviewed and each.label == IGNORED for each in recordings)

    def _has_window_length(self) -> bool:
        return self.window is not None and str(self.window).lower() not in ("whole", "auto")

    def _check(self) -> None:
        def require(name: str, is_right: bool, wanted: str) -> None:
            if not is_right:
                raise InputError(f"{name} is {getattr(self, name)!r}; give {wanted}")

        require("task", self.task in (None, *TASKS), f"one of {', '.join(TASKS)}")
        require("worn", self.worn in WAYS_WORN, f"one of {', '.join(WAYS_WORN)}")
        require("mirror", self.mirror in (None, *MIRRORS), "the axis that changes sign on the other wrist: x, y or z")
        require("jobs", isinstance(self.jobs, Integral | None) and self.jobs != 0, "a number of cores, or -1 for all")
        for name in _COUNTS:
            count: Any = getattr(self, name)
            is_count = count is None or (isinstance(count, Integral) and int(count) >= 0)
            require(name, is_count, "a whole number that is not negative")
        rate, least, most = self.false_events, FEWEST_FALSE_EVENTS, MOST_FALSE_EVENTS
        is_rate = rate == "balanced" or (isinstance(rate, Real) and least <= float(rate) <= most)
        require("false_events", is_rate, f"a number an hour, from {least} to {most}, or balanced")

    def window_samples(self, rate_hz: float) -> int | None:
        if not self._has_window_length():
            return None
        form = re.fullmatch(r"(\d{1,18})(?:\.0)?|(\d{0,18}[.,]?\d{1,18}) ?(s|ms)", str(self.window).strip().lower())
        if not form:
            raise InputError(f"the window {self.window!r} makes no sense; give samples (128), seconds (2.5s) or whole")
        samples = int(form[1] or round(float(form[2].replace(",", ".")) * rate_hz / (1000 if form[3] == "ms" else 1)))
        if not 2 <= samples <= MAX_WINDOW_SAMPLES:
            raise InputError(f"a window of {samples} samples is outside the limits; give 2 to {MAX_WINDOW_SAMPLES}")
        return samples


def _usual_window(lengths: np.ndarray, classes: np.ndarray, rate_hz: float) -> int:
    """A window of about WINDOW_SECONDS, in samples, or less if a typical recording of some class is shorter."""
    typical = [np.median(lengths[classes == index]) for index in np.unique(classes)]
    # One class of very short recordings must not make the window shorter than a second.
    held = max(min(typical), min(rate_hz, np.median(typical)))
    return int(np.clip(min(max(round(WINDOW_SECONDS * rate_hz / 32), 1) * 32, held), 2, MAX_WINDOW_SAMPLES))


def _marked_stream(stream: Recording, signal: Signal, labels: list[str], person: int) -> MarkedStream:
    """A mark whose label is no class is left out, and so counts as nothing."""
    samples = to_samples(stream, signal)
    kept = [mark for mark in sorted(stream.marks or ()) if mark.label in labels]
    times = np.rint(np.reshape([mark[:2] for mark in kept], (-1, 2)) * signal.rate_hz)
    starts = times[:, 0].clip(0, len(samples) - 1)
    rows = starts, times[:, 1].clip(starts + 1, len(samples)), [labels.index(mark.label) for mark in kept]
    return MarkedStream(samples, np.column_stack(rows).astype(np.int64), person)

"""A classifier's settings, and the training job that they make of some recordings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Integral, Real
from typing import Any

import numpy as np

from tinymgm.estimator.labels import as_text, label_type_of
from tinymgm.reading.convert import signal_for, to_samples
from tinymgm.signals.recording import Recording
from tinymgm.training.anomaly import moves_like_a_limb
from tinymgm.training.everyday import Everyday
from tinymgm.training.job import MIRRORS, WAYS_WORN, Job
from tinymgm.training.spans import default_window
from tinymgm.training.takes import Motion, Takes, cut_takes
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_WINDOW_SAMPLES
from tinymgm_codegen.model import Task, check_class_count, check_label
from tinymgm_codegen.model.signal import Signal

PAPER_SETTINGS = ("delay", "dimension", "tau", "bins", "radius", "joint", "match", "slide", "alpha", "beta")
FEWEST_FALSE_EVENTS, MOST_FALSE_EVENTS = 0.001, 3600


@dataclass(eq=False)
class Settings:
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
    false_events: float = 1  # the false events that a gesture model may give in an hour of everyday motion
    ignore: Sequence[Any] = ()  # the labels of recordings that the model should answer with unknown
    worn: str = "fixed"
    mirror: str | None = None  # to serve both wrists: the axis, "x", "y" or "z", that changes sign on the other wrist
    task: Task | None = None  # None leaves it to the recordings, if they make it plain

    def ignores(self, labels: np.ndarray) -> np.ndarray:
        """For each of `labels`, whether it is listed in `ignore`."""
        return np.isin(as_text(labels, label_type_of(labels)), self._ignored_texts(labels))

    def takes(self, recordings: list[Recording], labels: np.ndarray) -> Takes:
        """The recordings, with each take of a gesture cut into its repetitions. A repetition is never cut again."""
        ignored, whole = self._checked_ignores(labels), self.window is None or str(self.window).lower() == "whole"
        whole = whole or self.task in ("gestures", "clips")
        if not whole and (self.window != "auto" or self.repetitions or self.task):
            return Takes.as_they_are(recordings)
        return cut_takes(recordings, labels, ignored, whole)

    def still_labels(self, takes: Takes) -> list[Any]:
        """The labels whose takes are still. A gesture model ignores them, as stillness means nothing is happening.

        None are ignored for activities, nor with the paper preset, which can only learn stillness as a class.
        """
        return takes.labels_with(Motion.STILL) if takes.gestures and self.preset != "paper" else []

    def job(self, recordings: list[Recording], labels: np.ndarray, people: np.ndarray, **details: Any) -> Job:
        """The training job for these recordings, once `takes` has cut them.

        Recordings with an ignored or a still label go into the job's `ignored`, and the rest into its `recordings`.
        """
        takes = self.takes(recordings, labels)
        if takes.gestures and len(set(people.tolist())) == len(people):
            # No person has two takes, as when no one is named. Each repetition then counts as a person, so that
            # repetitions can be held out one by one.
            people = np.arange(len(takes.origins))
        else:
            people = people[takes.origins]
        recordings, labels = takes.recordings, labels[takes.origins]
        ignored = self.ignores(labels) | np.isin(labels, self.still_labels(takes))
        names, classes = np.unique(labels[~ignored], return_inverse=True)
        check_class_count(len(names) + (self._whole_number("spare") or 0))
        texts = as_text(names, label_type_of(labels))
        for text in texts:
            check_label(text)
        if self.jobs is not None and (not isinstance(self.jobs, Integral) or self.jobs == 0):
            raise InputError(f"jobs is {self.jobs!r}; give a number of cores, or -1 for all")
        signal = signal_for(recordings, self.rate_hz, self.unit)
        self._check_wearing(signal)
        samples = [to_samples(recording, signal) for recording in compress(recordings, ~ignored)]
        chooses_window = self.window == "auto" and not takes.gestures and self.task not in ("gestures", "clips")
        window = default_window(samples, classes, signal) if chooses_window else self.window_samples(signal.rate_hz)
        job = Job(
            samples,
            classes,
            np.unique(people[~ignored], return_inverse=True)[1],
            tuple(texts),
            signal,
            window or (128 if self.task in ("activities", "machine") else None),
            preset=self.preset,
            seed=self._whole_number("seed") or 0,
            learnable=self.learnable,
            spare=self._whole_number("spare"),
            repetitions=self.repetitions,
            flash=self._whole_number("flash"),
            ram=self._whole_number("ram"),
            jobs=self.jobs,
            options={name: getattr(self, name) for name in PAPER_SETTINGS if getattr(self, name) is not None},
            false_events=self._false_events(),
            ignored=[to_samples(recording, signal) for recording in compress(recordings, ignored)],
            ignored_people=np.unique(people[ignored], return_inverse=True)[1],
            recorded_rates_hz=tuple(recording.rate_hz for recording in compress(recordings, ~ignored)),
            worn=self.worn,
            mirror=self.mirror,
            **details,
        )
        if job.window is None:
            spots = Everyday.serves(signal) and self.preset != "paper" and self.task != "clips"
            return replace(job, task="gestures" if spots else "clips")
        alone = len(texts) == 1 and not job.first_batch and not (Everyday.serves(signal) and moves_like_a_limb(job))
        return replace(job, task=self.task or ("machine" if alone else "activities"))

    def _ignored_texts(self, labels: np.ndarray) -> list[str]:
        given = [] if self.ignore is None else np.atleast_1d(np.array(self.ignore, object))
        as_floats = label_type_of(labels) == "float"
        return [str(float(label) if as_floats and isinstance(label, Real) else label) for label in given]

    def _checked_ignores(self, labels: np.ndarray) -> np.ndarray:
        present = as_text(np.unique(labels), label_type_of(labels))
        for text in self._ignored_texts(labels):
            if text not in present:
                raise InputError(f"no recording has the label {text!r} to ignore; the labels are {', '.join(present)}")
        ignored = self.ignores(labels)
        if ignored.all():
            raise InputError("every label is ignored, which leaves nothing to learn; ignore fewer")
        return ignored

    def _check_wearing(self, signal: Signal) -> None:
        if self.worn not in WAYS_WORN:
            raise InputError(f"worn is {self.worn!r}; choose one of {', '.join(WAYS_WORN)}")
        if self.mirror not in (None, *MIRRORS):
            raise InputError(
                f"mirror is {self.mirror!r}; give the axis that changes sign on the other wrist: x, y or z"
            )
        if (self.worn != "fixed" or self.mirror) and not signal.spatial:
            raise InputError("worn and mirror turn three axes of acceleration; give a unit other than raw")

    def _false_events(self) -> float:
        rate: Any = self.false_events
        if not isinstance(rate, Real) or not FEWEST_FALSE_EVENTS <= float(rate) <= MOST_FALSE_EVENTS:
            raise InputError(
                f"false_events is {rate!r}; give a number an hour, from {FEWEST_FALSE_EVENTS} to {MOST_FALSE_EVENTS}"
            )
        return float(rate)

    def _whole_number(self, name: str) -> int | None:
        value: Any = getattr(self, name)
        if value is not None and (not isinstance(value, Integral) or int(value) < 0):
            raise InputError(f"{name} is {value!r}; give a whole number that is not negative")
        return value if value is None else int(value)

    def window_samples(self, rate_hz: float) -> int | None:
        if self.window is None or str(self.window).lower() in ("whole", "auto"):
            return None
        form = re.fullmatch(r"(\d{1,18})(?:\.0)?|(\d{0,18}[.,]?\d{1,18}) ?(s|ms)", str(self.window).strip().lower())
        if not form:
            raise InputError(f"the window {self.window!r} makes no sense; give samples (128), seconds (2.5s) or whole")
        samples = int(form[1] or round(float(form[2].replace(",", ".")) * rate_hz / (1000 if form[3] == "ms" else 1)))
        if not 2 <= samples <= MAX_WINDOW_SAMPLES:
            raise InputError(f"a window of {samples} samples is outside the limits; give 2 to {MAX_WINDOW_SAMPLES}")
        return samples

"""A classifier's settings, and the training job that they make of some recordings."""

import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from tinymgm.estimator.labels import as_text, label_type_of
from tinymgm.reading.convert import signal_for, to_samples
from tinymgm.signals.recording import Recording
from tinymgm.training.job import Job
from tinymgm.training.spans import default_window
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_WINDOW_SAMPLES
from tinymgm_codegen.model import check_class_count, check_label

PAPER_SETTINGS = ("delay", "dimension", "tau", "bins", "radius", "joint", "match", "slide", "alpha", "beta")


@dataclass(eq=False)
class Settings:
    preset: str = "default"
    rate_hz: float | None = None  # of bare arrays, and of the model
    unit: str | None = None  # of bare arrays
    window: int | str | None = "auto"  # samples, "2.5s", or None or "whole" for whole recordings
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

    def job(self, recordings: list[Recording], labels: np.ndarray, people: np.ndarray, **details: Any) -> Job:
        names, classes = np.unique(labels, return_inverse=True)
        check_class_count(len(names) + (self._whole_number("spare") or 0))
        texts = as_text(names, label_type_of(labels))
        for text in texts:
            check_label(text)
        if self.jobs is not None and (not isinstance(self.jobs, Integral) or self.jobs == 0):
            raise InputError(f"jobs is {self.jobs!r}; give a number of cores, or -1 for all")
        signal = signal_for(recordings, self.rate_hz, self.unit)
        samples = [to_samples(recording, signal) for recording in recordings]
        return Job(
            samples,
            classes,
            np.unique(people, return_inverse=True)[1],
            tuple(texts),
            signal,
            default_window(samples, classes, signal) if self.window == "auto" else self.window_samples(signal.rate_hz),
            preset=self.preset,
            seed=self._whole_number("seed") or 0,
            learnable=self.learnable,
            spare=self._whole_number("spare"),
            repetitions=self.repetitions,
            flash=self._whole_number("flash"),
            ram=self._whole_number("ram"),
            jobs=self.jobs,
            options={name: getattr(self, name) for name in PAPER_SETTINGS if getattr(self, name) is not None},
            **details,
        )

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

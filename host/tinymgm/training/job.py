"""The `Job`, which holds the recordings and settings that a trainer is given, and helpers for working in threads."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from tinymgm_codegen.build.sizes import Footprint, footprint_of
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Task
from tinymgm_codegen.model.decider import Bursts, Spotting, Windows
from tinymgm_codegen.model.scorer import Scorer
from tinymgm_codegen.model.signal import Signal

Result = TypeVar("Result")

WAYS_WORN = ("fixed", "loose", "any")
MIRRORS = ("x", "y", "z")


class MarkedStream(NamedTuple):
    """A long recording in which every gesture is marked, so that the rest of it is motion to say nothing about."""

    samples: np.ndarray  # int16 (samples, channels)
    marks: np.ndarray  # a row for each mark: its first sample, one past its last, and its class
    person: int  # numbered as in `Job.people`


@dataclass(frozen=True)
class Job:
    recordings: list[np.ndarray]  # int16 (samples, channels)
    classes: np.ndarray  # each recording's class, as an index into `labels`
    people: np.ndarray  # each recording's person, numbered from 0
    labels: tuple[str, ...]
    signal: Signal
    window: int | None  # in samples, not yet rounded to ticks; None if each recording is judged whole
    task: Task = "activities"
    preset: str = "default"
    seed: int = 0
    first_batch: bool = False  # whether these are only the first recordings, with most still to come by partial_fit
    # Whether the model is only one of several that an evaluation scores, and so may learn from fewer pieces.
    quick: bool = False
    learnable: bool = False
    spare: int | None = None  # class slots to keep free; None leaves it to the trainer
    repetitions: bool = False
    flash: int | None = None
    ram: int | None = None
    jobs: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # the settings of the paper preset that the user gave
    progress: Callable[[float], None] = lambda share: None
    # The false events that a gesture model may give in an hour of everyday motion; "balanced" for the best F1 instead.
    false_events: float | Literal["balanced"] = 1
    streams: list[MarkedStream] = field(default_factory=list)  # Their marks are also cut out, among `recordings`.
    cut_out: frozenset[int] = frozenset()  # the numbers of the `recordings` that were cut out of `streams`
    # Recordings of motion that the model should answer with unknown.
    ignored: list[np.ndarray] = field(default_factory=list)
    # The person of each recording in `ignored`. The numbers have nothing to do with those in `people`.
    ignored_people: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    recorded_rates_hz: tuple[float, ...] = ()  # the rates that the recordings had before they were resampled
    sittings: int = 1  # how many pairs of a person and a day the recordings come from, as far as is known
    worn: str = "fixed"  # one of WAYS_WORN
    mirror: str | None = None  # to serve both wrists: which of MIRRORS changes sign on the other wrist

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(recording) for recording in self.recordings])

    @property
    def vectors(self) -> int:
        """How many groups of three channels are (x, y, z) vectors, which turn with the device."""
        return len(self.signal.channels) // 3 * self.signal.spatial

    def check_two_classes(self) -> None:
        if len(self.labels) < 2:
            raise InputError(f"there is only one class, {self.labels[0]!r}; add recordings of another, such as rest")

    def footprint(self, scorer: Scorer, way: Windows | Bursts | Spotting) -> Footprint:
        return footprint_of(scorer, self.signal, self.labels, way, self.repetitions)

    def fits(self, size: Footprint) -> bool:
        return (self.flash is None or size.flash <= self.flash) and (self.ram is None or size.ram <= self.ram)

    def check_budget(self, smallest: Footprint) -> None:
        if not self.fits(smallest):
            raise InputError(
                f"no model fits: the smallest for these {len(self.labels)} classes takes {smallest.flash} bytes "
                f"of flash and {smallest.ram} bytes of RAM; raise --flash or --ram"
            )


def one_thread() -> Any:
    """A context that keeps NumPy's libraries to one thread, so that sums of floats do not depend on the core count."""
    return ThreadpoolController().limit(limits=1)


def _alone(task: Callable[..., Result], arguments: tuple) -> Result:
    with one_thread():
        return task(*arguments)


def spread(task: Callable[..., Result], arguments: Iterable[tuple], jobs: int | None) -> list[Result]:
    """Run a task on each tuple of arguments: in threads, or wherever joblib's current backend puts them."""
    with one_thread():
        return Parallel(n_jobs=jobs, prefer="threads")(delayed(_alone)(task, each) for each in arguments)

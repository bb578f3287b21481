"""A trained model: the integer tables, thresholds and settings that the reference and the C scorer run."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_CLASSES, MAX_LABEL_BYTES
from tinymgm_codegen.model.arrays import encode_array, require
from tinymgm_codegen.model.bank import Bank
from tinymgm_codegen.model.counter import COUNTER_CHANNELS, Counter
from tinymgm_codegen.model.decider import AS_TRAINED, MOTION_CAP, Decider, Windows
from tinymgm_codegen.model.migration import hash_of
from tinymgm_codegen.model.modes import Modes
from tinymgm_codegen.model.packing import pack
from tinymgm_codegen.model.path_learning import AXES
from tinymgm_codegen.model.scorer import Scorer
from tinymgm_codegen.model.signal import Signal

LabelType = Literal["str", "int", "float", "bool"]
Task = Literal["gestures", "activities", "machine", "clips"]
OptionValue = bool | int | float | str | tuple[str, ...]


def check_label(label: str) -> None:
    if not label or "\0" in label or any("\ud800" <= c <= "\udfff" for c in label):
        raise InputError(f"the label {label!r} is empty or is not text; rename it")
    if len(label.encode()) > MAX_LABEL_BYTES:
        raise InputError(f"the label {label[:20]!r}... is over the limit of {MAX_LABEL_BYTES} bytes; shorten it")


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"{count} classes are over the limit of {MAX_CLASSES}; check the labels, or merge some")


def most_ticks(tick_bound: int) -> int:
    """The most ticks over which no sum can overflow, if one tick moves a score by at most `tick_bound`.

    Scores and the background's bias stay under 2^29 and the background under 2^30, so a way to decide can add them in
    an int32_t. The motion column stays under 2^32.
    """
    return min((2**29 - 1) // tick_bound, 2**32 // (MOTION_CAP + 1))


class Model(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    signal: Signal
    labels: tuple[str, ...]
    scorer: Scorer
    decider: Decider
    counter: Counter | None = None  # the repetition counter's settings, if the model counts repetitions
    preset: str = "default"
    temperature: Annotated[int, msgspec.Meta(ge=1)] = 1  # a lead per tick that multiplies a class's odds by e
    label_type: LabelType = "str"  # the type of the labels that a Python caller gave, and gets back
    taught_labels: tuple[str, ...] = ()
    counts: bytes = b""  # what was taught, laid out just as in a board's RAM
    task: Task = "activities"
    # The options that trained it, under their names on the command line.
    options: dict[str, OptionValue] = msgspec.field(default_factory=dict)
    sensitivity: Annotated[int, msgspec.Meta(ge=0, le=100)] = AS_TRAINED  # what a stream or a board starts with
    # The hash that an older release gave this model, by which boards and stores still know it; or 0.
    inherited_hash: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0

    def __post_init__(self) -> None:
        for label in self.all_labels:
            check_label(label)
        require(len(set(self.all_labels)) == len(self.all_labels), "two classes have one label")
        require(not self.counter or len(self.signal.channels) >= COUNTER_CHANNELS, "the counter needs three channels")
        require(0 < len(self.all_labels) <= self.slots <= MAX_CLASSES, "the classes do not fit the slots")
        require(len(self.counts) == self.scorer.counts_size, "the taught counts have the wrong size")
        self.scorer.check(len(self.signal.channels), len(self.labels), self.counts)
        self.decider.check(self.slots, self.scorer.tick_bound)
        bank = self.scorer if isinstance(self.scorer, Bank) else None
        follows_paths = self.decider.way.follows_paths
        require(not follows_paths or (bank and len(self.signal.channels) >= AXES), "paths need a bank of x, y, z")
        if bank:
            require(not (bank.cell_learning if follows_paths else bank.path_learning), "it learns in the wrong way")
        hop = self.scorer.hop
        require(hop is None or self.window == 2 * hop * self.scorer.tick, "the scorer is made for other windows")
        require(self.decider.way.longest < self.most_ticks, "a window this long could overflow a score")

    @property
    def all_labels(self) -> tuple[str, ...]:
        return self.labels + self.taught_labels

    @property
    def slots(self) -> int:
        return self.scorer.slots

    @property
    def window(self) -> int | None:
        """A window's length in samples, or None if the model does not decide by windows."""
        way = self.decider.way
        return way.longest * self.scorer.tick if isinstance(way, Windows) else None

    @property
    def has_bytes(self) -> bool:
        """Whether the scorer is all in the model's bytes, so that `mgm_load` can run it. The paper preset's is not."""
        return isinstance(self.scorer, Bank | Modes)

    @property
    def learns(self) -> bool:
        return self.scorer.counts_size > 0

    @property
    def most_ticks(self) -> int:
        return most_ticks(self.scorer.tick_bound)

    @property
    def confidence_step(self) -> int:
        """The lead per tick that is worth one point of confidence.

        Unless training chose a step, it is a tenth of the temperature, so that 50 points multiply the odds by e^5.
        """
        from_temperature = min(round(self.temperature / 10), self.scorer.tick_bound // AS_TRAINED)
        return self.decider.confidence_step or max(from_temperature, 1)

    @property
    def hash(self) -> int:
        """A 32-bit number by which boards and stores know the model. It leaves out lessons and the sensitivity."""
        return self.inherited_hash or hash_of(self._content())

    def _content(self) -> bytes:
        """The bytes to hash: the packed model, and then the scorer if `pack` does not hold it."""
        content = pack(self.with_sensitivity(AS_TRAINED), 0, self.labels, msgspec.json.encode(self.signal), b"")
        return content if self.has_bytes else content + msgspec.msgpack.encode(self.scorer, enc_hook=encode_array)

    def with_sensitivity(self, level: int | None) -> "Model":
        """The model, starting at that sensitivity wherever it runs. None changes nothing. The hash stays the same."""
        if level is not None and level not in range(101):
            raise InputError(f"the sensitivity is {level!r}; give a whole number from 0 to 100")
        return self if level is None else replace(self, sensitivity=int(level))

    def with_taught(self, labels: Sequence[str], counts: bytes) -> "Model":
        return replace(self, taught_labels=tuple(labels), counts=bytes(counts))

    def with_labels(self, labels: Sequence[str]) -> "Model":
        """The model with any new `labels` added. If its spare slots run out, it gets more, which changes its hash."""
        new = tuple(label for label in dict.fromkeys(labels) if label not in self.all_labels)
        classes = len(self.all_labels) + len(new)
        check_class_count(classes)
        if classes <= self.slots:
            return self.with_taught(self.taught_labels + new, self.counts) if new else self
        assert not isinstance(self.scorer, Modes)
        scorer, decider = self.scorer.with_slots(classes), self.decider.with_slots(classes)
        counts, taught = self.counts.ljust(scorer.counts_size, b"\0"), self.taught_labels + new
        return replace(self, scorer=scorer, counts=counts, decider=decider, taught_labels=taught, inherited_hash=0)

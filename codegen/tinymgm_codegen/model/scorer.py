"""What every kind of integer scorer tells the model, the generator and the decide step."""

from typing import Any

from msgspec import Struct


class Scorer(Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="kind"):
    """On each tick a scorer adds a whole number, never negative, to each of its columns of evidence.

    Its readout turns the sums over any span of ticks into one score per slot and one for the background.
    """

    @property
    def tick(self) -> int:
        """Samples per tick."""
        raise NotImplementedError

    @property
    def slots(self) -> int:
        """Trained classes and spare ones."""
        raise NotImplementedError

    @property
    def columns(self) -> int:
        raise NotImplementedError

    @property
    def tick_bound(self) -> int:
        """The most that one tick can move a score either way. A column gains no more, or no more than motion can."""
        raise NotImplementedError

    @property
    def counts_size(self) -> int:
        """Bytes of RAM that hold what is taught; 0 if it cannot learn."""
        raise NotImplementedError

    def check(self, channels: int, classes: int, counts: bytes) -> None:
        """Raise ValueError unless it suits that many channels and trained classes, and `counts` are its own."""
        raise NotImplementedError

    def with_slots(self, slots: int, counts: bytes) -> tuple[Any, bytes]:
        """For one that learns: a scorer with more slots, and these counts laid out for it."""
        raise NotImplementedError

    def describe(self) -> str:
        """Its embedding, in a few words."""
        raise NotImplementedError

    def c_values(self) -> dict[str, Any]:
        """What the kind's templates, `KIND.h.j2` and `KIND.c.j2`, need."""
        raise NotImplementedError

    def memory(self, channels: int) -> tuple[int, int]:
        """Upper bounds on its own flash and RAM on a Cortex-M0, without the taught counts."""
        raise NotImplementedError

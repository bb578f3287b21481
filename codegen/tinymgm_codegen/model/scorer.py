"""What every kind of integer scorer tells the model, the C generator and the ways to decide."""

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
        """How many classes it has room for: the trained ones and the spare slots."""
        raise NotImplementedError

    @property
    def columns(self) -> int:
        raise NotImplementedError

    @property
    def tick_bound(self) -> int:
        """The most that one tick can move a score, up or down."""
        raise NotImplementedError

    @property
    def hop(self) -> int | None:
        """Ticks between decisions, if the scorer can only serve windows with that hop."""
        return None

    @property
    def counts_size(self) -> int:
        """Bytes of RAM that hold what is taught; 0 if it cannot learn."""
        raise NotImplementedError

    def check(self, channels: int, classes: int, counts: bytes) -> None:
        """Raise ValueError unless the scorer suits that many channels and trained classes, and `counts` are valid."""
        raise NotImplementedError

    def with_slots(self, slots: int, counts: bytes) -> tuple[Any, bytes]:
        """A scorer with more slots, and `counts` laid out for it. Only a scorer that learns has this method."""
        raise NotImplementedError

    def describe(self) -> str:
        """The scorer's main settings and size, in a few words for the user."""
        raise NotImplementedError

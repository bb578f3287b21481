"""What every kind of integer scorer tells the model, the C generator and the ways to decide."""

from typing import Any

from msgspec import Struct


class Scorer(Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="kind"):
    """On each tick a scorer adds a whole number, never negative, to each of its columns of evidence.

    The columns' sums over any span of ticks give one score for each slot, and one for the background.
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
        """The hop, in ticks, that the model's windows must have, or None if the scorer suits any way to decide."""
        return None

    @property
    def counts_size(self) -> int:
        """The bytes of RAM that hold what is taught, or 0 if the scorer cannot learn."""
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

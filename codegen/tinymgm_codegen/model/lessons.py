"""What a bank that spots gestures needs in order to learn: room for lessons, which it keeps as paths."""

from typing import Annotated

from msgspec import Meta, Struct

AXES = 3  # A path is a lesson's acceleration along x, y and z, tick by tick. Other channels are left out.
MOST_POINTS, FEWEST_POINTS = 40, 4  # A path has a point for each tick.
# The bytes before a lesson's points: its length, its toll (what a match pays to skip or repeat a point), and its credit
# (what a match may pay in all, as a little-endian uint16).
LESSON_HEADER = 4
LESSON_SIZE = LESSON_HEADER + AXES * MOST_POINTS
MOST_KEPT = 4

Byte = Annotated[int, Meta(ge=0, le=255)]


class Lessons(Struct, frozen=True, forbid_unknown_fields=True):
    """Each slot keeps its latest lessons. Motion that follows one of them closely enough gives that slot's event."""

    spare: Byte
    kept: Annotated[int, Meta(ge=1, le=MOST_KEPT)]  # lessons for each slot
    moving: Annotated[int, Meta(ge=0, le=65_535)]  # A lesson begins and ends on a tick with at least this much motion.
    pause: Annotated[int, Meta(ge=1, le=255)]  # So many calmer ticks in a row part one lesson from the next.
    # A match's closeness is the share of the credit that it leaves, in 256ths. A closeness of `floor` gives a
    # confidence of 0, and each 256th more adds a point.
    floor: Byte

    @property
    def slot_size(self) -> int:
        return self.kept * LESSON_SIZE

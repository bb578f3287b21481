"""The settings with which a spotting bank learns. It keeps each lesson as a path: a point of acceleration per tick.

Motion is matched by dynamic time warping: it pays from the lesson's budget for its distance from each point.
"""

from typing import Annotated

from msgspec import Meta, Struct

AXES = 3  # A point has the acceleration along x, y and z. Other channels are left out.
MOST_POINTS = 40
# The bytes before a lesson's points: its length, its warp penalty (what a match pays to skip or repeat a point), and
# its budget (what a match may pay in all, as a little-endian uint16).
LESSON_HEADER = 4
LESSON_SIZE = LESSON_HEADER + AXES * MOST_POINTS
MOST_KEPT = 4

Byte = Annotated[int, Meta(ge=0, le=255)]


class PathLearning(Struct, frozen=True, forbid_unknown_fields=True):
    """Each slot keeps its latest lessons. Motion that follows one of them closely enough gives that slot's event."""

    spare: Byte
    kept: Annotated[int, Meta(ge=1, le=MOST_KEPT)]  # how many lessons each slot keeps
    moving: Annotated[int, Meta(ge=0, le=65_535)]  # A lesson begins and ends on a tick with at least this much motion.
    pause: Annotated[int, Meta(ge=1, le=255)]  # This many ticks in a row with motion under `moving` end a lesson.
    # A match's closeness is the share of the budget that it leaves, in 256ths. A closeness of `floor` gives a
    # confidence of 0, and each 256th more adds a point.
    floor: Byte
    # Each taught slot can match by chance. So the floor rises by this much whenever the number of those slots doubles.
    crowding: Byte = 0

    @property
    def slot_size(self) -> int:
        return self.kept * LESSON_SIZE

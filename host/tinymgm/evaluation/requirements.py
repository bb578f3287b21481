"""Limits on an evaluation's figures, with which a user's CI can refuse a model that got worse."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from tinymgm.evaluation.scores import Scores
from tinymgm_codegen.errors import InputError

AMOUNTS = ("false_events_per_hour", "everyday_hours", "delay_s", "recordings", "decisions", "marks")
_NUMBERS = [each.name for each in fields(Scores) if each.type in (float, float | None) and each.name != "rate_hz"]
SHARES = (*(name for name in _NUMBERS if name not in AMOUNTS), "second_half_accuracy")
_GROUPS = ("classes", "people", "gestures", "untrained", "recorded", "made_up")  # JSON keys that hold more figures


@dataclass(frozen=True)
class Requirement:
    name: str  # a key of the JSON, such as "accuracy" or "classes.walk.accuracy"
    limit: float
    at_least: bool

    @classmethod
    def parse(cls, text: str, at_least: bool) -> "Requirement":
        form = re.fullmatch(r"(?s)\s*(.+?)\s*=\s*([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?) ?(%?)\s*", text)
        if not form or not math.isfinite(limit := float(form[2].replace(",", "."))):
            raise InputError(f"{text!r} is not FIGURE=NUMBER, such as accuracy=0.9 or accuracy=90%")
        group, _, figure = _parts(form[1])
        if group != "untrained" and figure not in SHARES + AMOUNTS:
            raise InputError(f"there is no figure {form[1]!r}; there are {', '.join(SHARES + AMOUNTS)}")
        if figure in AMOUNTS and form[3]:
            raise InputError(f"{figure} is not a share; leave out the %")
        limit /= 100 if form[3] else 1
        if figure not in AMOUNTS and not 0 <= limit <= 1:
            raise InputError(f"{form[1]} is a share from 0 to 1; write 0.9 or 90% for nine in ten")
        return cls(form[1], limit, at_least)

    def failure(self, figures: Mapping[str, Any]) -> str | None:
        """Says how the figures miss this limit, or None if they meet it. A figure that was not measured misses it."""
        value: Any = figures
        for key in filter(None, _parts(self.name)):
            value = value.get(key) if isinstance(value, Mapping) else None
        wanted = f"must be at {'least' if self.at_least else 'most'} {self.limit:g}"
        if not isinstance(value, int | float):
            return f"{self.name} {wanted}, but this evaluation has no such figure; --json shows those that it has"
        if value < self.limit - 1e-12 if self.at_least else value > self.limit + 1e-12:
            return f"{self.name} is {value:.6g}, but {wanted}"
        dropped = [
            f"{label}, {why}" for label, why in figures.get("left_out", {}).items() if label not in figures["ignored"]
        ]
        if dropped and self.at_least and self.name.startswith(("caught", "f1")):
            return f"{self.name} {wanted}, but leaves out {'; '.join(dropped)}; train on that, or --ignore it"
        return None


def _parts(name: str) -> tuple[str, str, str]:
    """Split a name such as "classes.walk.accuracy" into its group, its label or person, and its figure.

    A part that the name lacks is empty. A label may itself hold dots.
    """
    group, _, rest = name.partition(".")
    if group not in _GROUPS:
        return "", "", name
    member, _, figure = (rest, "", "") if group == "untrained" else rest.rpartition(".")
    return group, member, figure

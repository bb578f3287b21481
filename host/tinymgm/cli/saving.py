"""Saving a model without losing lessons, and saying where those went."""

from collections.abc import Iterable
from pathlib import Path

from tinymgm.cli.output import note
from tinymgm.estimator import saving
from tinymgm.estimator.saving import check_holds_no_lessons
from tinymgm_codegen.model import Model

__all__ = ["check_holds_no_lessons", "save_keeping_lessons"]


def save_keeping_lessons(model: Model, path: Path, included: Iterable[Model] = ()) -> None:
    saving.save_keeping_lessons(model, path, note, included)

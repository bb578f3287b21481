"""Telling the user what was found in their takes."""

from collections import Counter
from typing import Any

import numpy as np

from tinymgm.cli.output import note
from tinymgm.estimator.settings import Settings
from tinymgm.signals.bursts import ENOUGH_REPETITIONS
from tinymgm.signals.recording import Recording
from tinymgm.training.takes import Motion, Repetition


def report_takes(settings: Settings, recordings: list[Recording]) -> dict[str, int] | None:
    """Tell the user what training will find in the recordings: repetitions, stillness, or too few pauses.

    Returns how many repetitions each gesture has, or None if no take was cut into repetitions.
    """
    labels = np.array([each.label for each in recordings], object)
    takes = settings.takes(recordings, labels)
    still = settings.still_labels(takes)
    if still:
        note(f"Stillness means nothing among gestures, so the model stays silent for {_listed(still)}.")
    for number in np.setdiff1d(np.arange(len(recordings)), takes.origins):
        note(f"{recordings[number].name}: holds no motion, so it is left out.")
    paused = takes.labels_with(Motion.PAUSED, Motion.REPEATED)
    continuous = takes.labels_with(Motion.CONTINUOUS, Motion.UNEVEN)
    if not any(isinstance(each, Repetition) for each in takes.recordings):
        if paused and len(paused) >= len(continuous) > 0 and settings.window == "auto":
            note(
                f"There are gestures with pauses in {_listed(paused)}, but not in {_listed(continuous)}. For a model "
                f"of gestures, record {_listed(continuous)} again with a pause after each one, or --ignore it."
            )
        return None
    learned = labels[takes.origins][~settings.ignores(labels)[takes.origins]]
    counts = Counter(label for label in learned if label not in still)
    note(f"Repetitions found: {', '.join(f'{label} {count}' for label, count in counts.items())}.")
    if few := [label for label, count in counts.items() if count < ENOUGH_REPETITIONS]:
        note(f"Record more of {_listed(few)}: a gesture needs about {ENOUGH_REPETITIONS}. tinymgm inspect shows each.")
    return dict(counts)


def _listed(labels: list[Any]) -> str:
    return ", ".join(map(str, labels))

"""Recordings of each task, for trying tinymgm without a board."""

from dataclasses import replace

import numpy as np

from tinymgm import demo
from tinymgm.demo import gestures, machine
from tinymgm.signals.recording import Recording

_REPETITIONS = 5
_EXERCISES = ("ABD", "PEN", "ROW")
_MACHINE_TAKES, _MACHINE_SECONDS = 3, 20


def example_takes(task: str) -> list[Recording]:
    """Labelled recordings to train on. `task` is "gestures", "activities" or "machine"."""
    rng = np.random.default_rng(0)
    if task == "gestures":
        return [gestures.take(label, _REPETITIONS, rng) for label in gestures.GESTURES]
    if task == "machine":
        return [machine.running(state, _MACHINE_SECONDS, rng) for state in list(machine.STATES) * _MACHINE_TAKES]
    return [each for each in demo.excerpt() if each.label in _EXERCISES and int(str(each.subject)) % 2]


def example_stream(task: str, label: str | None = None) -> Recording:
    """Motion that is not among `example_takes`: that of one label, or of all in turn and then a machine's fault."""
    rng = np.random.default_rng(1)
    if task == "gestures":
        parts = [gestures.take(each, _REPETITIONS, rng) for each in gestures.GESTURES]
    elif task == "machine":
        parts = [machine.running(state, _MACHINE_SECONDS, rng) for state in (*machine.STATES, machine.FAULT)]
    else:
        parts = [each for each in demo.excerpt() if each.label in _EXERCISES and each.subject == "2"]
    samples = np.concatenate([each.samples for each in parts if label in (None, each.label)])
    return replace(parts[0], samples=samples, label=label)


def credit(task: str) -> str:
    return demo.credit() if task == "activities" else "These recordings are made up.\n"

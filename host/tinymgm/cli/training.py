"""The options of the commands that train a model, and the question that they may ask."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import as_arguments, note, printable
from tinymgm.cli.reading import READING_SETTINGS
from tinymgm_codegen.errors import InputError, TinymgmError

if TYPE_CHECKING:
    from tinymgm.estimator.training_data import TrainingData
    from tinymgm.training.task import UnclearTaskError
    from tinymgm_codegen.model import Model

TASK_NAMES = click.Choice(["gestures", "activities", "machine", "clips"])
_JOBS = min(os.cpu_count() or 1, 5)  # The default number of cores: one for each of 5 folds. More gain little.


def _bytes(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    from tinymgm.folder.settings import parse_size

    try:
        return None if text is None else parse_size(text)
    except InputError as error:
        raise click.BadParameter(printable(str(error))) from error


def _false_events(_context: click.Context, _option: click.Parameter, text: str | None) -> float | str | None:
    try:
        return text if text in (None, "balanced") else float(str(text))
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is neither a number nor balanced") from error


_OPTIONS: dict[str, dict[str, Any]] = {
    "--task": {
        "type": TASK_NAMES,
        "help": "What the model is for. Default: what the recordings make plain, or else a question.",
    },
    "--preset": {"type": click.Choice(["default", "tiny", "max", "paper"]), "help": "The kind and size of model."},
    "--window": {"metavar": "SAMPLES|2.5s|whole", "help": "What one decision sees. Default: follows the data."},
    "--model-rate": {"type": float, "metavar": "HZ", "help": "The model's rate. Default: that of the recordings."},
    "--ignore": {
        "metavar": "LABEL",
        "multiple": True,
        "help": "This label's recordings are motion to say nothing about. May be repeated.",
    },
    "--false-events": {
        "callback": _false_events,
        "metavar": "N|balanced",
        "help": "False events an hour that a gesture model may give in everyday motion. Default: 1. "
        "With balanced, a miss in your marked recordings weighs as much as a false event.",
    },
    "--worn": {
        "type": click.Choice(["fixed", "loose", "any"]),
        "help": "Within about 12 degrees of how it was recorded, about 35, or any way round. Default: fixed.",
    },
    "--mirror": {
        "type": click.Choice(["x", "y", "z"]),
        "help": "Also serve the other wrist, on which this axis changes sign.",
    },
    "--flash": {"metavar": "BYTES", "callback": _bytes, "help": "Make the best model that fits this much flash."},
    "--ram": {"metavar": "BYTES", "callback": _bytes, "help": "Make the best model that fits this much RAM."},
    "--learnable": {"is_flag": True, "default": None, "help": "Let the model be taught more, on the board too."},
    "--spare": {"type": click.IntRange(0), "help": "Slots to keep for classes that are taught later."},
    "--repetitions": {"is_flag": True, "default": None, "help": "Also count repetitions."},
    "--seed": {"type": click.IntRange(0), "help": "The same data and seed give the same model. Default: 0."},
    "--jobs": {
        "type": int,
        "default": _JOBS,
        "help": "Cores to use; -1 for all. The result is the same. Default: up to 5.",
    },
}
_PAPER_OPTIONS: dict[str, dict[str, Any]] = {
    "--delay": {"type": int, "help": "Paper preset: s, in samples."},
    "--dimension": {"type": int, "help": "Paper preset: d."},
    "--tau": {"type": int, "help": "Paper preset: the derivative's span."},
    "--bins": {"type": int, "help": "Paper preset: the grid's size."},
    "--radius": {"type": int, "help": "Paper preset: of the neighbourhood, in cells."},
    "--joint/--separate": {"default": None, "help": "Paper preset: one state for all channels, or one each."},
    "--match": {"type": click.Choice(["grid", "nearest"]), "help": "Paper preset: nearest runs on the host only."},
    "--slide": {"type": int, "help": "Nearest: samples between states."},
    "--alpha": {"type": float, "help": "Nearest: the weight of a difference in length."},
    "--beta": {"type": float, "help": "Nearest: the weight of a difference in angle."},
}


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the training options to a command. It gets those given as `settings`, a dict by their names."""
    flags = _OPTIONS | _PAPER_OPTIONS

    @wraps(command)
    def with_settings(*arguments: Any, **options: Any) -> Any:
        names = (flag[2:].split("/")[0] for flag in flags)
        given = {name: options.pop(name.replace("-", "_")) for name in names}
        return command(*arguments, settings={k: v for k, v in given.items() if v not in (None, ())}, **options)

    for flag, details in reversed(flags.items()):
        with_settings = click.option(flag, **details)(with_settings)
    return with_settings


def training_data(
    paths: Iterable[Path],
    settings: dict[str, Any],
    reading: dict[str, Any],
    labels: str | None,
    *,
    with_held_out: bool = False,
    model: "Model | None" = None,
) -> "TrainingData":
    """Read the recordings with their folder's settings. Unless they are for a finished `model`, settle their task."""
    from tinymgm.estimator.training_data import read_training_data
    from tinymgm.folder.settings import SETTINGS_FILE
    from tinymgm.training.task import UnclearTaskError

    options = settings | {name: reading[key] for name, key in READING_SETTINGS.items()} | {"labels": labels}
    given = {name: value for name, value in options.items() if value is not None}
    data = read_training_data(
        paths, given, note=note, with_held_out=with_held_out, signal=model.signal if model else None
    )
    if data.from_folder:
        note(f"From {SETTINGS_FILE}: {as_arguments(data.from_folder)}")
    if model:
        return data
    try:
        task = data.task()
    except UnclearTaskError as question:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        return _asked(data, question)
    return data if "task" in data.options else data.answered(task)


def _asked(data: "TrainingData", question: "UnclearTaskError") -> "TrainingData":
    from tinymgm.folder.settings import SETTINGS_FILE
    from tinymgm.training.task import TASKS

    note(f"One question, because {question.reason}.")
    for label, text in question.seen.items():
        note(f"  {label} holds {text}")
    note("What should the model recognise?")
    for number, (name, text) in enumerate(TASKS.items(), 1):
        note(f"  {number}  {name}: {text}")
    choices = {word: task for number, task in enumerate(TASKS, 1) for word in (str(number), task, task[0])}
    answers = click.Choice(list(choices), case_sensitive=False)
    task = choices[click.prompt("Its number or name", type=answers, show_choices=False, err=True)]
    strays = data.without_gestures() if task == "gestures" else []
    ignore = [
        label
        for label in strays
        if len(strays) < len(question.seen)
        and click.confirm(printable(f"{label} is not like a gesture. Say nothing about it?"), default=True, err=True)
    ]
    data = data.answered(task, ignore)
    data.takes().check_learns()  # An answer that cannot train is not kept.
    try:
        data.keep_answer(ignore)
    except TinymgmError as error:
        note(f"The answer is not kept: {error}")
    else:
        note(f"Kept in {data.folder / SETTINGS_FILE}." if data.folder else f"Next time, give --task {task}.")
    return data

"""Options shared by the commands that train a model."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

_JOBS = min(os.cpu_count() or 1, 5)  # The default number of cores: one for each of 5 folds. More gain little.


def _bytes(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    size = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?(|k|m)i?b?", text.strip().lower())
    if not size:
        raise click.BadParameter(f"{text!r} is no size; give bytes (8192) or kilobytes (8k)")
    return int(float(size[1]) * {"": 1, "k": 2**10, "m": 2**20}[size[2]])


_OPTIONS: dict[str, dict[str, Any]] = {
    "--task": {
        "type": click.Choice(["gestures", "activities", "machine", "clips"]),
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
        "type": float,
        "metavar": "N",
        "help": "False events an hour that a gesture model may give in everyday motion. Default: 1.",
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
    """Adds the training options to a command. It gets those given as `settings`, a dict of `Classifier`'s keywords."""

    @wraps(command)
    def with_settings(*arguments: Any, **options: Any) -> Any:
        given = {name: options.pop(name) for name in (flag[2:].split("/")[0].replace("-", "_") for flag in _OPTIONS)}
        given["rate_hz"] = given.pop("model_rate")
        return command(*arguments, settings={k: v for k, v in given.items() if v not in (None, ())}, **options)

    for flag, details in reversed(_OPTIONS.items()):
        with_settings = click.option(flag, **details)(with_settings)
    return with_settings

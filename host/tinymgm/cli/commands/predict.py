import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import UNKNOWN_MOTION, json_option, note, say
from tinymgm.cli.reading import reading_options, say_notes, stream_all
from tinymgm.cli.sensitivity import sensitivity_option
from tinymgm_codegen.errors import InputError

if TYPE_CHECKING:
    from tinymgm.estimator.prediction import Prediction
    from tinymgm_codegen.model import Model

_DECISIONS_AT_ONCE = 10_000


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("paths", metavar="RECORDING...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--marks",
    "marks_path",
    type=click.Path(path_type=Path),
    metavar="NAME.marks.csv",
    help="Also write what was found as marks to correct, to this new file.",
)
@sensitivity_option
@reading_options
@json_option
def predict(
    model_path: Path,
    paths: tuple[Path, ...],
    marks_path: Path | None,
    sensitivity: int | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Label recordings: the class of each, and what a board would have said along the way.

    A folder is read with the settings of its tinymgm.toml, as by train.

    \b
    Example:
      tinymgm predict model.mgm walk.csv
    """
    from tinymgm.estimator.prediction import clock, predict_pieces
    from tinymgm.folder.settings import reading_for
    from tinymgm_codegen.model.file import load_model

    if marks_path:
        _check_new(marks_path)
    model = load_model(model_path).with_sensitivity(sensitivity)
    notes: list[tuple[str, str]] = []
    reading = reading_for(paths, reading)
    predictions = [predict_pieces(model, pieces, as_json) for pieces in stream_all(paths, reading, notes, model.signal)]
    say_notes([*notes, *((each.source, text) for each in predictions for text in each.notes)])
    if marks_path:
        _write_marks(predictions, model, marks_path)
    if as_json:
        _show_json(predictions, model)
        return
    per_source = Counter(each.source for each in predictions)
    for each in predictions:
        span = f" ({clock(each.start_s)} to {clock(each.time_s(each.samples))})" * (per_source[each.source] > 1)
        say(f"{each.source}{span}: {each.label or UNKNOWN_MOTION}")
        _show_timeline(each, model)


def _write_marks(predictions: "list[Prediction]", model: "Model", path: Path) -> None:
    from tinymgm.reading.marks import write_marks

    if len({each.source for each in predictions}) > 1:
        raise InputError(f"{path}: a table of marks belongs to one recording; give one file at a time")
    marks = [mark for each in predictions for mark in each.marks(model)]
    _check_new(path)
    write_marks(path, marks)
    note(f"Wrote {len(marks)} marks to {path}. They are the model's guesses, so correct them before you train on them.")


def _check_new(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path}: exists already, and may hold corrected marks; give --marks a new name")


def _show_timeline(prediction: "Prediction", model: "Model") -> None:
    from tinymgm.estimator.prediction import clock

    name, decisions = dict(enumerate(model.all_labels)).get, prediction.decisions
    for start_s, end_s, index in prediction.spans(model):
        say(f"  {clock(start_s)}{f' to {clock(end_s)}' * bool(model.window)}  {name(index, UNKNOWN_MOTION)}")
    if model.counter and len(decisions.sample):
        by_class = ", ".join(f"{times} {label}" for label, times in prediction.repetitions.items())
        say(f"  repetitions: {decisions.repetitions[-1]}" + f" ({by_class})" * bool(by_class))


def _show_json(predictions: "list[Prediction]", model: "Model") -> None:
    """Print the predictions as JSON, in parts: a week's decisions would take too much memory as Python objects."""
    from tinymgm.reference import Decisions

    click.echo(f'{{"labels": {json.dumps(model.all_labels)}, "recordings": [', nl=False)
    for number, each in enumerate(predictions):
        facts = {
            "source": each.source,
            "label": each.label,
            "best": each.best,
            "start_s": each.time_s(0),
            "samples": each.samples,
        } | ({"repetitions": each.repetitions} if model.counter else {})
        click.echo(f'{", " * (number > 0)}{json.dumps(facts)[:-1]}, "decisions": [', nl=False)
        for start in range(0, len(each.decisions.sample), _DECISIONS_AT_ONCE):
            some = Decisions(*(field[start : start + _DECISIONS_AT_ONCE] for field in each.decisions))
            listed = [{"time_s": each.time_s(one.sample), **one._asdict()} for one in some.listed(model.all_labels)]
            click.echo(", " * (start > 0) + json.dumps(listed)[1:-1], nl=False)
        click.echo("]}", nl=False)
    click.echo("]}")

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import json_option, note, printable, progress, say_json
from tinymgm.cli.reading import labels_option, reading_options
from tinymgm.cli.sensitivity import sensitivity_option
from tinymgm.cli.training import training_data, training_options
from tinymgm_codegen.errors import InputError

if TYPE_CHECKING:
    from tinymgm.estimator.training_data import TrainingData
    from tinymgm.evaluation.requirements import Requirement
    from tinymgm_codegen.model import Model

FOLDS = 5
REQUIREMENT_FAILED = 3  # The exit status when a figure misses --min or --max. Bad input gives 1, and bad options 2.


def _requirements(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> "list[Requirement]":
    from tinymgm.evaluation.requirements import Requirement

    try:
        return [Requirement.parse(text, at_least=option.name == "least") for text in texts]
    except InputError as error:
        raise click.BadParameter(printable(str(error))) from error


_limit_option = partial(click.option, multiple=True, callback=_requirements, metavar="FIGURE=N")


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--model", "model_path", type=click.Path(path_type=Path), help="Score this model, and train none.")
@click.option("--report", type=click.Path(path_type=Path), metavar="FILE.html", help="Also write a page with pictures.")
@click.option("--folds", type=click.IntRange(2), help=f"The most parts to hold out in turn. Default: {FOLDS}.")
@click.option("--test-then-train", "online", is_flag=True, help="Predict each recording, then learn it.")
@_limit_option("--min", "least", help="Fail if a figure is lower: accuracy=90%.")
@_limit_option("--max", "most", help="Fail if it is higher: false_events_per_hour=2.")
@sensitivity_option
@training_options
@labels_option
@reading_options
@json_option
def evaluate(
    data: tuple[Path, ...],
    model_path: Path | None,
    report: Path | None,
    folds: int | None,
    online: bool,
    least: "list[Requirement]",
    most: "list[Requirement]",
    sensitivity: int | None,
    settings: dict[str, Any],
    labels: str | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure accuracy on held-out people or recordings, and say what to record next.

    DATA and the training options are those of train. Recordings with marks are run as a board would run them, and
    each miss and false event is listed.
    With --min or --max, the exit status is 3 if a figure of --json misses its limit.

    Example: tinymgm evaluate recordings --report report.html
    """
    if online and (model_path or report or folds or sensitivity is not None):
        raise click.UsageError("--test-then-train goes with none of --model, --report, --folds and --sensitivity")
    given = [*settings, *["folds"] * bool(folds)]
    if model_path and (training := [name for name in given if name not in ("jobs", "ignore", "task")]):
        flag = "joint or --separate" if training[0] == "joint" else training[0]
        raise click.UsageError(f"--{flag} is for training, and --model trains nothing; leave one out")
    if report:
        from tinymgm.reports.page import check_report

        check_report(report)

    from tinymgm_codegen.model.file import load_model

    model = load_model(model_path).with_sensitivity(sensitivity) if model_path else None
    if model and settings.get("task", model.task) != model.task:
        raise click.UsageError(printable(f"{model_path} is a model of {model.task}; leave out --task"))
    source = training_data(data, settings, reading, labels, with_held_out=not online, model=model)
    if online:
        figures = _test_then_train(source, as_json)
    else:
        figures = _evaluate(source, model, folds or FOLDS, sensitivity, report, as_json)
    if failures := [failure for each in least + most if (failure := each.failure(figures))]:
        for failure in failures:
            note(f"Failed: {failure}")
        raise click.exceptions.Exit(REQUIREMENT_FAILED)


def _evaluate(
    source: "TrainingData",
    model: "Model | None",
    folds: int,
    sensitivity: int | None,
    report: Path | None,
    as_json: bool,
) -> dict[str, Any]:
    from tinymgm.cli.evaluation import show_evaluation
    from tinymgm.cli.summary import show_doubts
    from tinymgm.evaluation.estimate import Evaluation
    from tinymgm.evaluation.trial import SWEEP, try_model, try_training

    recordings, sweep = source.recordings, SWEEP if report else ()
    held_out = [each for each in recordings if each.held_out]
    if model and held_out:
        note("Only the test folder is scored, since the training folder would flatter the model.")
    if not model:
        show_doubts(source.takes().doubts)
    with progress("Evaluating") as advance:
        if model:
            trial = try_model(model, held_out or recordings, advance, source.options.get("ignore", ()), sweep)
        else:
            trial = try_training(source.classifier, recordings, folds, False, advance, sweep, sensitivity)
    result = Evaluation.of(trial)
    if as_json:
        say_json(result.as_dict())
    else:
        show_evaluation(result)
    if report:
        from tinymgm.reports.evaluation import evaluation_page

        with progress("Making the report") as advance:
            training = replace(source, recordings=[each for each in recordings if not each.held_out])
            evaluation_page(result, model or training.train(advance).model).write(report)
        note(f"Wrote {report}")
    return result.as_dict()


def _test_then_train(source: "TrainingData", as_json: bool) -> dict[str, Any]:
    from tinymgm.cli.evaluation import show_online
    from tinymgm.evaluation.online import predict_then_learn

    classifier = source.classifier.set_params(learnable=True)
    with progress("Testing and training") as advance:
        figures = predict_then_learn(classifier, source.recordings, None, classifier.seed, advance).as_dict()
    (say_json if as_json else show_online)(figures)
    return figures

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import json_option, note, printable, progress
from tinymgm.cli.reading import labels_option, read_all, reading_options
from tinymgm.cli.training import training_options
from tinymgm.evaluation.requirements import Requirement
from tinymgm_codegen.errors import InputError

if TYPE_CHECKING:
    from tinymgm.signals.recording import Recording
    from tinymgm_codegen.model import Model

FOLDS = 5
REQUIREMENT_FAILED = 3  # The exit status when a figure misses --min or --max. Bad input gives 1, and bad options 2.


def _requirements(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[Requirement]:
    try:
        return [Requirement.parse(text, at_least=option.name == "least") for text in texts]
    except InputError as error:
        raise click.BadParameter(printable(str(error))) from error


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--model", "model_path", type=click.Path(path_type=Path), help="Score this model, and train none.")
@click.option("--report", type=click.Path(path_type=Path), metavar="FILE.html", help="Also write a page with pictures.")
@click.option("--folds", type=click.IntRange(2), help=f"The most parts to hold out in turn. Default: {FOLDS}.")
@click.option("--test-then-train", "online", is_flag=True, help="Predict each recording, then learn it.")
@click.option(
    "--min",
    "least",
    multiple=True,
    callback=_requirements,
    metavar="FIGURE=N",
    help="Fail if a figure is lower: accuracy=90%.",
)
@click.option(
    "--max",
    "most",
    multiple=True,
    callback=_requirements,
    metavar="FIGURE=N",
    help="Fail if it is higher: false_events_per_hour=2.",
)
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
    least: list[Requirement],
    most: list[Requirement],
    settings: dict[str, Any],
    labels: str | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure accuracy on held-out people or recordings, and say what to record next.

    DATA and the training options are those of train. A model of gestures is judged by its running stream.
    With --min or --max, the exit status is 3 if a figure of --json misses its limit.

    Example: tinymgm evaluate recordings --report report.html
    """
    if online and (model_path or report or folds):
        raise click.UsageError("--test-then-train goes with none of --model, --report and --folds")
    given = [*settings, *["folds"] * bool(folds)]
    if model_path and (training := [name for name in given if name not in ("jobs", "ignore")]):
        flag = {"rate_hz": "model-rate", "joint": "joint or --separate"}.get(training[0], training[0].replace("_", "-"))
        raise click.UsageError(f"--{flag} is for training, and --model trains nothing; leave one out")
    if report:
        from tinymgm.reports.page import check_report

        check_report(report)

    from tinymgm_codegen.model.file import load_model

    model = load_model(model_path) if model_path else None
    signal = model.signal if model else None
    recordings = read_all(data, reading, labelled=True, signal=signal, labels=labels, with_held_out=not online)
    if online:
        figures = _test_then_train(recordings, settings, as_json)
    else:
        figures = _evaluate(recordings, model, settings, folds or FOLDS, report, as_json)
    if failures := [failure for each in least + most if (failure := each.failure(figures))]:
        for failure in failures:
            note(f"Failed: {failure}")
        raise click.exceptions.Exit(REQUIREMENT_FAILED)


def _evaluate(
    recordings: "list[Recording]",
    model: "Model | None",
    settings: dict[str, Any],
    folds: int,
    report: Path | None,
    as_json: bool,
) -> dict[str, Any]:
    from tinymgm.cli.evaluation import as_dict, show_evaluation
    from tinymgm.estimator.classifier import Classifier
    from tinymgm.evaluation.advice import advice_on
    from tinymgm.evaluation.scores import scores_of
    from tinymgm.evaluation.trial import try_model, try_training
    from tinymgm.evaluation.wearing import SWEEP
    from tinymgm_codegen.model.decider import AS_TRAINED

    sensitivities = SWEEP if report else (AS_TRAINED,)
    held_out = [each for each in recordings if each.held_out]
    if model and held_out:
        note("Only the test folder is scored, since the training folder would flatter the model.")
    with progress("Evaluating") as advance:
        if model:
            trial = try_model(model, held_out or recordings, advance, settings.get("ignore", ()), sensitivities)
        else:
            trial = try_training(Classifier(**settings), recordings, folds, False, advance, sensitivities)
    scores = scores_of(trial)
    advice = advice_on(trial, scores)
    show_evaluation(trial, scores, advice, as_json)
    if report:
        from tinymgm.reports.evaluation import evaluation_page

        with progress("Making the report") as advance:
            training = [each for each in recordings if not each.held_out]
            model = model or Classifier(**settings).fit(training, progress=advance).model_
            evaluation_page(trial, scores, advice, model).write(report)
        note(f"Wrote {report}")
    return as_dict(scores, advice)


def _test_then_train(recordings: "list[Recording]", settings: dict[str, Any], as_json: bool) -> dict[str, Any]:
    from tinymgm.cli.evaluation import online_figures, show_online
    from tinymgm.estimator.classifier import Classifier
    from tinymgm.evaluation.online import predict_then_learn

    classifier = Classifier(**settings).set_params(learnable=True)
    with progress("Testing and training") as advance:
        labels = [each.label for each in recordings]
        result = predict_then_learn(classifier, recordings, labels, classifier.seed, advance)
    show_online(result, as_json)
    return online_figures(result)

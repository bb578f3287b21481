from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import json_option, note, progress
from tinymgm.cli.reading import read_all, reading_options
from tinymgm.cli.training import training_options

if TYPE_CHECKING:
    from tinymgm.signals.recording import Recording

FOLDS = 5


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--model", "model_path", type=click.Path(path_type=Path), help="Score this model, and train none.")
@click.option("--report", type=click.Path(path_type=Path), metavar="FILE.html", help="Also write a page with pictures.")
@click.option("--folds", type=click.IntRange(2), help=f"The most parts to hold out in turn. Default: {FOLDS}.")
@click.option("--test-then-train", "online", is_flag=True, help="Predict each recording, then learn it.")
@training_options
@reading_options
@json_option
def evaluate(
    data: tuple[Path, ...],
    model_path: Path | None,
    report: Path | None,
    folds: int | None,
    online: bool,
    settings: dict[str, Any],
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure accuracy on held-out people or recordings, and say what to record next.

    DATA and the training options are those of train.

    Example: tinymgm evaluate recordings --report report.html
    """
    if online and (model_path or report or folds):
        raise click.UsageError("--test-then-train goes with none of --model, --report and --folds")
    given = [name for name, value in {**settings, "folds": folds or False}.items() if value is not False]
    if model_path and (training := [name for name in given if name != "jobs"]):
        raise click.UsageError(f"--{training[0]} is for training, and --model trains nothing; leave one out")
    if report:
        from tinymgm.reports.page import check_report

        check_report(report)

    from tinymgm.cli.evaluation import show_evaluation
    from tinymgm.estimator.classifier import Classifier
    from tinymgm.evaluation.advice import advice_on
    from tinymgm.evaluation.scores import scores_of
    from tinymgm.evaluation.trial import try_model, try_training
    from tinymgm_codegen.model.file import load_model

    model = load_model(model_path) if model_path else None
    recordings = read_all(data, reading, labelled=True, signal=model.signal if model else None)
    if online:
        _test_then_train(recordings, settings, as_json)
        return
    with progress("Evaluating") as advance:
        if model:
            trial = try_model(model, recordings, advance)
        else:
            trial = try_training(Classifier(**settings), recordings, folds or FOLDS, progress=advance)
    scores = scores_of(trial)
    advice = advice_on(trial, scores)
    show_evaluation(trial, scores, advice, as_json)
    if report:
        from tinymgm.reports.evaluation import evaluation_page

        with progress("Making the report") as advance:
            model = model or Classifier(**settings).fit(recordings, progress=advance).model_
            evaluation_page(trial, scores, advice, model).write(report)
        note(f"Wrote {report}")


def _test_then_train(recordings: "list[Recording]", settings: dict[str, Any], as_json: bool) -> None:
    from tinymgm.cli.evaluation import show_online
    from tinymgm.estimator.classifier import Classifier
    from tinymgm.evaluation.online import predict_then_learn

    classifier = Classifier(**settings).set_params(learnable=True)
    with progress("Testing and training") as advance:
        result = predict_then_learn(
            classifier, recordings, [each.label for each in recordings], classifier.seed, advance
        )
    show_online(result, as_json)

"""Prints the results of `evaluate`, and works out and prints the estimate of accuracy that ends `train`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tinymgm.cli.output import note, progress, say, say_json, say_table
from tinymgm.estimator.classifier import Classifier
from tinymgm.evaluation.advice import Advice, advice_on
from tinymgm.evaluation.online import OnlineResult
from tinymgm.evaluation.scores import Scores, scores_of
from tinymgm.evaluation.trial import Trial, try_training
from tinymgm.reports import evaluation_text as text
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError

# How many folds `train` splits the data into, to estimate the accuracy. Usually only one of them is tested, so that
# the estimate costs just one more training.
ESTIMATE_FOLDS = 3
ESTIMATE_ADVICE = ("chance", "mislabelled", "copy", "clipped", "untested", "more data", "triggered")
WIDEST_HEADER = 100


def as_dict(scores: Scores, advice: list[Advice]) -> dict[str, Any]:
    return asdict(scores) | {"advice": [asdict(each) for each in advice]}


def show_evaluation(trial: Trial, scores: Scores, advice: list[Advice], as_json: bool) -> None:
    if as_json:
        say_json(as_dict(scores, advice))
        return
    for name, line in text.summary(trial, scores).items():
        say(f"{name:<9} {line}")
    if len(scores.labels) > 1:
        _show_confusion(scores.labels, scores.confusion, text.decisions_are(scores))
    tables = [text.score_table("Class", scores.classes), text.score_table("Person", scores.people)]
    for header, rows in (text.gesture_table(scores.gestures), *tables, text.untrained_table(scores)):
        if rows:
            say()
            say_table(header, rows)
    if advice:
        say()
        say("Advice")
    for each in advice:
        say(f"- {each.text}")


def estimate(classifier: Classifier, recordings: list[Recording], as_json: bool) -> dict[str, Any] | None:
    """Estimate the accuracy at the end of `train`, and print it unless `as_json`. Returns the figures, or None.

    The model is already saved, so neither unsuitable data nor Ctrl-C here fails the command.
    """
    try:
        with progress("Estimating the accuracy (Ctrl-C skips this)") as advance:
            trial = try_training(classifier, recordings, ESTIMATE_FOLDS, once=True, progress=advance)
            scores = scores_of(trial)
            advice = [each for each in advice_on(trial, scores) if each.kind in ESTIMATE_ADVICE]
    except InputError as error:
        note(f"No estimate of the accuracy: {error}")
        return None
    except KeyboardInterrupt:
        note("The estimate was skipped. The model is saved.")
        return None
    if not as_json:
        for name, line in text.headlines(scores).items():
            say(f"{name:<9} {'about ' * (name in ('Accuracy', 'Caught'))}{line}")
        say(f"Split     {text.split_text(trial, scores)}")
        for each in advice:
            say(f"Advice    {each.text}")
        say("For a test of every recording, and what to record next, run tinymgm evaluate on the same data.")
    return as_dict(scores, advice)


def online_figures(result: OnlineResult) -> dict[str, Any]:
    return {
        "accuracy": result.accuracy,
        "second_half_accuracy": float(result.right[len(result.truth) // 2 :].mean()),
        "chance": result.chance,
        "split": "test-then-train",
        "seconds": result.seconds,
        "recordings": len(result.truth),
        "labels": result.labels,
        "confusion": result.confusion,
    }


def show_online(result: OnlineResult, as_json: bool) -> None:
    figures = online_figures(result)
    if as_json:
        say_json(figures)
        return
    say("Split     test, then train: each recording was predicted, then learned; people are not kept apart")
    accuracy, chance = text.percent(result.accuracy), text.percent(result.chance)
    say(f"Accuracy  {accuracy} of {len(result.truth)} recordings; chance is {chance}")
    late = text.percent(figures["second_half_accuracy"])
    say(f"Learning  the first of each class counts as wrong; {late} right in the second half")
    say(f"Time      {result.seconds:.2f} s of processor time")
    _show_confusion(result.labels, result.confusion, "recordings but the first of each class")


def _show_confusion(labels: Sequence[str], confusion: list[list[int]], counted: str) -> None:
    """Print the confusion matrix. If the labels would not fit above the columns, rows and columns are numbered."""
    columns = rows = list(labels)
    if sum(len(label) + 2 for label in labels) > WIDEST_HEADER:
        columns = [f"#{number + 1}" for number in range(len(labels))]
        rows = [f"{number} {label}" for number, label in zip(columns, labels, strict=True)]
    say()
    say(f"Confusion matrix, in {counted}: a row for each true class, a column for each answer")
    say_table(["", *columns], [[row, *counts] for row, counts in zip(rows, confusion, strict=True)])

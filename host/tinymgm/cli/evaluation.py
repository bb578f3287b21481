"""Prints the results of `evaluate`, and works out and prints the estimate of accuracy that ends `train`."""

from collections.abc import Mapping, Sequence
from typing import Any

from tinymgm.cli.output import note, progress, say, say_table
from tinymgm.estimator.classifier import Classifier
from tinymgm.evaluation import text
from tinymgm.evaluation.estimate import Evaluation, estimate_of
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError

WIDEST_HEADER = 100
MOST_MISTAKES, MOST_IN_AN_ESTIMATE = 30, 3


def show_evaluation(result: Evaluation) -> None:
    scores = result.scores
    _say_lines(text.summary(result.trial, scores))
    if len(scores.labels) > 1 and scores.decisions:
        _show_confusion(scores.labels, scores.confusion, text.decisions_are(scores))
    for header, rows in (*text.stream_tables(scores), *text.score_tables(scores)):
        if rows:
            say()
            say_table(header, rows)
    say()
    _say_lines(text.mistake_lines(scores, MOST_MISTAKES) | {"Advice": [each.text for each in result.advice]})


def estimate(classifier: Classifier, recordings: list[Recording], as_json: bool) -> dict[str, Any] | None:
    """Estimate the accuracy at the end of `train`, and print it unless `as_json`. Returns the figures, or None.

    The model is already saved, so neither unsuitable data nor Ctrl-C here fails the command.
    """
    try:
        with progress("Estimating the accuracy (Ctrl-C skips this)") as advance:
            result = estimate_of(classifier, recordings, advance)
    except InputError as error:
        note(f"No estimate of the accuracy: {error}")
        return None
    except KeyboardInterrupt:
        note("The estimate was skipped. The model is saved.")
        return None
    if not as_json:
        _say_lines(result.in_short())
        if result.scores.gestures:
            _say_lines(text.mistake_lines(result.scores, MOST_IN_AN_ESTIMATE, made_up=False))
        _say_lines({"Advice": [each.text for each in result.advice]})
    return result.as_dict()


def show_online(figures: dict[str, Any]) -> None:
    accuracy, chance, late = (text.percent(figures[name]) for name in ("accuracy", "chance", "second_half_accuracy"))
    say("Split     test, then train: each recording was predicted, then learned; people are not kept apart")
    say(f"Accuracy  {accuracy} of {figures['recordings']} recordings; chance is {chance}")
    say(f"Learning  the first of each class counts as wrong; {late} right in the second half")
    say(f"Time      {figures['seconds']:.2f} s of processor time")
    _show_confusion(figures["labels"], figures["confusion"], "recordings but the first of each class")


def _say_lines(lines: Mapping[str, str | list[str]]) -> None:
    for title, texts in lines.items():
        for number, line in enumerate([texts] if isinstance(texts, str) else texts):
            say(f"{'' if number else title:<9} {line}")


def _show_confusion(labels: Sequence[str], confusion: list[list[int]], counted: str) -> None:
    """Print the confusion matrix. If the labels would not fit above the columns, rows and columns are numbered."""
    columns = rows = list(labels)
    if sum(len(label) + 2 for label in labels) > WIDEST_HEADER:
        columns = [f"#{number + 1}" for number in range(len(labels))]
        rows = [f"{number} {label}" for number, label in zip(columns, labels, strict=True)]
    say()
    say(f"Confusion matrix, in {counted}: a row for each true class, a column for each answer")
    say_table(["", *columns], [[row, *counts] for row, counts in zip(rows, confusion, strict=True)])

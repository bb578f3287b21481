"""Prints the results of `evaluate`, and works out and prints the estimate of accuracy that ends `train`."""

from collections.abc import Sequence
from typing import Any

from tinymgm.cli.output import note, progress, say, say_json, say_table
from tinymgm.estimator.classifier import Classifier
from tinymgm.evaluation import text
from tinymgm.evaluation.estimate import Evaluation, estimate_of
from tinymgm.evaluation.online import OnlineResult
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError

WIDEST_HEADER = 100
MOST_MISTAKES, MOST_IN_AN_ESTIMATE = 30, 3


def show_evaluation(result: Evaluation, as_json: bool) -> None:
    if as_json:
        say_json(result.as_dict())
        return
    scores = result.scores
    for name, line in text.summary(result.trial, scores).items():
        say(f"{name:<9} {line}")
    if len(scores.labels) > 1 and scores.decisions:
        _show_confusion(scores.labels, scores.confusion, text.decisions_are(scores))
    for header, rows in (*text.stream_tables(scores), *text.score_tables(scores)):
        if rows:
            say()
            say_table(header, rows)
    advice = {"Advice": [each.text for each in result.advice]} if result.advice else {}
    for title, lines in (text.mistake_lines(scores, MOST_MISTAKES) | advice).items():
        say()
        say(title)
        for line in lines:
            say(f"- {line}")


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
        lines = {name: [line] for name, line in result.in_short().items()}
        if result.scores.gestures:
            mistakes = text.mistake_lines(result.scores, MOST_IN_AN_ESTIMATE, made_up=False)
            lines |= {"Missed": mistakes.get("Misses", []), "Fired": mistakes.get("False events", [])}
        for title, texts in (lines | {"Advice": [each.text for each in result.advice]}).items():
            for number, line in enumerate(texts):
                say(f"{'' if number else title:<9} {line}")
    return result.as_dict()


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

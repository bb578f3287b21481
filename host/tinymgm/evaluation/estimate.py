"""A finished evaluation, and the quick one that follows training."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from tinymgm.estimator.classifier import Classifier
from tinymgm.evaluation import text
from tinymgm.evaluation.advice import Advice, advice_on
from tinymgm.evaluation.scores import Scores, scores_of
from tinymgm.evaluation.trial import Progress, Trial, try_training
from tinymgm.signals.recording import Recording

# The estimate splits the data into this many folds. Usually it tests only one, and so costs just one more training.
ESTIMATE_FOLDS = 3
_PRESSING = ("chance", "copy", "clipped", "untested", "more data", "triggered", "balanced", "person", "sitting")


class Evaluation(NamedTuple):
    trial: Trial
    scores: Scores
    advice: list[Advice]

    @classmethod
    def of(cls, trial: Trial) -> "Evaluation":
        scores = scores_of(trial)
        return cls(trial, scores, advice_on(trial, scores))

    def as_dict(self) -> dict[str, Any]:
        """The figures as plain data. One that was not measured is None."""
        figures = asdict(self.scores) | {"advice": list(map(asdict, self.advice))}
        return json.loads(json.dumps(figures), parse_constant=lambda nan: None)

    def in_short(self) -> dict[str, str]:
        """How well the model does and what that holds for, in a few lines, by title."""
        scores, lines = self.scores, {}
        if scores.caught is not None and not scores.window:
            tried = f"{scores.marks} marked" if scores.caught_is == "recorded" else f"{scores.recordings} held-out"
            place = "in your recordings" if scores.caught_is == "recorded" else "set into made-up scenes"
            lines["Caught"] = f"about {text.percent(scores.caught, 0)} of {tried} gestures, {place}"
            shares = {label: each.caught for label, each in scores.gestures.items() if each.caught is not None}
            if scores.false_events_are:
                lines["False"] = text.false_events_text(scores)
        if scores.task != "gestures":
            lines = {"Accuracy": f"about {text.accuracy_text(scores, 0)}"} | lines
        if scores.window or scores.task != "gestures":
            shares = {label: each.accuracy for label, each in scores.classes.items()}
        # A rare class can fail entirely, and hardly change the whole.
        weakest = min(shares, key=shares.__getitem__)
        if len(shares) > 1 and shares[weakest] < 0.9:
            lines["Weakest"] = f"{weakest}, at {text.percent(shares[weakest], 0)}"
        return lines | {"Holds for": _holds_for(scores)}


def estimate_of(
    classifier: Classifier, recordings: list[Recording], progress: Progress = lambda share: None
) -> Evaluation:
    """A rough evaluation, with only the pressing advice. Raises `InputError` if there is too little to hold any out."""
    result = Evaluation.of(try_training(classifier, recordings, ESTIMATE_FOLDS, once=True, progress=progress))
    # Training itself names the takes of gestures that look mislabelled.
    kinds = _PRESSING + ("mislabelled",) * (result.scores.task != "gestures")
    return result._replace(advice=[each for each in result.advice if each.kind in kinds])


def _holds_for(scores: Scores) -> str:
    if scores.split == "folder":
        return "recordings like those in the test folder"
    if scores.task == "machine":
        return "the machine as it was mounted and loaded in these recordings"
    if scores.split == "person":
        return "new wearers, since it was tested on people who did not train it"
    if scores.sittings == 1:
        return "the one sitting that you recorded"
    return "new takes by the same wearers" if scores.split == "recording" else "the sittings that you recorded"

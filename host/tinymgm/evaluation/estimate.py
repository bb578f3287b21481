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
        for mistake in figures["misses"] + figures["false_events"]:
            del mistake["right"], mistake["delay_s"], mistake["paused"]
        return json.loads(json.dumps(figures), parse_constant=lambda nan: None)

    def in_short(self) -> dict[str, str]:
        """How well the model does and what that holds for, in a few lines, by title."""
        lines = text.summary(self.trial, self.scores, digits=0)
        main = "Caught" if self.scores.task == "gestures" or "Accuracy" not in lines else "Accuracy"
        titles = [main, *["Caught", "False"] * (not self.scores.window), "Weakest", "Holds for"]
        return {title: "about " * (title == main) + lines[title] for title in titles if title in lines}


def estimate_of(
    classifier: Classifier, recordings: list[Recording], progress: Progress = lambda share: None
) -> Evaluation:
    """A rough evaluation, with only the pressing advice. Raises `InputError` if there is too little to hold any out."""
    result = Evaluation.of(try_training(classifier, recordings, ESTIMATE_FOLDS, once=True, progress=progress))
    # Training itself names the takes of gestures that look mislabelled.
    kinds = _PRESSING + ("mislabelled",) * (result.scores.task != "gestures")
    return result._replace(advice=[each for each in result.advice if each.kind in kinds])

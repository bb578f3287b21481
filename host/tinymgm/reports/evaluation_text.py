"""An evaluation's sentences and tables, which the terminal and the page share."""

from collections.abc import Mapping

from tinymgm.evaluation.scores import Score, Scores
from tinymgm.evaluation.split import people_of
from tinymgm.evaluation.trial import Trial

HeaderAndRows = tuple[list[str], list[list[str]]]


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def decisions_are(scores: Scores) -> str:
    return "windows" if scores.window else "recordings"


def split_text(trial: Trial, scores: Scores) -> str:
    if scores.split == "none":
        return "none: the model is scored as it is, so any recordings that trained it flatter it"
    if scores.folds > 1:
        return f"by {scores.split}, in {scores.folds} folds: no model was tested on a {scores.split} that it trained on"
    if scores.split == "person":
        held = f"{len(scores.people)} of {len(set(people_of(trial.recordings)))} people"
    else:
        held = f"{scores.recordings} of {len(trial.recordings)} recordings"
    classes = f" ({len(scores.classes)} of {len(scores.labels)} classes)" * (len(scores.classes) < len(scores.labels))
    return f"by {scores.split}: a second model was trained without {held}, and tested on those{classes}"


def accuracy_text(scores: Scores) -> str:
    low, high = scores.interval
    return (
        f"{percent(scores.accuracy)} of {scores.decisions} {decisions_are(scores)} "
        f"(likely {low:.0%} to {high:.0%}); chance is {percent(scores.chance)}"
    )


def summary(trial: Trial, scores: Scores) -> dict[str, str]:
    lines = {"Split": split_text(trial, scores), "Accuracy": accuracy_text(scores)}
    if scores.spread is not None:
        lines["Spread"] = f"{_spread(scores)} points between {scores.spread_between}, from {_range(scores)}"
    if scores.window:
        lines["Window"] = f"{scores.window} samples ({scores.window / scores.rate_hz:.3g} s at {scores.rate_hz:g} Hz)"
        lines["Whole"] = f"{percent(scores.recording_accuracy)} of {scores.recordings} recordings, each judged as one"
    lines["Board"] = f"would say unknown for {percent(scores.unknown)}, and a wrong class for {percent(scores.wrong)}"
    return lines


def score_table(title: str, scores: Mapping[str, Score]) -> HeaderAndRows:
    rows = [
        [name, percent(each.accuracy), _spread(each), _range(each), percent(each.unknown), str(each.recordings)]
        for name, each in scores.items()
    ]
    return [title, "Accuracy", "Spread", "Range", "Unknown", "Recordings"], rows


def untrained_table(scores: Scores) -> HeaderAndRows:
    return ["Not in the model", "Unknown"], [[label, percent(share)] for label, share in scores.untrained.items()]


def _spread(score: Score) -> str:
    return "-" if score.spread is None else f"+/-{100 * score.spread:.0f}"


def _range(score: Score) -> str:
    return "-" if score.spread is None else f"{score.lowest:.0%} to {score.highest:.0%}"

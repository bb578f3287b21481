"""An evaluation's sentences and tables, which the terminal and the page share."""

from collections.abc import Mapping

from tinymgm.evaluation.scores import Score, Scores, StreamScore
from tinymgm.evaluation.split import people_of
from tinymgm.evaluation.trial import Trial
from tinymgm_codegen.model.decider import UNKNOWN

HeaderAndRows = tuple[list[str], list[list[str]]]


def percent(share: float) -> str:
    """A share as text. It is never rounded to 100% or to 0%, which would hide a few errors or a few successes."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def decisions_are(scores: Scores) -> str:
    return "windows" if scores.window else "recordings"


def split_text(trial: Trial, scores: Scores) -> str:
    if scores.split == "none":
        return "none: the model is scored as it is, so any recordings that trained it flatter it"
    if scores.split == "folder":
        parts = ({each.subject for each in trial.recordings if each.held_out == held} for held in (True, False))
        people = "; some people are in both" * bool(set.intersection(*parts) - {None})
        return f"by folder: the model was trained on the training folder, and tested on the test folder{people}"
    if scores.split == "repetition":
        tested = f"in {scores.folds} folds" if scores.folds > 1 else f"with {scores.recordings} held out"
        return f"by repetition, {tested}: others of the same take trained the model, so a new take may score lower"
    if scores.folds > 1:
        return f"by {scores.split}, in {scores.folds} folds: no model was tested on a {scores.split} that it trained on"
    if scores.split == "person":
        held = f"{len(scores.people)} of {len(set(people_of(trial.recordings)))} people"
    else:
        held = f"{scores.recordings} of {(trial.classes != UNKNOWN).sum()} recordings"
    classes = f" ({len(scores.classes)} of {len(scores.labels)} classes)" * (len(scores.classes) < len(scores.labels))
    return f"by {scores.split}: a second model was trained without {held}, and tested on those{classes}"


def accuracy_text(scores: Scores) -> str:
    low, high = scores.interval
    figure = (
        f"{percent(scores.accuracy)} of {scores.decisions} {decisions_are(scores)} (likely {low:.0%} to {high:.0%})"
    )
    if len(scores.labels) == 1:
        text = f"{figure} are recognised as '{scores.labels[0]}'; the rest would be taken for anomalies"
        why = ". A state that only the tested recordings hold is new to this test, so record each state several times"
        return text + why * (scores.accuracy < 0.9)
    return f"{figure}; chance is {percent(scores.chance)}"


def headlines(scores: Scores) -> dict[str, str]:
    """The main lines of an evaluation's summary, by title.

    For a gesture model, the lines on its running stream come first, and there is no accuracy if it has only one class.
    """
    lines = _stream_lines(scores)
    if len(scores.labels) > 1 or scores.window:
        lines["Accuracy"] = accuracy_text(scores) + ("" if scores.window else "; each was cut out and judged alone")
    if len(scores.classes) > 1:
        # A rare class can fail entirely and hardly change the accuracy.
        label, worst = min(scores.classes.items(), key=lambda item: item[1].accuracy)
        lines["Balanced"] = f"{percent(scores.balanced_accuracy)} if every class counts alike"
        if worst.accuracy < 1:
            plural = "s" * (worst.recordings > 1)
            lines["Balanced"] += (
                f"; the weakest is '{label}', {percent(worst.accuracy)} in {worst.recordings} recording{plural}"
            )
    if scores.untrained:
        shares = ", ".join(f"{percent(share)} of '{label}'" for label, share in list(scores.untrained.items())[:5])
        lines["Others"] = f"{'unknown for' if scores.window else 'no event for'} {shares}"
    return lines


def _stream_lines(scores: Scores) -> dict[str, str]:
    if scores.caught is None:
        return {}
    lines = {"Caught": f"{percent(scores.caught)} of {scores.recordings} gestures, in the running stream"}
    if scores.caught_out_of_motion is not None:
        kinds = _share(scores.caught_after_pause), _share(scores.caught_out_of_motion)
        lines["Caught"] += ": {} after a pause, {} straight out of other motion".format(*kinds)
    if scores.false_events_per_hour is None:
        lines["False"] = "events are not counted, since everyday motion is known only for acceleration on a wrist"
    else:
        lines["False"] = (
            f"{rate(scores.false_events_per_hour)} events an hour, "
            f"in {scores.everyday_hours:.2g} hours of other people's everyday motion"
        )
    if scores.delay_s is not None:
        lines["Delay"] = f"{abs(scores.delay_s):.2f} s {'after' if scores.delay_s >= 0 else 'before'} a gesture's end"
    return lines


def rate(per_hour: float | None) -> str:
    return "-" if per_hour is None else f"{per_hour:.{per_hour < 10:d}f}"


def summary(trial: Trial, scores: Scores) -> dict[str, str]:
    lines = {"Split": split_text(trial, scores), **headlines(scores)}
    if scores.spread is not None and "Accuracy" in lines:
        lines["Spread"] = f"{_spread(scores)} points between {scores.spread_between}, from {_range(scores)}"
    if scores.window:
        lines["Window"] = f"{scores.window} samples ({scores.window / scores.rate_hz:.3g} s at {scores.rate_hz:g} Hz)"
        lines["Whole"] = f"{percent(scores.recording_accuracy)} of {scores.recordings} recordings, each judged as one"
        lines["Board"] = (
            f"would say unknown for {percent(scores.unknown)}, and a wrong class for {percent(scores.wrong)}"
        )
    return lines


def gesture_table(gestures: Mapping[str, StreamScore]) -> HeaderAndRows:
    rows = [
        [
            label,
            _share(each.caught),
            _share(each.mistaken),
            "-" if each.delay_s is None else f"{each.delay_s:.2f} s",
            rate(each.false_events_per_hour),
            ", ".join(list(each.triggers)[:3]) or "-",
        ]
        for label, each in gestures.items()
    ]
    return ["Gesture", "Caught", "Mistaken", "Delay", "False an hour", "Triggered by"], rows


def score_table(title: str, scores: Mapping[str, Score]) -> HeaderAndRows:
    rows = [
        [name, percent(each.accuracy), _spread(each), _range(each), percent(each.unknown), str(each.recordings)]
        for name, each in scores.items()
    ]
    return [title, "Accuracy", "Spread", "Range", "Unknown", "Recordings"], rows


def untrained_table(scores: Scores) -> HeaderAndRows:
    rows = [[label, percent(share)] for label, share in scores.untrained.items()]
    return ["Not a class", "Unknown" if scores.window else "No event"], rows


def _share(share: float | None) -> str:
    return "-" if share is None else percent(share)


def _spread(score: Score) -> str:
    return "-" if score.spread is None else f"+/-{100 * score.spread:.0f}"


def _range(score: Score) -> str:
    return "-" if score.spread is None else f"{score.lowest:.0%} to {score.highest:.0%}"

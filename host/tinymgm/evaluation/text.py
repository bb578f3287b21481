"""An evaluation's sentences and tables, which the terminal, the page and the estimate after training share."""

from collections.abc import Mapping, Sequence

from tinymgm.estimator.prediction import clock
from tinymgm.evaluation.scores import Score, Scores, StreamScore
from tinymgm.evaluation.trial import Trial
from tinymgm.evaluation.yardstick import Finding

HeaderAndRows = tuple[list[str], list[list[str]]]
WEAK = 0.9  # A lower share is pointed out.


def percent(share: float | None, digits: int = 1) -> str:
    """A share as text. It is never rounded to 100% or to 0%, which would hide a few errors or a few successes."""
    if share is None:
        return "-"
    least = 10 ** -(2 + digits)
    return f"{min(max(share, least), 1 - least) if 0 < share < 1 else share:.{digits}%}"


def decisions_are(scores: Scores) -> str:
    return "windows" if scores.window else "recordings"


def summary(trial: Trial, scores: Scores, digits: int = 1) -> dict[str, str]:
    """The main figures, a line each, by title. For a gesture model, those of its running stream come first."""
    lines = {"Task": scores.task, "Split": _split_text(trial, scores), "Holds for": _holds_for(scores)}
    lines |= _stream_lines(scores, digits)
    if scores.decisions and (len(scores.labels) > 1 or scores.window):
        lines["Accuracy"] = _accuracy_text(scores, digits)
        if scores.spread is not None:
            lines["Spread"] = f"{_spread(scores)} points between {scores.spread_between}, from {_range(scores)}"
    if len(scores.classes) > 1:
        lines["Balanced"] = f"{percent(scores.balanced_accuracy)} if every class counts alike"
    # A rare class can fail entirely, and hardly change the whole.
    if len(shares := scores.shares()) > 1 and min(shares.values()) < WEAK:
        lines["Weakest"] = f"{min(shares, key=shares.__getitem__)}, at {percent(min(shares.values()), digits)}"
    if scores.left_out:
        lines["Left out"] = "; ".join(f"{label}, {why}" for label, why in scores.left_out.items())
    if scores.untrained:
        others = ", ".join(f"{percent(share)} of '{label}'" for label, share in list(scores.untrained.items())[:5])
        lines["Others"] = f"{'unknown for' if scores.window else 'no event for'} {others}"
    if scores.window and scores.decisions:
        lines["Window"] = f"{scores.window} samples ({scores.window / scores.rate_hz:.3g} s at {scores.rate_hz:g} Hz)"
        lines["Whole"] = f"{percent(scores.recording_accuracy)} of {scores.recordings} recordings, each judged as one"
        lines["Board"] = f"would say unknown for {percent(scores.unknown)}, a wrong class for {percent(scores.wrong)}"
    return lines


def _split_text(trial: Trial, scores: Scores) -> str:
    if scores.split == "none":
        return "none: the model is scored as it is"
    if scores.split == "folder":
        parts = ({each.subject for each in trial.recordings if each.held_out == held} for held in (True, False))
        people = "; some people are in both" * bool(set.intersection(*parts) - {None})
        return f"by folder: the model was trained on the training folder, and tested on the test folder{people}"
    return f"by {scores.split}, in {scores.folds} folds: no model was tested on a {scores.split} that it trained on"


def _holds_for(scores: Scores) -> str:
    if scores.split == "none":
        return "recordings like these, but any that trained the model flatter it"
    if scores.split == "folder":
        return "recordings like those in the test folder"
    if scores.task == "machine":
        return "the machine as it was mounted and loaded in these recordings"
    if scores.split == "person":
        return "new wearers, since it was tested on people who did not train it"
    if scores.sittings == 1:
        return "the one sitting that you recorded"
    return "new takes by the same wearers" if scores.split == "recording" else "the sittings that you recorded"


def _accuracy_text(scores: Scores, digits: int) -> str:
    low, high = scores.interval
    tested = f"{scores.decisions} {'windows' if scores.window else 'recordings, each judged alone'}"
    figure = f"{percent(scores.accuracy, digits)} of {tested} (likely {percent(low, 0)} to {percent(high, 0)})"
    if len(scores.labels) == 1:
        text = f"{figure} are recognised as '{scores.labels[0]}'; the rest would be taken for anomalies"
        why = ". A state that only the tested recordings hold is new to this test, so record each state several times"
        return text + why * (scores.accuracy < WEAK)
    return f"{figure}; chance is {percent(scores.chance, digits)}"


def _stream_lines(scores: Scores, digits: int) -> dict[str, str]:
    lines, scenes = {}, scores.made_up
    if scores.caught is not None and scores.caught_is == "recorded":
        count = round(scores.caught * scores.marks)
        lines["Caught"] = f"{percent(scores.caught, digits)}: {count} of {scores.marks} marks, in your recordings"
        lines["F1"] = f"{percent(scores.f1)}; the precision is {percent(scores.precision)}"
        if scenes.marks:
            lines["Takes"] = f"{percent(scenes.caught)} of their gestures are caught in made-up scenes"
    elif scenes.marks:
        lines["Caught"] = f"{percent(scenes.caught, digits)} of {scores.recordings} gestures, in made-up scenes"
    if scenes.caught_out_of_motion is not None:
        kinds = percent(scenes.caught_after_pause), percent(scenes.caught_out_of_motion)
        lines["Scenes"] = "{} caught after a pause, {} straight out of other motion".format(*kinds)
    if scores.false_events_are:
        lines["False"] = _false_events_text(scores)
    elif lines:
        lines["False"] = "events are not counted, since everyday motion is known only for acceleration on a wrist"
    if scores.delay_s is not None:
        lines["Delay"] = f"{abs(scores.delay_s):.2f} s {'after' if scores.delay_s >= 0 else 'before'} a gesture's end"
    return lines


def _false_events_text(scores: Scores) -> str:
    """The false events in each kind of motion that was tried, starting with the kind that gives the figure."""
    tried = [each for each in (scores.recorded, scores.made_up) if each.everyday_hours]
    texts = []
    for each in sorted(tried, key=lambda each: each.false_events_are != scores.false_events_are):
        hours, per_hour = each.everyday_hours, each.false_events_per_hour
        length = f"{hours:.1f} hours" if hours > 1.5 else f"{hours * 60:.1f} minutes".replace(".0", "")
        whose = "your recordings" if each is scores.recorded else "other people's motion, in made-up postures"
        count = f"{rate(per_hour)} events an hour: {round(per_hour * hours)}" if per_hour else "no event"
        texts.append(f"{count} in {length} of {whose}")
    return "; ".join(texts)


def mistake_lines(scores: Scores, most: int, made_up: bool = True) -> dict[str, list[str]]:
    """Up to `most` misses and as many false events, a line each, under their titles."""
    misses = [each for each in scores.misses if made_up or not each.made_up]
    kinds = {"Missed": (misses, "taken for"), "Fired": (scores.false_events, "during")}
    return {title: _listed(found, link, most) for title, (found, link) in kinds.items() if found}


def _listed(mistakes: Sequence[Finding], link: str, most: int) -> list[str]:
    lines = [
        f"{each.file or 'a recording'} at {clock(each.time_s)}: {each.label or 'an anomaly'}"
        + f", {link} {each.instead}" * bool(each.instead)
        + ", in made-up scenes" * each.made_up
        for each in mistakes[:most]
    ]
    return lines + [f"and {len(mistakes) - most} more, which --json lists"] * (len(mistakes) > most)


def rate(per_hour: float | None) -> str:
    return "-" if per_hour is None else f"{per_hour:.{(per_hour < 10) + (0 < per_hour < 0.1)}f}"


def stream_tables(scores: Scores) -> list[HeaderAndRows]:
    title = "Class" if scores.window else "Gesture"
    return [_stream_table(title, scores.gestures), _stream_table("Person", scores.people)]


def score_tables(scores: Scores) -> list[HeaderAndRows]:
    others = [[label, percent(share)] for label, share in scores.untrained.items()]
    untrained = ["Not a class", "Unknown" if scores.window else "No event"], others
    people = scores.people if scores.task != "gestures" else {}  # For gestures, the catch says more.
    return [_score_table("Class", scores.classes), _score_table("Person", people), untrained]


def _stream_table(title: str, scores: Mapping[str, StreamScore]) -> HeaderAndRows:
    rows = [
        [
            name,
            percent(each.caught),
            f"{each.marks} {'marks' if each.caught_is == 'recorded' else 'made-up scenes'}" if each.marks else "-",
            percent(each.mistaken),
            "-" if each.delay_s is None else f"{each.delay_s:.2f} s",
            rate(each.false_events_per_hour),
            ", ".join(list(each.triggers)[:3]) or "-",
        ]
        for name, each in scores.items()
        if each.marks or each.everyday_hours
    ]
    return [title, "Caught", "Of", "Mistaken", "Delay", "False an hour", "Triggered by"], rows


def _score_table(title: str, scores: Mapping[str, Score]) -> HeaderAndRows:
    rows = [
        [name, percent(each.accuracy), _spread(each), _range(each), percent(each.unknown), str(each.recordings)]
        for name, each in scores.items()
    ]
    return [title, "Accuracy", "Spread", "Range", "Unknown", "Recordings"], rows


def _spread(score: Score) -> str:
    return "-" if score.spread is None else f"+/-{100 * score.spread:.0f}"


def _range(score: Score) -> str:
    return "-" if score.spread is None else f"{score.lowest:.0%} to {score.highest:.0%}"

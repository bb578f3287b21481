"""Advice, drawn from an evaluation, on what the user should record or mend next."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tinymgm.evaluation.scores import Scores, stream_score
from tinymgm.evaluation.split import NOBODY, originals_of, people_of
from tinymgm.evaluation.text import rate
from tinymgm.evaluation.trial import LACKING, Trial
from tinymgm.reading.sources import abridged
from tinymgm.signals.expectations import NARROWEST_RANGE_MG, clipping_limit, signal_warnings
from tinymgm_codegen.model.decider import UNKNOWN

MOST_OF_A_KIND = 5
CONFUSED_SHARE = 0.1
FEWEST_RECORDINGS, FEWEST_GESTURES, FEWEST_SECONDS = 3, 5, 30
SCARCE_SHARE = 1 / 3  # A class is scarce if it has less than this share of the median class's data.
# A recording looks mislabelled if its own class's lead is below MISFIT and another class's is above GOOD_FIT. Here a
# lead is how much better a class fits than the average class. Both limits are multiples of the median, over all
# recordings, of the lead of a recording's own class.
MISFIT, GOOD_FIT = -0.1, 0.5
FAR_BELOW = 0.2
OFTEN_UNKNOWN = 0.2
USUAL_CATCH = 0.8
FAR_MORE_CAUGHT, BETTER_F1 = 0.15, 0.05  # A balanced threshold is advised if another sensitivity gains both of these.
OFTEN_TRIGGERED = 0.5  # A gesture gets advice if it has at least this many false events an hour.


@dataclass(frozen=True)
class Advice:
    kind: str
    about: list[str]  # the labels, people or recordings that the text names
    text: str


def advice_on(trial: Trial, scores: Scores) -> list[Advice]:
    """All the advice, the most pressing first.

    If the model may be no better than chance, its particular mistakes mean nothing, so there is no advice on them.
    """
    learned = scores.interval[0] > scores.chance or scores.balanced_accuracy > (1 + 1 / len(trial.labels)) / 2
    flaws = [*_copies(trial), *_clipped(trial)]
    if not scores.decisions:
        return [*flaws, *_triggered(scores), *_unknown(scores)]
    if not learned and len(trial.labels) > 1:
        text = "The score may be mere chance. Check that the labels are right, then record more of every class."
        return [Advice("chance", [], text), *flaws, *_scarce(trial), *_outliers(scores), *_people(trial, scores)]
    errors = [*_mislabelled(trial), *flaws, *_confused(scores), *_triggered(scores), *_missed(trial, scores)]
    return [*errors, *_scarce(trial), *_outliers(scores), *_unknown(scores), *_people(trial, scores)]


def _name(trial: Trial, number: int) -> str:
    recording = trial.recordings[number]
    if not recording.source:
        return f"recording {number + 1}"
    return f"{recording.source} at {recording.start_s:.1f} s" if recording.start_s else recording.source


def _about_recordings(kind: str, trial: Trial, numbers: Sequence[int], text: str) -> Advice:
    names = [_name(trial, number) for number in numbers]
    return Advice(kind, names, f"{abridged(names)}: {text}")


def _about_labels(kind: str, labels: Iterable[str], text: str) -> Iterator[Advice]:
    if names := list(labels):
        yield Advice(kind, names, abridged([f"'{name}'" for name in names]) + f": {text}")


def _mislabelled(trial: Trial) -> Iterator[Advice]:
    """Advice on recordings that may be mislabelled: their own class fits worse than average, and another fits well.

    Classes that are merely alike give no such advice, as the right one then comes a close second. There is none either
    if the model is mostly wrong, or if one of the two classes has far fewer recordings than the other: a few recordings
    of a large class will always look like a small one by chance.
    """
    numbers = np.array([number for number in trial.answers if trial.classes[number] != UNKNOWN])
    classes, leads = trial.classes[numbers], np.array([trial.answers[number].leads for number in numbers])
    own = leads[np.arange(len(numbers)), classes]
    right = leads.argmax(axis=1) == classes
    if right.mean() <= 0.5 or len(trial.labels) < 2:
        return
    recognised = [index for index in np.unique(classes) if right[classes == index].mean() >= 0.5]
    usual = np.median(own)
    suspect = np.isin(classes, recognised) & (own < MISFIT * usual) & (leads.max(axis=1) > GOOD_FIT * usual)
    counts = np.bincount(trial.classes[trial.classes != UNKNOWN], minlength=len(trial.labels))
    pairs = np.array([counts[classes], counts[leads.argmax(axis=1)]])
    suspect &= pairs.min(axis=0) >= SCARCE_SHARE * pairs.max(axis=0)
    suspects = numbers[suspect][np.argsort(own[suspect], kind="stable")].tolist()
    for number in suspects[:MOST_OF_A_KIND]:
        label, likeness = trial.labels[trial.classes[number]], trial.labels[trial.answers[number].leads.argmax()]
        text = f"may be mislabelled: it is labelled '{label}', but looks like '{likeness}'. Check it."
        yield _about_recordings("mislabelled", trial, [number], text)
    if others := suspects[MOST_OF_A_KIND:]:
        yield _about_recordings("mislabelled", trial, others, "may be mislabelled too.")


def _copies(trial: Trial) -> Iterator[Advice]:
    originals = originals_of(trial.samples)
    if copies := np.flatnonzero(originals != np.arange(len(originals))).tolist():
        twins = abridged([_name(trial, number) for number in originals[copies].tolist()])
        relabelled = (trial.classes[copies] != trial.classes[originals[copies]]).any()
        way_out = "Their labels differ, so remove whichever is wrong." if relabelled else "Remove the copies."
        text = f"the same samples as {twins}. {way_out}"
        yield _about_recordings("copy", trial, copies, text)


def _clipped(trial: Trial) -> Iterator[Advice]:
    """Advice on recordings that are clipped at the limit of the sensor's range.

    If a finished model is being scored, there is also advice on recordings whose sensor seems to be set up differently
    from the one that trained it.
    """
    spatial = trial.signal.spatial
    limits = {number: clipping_limit(samples) or 0 for number, samples in enumerate(trial.samples) if len(samples)}
    if clipped := [number for number, limit in limits.items() if limit >= (NARROWEST_RANGE_MG if spatial else 1)]:
        level = f" at {min(limits[number] for number in clipped) / 1000:.2g} g" if spatial else ""
        text = f"clipped{level}. Set the sensor to a wider range, and use that range on the board too."
        yield _about_recordings("clipped", trial, clipped, text)
    if not trial.split:
        warned = defaultdict(list)
        for number, samples in enumerate(trial.samples):
            for warning in signal_warnings(samples, trial.signal):
                warned[warning.kind].append((number, warning))
        for found in warned.values():
            yield _about_recordings("sensor", trial, [number for number, _ in found], f"{found[0][1]}.")


def _confused(scores: Scores) -> Iterator[Advice]:
    counts = np.array(scores.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    np.fill_diagonal(shares, 0)
    pairs = [(a, b) for a, b in np.argwhere(shares >= CONFUSED_SHARE) if (shares[a, b], b) > (shares[b, a], a)]
    for a, b in sorted(pairs, key=lambda pair: -shares[pair])[:MOST_OF_A_KIND]:
        one, other = scores.labels[a], scores.labels[b]
        back = f", and the reverse {shares[b, a]:.0%}" if shares[b, a] >= CONFUSED_SHARE else ""
        way_out = "Record more of both, or merge them." if back else "Record more of both."
        text = f"'{one}' is taken for '{other}' {shares[a, b]:.0%} of the time{back}. {way_out}"
        yield Advice("confused", [one, other], text)


def _scarce(trial: Trial) -> Iterator[Advice]:
    if not trial.split:
        return
    learned = trial.classes != UNKNOWN
    classes, lengths = trial.classes[learned], np.array([len(each) for each in trial.samples])[learned]
    takes, seconds = np.bincount(classes), np.bincount(classes, lengths) / trial.signal.rate_hz
    untested = np.bincount(classes, trial.split.testable[learned]) == 0
    lack = "none in the test folder" if trial.split.by == "folder" else f"no second {trial.split.by}"
    text = f"not tested, since there is {lack}. Record one."
    yield from _about_labels("untested", compress(trial.labels, untested), text)
    if trial.window:
        amounts, enough = seconds, (takes >= FEWEST_RECORDINGS) & (seconds >= FEWEST_SECONDS)
        aim = f"{FEWEST_RECORDINGS} recordings and {FEWEST_SECONDS} s"
    else:
        amounts, enough, aim = takes.astype(float), takes >= FEWEST_GESTURES, f"{FEWEST_GESTURES} repetitions"
    scarce = ~untested & (~enough | (amounts < SCARCE_SHARE * np.median(amounts)))
    text = f"more data is needed. Aim for at least {aim} of each class, and about as much of each."
    yield from _about_labels("more data", compress(trial.labels, scarce), text)


def _outliers(scores: Scores) -> Iterator[Advice]:
    behind = {}
    for name, own in scores.people.items():
        if own.marks and own.caught_is == scores.caught_is and (scores.caught or 0) - (own.caught or 0) > FAR_BELOW:
            behind[name] = f"'{name}' ({own.caught:.0%} caught)"
        elif own.accuracy < scores.accuracy - FAR_BELOW:
            behind[name] = f"'{name}' ({own.accuracy:.0%} right)"
    if behind:
        text = "Check how they wore the device, and record more people who move as they do."
        yield Advice("person", list(behind), f"Scores are far lower for {abridged(list(behind.values()))}. {text}")


def _triggered(scores: Scores) -> Iterator[Advice]:
    """Advice on the gestures that some kind of motion often triggers. A single false event may be chance."""
    rates = {label: score.false_events_per_hour or 0 for label, score in scores.gestures.items() if score.triggers}
    for label in sorted(rates, key=lambda label: -rates[label])[:MOST_OF_A_KIND]:
        score = scores.gestures[label]
        if not scores.window and rates[label] >= max(OFTEN_TRIGGERED, 1.5 / score.everyday_hours):
            way_out = "Record more of that, or choose" if score.false_events_are == "recorded" else "Choose"
            text = (
                f"'{label}' is triggered about {rate(rates[label])} times an hour, as by "
                f"{' and '.join(list(score.triggers)[:2])}. {way_out} a gesture that is less like it."
            )
            yield Advice("triggered", [label], text)


def _missed(trial: Trial, scores: Scores) -> Iterator[Advice]:
    if scores.window:
        return
    best = max(map(stream_score, trial.cards.values()), key=lambda score: score.f1 or 0, default=scores)
    gains = (best.caught or 0) - (scores.caught or 0), (best.f1 or 0) - (scores.f1 or 0)
    if not trial.balanced and gains[0] >= FAR_MORE_CAUGHT and gains[1] >= BETTER_F1:
        text = (
            f"Train with --false-events balanced. A lower threshold would catch about {best.caught:.0%} of your marks, "
            f"with {rate(best.false_events_per_hour)} false events an hour."
        )
        yield Advice("balanced", [], text)
    else:
        missed = (label for label, each in scores.gestures.items() if each.marks and (each.caught or 0) < USUAL_CATCH)
        text = "often missed. Record more repetitions, choose a larger motion, or allow more --false-events."
        yield from _about_labels("missed", missed, text)


def _unknown(scores: Scores) -> Iterator[Advice]:
    unsure = (label for label, score in scores.classes.items() if scores.window and score.unknown > OFTEN_UNKNOWN)
    ways = "speeds and loads" if scores.task == "machine" else "paces and postures"
    text = f"the board would often say unknown. Record more, at the {ways} that you will use."
    yield from _about_labels("unknown", unsure, text)
    answered = [label for label, unknown in scores.untrained.items() if unknown < 1 - OFTEN_UNKNOWN]
    text = "the board should say nothing about this, but would often name a class. Record more of it."
    yield from _about_labels("ignored", (label for label in answered if scores.left_out.get(label) != LACKING), text)
    text = "the model lacks this, and the board would often take it for a class. Train on it, or with --ignore."
    yield from _about_labels("untrained", (label for label in answered if scores.left_out.get(label) == LACKING), text)


def _people(trial: Trial, scores: Scores) -> Iterator[Advice]:
    if trial.task == "machine":
        return
    if trial.sittings == 1 and trial.task != "clips" and scores.split != "folder":
        yield Advice("sitting", [], "People move differently from day to day, so record each again on another day.")
    if scores.split in ("recording", "repetition", "part"):
        text = "To learn how it does on new wearers, record every class from several people, named in a subject column."
        yield Advice("people", [], text)
    elif scores.split == "person" and NOBODY in people_of([each for each in trial.recordings if not each.reviewed]):
        text = "Recordings without a subject count as one more person. If they are of the same people, name them."
        yield Advice("people", [], text)

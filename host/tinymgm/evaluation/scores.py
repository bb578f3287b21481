"""Turns what a model answered on the tested recordings into figures. Every share runs from 0 to 1."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tinymgm.evaluation.split import people_of
from tinymgm.evaluation.trial import Trial
from tinymgm.evaluation.wearing import Wear
from tinymgm_codegen.model.decider import AS_TRAINED, UNKNOWN

Z_95 = 1.96


@dataclass(frozen=True)
class Score:
    """How well a model did on a set of recordings.

    `spread`, `lowest` and `highest` compare the accuracies of the set's parts, such as its people. They are None if
    there is only one part.
    """

    # The share of decisions whose best class is right or, if there is only one class, that are not unknown.
    accuracy: float
    spread: float | None  # the standard deviation of the parts' accuracies
    lowest: float | None
    highest: float | None
    unknown: float  # the share of decisions where the model says unknown
    wrong: float  # the share of decisions where the model names a wrong class
    recordings: int
    decisions: int


@dataclass(frozen=True)
class StreamScore:
    """How well gestures are caught in a stream. A figure is None if it was not measured, as for a windowed model."""

    caught: float | None = None  # the share of gestures that gave one event, with their own label
    caught_after_pause: float | None = None
    caught_out_of_motion: float | None = None
    mistaken: float | None = None  # the share of gestures that gave another class's event
    delay_s: float | None = None  # the median time from the end of a caught gesture to its event
    false_events_per_hour: float | None = None
    everyday_hours: float = 0  # how much everyday motion was tried
    # For each kind of everyday motion, the share of the false events that it caused.
    triggers: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Scores(StreamScore, Score):
    interval: tuple[float, float]  # the 95% confidence interval of the accuracy
    chance: float  # the accuracy of always answering the commonest class
    balanced_accuracy: float
    recording_accuracy: float  # the share of whole recordings that are judged right, as in `Classifier.score`
    split: str  # "person", "recording", "repetition", "folder" or "none"
    folds: int
    # The parts that `spread` compares: "people", "folds" or "recordings". A person's own `Score` compares classes.
    spread_between: str
    window: int | None
    rate_hz: float
    labels: tuple[str, ...]
    confusion: list[list[int]]  # counts of decisions: a row for each true class, a column for each best class
    classes: dict[str, Score]
    people: dict[str, Score]
    # For each label that is ignored or that the model lacks, the share of its decisions that are unknown.
    untrained: dict[str, float]
    ignored: tuple[str, ...]
    gestures: dict[str, StreamScore]  # by label; empty unless the model is of gestures


def scores_of(trial: Trial) -> Scores:
    tested = np.array([number for number in trial.answers if trial.classes[number] != UNKNOWN])
    classes, people = trial.classes[tested], people_of(trial.recordings)[tested]
    counts = np.array([_counts(trial, number) for number in tested])
    confusion = np.zeros((len(trial.labels),) * 2, np.int64)
    for number, truth in zip(tested, classes, strict=True):
        confusion[truth] += np.bincount(trial.answers[number].best, minlength=len(trial.labels))

    between, parts = "recordings", tested
    if len(set(people)) > 1 and (not trial.split or trial.split.by in ("person", "folder")):
        between, parts = "people", people
    elif trial.split and len(set(trial.split.folds[tested])) > 1:
        between, parts = "folds", trial.split.folds[tested]
    by_class = {trial.labels[i]: _score(counts[classes == i], parts[classes == i]) for i in np.unique(classes)}
    named = dict.fromkeys(people) if any(each.subject for each in trial.recordings) else {}
    worn = trial.wear.get(AS_TRAINED)
    verdicts = [_verdict(trial, number) for number in tested]
    return Scores(
        **vars(_score(counts, parts)),
        **vars(stream_score(worn) if worn else StreamScore()),
        interval=_interval(counts, people if between == "people" else tested),
        chance=float(confusion.sum(axis=1).max() / confusion.sum()),
        balanced_accuracy=float(np.mean([score.accuracy for score in by_class.values()])),
        recording_accuracy=float(np.mean(verdicts == classes)),
        split=trial.split.by if trial.split else "none",
        folds=len(set(trial.split.folds[tested])) if trial.split else 0,
        spread_between=between,
        window=trial.window,
        rate_hz=trial.signal.rate_hz,
        labels=trial.labels,
        confusion=confusion.tolist(),
        classes=by_class,
        people={name: _score(counts[people == name], classes[people == name]) for name in named},
        untrained=_untrained(trial),
        ignored=trial.ignored,
        gestures={label: stream_score(worn, index) for index, label in enumerate(trial.labels) if worn},
    )


def stream_score(worn: Wear, index: int | None = None) -> StreamScore:
    """The scores of the class numbered `index`, or of all classes together if `index` is None."""
    rows = np.full(len(worn.classes), True) if index is None else worn.classes == index
    caught = ~np.isnan(worn.delays_s)
    kinds: Counter[str] = Counter()
    for (number, kind), count in worn.false_events.items():
        if index in (None, number):
            kinds[kind] += count
    return StreamScore(
        _share(caught[rows]),
        _share(caught[rows & worn.paused]),
        _share(caught[rows & ~worn.paused]),
        _share(worn.mistaken[rows]),
        float(np.median(worn.delays_s[rows & caught])) if caught[rows].any() else None,
        kinds.total() / worn.hours if worn.hours else None,
        worn.hours,
        {kind: count / kinds.total() for kind, count in kinds.most_common()},
    )


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _verdict(trial: Trial, number: int) -> int:
    """The class that a whole recording is judged to be.

    A model's only class is always its best, so such a model's verdict is UNKNOWN if most of its decisions are.
    """
    answers = trial.answers[number]
    return UNKNOWN if len(trial.labels) == 1 and np.mean(answers.said == UNKNOWN) > 0.5 else answers.verdict


def _counts(trial: Trial, number: int) -> list[int]:
    """How many decisions a recording has, and how many of them are right, unknown and wrong."""
    answers, truth = trial.answers[number], trial.classes[number]
    unknown = answers.said == UNKNOWN
    right = answers.best == truth if len(trial.labels) > 1 else ~unknown
    return [len(unknown), right.sum(), unknown.sum(), (~unknown & (answers.said != truth)).sum()]


def _by_part(counts: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each part, such as a person: how many decisions it has, and how many of them are right."""
    numbers = np.unique(parts, return_inverse=True)[1]
    return np.bincount(numbers, counts[:, 0]), np.bincount(numbers, counts[:, 1])


def _score(counts: np.ndarray, parts: np.ndarray) -> Score:
    decisions, right, unknown, wrong = counts.sum(axis=0).tolist()
    sizes, rights = _by_part(counts, parts)
    shares = rights / sizes
    spread, lowest, highest = (
        (float(shares.std(ddof=1)), float(shares.min()), float(shares.max())) if len(shares) > 1 else (None,) * 3
    )
    return Score(
        right / decisions, spread, lowest, highest, unknown / decisions, wrong / decisions, len(counts), decisions
    )


def _interval(counts: np.ndarray, parts: np.ndarray) -> tuple[float, float]:
    """The accuracy's 95% confidence interval, by Wilson's formula, which needs the number of independent tries.

    Windows of one recording are much alike, so a recording is worth one try at the most. It is worth less where the
    recordings differ in length, or where the parts (people or recordings) disagree more than chance explains.
    """
    sizes, rights = _by_part(counts, parts)
    share = rights.sum() / sizes.sum()
    tries = sizes.sum() ** 2 / (counts[:, 0].astype(float) ** 2).sum()
    variance = ((rights - share * sizes) ** 2).sum() / sizes.sum() ** 2 * len(sizes) / max(len(sizes) - 1, 1)
    if variance * tries > share * (1 - share):
        tries = share * (1 - share) / variance
    pull = Z_95**2 / tries
    middle, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = np.clip([(middle - reach) / (1 + pull), (middle + reach) / (1 + pull)], [0, share], [share, 1])
    return float(low), float(high)


def _untrained(trial: Trial) -> dict[str, float]:
    said: dict[str, list[np.ndarray]] = {}
    for number, answers in trial.answers.items():
        if trial.classes[number] == UNKNOWN:
            said.setdefault(str(trial.recordings[number].label), []).append(answers.said)
    return {label: float(np.mean(np.concatenate(parts) == UNKNOWN)) for label, parts in said.items()}

"""Turns what a model answered on the tested recordings into figures. Every share runs from 0 to 1."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from tinymgm.evaluation.split import people_of
from tinymgm.evaluation.trial import Trial
from tinymgm.evaluation.yardstick import Finding, Scorecard, Watched
from tinymgm.training.takes import ASKED, STILL
from tinymgm_codegen.model.decider import UNKNOWN

Z_95 = 1.96


@dataclass(frozen=True)
class Score:
    """How well a model did on a set of recordings.

    `spread`, `lowest` and `highest` compare the accuracies of the set's parts, such as its people. They are None if
    there is only one part. The shares are NaN if no recording of a class was tested.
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
    """How a running stream did against marks. A figure is None if it was not measured."""

    caught: float | None = None  # the share of the marks that got an event, or a label, of their own
    precision: float | None = None  # the share of the events, or of the runs of one label, that were right
    f1: float | None = None
    marks: int = 0  # how many marks, or made-up scenes, were tried
    caught_after_pause: float | None = None
    caught_out_of_motion: float | None = None
    mistaken: float | None = None  # the share of the marks that got another class's event
    delay_s: float | None = None  # the median time from the end of a caught gesture to its event
    false_events_per_hour: float | None = None
    everyday_hours: float = 0  # how much motion the false events were counted in
    # For each kind of motion that is named, the share of the false events that it caused.
    triggers: dict[str, float] = field(default_factory=dict)
    # Whether the catch and the false events were each "recorded" in the user's own streams, or are "made up".
    caught_is: str | None = None
    false_events_are: str | None = None


@dataclass(frozen=True)
class PersonScore(StreamScore, Score):
    pass


@dataclass(frozen=True, kw_only=True)
class Scores(PersonScore):
    task: str
    interval: tuple[float, float]  # the 95% confidence interval of the accuracy
    chance: float  # the accuracy of always answering the commonest class
    balanced_accuracy: float
    recording_accuracy: float  # the share of whole recordings that are judged right, as in `Classifier.score`
    split: str  # "person", "recording", "repetition", "part", "folder" or "none"
    folds: int
    # The parts that `spread` compares: "people", "folds" or "recordings". A person's own `Score` compares classes.
    spread_between: str
    window: int | None
    rate_hz: float
    labels: tuple[str, ...]
    confusion: list[list[int]]  # counts of decisions: a row for each true class, a column for each best class
    classes: dict[str, Score]
    people: dict[str, PersonScore]
    # For each label that is ignored or that the model lacks, the share of its decisions that are unknown.
    untrained: dict[str, float]
    left_out: dict[str, str]  # every label of the recordings that is no class, with the reason
    ignored: tuple[str, ...]  # those of them that the user asked to ignore, or that are stillness
    gestures: dict[str, StreamScore]  # by label; empty for a model with windows, unless recordings are marked
    recorded: StreamScore  # on the user's own streams alone
    made_up: StreamScore  # on made-up scenes and other people's everyday motion alone
    misses: list[Finding]
    false_events: list[Finding]  # only those in the user's own recordings
    sittings: int | None

    def shares(self) -> dict[str, float]:
        """For each class, the figure that says most: a gesture's catch, or else the accuracy."""
        if self.task == "gestures":
            return {label: each.caught for label, each in self.gestures.items() if each.caught is not None}
        return {label: each.accuracy for label, each in self.classes.items()}


def scores_of(trial: Trial) -> Scores:
    tested = np.array([number for number in trial.answers if trial.classes[number] != UNKNOWN], np.int64)
    card = trial.cards.get(trial.sensitivity, Scorecard())
    everyone, spellings = people_of(trial.recordings), defaultdict(set)
    for recording, person in zip(trial.recordings, everyone, strict=True):
        spellings[person].add(recording.subject)
    classes, people = trial.classes[tested], everyone[tested]
    counts = np.array([_counts(trial, number) for number in tested], np.int64).reshape(-1, 4)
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
    # Every take of a model with windows is a stream too, but its accuracy already says how that went.
    streams = card if not trial.window or any(each.marked for each in card.watched) else Scorecard()
    by_person = {
        name: PersonScore(
            **vars(_score(counts[people == name], classes[people == name])),
            **vars(stream_score(streams.of_person(spellings[name]))),
        )
        for name in named
    }
    verdicts = [_verdict(trial, number) for number in tested]
    return Scores(
        **vars(_score(counts, parts)),
        **vars(stream_score(streams)),
        task=trial.task,
        interval=_interval(counts, people if between == "people" else tested) if len(tested) else (nan, nan),
        chance=_ratio(confusion.sum(axis=1).max(), confusion.sum()),
        balanced_accuracy=_ratio(sum(score.accuracy for score in by_class.values()), len(by_class)),
        recording_accuracy=_ratio(np.sum(verdicts == classes), len(classes)),
        split=trial.split.by if trial.split else "none",
        folds=len(set(trial.split.folds[tested])) if trial.split else 0,
        spread_between=between,
        window=trial.window,
        rate_hz=trial.signal.rate_hz,
        labels=trial.labels,
        confusion=confusion.tolist(),
        classes=by_class,
        people=by_person,
        untrained=_untrained(trial),
        left_out=trial.left_out,
        ignored=tuple(label for label, why in trial.left_out.items() if why in (ASKED, STILL)),
        gestures={label: stream_score(streams, label) for label in trial.labels if streams.watched or streams.marks},
        recorded=_figures(streams, made_up=False),
        made_up=_figures(streams, made_up=True),
        misses=_misses(card),
        false_events=sorted((each for each in card.false_events if not each.made_up), key=_place),
        sittings=trial.sittings,
    )


def stream_score(card: Scorecard, label: str | None = None) -> StreamScore:
    """The figures, for one label or for all: those of the user's own streams where they have any, or else made up.

    A few minutes of ignored motion that give no event do not show how seldom one comes, so they do not count.
    """
    recorded = card.only(lambda each: not each.made_up)
    telling = recorded.false_events or recorded.hours >= 1 or any(each.marked for each in recorded.watched)
    card = card.only(lambda each: isinstance(each, Watched) or label in (None, each.label))
    own, other = _figures(card, made_up=False), _figures(card, made_up=True)
    catch, false = own if own.marks else other, own if telling or not other.everyday_hours else other
    taken = ("false_events_per_hour", "everyday_hours", "triggers", "false_events_are")
    return replace(catch, **{name: getattr(false, name) for name in taken})


def _figures(card: Scorecard, made_up: bool) -> StreamScore:
    card, source = card.only(lambda each: each.made_up == made_up), "made up" if made_up else "recorded"
    marks, false, hours = card.marks, card.false_events, card.hours
    caught, precision, f1 = _share([each.right for each in marks]), None, None
    if caught is not None and not made_up:
        precision = _share([each.right for each in card.announcements])
        f1 = 2 * caught * precision / (caught + precision) if caught and precision else 0.0
    delays = [each.delay_s for each in marks if each.right and each.delay_s is not None]
    kinds = Counter(each.instead for each in false if each.instead)
    return StreamScore(
        caught,
        precision,
        f1,
        len(marks),
        _share([each.right for each in marks if each.paused]),
        _share([each.right for each in marks if each.paused is False]),
        _share([each.instead is not None for each in marks]),
        float(np.median(delays)) if delays else None,
        len(false) / hours if hours else None,
        hours,
        {kind: count / len(false) for kind, count in kinds.most_common()},
        source if marks else None,
        source if hours else None,
    )


def _misses(card: Scorecard) -> list[Finding]:
    """The marks that were missed. A gesture that was tried in several scenes is listed if most of them missed it."""
    tries = defaultdict(list)
    for number, each in enumerate(card.marks):
        tries[_place(each) if each.made_up else number].append(each)
    missed = ([each for each in some if not each.right] for some in tries.values())
    pairs = zip(missed, tries.values(), strict=True)
    return sorted((wrong[0] for wrong, some in pairs if 2 * len(wrong) > len(some)), key=_place)


def _place(finding: Finding) -> tuple:
    return finding.made_up, finding.file, finding.time_s, finding.end_s, str(finding.label)


def _share(flags: list[bool]) -> float | None:
    return float(np.mean(flags)) if flags else None


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else nan


def _verdict(trial: Trial, number: int) -> int:
    """The class that a whole recording is judged to be.

    A model's only class is always its best, so such a model's verdict is UNKNOWN if most of its decisions are.
    """
    answers = trial.answers[number]
    strange = len(trial.labels) == 1 and np.mean(answers.said == UNKNOWN) > 0.5
    return UNKNOWN if strange else int(answers.leads.argmax())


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
    accuracy, unknown, wrong = (_ratio(count, decisions) for count in (right, unknown, wrong))
    return Score(accuracy, spread, lowest, highest, unknown, wrong, len(counts), decisions)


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
        if trial.classes[number] == UNKNOWN and trial.recordings[number].marks is None:
            said.setdefault(str(trial.recordings[number].label), []).append(answers.said)
    return {label: float(np.mean(np.concatenate(parts) == UNKNOWN)) for label, parts in said.items()}

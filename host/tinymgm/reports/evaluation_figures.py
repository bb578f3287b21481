"""An evaluation's pictures: the confusion matrix, the timeline, and gestures caught against false events.

However long the recordings are, these pictures do not make the report's file larger.
"""

from collections.abc import Iterable

import numpy as np

from tinymgm.evaluation.scores import Scores, stream_score
from tinymgm.evaluation.text import decisions_are
from tinymgm.evaluation.trial import Trial
from tinymgm.reference import Stream
from tinymgm.reference.strangeness import strangeness
from tinymgm.reports.page import COLOURS, INK, WIDTH_INCHES, Page
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import AS_TRAINED, UNKNOWN

LONGEST_NAME = 24
MOST_CLASSES_WITH_NUMBERS = 30
TIMELINE_COLUMNS, MOST_BLENDED = 1200, 25
MOST_STRANGE_LABELS, STRANGE_DEVIATIONS = 12, 8
RIGHT, WRONG, UNSURE, TRUTH = COLOURS[0], COLOURS[5], "#52606d", "#e3edf7"


def short(labels: Iterable[str]) -> list[str]:
    """Shortens each label to one line that leaves room for the picture."""
    lines = (" ".join(label.split()) for label in labels)
    return [line if len(line) <= LONGEST_NAME else f"{line[:12]}…{line[13 - LONGEST_NAME :]}" for line in lines]


def draw_confusion(page: Page, scores: Scores) -> None:
    counts, names = np.array(scores.confusion), short(scores.labels)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(1.6 + 0.08 * max(map(len, names)) + 0.4 * len(names), WIDTH_INCHES)
    size = min(9, 500 / len(names))
    caption = f"What each class was taken for, in percent of its {decisions_are(scores)}."
    with page.figure(caption, height=side, width=side + 0.5) as figure:
        axes = figure.subplots()
        axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="none")
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor", size=size)
        axes.set_yticks(range(len(names)), names, size=size)
        axes.set(xlabel="Answer", ylabel="True class")
        if len(names) <= MOST_CLASSES_WITH_NUMBERS:
            for row, column in np.argwhere(shares >= 0.005):
                share = shares[row, column]
                colour = "white" if share > 0.4 else INK
                axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=colour, in_layout=False)


def draw_trade_off(page: Page, trial: Trial) -> None:
    scores = {level: stream_score(card) for level, card in trial.cards.items()}
    rates = [each.false_events_per_hour or 0 for each in scores.values()]
    curves = {"marked gestures": [100 * (each.caught or 0) for each in scores.values()]}
    if scores[trial.sensitivity].caught_is == "made up":
        curves = {
            "after a pause": [100 * (each.caught_after_pause or 0) for each in scores.values()],
            "out of other motion": [100 * (each.caught_out_of_motion or 0) for each in scores.values()],
        }
    caption = (
        "Gestures caught against false events. Each number is a sensitivity, which can be set at run time: "
        f"{AS_TRAINED} is as trained, and a higher one catches more of both."
    )
    with page.figure(caption, height=3.6, width=7) as figure:
        axes = figure.subplots()
        axes.set_xscale("symlog", linthresh=1, linscale=1)  # The scale is linear up to 1, so that it can show 0.
        for name, shares in curves.items():
            axes.plot(rates, shares, marker="o", markersize=4, label=name, clip_on=False)
        trained = list(scores).index(trial.sensitivity)
        axes.axvline(rates[trained], color=UNSURE, linestyle=":", label="as tested")
        ticks = [tick for tick in (0, 0.5, 1, 3, 10, 30, 100, 300, 1000, 3000) if tick <= 3 * max(*rates, 1)]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set(
            xlim=(0, 1.2 * max(*rates, ticks[-1])), ylim=(0, 108), xlabel="False events an hour", ylabel="Caught, %"
        )
        # Sensitivities that fall on nearly the same spot would be written over each other, so only one is named.
        spots = np.column_stack([rates, np.max(list(curves.values()), axis=0)])
        places = (axes.transData + axes.transAxes.inverted()).transform(spots)
        named: list[int] = []
        for number in [trained, *range(len(spots))]:
            if all(np.abs(places[number] - places[other]).max() > 0.04 for other in named):
                named.append(number)
                axes.annotate(f"{list(scores)[number]}", spots[number], (2, 5), textcoords="offset points")
        axes.legend(loc="lower right")


def draw_strangeness(page: Page, trial: Trial, model: Model) -> None:
    """For a machine: in which octave and on which axis each label's unknown windows differ from all that it knows."""
    by_label: dict[str, list[np.ndarray]] = {}
    for recording, samples in zip(trial.recordings, trial.samples, strict=True):
        if (found := strangeness(model, samples)) is None:
            return
        if (odd := Stream(model).push_block(samples).index == UNKNOWN).any():
            both = np.array([found.deviations[odd], found.changes[odd]])
            by_label.setdefault(recording.label or "not marked", []).append(both)
    if not (found and by_label):
        return
    page.heading("What is strange")
    joined = {label: np.concatenate(parts, axis=1) for label, parts in by_label.items()}
    for label in sorted(joined, key=lambda label: -joined[label].size)[:MOST_STRANGE_LABELS]:
        deviations, changes = joined[label]
        described = found._replace(deviations=deviations, changes=changes).describe()
        caption = f"The {len(deviations)} unknown windows of '{label}' are {described}."
        with page.figure(caption, height=1.5 + 0.3 * len(found.channels), width=7) as figure:
            axes = figure.subplots()
            mean = deviations.mean(axis=0)
            most = max(np.abs(mean).max(), STRANGE_DEVIATIONS)
            image = axes.imshow(mean, cmap="RdBu_r", vmin=-most, vmax=most, aspect="auto", interpolation="none")
            axes.set_xticks(range(len(found.names)), found.names, rotation=30, ha="right", rotation_mode="anchor")
            axes.set_yticks(range(len(found.channels)), short(found.channels))
            axes.set_title(short([label])[0])
            figure.colorbar(image, label="Standard deviations")


def draw_timeline(page: Page, trial: Trial) -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    rows = len(trial.labels) + 1  # UNKNOWN is -1, so it indexes the last row.
    numbers = sorted(trial.answers, key=lambda number: trial.classes[number] % rows)
    decisions = np.array([len(trial.answers[number].said) for number in numbers])
    seconds = np.array([len(trial.samples[number]) for number in numbers]) / trial.signal.rate_hz
    said = np.concatenate([trial.answers[number].said for number in numbers])
    truth = np.repeat(trial.classes[numbers], decisions)
    ends = np.cumsum(np.repeat(seconds / decisions, decisions))

    # Each column of pixels covers a stretch of time, and blends the answers that were held at some moments of it.
    moments = np.arange(TIMELINE_COLUMNS * min(len(said) // TIMELINE_COLUMNS + 1, MOST_BLENDED))
    held = np.searchsorted(ends, (moments + 0.5) / len(moments) * ends[-1])
    kinds = np.where(said == truth, 0, np.where(said == UNKNOWN, 2, 1))
    image = np.ones((rows, len(moments), 3))
    image[truth[held], moments] = to_rgb(TRUTH)
    image[said[held], moments] = np.array([to_rgb(each) for each in (RIGHT, WRONG, UNSURE)])[kinds[held]]
    image = image.reshape(rows, TIMELINE_COLUMNS, -1, 3).mean(axis=2)

    unit, length = ("Minutes", ends[-1] / 60) if ends[-1] > 180 else ("Seconds", ends[-1])
    subject = "What the board would say" if trial.window else "The answer on each recording, judged alone"
    caption = f"{subject}, with the tested recordings laid end to end, class by class."
    with page.figure(caption, height=1.1 + min(0.22 * rows, 2 + 0.13 * rows)) as figure:
        axes = figure.subplots()
        axes.imshow(image.clip(0, 1), aspect="auto", interpolation="none", extent=(0, length, rows - 0.5, -0.5))
        axes.set_yticks(range(rows), [*short(trial.labels), "(unknown)"])
        axes.set_xlabel(unit)
        keys = {"true class": TRUTH, "right": RIGHT, "wrong": WRONG, "unknown": UNSURE}
        handles = [Patch(color=colour, label=name) for name, colour in keys.items()]
        figure.legend(handles=handles, loc="outside upper right", ncols=len(keys))

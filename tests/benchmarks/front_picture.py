"""Draws the README's picture from what the demo's model really does: python -m tests.benchmarks.front_picture FOLDER

FOLDER is the one that `tinymgm demo` leaves.
"""

from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

import tinymgm
from tinymgm.signals.bursts import find_bursts

ACTIONS = {"circle": "next track", "punch": "pause", "twist": "lights"}
COLOURS = {"circle": "#0b6bcb", "punch": "#b8590a", "twist": "#1a7f37"}
MOTION_COLOUR, TAKE_SECONDS, DAY_SECONDS, GESTURE_SECONDS = "#8c959f", 20, 62, 1.8


def draw_motion(axes, recording, seconds, title):
    samples = recording.samples[: round(seconds * recording.rate_hz)]
    axes.plot(np.arange(len(samples)) / recording.rate_hz, samples, color=MOTION_COLOUR, linewidth=0.6)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.margins(x=0)
    axes.axis("off")


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", default="docs/all-day.png")
def main(folder, output):
    figure = Figure(figsize=(9, 3.7), layout="constrained")
    places = figure.subplot_mosaic([list(ACTIONS), ["day"] * 3, ["actions"] * 3], height_ratios=[4, 6, 1.6])
    for take in tinymgm.read(folder / "gestures/takes"):
        axes = places[take.label]
        draw_motion(axes, take, TAKE_SECONDS, "1. Record three gestures" * (take.label == "circle"))
        axes.text(0.01, 1, take.label, color=COLOURS[take.label], va="top", transform=axes.transAxes)
        for start, stop in find_bursts(take.samples, take.rate_hz).spans / take.rate_hz:
            axes.axvspan(start, stop, color=COLOURS[take.label], alpha=0.2, linewidth=0)

    (day,) = tinymgm.read(folder / "gestures/day.csv")
    draw_motion(places["day"], day, DAY_SECONDS, "2. Wear it all day: it is silent through everyday motion")
    places["actions"].set_title("3. Make it do something", loc="left", fontweight="bold")
    places["actions"].set_xlim(0, DAY_SECONDS)
    places["actions"].axis("off")
    for decision in tinymgm.load(folder / "gestures/model.mgm").stream().push(day):
        seconds, colour = decision.sample / day.rate_hz, COLOURS[decision.event]
        if seconds < DAY_SECONDS:
            places["day"].axvspan(seconds - GESTURE_SECONDS, seconds, color=colour, alpha=0.2, linewidth=0)
            button = {"boxstyle": "round,pad=0.4", "color": colour}
            middle = seconds - GESTURE_SECONDS / 2
            places["actions"].text(middle, 0.4, ACTIONS[decision.event], color="white", ha="center", bbox=button)
    figure.savefig(output, dpi=120, metadata={"Software": None})


if __name__ == "__main__":
    main()

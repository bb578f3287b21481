"""One recording, close up: zoom in it, and draw, move and name its marks."""

import math
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
from nicegui import ui

from tinymgm.folder.files import marks_in
from tinymgm.signals.recording import Mark, Recording
from tinymgm.studio import pictures
from tinymgm.studio.examples import times_of
from tinymgm.studio.frame import Tab
from tinymgm.studio.widgets import axes_key, box, button, callout, chips, empty, field, text
from tinymgm.studio.words import counted

_CLOSE_UP_SECONDS = 20
_NARROWEST_SAMPLES = 20


class MarksPlot(ui.element, component="timeline.js"):
    pass


def show(tab: Tab) -> None:
    bench, asked = tab.bench, tab.client.request.query_params
    # The name is only ever looked up among the folder's recordings.
    source = str(bench.folder / asked.get("file", ""))
    lead = "Scroll over the picture to zoom. Drag across a motion to mark it."
    tab.heading(bench.shorter(source), lead, "Back to your data", "./data", "")

    def draw() -> None:
        if source in bench.shelf.files:
            view = MarksView(tab, source)
            with suppress(KeyError, ValueError):
                view.look_around(float(asked["at"]), _CLOSE_UP_SECONDS)
        elif bench.shelf.stamp:
            empty("search_off", "That recording is not here", "It has been renamed or removed.")

    tab.part(lambda: (source in bench.shelf.files, bench.shelf.stamp is None), draw)


class MarksView:
    def __init__(self, tab: Tab, source: str) -> None:
        self._tab, self._source = tab, source
        self._recordings: list[Recording] = tab.bench.shelf.files[source]
        self._marks = marks_in(self._recordings)
        self._start_s, self._end_s = 0.0, self._length_s
        self._chosen: Mark | None = None  # It is among the marks once it has a name.
        self._latest_label = ""
        centred = tab.bench.shelf.scale.centred or self._recordings[0].unit == "raw"
        self._scale = pictures.scale_for([each.samples for each in self._recordings], centred)
        with box("card"):
            self._timeline = MarksPlot()
            self._timeline.on("zoom", lambda event: self._zoom(event.args["factor"], event.args["around"]))
            self._timeline.on("choose", lambda event: self._choose(self._numbered(event.args["number"])))
            self._timeline.on("place", lambda event: self._place(**event.args))
            with box("line spread"):
                self._zoom_buttons()
                axes_key(self._recordings[0].channels)
        with box("card"):
            with box("line"):
                tab.words(lambda: counted(len(self._marks), "mark"), "grow", "h2")
                button("Previous mark", lambda: self._step(-1), "quiet")
                button("Next mark", lambda: self._step(1), "quiet")
                button(
                    "Add a mark", lambda: self._place(None, *np.interp([0.45, 0.55], [0, 1], self._view)), symbol="add"
                )
            tab.part(lambda: (self._chosen, self._chosen in self._marks), self._form)
        tab.part(lambda: tab.bench.shelf, self._catch_up)

    @property
    def _length_s(self) -> float:
        return times_of(self._recordings[-1])[1]

    @property
    def _view(self) -> list[float]:
        return [self._start_s, self._end_s]

    def look_around(self, middle_s: float, seconds: float) -> None:
        if math.isfinite(middle_s + seconds):
            seconds = min(max(seconds, _NARROWEST_SAMPLES / self._recordings[0].rate_hz), self._length_s)
            self._start_s = min(max(middle_s - seconds / 2, 0), self._length_s - seconds)
            self._end_s = self._start_s + seconds
            self._draw()

    def _catch_up(self) -> None:
        self._recordings = self._tab.bench.shelf.files.get(self._source, self._recordings)
        was_saved, self._marks = self._chosen in self._marks, marks_in(self._recordings)
        if self._chosen and self._chosen.label:
            same = (each for each in self._marks if np.allclose(each[:2], self._chosen[:2], 0, 1e-3))
            self._chosen = next(same, None if was_saved else self._chosen)
        self._draw()

    def _draw(self) -> None:
        marks = [*self._marks, self._chosen] if self._chosen and self._chosen not in self._marks else self._marks
        seen = [[n, *mark] for n, mark in enumerate(marks) if mark.end_s > self._start_s and mark.start_s < self._end_s]
        digits = max(0, 1 - math.floor(math.log10(self._end_s - self._start_s)) + (self._end_s - self._start_s < 60))
        self._timeline.props.update(
            lines=pictures.stretch(self._recordings, self._start_s, self._end_s, self._scale),
            view=self._view,
            marks=seen,
            chosen=marks.index(self._chosen) if self._chosen else -1,
            times=[_clock(time_s, digits) for time_s in np.linspace(self._start_s, self._end_s, 7)],
        )

    def _zoom_buttons(self) -> None:
        def pan(share: float) -> None:
            seconds = self._end_s - self._start_s
            self.look_around(self._start_s + seconds * (0.5 + share), seconds)

        with box("line tight"):
            button("Zoom in", lambda: self._zoom(0.4, sum(self._view) / 2), symbol="zoom_in")
            button("Zoom out", lambda: self._zoom(2.5, sum(self._view) / 2), symbol="zoom_out")
            button("Earlier", lambda: pan(-0.5), symbol="west")
            button("Later", lambda: pan(0.5), symbol="east")
            button("Show all", lambda: self.look_around(0, self._length_s), "quiet")

    def _zoom(self, factor: float, around_s: float) -> None:
        self.look_around(around_s + (sum(self._view) / 2 - around_s) * factor, (self._end_s - self._start_s) * factor)

    def _numbered(self, number: int | None) -> Mark | None:
        return None if number is None else self._marks[number] if number < len(self._marks) else self._chosen

    def _choose(self, mark: Mark | None) -> None:
        self._chosen = mark
        self._draw()

    def _step(self, direction: int) -> None:
        if self._marks:
            at = self._marks.index(self._chosen) + direction if self._chosen in self._marks else min(direction, 0)
            self._chosen = mark = self._marks[at % len(self._marks)]
            seconds = max(min(self._end_s - self._start_s, _CLOSE_UP_SECONDS), 1.5 * (mark.end_s - mark.start_s))
            self.look_around((mark.start_s + mark.end_s) / 2, seconds)

    def _place(self, number: int | None, start: float, end: float) -> Any:
        """Move a mark, or make one. A new one takes the name of the one before, so that many are quick to draw."""
        self._chosen = old = self._numbered(number)
        return self._save(Mark(float(start), float(end), old.label if old else self._latest_label))

    async def _save(self, mark: Mark | None) -> None:
        """Put `mark` in the place of the chosen one."""
        bench, old = self._tab.bench, self._chosen
        if mark:
            mark = Mark(round(max(mark.start_s, 0), 3), round(min(mark.end_s, self._length_s), 3), mark.label)
            if not mark.start_s < mark.end_s:
                bench.say("A mark must end after it starts, within the recording.", "hint")
                return
        self._chosen, marks = mark, [each for each in self._marks if each != old]
        if mark and mark.label:
            self._latest_label, what = mark.label, f"{'Changed' if old in self._marks else 'Added'} a mark"
            await self._tab.do(bench.edit, what, lambda editor: editor.set_marks(self._source, [*marks, mark]))
        elif not mark and old in self._marks:
            await self._tab.do(bench.edit, "Removed a mark", lambda editor: editor.set_marks(self._source, marks))
        self._catch_up()

    def _form(self) -> None:
        if not (mark := self._chosen):
            text("Mark every time that one of your motions happens. Whatever you leave out counts as nothing.", "soft")
            if label := self._recordings[0].label:
                callout(f"All of this recording is “{label}” now. Once you add a mark, only your marks count.")
            return

        def save(label: str) -> Any:
            return self._save(Mark(start.value or 0, end.value or 0, label.strip()))

        with box("line"):
            name = field("Name of the motion", mark.label).props("" if mark.label else "autofocus")
            start, end = (
                ui.number(title, value=round(value, 3), step=0.1)
                .props("outlined dense stack-label")
                .style("width: 130px")
                for title, value in (("Starts at (s)", mark.start_s), ("Ends at (s)", mark.end_s))
            )
            for each in (name, start, end):
                each.on("keydown.enter", lambda: save(name.value))
            button("Save the mark", lambda: save(name.value), "main")
            button("Remove the mark", lambda: self._save(None), symbol="delete_outline")
        chips("Give it a name that you have used", self._tab.bench.shelf.examples, save)


def _clock(time_s: float, digits: int) -> str:
    return f"{time_s:.{digits}f} s" if time_s < 100 or digits > 1 else str(timedelta(seconds=round(time_s)))

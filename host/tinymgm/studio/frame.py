"""One browser tab: the steps at the side, the message below, a dialog, and parts that follow the workbench."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from nicegui import Client, ui

from tinymgm.studio.trainer import CancelledError
from tinymgm.studio.widgets import box, button, callout, icon, link, text
from tinymgm.studio.words import counted, sentence
from tinymgm.studio.workbench import Notice, Workbench
from tinymgm_codegen.errors import TinymgmError

Result = TypeVar("Result")
_STEPS = {
    "/": ("Record", "sensors"),
    "/data": ("Data", "grid_view"),
    "/train": ("Train", "school"),
    "/try": ("Try", "waving_hand"),
    "/use": ("Use", "rocket_launch"),
}
_FOLLOW_SECONDS = 0.1
_SHOWN_SECONDS = {"good": 12, "hint": 30}  # Other messages stay until they are dismissed.


@dataclass
class _Watch:
    element: ui.element
    state: Callable[[], Any]
    act: Callable[[Any], object]
    before: object


class Tab:
    def __init__(self, bench: Workbench, path: str) -> None:
        self.bench, self.client = bench, ui.context.client
        self._step = path if path in _STEPS else "/data"
        self._watches: list[_Watch] = []
        self._dialog = ui.dialog()

    def __enter__(self) -> Self:
        ui.page_title(f"{_STEPS[self._step][0]} · tinymgm studio")
        with box("side", "nav", aria_label="Steps"):
            self._side()
        with box("toast", role="status"):
            self.part(self._notice, self._toast)
        ui.timer(_FOLLOW_SECONDS, self._follow)
        self._screen = box("screen").__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._screen.__exit__()

    def watch(self, element: ui.element, state: Callable[[], Result], act: Callable[[Result], object]) -> None:
        """Acts now, and again whenever `state` gives something else, for as long as the element is there."""
        now = state()
        self._watches.append(_Watch(element, state, act, now))
        act(now)

    def part(self, state: Callable[[], object], draw: Callable[[], object]) -> None:
        """Draws here, and again whenever `state` gives something else."""
        holder = box("part")

        def redraw(_: object) -> None:
            with holder.clear():
                draw()

        self.watch(holder, state, redraw)

    def words(self, say: Callable[[], str], classes: str = "", tag: str = "p") -> ui.element:
        """Text that changes in place. The page remembers every element that it has had, so redrawing would grow it."""
        element = text("", classes, tag)
        self.watch(element, say, element.set_text)
        return element

    def _follow(self) -> None:
        for each in self._watches.copy():
            if not each.element.is_deleted and (now := each.state()) != each.before:
                each.before = now
                each.act(now)
        self._watches = [each for each in self._watches if not each.element.is_deleted]

    async def do(self, work: Callable[..., Result], *arguments: Any) -> Result | None:
        """Close the dialog, and work in a thread, so that the page stays alive. A failure becomes the message."""
        self._dialog.close()
        try:
            return await asyncio.to_thread(work, *arguments)
        except CancelledError as error:
            self.bench.say(str(error), "hint")
        except (TinymgmError, OSError) as error:
            self.bench.say(str(error), "problem")
        except Exception:
            self.bench.say("Something went wrong in tinymgm itself. Its terminal has the details.", "problem")
            raise
        return None

    async def download(self, work: Callable[..., tuple[bytes, str]], *arguments: Any) -> None:
        if file := await self.do(work, *arguments):
            self.client.download(*file)

    def go(self, address: str) -> None:
        self.client.open(address)

    @contextmanager
    def dialog(self, title: str) -> Iterator[None]:
        self._dialog.props["aria-label"] = title
        with self._dialog.clear(), box("card dialog") as card:
            with box("line spread"):
                text(title, "grow", "h2")
                button("Close", self._dialog.close, "quiet")
            # What it offers may make no sense once a command or another tab has changed the recordings.
            shelf = self.bench.shelf
            self.watch(card, lambda: self.bench.shelf, lambda now: now is shelf or self._dialog.close())
            yield
        self._dialog.open()

    def heading(self, title: str, lead: str, *onward: str, when: Callable[[], object] = lambda: True) -> None:
        """The screen's title. `onward` describes a link to the next step, which shows only `when` it is due."""
        with box("line spread"):
            with box("grow"):
                text(title, tag="h1")
                text(lead, "soft")
            if onward:
                self.part(lambda: bool(when()), lambda: link(*onward) if when() else None)

    def _side(self) -> None:
        bench = self.bench
        text("tinymgm studio", "brand")
        for path, (title, symbol) in _STEPS.items():
            with box("step", "a", href=f".{path}", aria_current="page" if path == self._step else None):
                icon(symbol)
                with box():
                    text(title, tag="b")
                    self.words(partial(self._status, path), "soft small")
        with box("stack tight foot"):
            self.part(lambda: bench.undoable, self._undo_button)
            self.words(self._remark, "soft small")
            text(f"Folder: {bench.folder.name}", "soft small").props["title"] = str(bench.folder)

    def _status(self, path: str) -> str:
        bench, live = self.bench, self.bench.live
        if path == "/":
            return "Recording…" if live.take else live.choice.title if live.choice else "No board yet"
        if path == "/data":
            return counted(len(bench.shelf.labels), "motion") if bench.shelf.files else "Nothing yet"
        if path == "/train":
            stale = bench.verdict and bench.verdict.stamp != bench.shelf.stamp
            if bench.chore and bench.chore.title == "Training":
                return "Training…"
            return "Train again" if stale else "Model ready" if bench.model else "No model yet"
        if path == "/try":
            return f"{len(bench.inbox)} to check" if bench.inbox else "Watch it live"
        return "Flash or download"

    def _remark(self) -> str:
        if any(other.has_socket_connection and other is not self.client for other in Client.instances.values()):
            return "The studio is open in another tab too. Both show the same work."
        return "Your work is saved as you go, so it is safe to reload or close this page."

    def _undo_button(self) -> None:
        if what := self.bench.undoable:
            button(f"Undo: {what}", lambda: self.do(self.bench.undo, what), "quiet", "undo")

    def _notice(self) -> Notice | None:
        notice = self.bench.notice
        return notice if notice and time.monotonic() < notice.at + _SHOWN_SECONDS.get(notice.kind, math.inf) else None

    def _toast(self) -> None:
        if notice := self._notice():
            with callout(sentence(notice.words), notice.kind):
                if notice.undoes:
                    button("Undo", lambda: self.do(self.bench.undo, notice.undoes), "quiet")
                button("OK", lambda: setattr(self.bench, "notice", None), "quiet")

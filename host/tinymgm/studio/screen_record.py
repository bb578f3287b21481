"""Record: find a board, watch it live, and record takes, or drop in files."""

import math
import time
from dataclasses import replace
from functools import partial

from tinymgm.device.recorder import TAKE_SECONDS
from tinymgm.studio import chores
from tinymgm.studio.board_panel import example_of, listen, live_card, real_boards
from tinymgm.studio.boards import EXAMPLES, example_labels, pretend_board
from tinymgm.studio.examples import tiles
from tinymgm.studio.frame import Tab
from tinymgm.studio.live import LiveTake
from tinymgm.studio.own_files import drop_zone
from tinymgm.studio.widgets import box, button, chips, empty, field, meter, text
from tinymgm.studio.words import counted

_GESTURE, _ACTIVITY, _MACHINE, _IGNORED = "A gesture", "An activity", "A machine", "Motion to ignore"
_HOW = {
    _GESTURE: "Make it five times. Hold still for a second or two after each.",
    _ACTIVITY: "Keep doing it until the time is up.",
    _MACHINE: "Fix the board to the machine, and let it run in one way.",
    _IGNORED: "Move as usual, but make none of your gestures.",
}
_SECONDS = {_ACTIVITY: 30, _MACHINE: 30, _IGNORED: 60}
_MACHINE_HZ = 200.0


def show(tab: Tab) -> None:
    bench, live, typed = tab.bench, tab.bench.live, {"name": "", "person": ""}
    lead = "Show the computer each motion that it should know."
    tab.heading("Record", lead, "Look at your data", "./data", "", when=lambda: bench.shelf.files)

    def board() -> None:
        if live.choice and not live.choice.replayed:
            with box("columns"):
                live_card(tab)
                with box("card"):
                    _recorder(tab, typed)
        else:
            tab.part(lambda: (bench.boards, bench.chore, bool(bench.shelf.files)), lambda: _welcome(tab))

    tab.part(lambda: live.choice, board)
    tab.part(lambda: bench.shelf, lambda: _so_far(tab))
    drop_zone(tab)


def _welcome(tab: Tab) -> None:
    bench = tab.bench
    words = "Plug in a board", "Use a USB cable that carries data. The board will show up here by itself."
    if bench.boards:
        words = "A board is plugged in", "Connect to it, and you will see it move."
    with empty("usb", *words):
        real_boards(tab)
        example = example_of(bench) or "gestures"
        pretend = pretend_board(example, example_labels(example)[0])
        button("Use a pretend board", lambda: tab.do(listen, bench, pretend), "quiet" * bool(bench.boards), "smart_toy")
    if bench.shelf.files:
        return

    async def start_with(task: str) -> None:
        await tab.do(chores.add_examples, bench, task)
        tab.go("./data")

    with box("card"):
        text("Or start with examples", tag="h2")
        with box("line"):
            for task, title in EXAMPLES.items():
                button(title, partial(start_with, task), "main" * (task == "gestures" and not bench.boards))


def _recorder(tab: Tab, typed: dict[str, str]) -> None:
    bench, live, choice = tab.bench, tab.bench.live, tab.bench.live.choice
    task = choice.example if choice and choice.example else bench.shelf.task
    kind = {"activities": _ACTIVITY, "machine": _MACHINE}.get(str(task), _GESTURE)
    kind = _MACHINE if choice and choice.rate_hz else kind
    typed["name"] = (choice and choice.plays) or typed["name"]

    async def choose(new: str) -> None:
        nonlocal kind
        kind, rate_hz = new, _MACHINE_HZ if new == _MACHINE else None
        if choice and choice.flashable and choice.rate_hz != rate_hz and task != "machine":
            await tab.do(live.connect, replace(choice, rate_hz=rate_hz))

    async def start() -> None:
        if not (label := typed["name"].strip()):
            bench.say("Give the motion a name first.", "hint")
            return
        subject = typed["person"].strip() or None
        await tab.do(chores.start_take, bench, label, subject, kind == _IGNORED, _SECONDS.get(kind))

    def form() -> None:
        if take := live.take:
            _under_way(tab, take, kind)
            return
        name = field("Name of the motion", typed["name"], on_change=lambda e: typed.update(name=e.value))
        name.on("keydown.enter", start)
        field("Who wears it? (optional)", typed["person"], on_change=lambda e: typed.update(person=e.value))
        chips("What kind of motion", _HOW, choose, kind)
        tab.words(lambda: _HOW[kind], "soft small")
        button("Start recording", start, "main", "fiber_manual_record")

    tab.part(lambda: live.take, form)


def _under_way(tab: Tab, take: LiveTake, kind: str) -> None:
    def headline() -> str:
        if (left := math.ceil(take.starts_at - time.monotonic())) > 0:
            return f"Get ready: {left}"
        return f"{take.repetitions} so far" if take.repetitions and kind == _GESTURE else "Go!"

    text(f"Recording “{take.label}”", tag="h2")
    with box(role="status"):
        tab.words(headline, "big")
    text(_HOW[kind], "soft")
    seconds = _SECONDS.get(kind, TAKE_SECONDS)
    tab.part(lambda: int(take.seconds), lambda: meter(min(take.seconds / seconds, 1), "Time recorded"))
    button("Stop", lambda: setattr(take, "stopped", True), symbol="stop", autofocus=True)


def _so_far(tab: Tab) -> None:
    shelf = tab.bench.shelf
    if not shelf.examples:
        return
    with box("card"):
        with box("line spread"):
            text("Recorded so far", tag="h2")
            counts = (f"{label}: {counted(len(each), 'example')}" for label, each in shelf.examples.items())
            text(" · ".join(counts), "soft small")
        if latest := shelf.examples_in(shelf.newest):
            text(f"The newest, “{latest[0].label}”. Click a picture to change or remove it.", "soft small")
            tiles(tab, latest, 8)

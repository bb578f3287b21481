"""Choosing a board, and its live trace, as the Record and Try screens both show them."""

from dataclasses import replace
from functools import partial

from nicegui import ui

from tinymgm.device.takes import channels_wanted
from tinymgm.folder.files import options_of
from tinymgm.signals.bursts import find_bursts
from tinymgm.studio import chores
from tinymgm.studio.boards import EXAMPLES, BoardChoice, example_labels, pretend_board
from tinymgm.studio.frame import Tab
from tinymgm.studio.live import SHOWN_SECONDS
from tinymgm.studio.pictures import rolling, scale_for
from tinymgm.studio.widgets import axes_key, box, button, chips, meter, picture, text
from tinymgm.studio.workbench import Workbench

_FRAME_SECONDS = 0.04
_IN_TURN = "Each in turn"


def example_of(bench: Workbench) -> str | None:
    """The demo's task whose motions the folder holds, if it holds them."""
    return next((each for each in EXAMPLES if set(example_labels(each)) & set(bench.shelf.labels)), None)


def listen(bench: Workbench, board: BoardChoice) -> None:
    bench.notice = None
    if board.port:
        board = replace(board, channels=channels_wanted(options_of(bench.folder)))
    if board.flashable and (takes := bench.shelf.takes) and takes.task == "machine":
        board = replace(board, rate_hz=round(takes.recordings[0].rate_hz))  # A vibration needs all of its rate.
    bench.live.connect(board)


def real_boards(tab: Tab) -> None:
    """A way to connect to each board that is plugged in."""
    bench = tab.bench
    if chore := bench.chore:
        text(f"{chore.title}…")
        tab.words(lambda: chore.doing, "soft small")
        tab.part(lambda: chore.share, lambda: meter(chore.share, chore.title) if chore.share else None)
        return
    for board in bench.boards:
        with box("line"):
            button(f"Connect to {board.title}", partial(tab.do, listen, bench, board), "main", "usb")
            if board.flashable:
                button("New board? Set it up", partial(_ask_to_set_up, tab, board), "quiet")


def live_card(tab: Tab, classes: str = "plot") -> None:
    bench, live, choice = tab.bench, tab.bench.live, tab.bench.live.choice
    if not choice:
        return
    with box("card"):
        with box("line spread"):
            tab.words(lambda: choice.title if live.source else f"Connecting to {choice.title}…", "grow", "h2")
            axes_key()
            button("Disconnect", lambda: tab.do(live.connect, None), "quiet")
        trace, drawn = picture("", "The sensor's last ten seconds", classes), 0

        def draw() -> None:
            nonlocal drawn
            if drawn != (drawn := live.count) and (recent := live.recent()):
                spans = []
                if (take := live.take) and take.repetitions and recent.unit == "mg":
                    first = len(recent) - take.seconds * recent.rate_hz
                    spans = [span for span in find_bursts(recent.samples, recent.rate_hz).spans if span[1] > first]
                centred = recent.unit == "raw" or bench.shelf.task == "machine" or choice.example == "machine"
                room = max(round(SHOWN_SECONDS * recent.rate_hz), len(recent))
                scale = scale_for([recent.samples], centred)
                if centred and bench.shelf.scale.centred:  # Otherwise mere noise would fill the picture.
                    scale = max(scale, bench.shelf.scale)
                trace.set_content(rolling(recent.samples, room, scale, spans))

        ui.timer(_FRAME_SECONDS, draw)
        if example := choice.example:
            with box("line tight"):
                text("It pretends to do:", "soft")
                chips(
                    "What the pretend board does",
                    [*example_labels(example), _IN_TURN],
                    lambda label: tab.do(listen, bench, pretend_board(example, None if label == _IN_TURN else label)),
                    choice.plays or _IN_TURN,
                )


def _ask_to_set_up(tab: Tab, board: BoardChoice) -> None:
    def set_up() -> None:
        chores.flash(tab.bench, board, None)
        tab.bench.live.connect(board)

    with tab.dialog("Set up this board?"):
        text("It gets a small program that sends its motion to the studio. That replaces the program that it has now.")
        button("Set it up", lambda: tab.do(set_up), "main")

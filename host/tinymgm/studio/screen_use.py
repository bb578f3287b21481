"""Use: flash a board, verify it, and download any export."""

from functools import partial

from tinymgm.studio import chores
from tinymgm.studio.boards import pretend_board
from tinymgm.studio.frame import Tab
from tinymgm.studio.widgets import box, button, empty, link, meter, text
from tinymgm.studio.workbench import MODEL_FILE
from tinymgm_codegen.model import Model
from tinymgm_codegen.targets import FORMATS

_DOWNLOADS = {
    "makecode": ("MakeCode", "Blocks for the micro:bit."),
    "microbit": ("micro:bit program", "Drag it onto the board. It shows what it sees."),
    "micropython": ("MicroPython", "A module, with examples."),
    "arduino": ("Arduino", "A library, with an example sketch."),
}
_FOR_ENGINEERS = {"c": "Plain C", "platformio": "PlatformIO", "zephyr": "Zephyr", "esp-idf": "ESP-IDF", "bin": "Bytes"}


def show(tab: Tab) -> None:
    bench = tab.bench
    lead = "Put the model on a board, or take it into a project of your own."
    tab.heading("Use it", lead)

    def draw() -> None:
        if not bench.model:
            with empty("rocket_launch", "There is no model to use yet", "Train one first. It takes a few seconds."):
                link("Train", "./train")
            return
        model = bench.model.with_sensitivity(bench.sensitivity)
        with box("card"):
            text("On your board", tag="h2")
            tab.part(lambda: bench.boards, lambda: _boards(tab, model))
        _downloads(tab, model)
        tab.part(lambda: bench.chore, lambda: _progress(tab))
        facts = f"The model knows {', '.join(model.all_labels)}. Its sensitivity is {bench.sensitivity}."
        text(f"{facts} It is saved in your folder as {MODEL_FILE}, with the hash {model.hash:08x}.", "soft small")

    tab.part(lambda: (bench.model, bench.sensitivity), draw)


def _boards(tab: Tab, model: Model) -> None:
    bench = tab.bench
    for board in bench.boards:
        with box("line"):
            text(board.title, "grow")
            if board.flashable:
                button("Flash the model", partial(tab.do, chores.flash, bench, board, model), "main", "bolt")
            button("Check its answers", partial(tab.do, chores.check, bench, board, model), symbol="fact_check")
            button("Fetch its clips", partial(tab.do, chores.bring_in_clips, bench, board), symbol="inbox")
    if bench.boards:
        text("Flashing replaces the board's program. The board then works by itself, on a battery too.", "soft small")
        return
    with box("line"):
        text("No board is plugged in. Plug one in, and it will show up here.", "soft grow")
        check = partial(tab.do, chores.check, bench, pretend_board("gestures"), model)
        button("Check it on a pretend board", check, symbol="fact_check")


def _downloads(tab: Tab, model: Model) -> None:
    with box("card"):
        text("Download it", tag="h2")
        with box("cards"):
            for layout, (title, words) in _DOWNLOADS.items():
                with button(title, partial(tab.download, chores.export, tab.bench, model, layout), "choice"):
                    text(words)
        with box("line tight"):
            text("For your own firmware:", "soft")
            for layout in (each for each in FORMATS if each not in _DOWNLOADS):
                title = _FOR_ENGINEERS.get(layout, layout)
                button(title, partial(tab.download, chores.export, tab.bench, model, layout), "chip")


def _progress(tab: Tab) -> None:
    if chore := tab.bench.chore:
        with box("card", role="status"):
            text(f"{chore.title}…", tag="h2")
            tab.part(lambda: round(chore.share, 2), lambda: meter(chore.share or None, chore.title))
            tab.words(lambda: chore.doing, "soft")

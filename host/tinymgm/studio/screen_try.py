"""Try: the model's live answers, a slider for its sensitivity, and corrections."""

from nicegui import ui

from tinymgm.device.watching import Report
from tinymgm.folder.changes import inside
from tinymgm.folder.inbox import InboxClip
from tinymgm.reading.sources import INBOX
from tinymgm.studio.board_panel import example_of, listen, live_card, real_boards
from tinymgm.studio.boards import BoardChoice, pretend_board
from tinymgm.studio.frame import Tab
from tinymgm.studio.reviewing import inbox_card, review
from tinymgm.studio.tryout import KEPT_EVENTS, Tryout
from tinymgm.studio.widgets import box, button, callout, empty, link, meter, text
from tinymgm.studio.words import sentence
from tinymgm_codegen.model import Model

_METER_SECONDS = 0.1


def show(tab: Tab) -> None:
    bench, live = tab.bench, tab.bench.live
    lead = "Move, and watch the model answer. When it is wrong, tell it."
    tab.heading("Try it", lead, "Use it", "./use", when=lambda: bench.model and live.choice)

    def draw() -> None:
        if not (model := bench.model):
            with empty("waving_hand", "There is no model to try yet", "Train one first. It takes a few seconds."):
                link("Train", "./train")
        elif not live.choice:
            tab.part(lambda: (bench.boards, bench.chore, bench.shelf), lambda: _choose_a_board(tab))
        else:
            if not (tryout := live.tryout) or tryout.model is not model:
                tryout = live.tryout = Tryout(model, bench.folder, bench.sensitivity)
            with box("columns"):
                with box("stack"):
                    live_card(tab, "plot low")
                    _confidences(tab, tryout)
                _answers(tab, tryout, model)

    tab.part(lambda: (bench.model, live.choice, live.connections), draw)
    tab.part(lambda: bench.inbox, lambda: inbox_card(tab))


def _choose_a_board(tab: Tab) -> None:
    bench = tab.bench
    example, kind = example_of(bench), "" if tab.bench.boards else "main"
    replayed = tuple(bench.shelf.some_recordings())
    with empty(
        "usb", "What should it watch?", "Plug in a board to try your own motion. It needs no flashing for this."
    ):
        real_boards(tab)
        with box("line"):
            if example:
                button("Use a pretend board", lambda: tab.do(listen, bench, pretend_board(example)), kind, "smart_toy")
            if replayed:
                replay = BoardChoice("Your recordings, which it has already seen", replayed=replayed)
                button("Play my recordings", lambda: tab.do(listen, bench, replay), kind * (not example), "play_arrow")


def _confidences(tab: Tab, tryout: Tryout) -> None:
    bench, bars = tab.bench, {}
    with box("card"):
        with box("line spread"):
            text("How sure it is", tag="h2")
            tab.words(lambda: f"It answers at {100 - bench.sensitivity} or more", "soft small")
        with box("bars"):
            for label in tryout.confidences:
                text(label)
                bars[label] = meter(0, label), text("0")

        def move() -> None:
            for label, (bar, number) in bars.items():
                if (confidence := tryout.confidences[label]) != int(number.text):
                    bar.props["value"], number.text = confidence / 100, str(confidence)
            slider.value = tryout.sensitivity = bench.sensitivity  # Another tab may have moved it.

        with box("line"):
            text("Fewer false alarms", "soft small")
            slider = ui.slider(min=0, max=100, step=5, value=bench.sensitivity).classes("grow").style("width: auto")
            slider.props("aria-label=Sensitivity").on_value_change(lambda e: setattr(bench, "sensitivity", e.value))
            slider.on("change", lambda: tab.do(bench.keep_sensitivity), [])
            text("Fewer misses", "soft small")
        ui.timer(_METER_SECONDS, move)


def _answers(tab: Tab, tryout: Tryout, model: Model) -> None:
    bench = tab.bench

    def now() -> str:
        return _said(tryout.latest, model) if tryout.latest else "Nothing yet"

    async def correct(missed: bool) -> None:
        def keep() -> InboxClip | None:
            with bench.changing():
                inside(bench.folder, bench.folder / INBOX / "clip")
                clip = tryout.keep_mistake(missed)
            if not clip:
                bench.say("There is no new answer to correct yet.", "hint")
            return clip

        if clip := await tab.do(keep):
            review(tab, clip)

    def event(number: int) -> tuple[str, str]:
        events = tryout.events.copy()
        return (_said(events[number][1], model), events[number][0]) if number < len(events) else ("", "")

    def event_row(number: int) -> None:
        with box("line") as row:
            tab.words(lambda: event(number)[0], "grow")
            tab.words(lambda: event(number)[1], "soft small")
        tab.watch(row, lambda: number < len(tryout.events), row.set_visibility)

    with box("card"):
        text("It says", tag="h2")
        with box(role="status"):
            answer = tab.words(now, "big answer")
        # Toggling this style starts an animation, so that a second punch shows as well as the first.
        tab.watch(answer, lambda: None if model.window else tryout.latest, lambda _: answer.classes(toggle="again"))
        tab.words(lambda: tryout.strange and sentence(tryout.strange), "soft small")
        tab.part(
            lambda: tryout.problem, lambda: callout(sentence(tryout.problem), "problem") if tryout.problem else None
        )
        if bench.live.choice and not bench.live.choice.replayed:
            with box("line tight"):
                button("That was wrong", lambda: correct(False))
                if not model.window:
                    button("It missed one", lambda: correct(True))
        with box("list"):
            for number in range(KEPT_EVENTS):
                event_row(number)


def _said(report: Report, model: Model) -> str:
    if report.near_miss:
        return f"Nearly “{report.near_miss}”"
    return report.label or ("Something unusual" if model.task == "machine" else "Something else")

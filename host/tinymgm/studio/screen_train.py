"""Train: the task in plain words, progress, and a result whose mistakes lead to their pictures."""

from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from tinymgm.folder.editing import Editor
from tinymgm.studio import chores, pictures
from tinymgm.studio.examples import look_at, times_of
from tinymgm.studio.frame import Tab
from tinymgm.studio.options import ask_for_options
from tinymgm.studio.own_files import troubles
from tinymgm.studio.trainer import Slip, Verdict
from tinymgm.studio.widgets import box, button, callout, empty, link, meter, picture, text
from tinymgm.studio.words import counted, sentence
from tinymgm.studio.workbench import Workbench
from tinymgm.training.task import TASKS
from tinymgm_codegen.model import Model, Task

_TITLES: dict[Task, str] = {
    "gestures": "Gestures",
    "activities": "Activities",
    "machine": "A machine",
    "clips": "Whole clips",
}
_MOST_SLIPS = 30
_LEAST_SLIP_SECONDS = 2


def show(tab: Tab) -> None:
    bench = tab.bench

    def is_fresh() -> bool:
        return bool(bench.model) and not bench.chore and (not bench.verdict or bench.verdict.stamp == bench.shelf.stamp)

    lead = "The computer studies your examples, and makes a model: a small program that knows them."
    tab.heading("Train", lead, "Try it", "./try", when=is_fresh)
    tab.part(lambda: (bench.shelf, bench.chore, is_fresh()), lambda: _start(tab, is_fresh()))
    tab.part(lambda: (bench.model, bench.verdict, bench.shelf, bench.chore), lambda: _result(tab))


def _start(tab: Tab, is_fresh: bool) -> None:
    bench, shelf = tab.bench, tab.bench.shelf
    if chore := bench.chore:
        with box("card"):
            text(f"{chore.title}…", tag="h2")
            tab.part(lambda: round(chore.share, 2), lambda: meter(chore.share or None, chore.title))
            tab.words(lambda: f"{chore.doing}. You can reload this page or look at another; it carries on.", "soft")
            button("Cancel", chore.cancelled.set, autofocus=True)
        return
    troubles(tab)
    if not shelf.examples:
        with empty("school", "Nothing to learn from yet", "A model needs examples of each motion that it should know."):
            link("Record", "./")
    elif shelf.question:
        with box("card"):
            text("What should the model look for?", tag="h2")
            text("Your recordings do not make that plain. This is what they seem to hold:", "soft")
            with box("advice", "ul"):
                for label, seen in shelf.question.seen.items():
                    text(f"{label}: {seen}", tag="li")
            _task_buttons(tab)
    else:
        with box("card"), box("line"):
            with box("grow"):
                if task := shelf.task:
                    text(f"{_TITLES[task]}: {', '.join(shelf.labels)}", tag="h2")
                    ignored = f" It will ignore {', '.join(shelf.ignored)}." * bool(shelf.ignored)
                    text(f"The model will look for {TASKS[task]}.{ignored}", "soft")
            button("Change", lambda: _ask_for_task(tab), "quiet", aria_label="Change what it looks for")
            button("Options", lambda: ask_for_options(tab), "quiet")
            words = "Train again" if bench.model else "Train"
            button(words, lambda: tab.do(chores.train, bench), "" if is_fresh else "main", "school")
        if not bench.model:
            with box("cards"):
                for label in shelf.labels:
                    with box("card"):
                        text(label, tag="h2")
                        picture(
                            pictures.sketch(shelf.examples[label][0].samples, shelf.scale, 200), label, "plot small"
                        )
                        text(counted(len(shelf.examples[label]), "example"), "soft")


def _ask_for_task(tab: Tab) -> None:
    with tab.dialog("What should the model look for?"):
        _task_buttons(tab)


def _task_buttons(tab: Tab) -> None:
    bench, data = tab.bench, tab.bench.shelf.data

    def keep(task: Task, ignore: list[str]) -> Any:
        def edits(editor: Editor) -> None:
            editor.set({})  # The settings as they were go to the bin, so that the answer can be undone.
            if data:
                data.answered(task, ignore).keep_answer(ignore)

        return tab.do(bench.edit, f"Chose {_TITLES[task].lower()}", edits)

    async def answer(task: Task) -> None:
        unlike = await tab.do(data.without_gestures) if data and task == "gestures" else None
        if not unlike:
            await keep(task, [])
            return
        with tab.dialog("Should the model ignore any of these?"):
            text("They do not look like gestures with pauses between them. Tick any that is just everyday motion.")
            ticks = {label: ui.checkbox(label) for label in unlike}
            button("Done", lambda: keep(task, [label for label, tick in ticks.items() if tick.value]), "main")

    with box("cards"):
        for task, title in _TITLES.items():
            with button(title, partial(answer, task), "choice"):
                text(sentence(TASKS[task]))


def _result(tab: Tab) -> None:
    bench, model, verdict = tab.bench, tab.bench.model, tab.bench.verdict
    if not model or bench.chore:
        return
    if not verdict:
        callout(f"This folder has a model of {', '.join(model.labels)}. Train again to see how well it does.")
        return
    if verdict.stamp != bench.shelf.stamp:
        callout("Your data has changed since this model was trained. Train again to use the changes.", "doubt")
    with box("columns"):
        with box("stack"):
            with box("card"):
                _figures(verdict, model)
            if verdict.slips:
                with box("card"):
                    more = f" (the first {_MOST_SLIPS})" * (len(verdict.slips) > _MOST_SLIPS)
                    text(f"Its mistakes in the test{more}", tag="h2")
                    with box("cards"):
                        for slip in verdict.slips[:_MOST_SLIPS]:
                            _slip_button(tab, slip)
        with box("card"):
            text("To make it better", tag="h2")
            with box("advice", "ul"):
                for advice in verdict.advice or ["Try it, and correct it whenever it is wrong."]:
                    text(sentence(bench.shorter(advice)), tag="li")
            if verdict.suggests_balanced:
                button("Catch more, with more false alarms", lambda: tab.do(_balance, bench))
            button("Download the full report", lambda: tab.download(chores.report, bench, model), "quiet", "download")


def _figures(verdict: Verdict, model: Model) -> None:
    if verdict.share is None:
        text("Your model is ready", tag="h2")
        return
    with box("line"):
        text(f"About {verdict.share:.0%}", "big")
        with box("grow"):
            text(
                "of the gestures in its test were caught"
                if model.task == "gestures"
                else "of its answers in the test were right",
                tag="h2",
            )
            if (rate := verdict.false_events_per_hour) is not None:
                often = "fewer than one false alarm" if rate < 0.95 else f"about {counted(round(rate), 'false alarm')}"
                text(f"Expect {often} an hour.", "soft")
    with box("bars"):
        for label, share in verdict.shares.items():
            text(label)
            meter(share, label)
            text(f"{share:.0%}")
    text(f"It was tested on {verdict.tried}. This holds for {verdict.holds_for}.", "soft")


def _slip_button(tab: Tab, slip: Slip) -> None:
    source, shelf = str(tab.bench.folder / slip.source), tab.bench.shelf
    times = max(min(slip.start_s, slip.end_s - _LEAST_SLIP_SECONDS), 0), slip.end_s
    if slip.truth and slip.truth not in shelf.ignored:
        words = f"Took “{slip.truth}” for “{slip.answer}”" if slip.answer else f"Missed “{slip.truth}”"
    else:
        words = f"Said “{slip.answer}” by mistake" if slip.answer else "Gave a false alarm"
    # It can be changed there and then if it is one example, and not merely a moment in one.
    own = (each for each in shelf.examples.get(str(slip.truth), ()) if each.source == source)
    whole = next((each for each in own if np.allclose(times_of(each), (slip.start_s, slip.end_s), 0, 0.5)), None)
    times = times_of(whole) if whole else times
    with button(words, partial(look_at, tab, source, times, whole.label if whole else None, f"{words}."), "quiet slip"):
        picture(
            pictures.stretch(shelf.files.get(source, ()), *times, shelf.scale, columns=60), "Its picture", "plot tiny"
        )


def _balance(bench: Workbench) -> None:
    bench.edit("Chose to catch more", lambda editor: editor.set({"false-events": "balanced"}))
    chores.train(bench)

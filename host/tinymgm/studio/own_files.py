"""The user's own files: dropping them in, and mending those that cannot be trained on."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_args

from nicegui import events, ui

from tinymgm.folder.editing import Editor
from tinymgm.folder.settings import READING
from tinymgm.signals.recording import Recording
from tinymgm.studio.examples import ask_for_name
from tinymgm.studio.frame import Tab
from tinymgm.studio.widgets import box, button, callout, chips, icon, text
from tinymgm.studio.words import counted, sentence
from tinymgm_codegen.errors import InputError

_MOST_TROUBLES = 4
_QUESTIONS = {
    "rate": "How many samples a second?",
    "unit": "What unit are the numbers in?",
    "labels": "Do the folders name the motions, or do the files' names?",
}


def drop_zone(tab: Tab) -> None:
    # The uploader's own controls cannot be used from a keyboard, so a plain file input hands the files to it.
    uploader = ui.upload(multiple=True, auto_upload=True, on_multi_upload=lambda event: receive(event))
    uploader.style("display: none")
    hand_over = f"(e) => {{ getElement({uploader.id}).$refs.qRef.addFiles([...e.target.files]); e.target.value = '' }}"
    with box("drop", "label"):
        icon("upload_file")
        text("Already have recordings? Drop the files here, or click to choose them.", tag="span")
        box(tag="input", type="file", multiple=True).on("change", js_handler=hand_over)

    async def receive(event: events.MultiUploadEventArguments) -> None:
        place = Path(tempfile.mkdtemp(dir=tab.bench.scratch))
        files = {each.name: place / str(number) for number, each in enumerate(event.files)}
        for each in event.files:
            await each.save(files[each.name])
        uploader.reset()
        await _add(tab, files, {})


async def _add(tab: Tab, files: dict[str, Path], settings: dict[str, object]) -> None:
    bench, added = tab.bench, list[Recording]()

    def edits(editor: Editor) -> None:
        if settings:
            editor.set(settings)
        added.extend(editor.add_files(files))

    def attempt() -> str | None:
        try:
            bench.edit(f"Added {counted(len(files), 'file')}", edits)
        except InputError as error:
            return bench.shorter(str(error))
        return None

    refusal = await tab.do(attempt)
    if refusal and _missing_setting(tab, refusal):
        _ask_how_to_read(tab, refusal, lambda answer: _add(tab, files, settings | answer))
        return
    if refusal:
        bench.say(f"Nothing was added. {refusal}", "problem")
    for path in files.values():
        path.unlink()
    if unnamed := [source for source in bench.shelf.unnamed if source in {each.source for each in added}]:
        ask_for_name(tab, unnamed)


def troubles(tab: Tab) -> None:
    """The files that training would stop at, each with a way out."""
    bench, shelf = tab.bench, tab.bench.shelf

    def keep(answer: dict[str, object]) -> Any:
        return tab.do(bench.edit, "Said how to read the files", lambda editor: editor.set(answer))

    for source, problem in list(shelf.problems.items())[:_MOST_TROUBLES]:
        with callout(sentence(problem := bench.shorter(problem)), "problem"):
            if _missing_setting(tab, problem):
                button("Answer", partial(_ask_how_to_read, tab, problem, keep), "quiet")
            if source:
                button("Remove the file", partial(remove_file, tab, source), "quiet")
    for number, source in enumerate(shelf.unnamed[:_MOST_TROUBLES]):
        with callout(f"{bench.shorter(source)} does not say which motion it holds.", "doubt"):
            button("Name it", partial(ask_for_name, tab, shelf.unnamed[number:]), "quiet")
            button("Remove it", partial(remove_file, tab, source), "quiet")
    if more := sum(max(len(each) - _MOST_TROUBLES, 0) for each in (shelf.problems, shelf.unnamed)):
        text(f"And {counted(more, 'more file')} like those.", "soft")


def remove_file(tab: Tab, source: str) -> Any:
    return tab.do(tab.bench.edit, f"Removed {tab.bench.shorter(source)}", lambda editor: editor.relabel(source, None))


def _missing_setting(tab: Tab, problem: str) -> str | None:
    """The option that the reader's message asks for, if the page can ask for it."""
    if "--unit raw" in problem and tab.bench.shelf.files:
        return None  # That would change how the folder's good files are read too.
    return next((name for name in _QUESTIONS if f"--{name}" in problem), None)


def _ask_how_to_read(tab: Tab, problem: str, answer: Callable[[dict[str, object]], Any]) -> None:
    setting = str(_missing_setting(tab, problem))
    with tab.dialog(_QUESTIONS[setting]):
        text(sentence(problem), "soft")
        if setting == "rate":
            rate = ui.number("Samples a second", min=0).props("outlined dense stack-label autofocus")
            button("OK", lambda: answer({"rate": float(rate.value)}) if rate.value else None, "main")
        else:
            chips(_QUESTIONS[setting], get_args(READING[setting]), lambda choice: answer({setting: choice}))

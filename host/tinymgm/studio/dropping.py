"""Adding files that the user drops on the page."""

import tempfile
from pathlib import Path

from nicegui import events, ui

from tinymgm.folder.editing import Editor
from tinymgm.signals.recording import Recording
from tinymgm.studio.examples import ask_for_name
from tinymgm.studio.frame import Tab
from tinymgm.studio.widgets import box, button, chips, icon, text
from tinymgm.studio.words import counted, sentence
from tinymgm_codegen.errors import InputError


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
    if refusal and (missing := next((name for name in ("rate", "unit") if f"--{name}" in refusal), None)):
        _ask_what_the_file_leaves_out(tab, files, settings, missing, refusal)
        return
    if refusal:
        bench.say(f"Nothing was added. {refusal}", "problem")
    for path in files.values():
        path.unlink()
    if unnamed := [source for source in bench.shelf.unnamed if source in {each.source for each in added}]:
        ask_for_name(tab, unnamed)


def _ask_what_the_file_leaves_out(
    tab: Tab, files: dict[str, Path], settings: dict[str, object], missing: str, refusal: str
) -> None:
    with tab.dialog("How many samples a second?" if missing == "rate" else "What do the numbers measure in?"):
        text(sentence(refusal), "soft")
        if missing == "unit":
            chips("Unit", ["g", "mg", "m/s2", "raw"], lambda unit: _add(tab, files, settings | {"unit": unit}))
        else:
            rate = ui.number("Samples a second", min=0).props("outlined dense stack-label autofocus")
            button("Add", lambda: _add(tab, files, settings | {"rate": float(rate.value or 0)}), "main")

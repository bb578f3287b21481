"""The few options of training that the library's advice and refusals name. They are kept in the folder's settings."""

from contextlib import suppress
from functools import partial
from typing import Any

from nicegui import ui

from tinymgm.folder.settings import SETTINGS_FILE, read_settings
from tinymgm.studio.frame import Tab
from tinymgm.studio.widgets import box, button, chips, text
from tinymgm_codegen.errors import InputError

# For each option: its question, and its values by their words. None is the default.
_CHOICES: dict[str, tuple[str, dict[str, Any]]] = {
    "worn": ("How is the board worn?", {"Always the same way": None, "Loosely": "loose", "Any way round": "any"}),
    "false-events": ("False alarms an hour", {"0.2": 0.2, "1": None, "5": 5.0, "Balanced with misses": "balanced"}),
    "preset": ("Size of the model", {"Tiny": "tiny", "Usual": None, "Largest": "max"}),
}


def ask_for_options(tab: Tab) -> None:
    settings, changes = {}, dict[str, Any]()
    with suppress(InputError):  # The screen already says what is wrong with the file.
        settings = read_settings(tab.bench.folder)

    def choose(name: str, words: str) -> None:
        changes[name] = _CHOICES[name][1][words]

    def save() -> Any:
        changes["model-rate"] = rate.value or None
        return tab.do(tab.bench.edit, "Changed the options", lambda editor: editor.set(changes))

    with tab.dialog("Options"):
        for name, (question, values) in _CHOICES.items():
            chosen = next((words for words, value in values.items() if value == settings.get(name)), "another")
            with box("stack tight"):
                text(f"{question} (--{name})")
                chips(question, values, partial(choose, name), chosen)
        rate = ui.number("Samples a second for the model (--model-rate)", value=settings.get("model-rate"), min=1)
        rate.props("outlined dense stack-label placeholder='As recorded'")
        text(f"The folder's {SETTINGS_FILE} keeps these, and takes any other option of tinymgm train.", "soft small")
        button("Save", save, "main")

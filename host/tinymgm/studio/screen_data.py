"""Data: every example as a small picture, by class, with the odd ones pointed out."""

from functools import partial
from typing import Any

from tinymgm.folder.editing import Editor
from tinymgm.folder.files import marks_in
from tinymgm.folder.inbox import IGNORED
from tinymgm.studio import pictures
from tinymgm.studio.examples import in_words, look_at, marks_address, tiles, times_of
from tinymgm.studio.frame import Tab
from tinymgm.studio.own_files import remove_file, troubles
from tinymgm.studio.widgets import box, button, callout, empty, field, link, picture, text
from tinymgm.studio.words import counted, duration
from tinymgm.training.takes import ASKED

_MOST_TILES = 600  # in all, until the user asks for more
_MOST_ROWS = 20


def show(tab: Tab) -> None:
    bench = tab.bench
    lead = "Each picture is one example. Click one to look closer, rename it or remove it."
    tab.heading("Your data", lead, "Train", "./train", when=lambda: bench.shelf.labels)
    tab.part(lambda: bench.shelf, lambda: _everything(tab))


def _everything(tab: Tab) -> None:
    bench, shelf = tab.bench, tab.bench.shelf
    if shelf.stamp is None:
        text("Reading the folder…", "soft")
    elif not (shelf.files or shelf.problems):
        with empty("grid_view", "Nothing here yet", "Record a motion, drop in files, or start with the examples."):
            link("Record", "./")
    troubles(tab)
    for doubt in [each for each in shelf.doubts if each.kind in ("empty", "long")][:_MOST_ROWS]:
        with callout(f"{bench.shorter(doubt.source)}: {in_words(doubt)}", "doubt"):
            button("Look", partial(look_at, tab, doubt.source, (doubt.start_s, doubt.end_s), doubt.label), "quiet")
    for label in shelf.examples:
        _class_card(tab, label)
    if shelf.marked:
        with box("card"):
            text("Marked recordings", tag="h2")
            with box("list"):
                for source in shelf.marked:
                    _marked_row(tab, source)


def _marked_row(tab: Tab, source: str) -> None:
    recordings, name = tab.bench.shelf.files[source], tab.bench.shorter(source)
    end_s = times_of(recordings[-1])[1]
    with box("line"):
        picture(pictures.sketch(recordings[0].samples, tab.bench.shelf.scale), name, "plot tiny")
        text(name, "grow")
        text(f"{duration(end_s)}, {counted(len(marks_in(recordings)), 'mark')}", "soft small")
        link("Open", marks_address(tab, source), "quiet")
        button("Remove", partial(remove_file, tab, source), "quiet", aria_label=f"Remove {name}")


def _class_card(tab: Tab, label: str) -> None:
    bench, shelf = tab.bench, tab.bench.shelf
    examples, why = shelf.examples[label], shelf.ignored.get(label)
    seconds = sum(len(each) / each.rate_hz for each in examples)
    facts = [counted(len(examples), "example"), duration(seconds)]
    facts += [f"ignored{'' if why == ASKED else f', {why}'}"] * bool(why)

    def ignore(ignored: bool) -> Any:
        what = f"The model will {'ignore' if ignored else 'learn'} “{label}”"
        return tab.do(bench.edit, what, lambda editor: editor.ignore(label, ignored))

    with box("card", "section", aria_label=label):
        with box("line"):
            text(label, tag="h2")
            text(" · ".join(facts), "soft small grow")
            with box("line tight"):
                button("Rename", lambda: _ask_to_rename(tab, label), "quiet", aria_label=f"Rename {label}")
                if why in (None, ASKED) and label != IGNORED:
                    verb = "Stop ignoring" if why else "Ignore"
                    button(verb, lambda: ignore(not why), "quiet", aria_label=f"{verb} {label}")
                button("Remove", lambda: _remove_class(tab, label), "quiet", aria_label=f"Remove {label}")
        tiles(tab, examples, max(_MOST_TILES // len(shelf.examples), 16))


def _ask_to_rename(tab: Tab, old: str) -> None:
    shelf = tab.bench.shelf

    def rename() -> Any:
        new = name.value.strip()

        def edits(editor: Editor) -> None:
            editor.rename(old, new, shelf.sources_of(old))
            if shelf.ignored.get(old) == ASKED:
                editor.ignore(old, False)
                editor.ignore(new, new in shelf.ignored or new not in shelf.examples)

        return tab.do(tab.bench.edit, f"Renamed “{old}” to “{new}”", edits) if new not in ("", old) else None

    with tab.dialog(f"Rename “{old}”"):
        name = field("Name", old).props("autofocus").on("keydown.enter", rename)
        text("If you give it the name of another motion, the two become one.", "soft small")
        button("Rename", rename, "main")


def _remove_class(tab: Tab, label: str) -> Any:
    sources = tab.bench.shelf.sources_of(label)
    return tab.do(tab.bench.edit, f"Removed “{label}”", lambda editor: editor.rename(label, None, sources))

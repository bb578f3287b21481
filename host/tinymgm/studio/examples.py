"""The small pictures of examples, and the dialogs in which one is looked at and changed."""

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlencode

from nicegui import events, ui

from tinymgm.folder.editing import Editor, Times
from tinymgm.folder.inbox import IGNORED
from tinymgm.signals.doubts import Doubt
from tinymgm.signals.recording import Recording
from tinymgm.studio import pictures
from tinymgm.studio.frame import Tab
from tinymgm.studio.shelf import Shelf
from tinymgm.studio.widgets import axes_key, box, button, callout, chips, field, link, picture, text
from tinymgm.studio.words import counted, duration

_CONTEXT_SECONDS = 12  # shown on either side of an example
_DOUBTS = {
    "odd": "This one does not look like the others.",
    "wrong label": "This recording looks more like “{like}”.",
    "hidden gesture": "This looks like a real “{like}”, so training leaves it out.",
    "empty": "Nothing moves in this recording, so training leaves it out.",
    "long": "This is too long for a gesture, so training leaves it out.",
}


def times_of(example: Recording) -> Times:
    return example.start_s, example.start_s + len(example) / example.rate_hz


def doubt_about(shelf: Shelf, source: str, times: Times) -> Doubt | None:
    own = (each for each in shelf.doubts if each.source == source)
    return next((d for d in own if d.kind == "wrong label" or times[0] <= (d.start_s + d.end_s) / 2 <= times[1]), None)


def in_words(doubt: Doubt) -> str:
    return _DOUBTS[doubt.kind].format(like=doubt.like)


def marks_address(tab: Tab, source: str) -> str:
    return "./marks?" + urlencode({"file": tab.bench.shorter(source)})


def tiles(tab: Tab, examples: list[Recording], most: int) -> None:
    """A picture of each example. If there are more than the `most` that show at first, the odd ones come first."""
    shelf, shown = tab.bench.shelf, 0
    odd = [bool(doubt_about(shelf, each.source, times_of(each))) for each in examples]
    order = sorted(range(len(examples)), key=lambda number: len(examples) > most and not odd[number])

    def show_more() -> None:
        nonlocal shown
        shown += most
        # Hundreds of pictures show much sooner as one piece of markup, which holds only numbers, than as elements.
        grid.content = "".join(
            f'<button class="tile{" odd" * odd[n]}" value="{n}" aria-label="Example {n + 1}{", odd" * odd[n]}">'
            f"{pictures.sketch(examples[n].samples, shelf.scale)}</button>"
            for n in order[:shown]
        )
        more.set_visibility(shown < len(examples))

    def clicked(event: events.GenericEventArguments) -> None:
        example = examples[int(event.args)]
        look_at(tab, example.source, times_of(example), example.label)

    grid, more = ui.html(sanitize=False).classes("tiles"), button("Show more", show_more, "quiet")
    grid.on("click", clicked, js_handler="(e) => e.target.closest('button') && emit(e.target.closest('button').value)")
    show_more()


def look_at(tab: Tab, source: str, times: Times, label: str | None, remark: str = "") -> None:
    """Show one example within its recording, with what can be done to it. With no `label`, it is only shown."""
    bench, shelf = tab.bench, tab.bench.shelf
    if not (recordings := shelf.files.get(source)):
        bench.say("That recording has been changed or removed since.", "hint")
        return
    first_s, last_s = max(times[0] - _CONTEXT_SECONDS, 0), min(times[1] + _CONTEXT_SECONDS, times_of(recordings[-1])[1])
    others = shelf.examples_in(source)[1:]
    doubt, is_marked = doubt_about(shelf, source, times), source in shelf.marked

    def change(new: str | None, verb: str) -> Any:
        everything = whole is not None and whole.value
        what = f"{verb} {'a recording' if everything else 'an example'} of “{label}”"
        what += f" to “{new}”" * (verb == "Moved")

        def edits(editor: Editor) -> None:
            editor.relabel(source, new, None if everything else times)
            if new == IGNORED:
                editor.ignore(IGNORED)

        return tab.do(bench.edit, what, edits)

    with tab.dialog(f"An example of “{label}”" if label else "A moment in a recording"):
        if remark or doubt:
            callout(remark or in_words(doubt), "doubt")  # type: ignore[arg-type]
        picture(pictures.stretch(recordings, first_s, last_s, shelf.scale, times), "The example within its recording")
        with box("line spread"):
            text(f"{bench.shorter(source)}, from {duration(times[0])} to {duration(times[1])}", "soft small grow")
            axes_key(recordings[0].channels)
            link("Zoom in", marks_address(tab, source) + f"&at={times[0]:.2f}", "quiet")
        if label is None:
            return
        several = others and not is_marked and {each.label for each in recordings} == {label}
        wrong = bool(doubt and doubt.kind == "wrong label")
        whole = ui.checkbox(f"Change all {len(others) + 1} in this recording", value=wrong) if several else None
        name_chooser(
            "It is really:",
            [each for each in shelf.labels if each != label],
            lambda new: change(new, "Moved"),
        )
        with box("line"):
            if label not in shelf.ignored:
                button("It should be ignored", lambda: change(IGNORED, "Ignored"), symbol="notifications_off")
            button("Remove", lambda: change(None, "Removed"), symbol="delete_outline")


def name_chooser(title: str, labels: Iterable[str], choose: Callable[[str], Any]) -> None:
    """One of the labels, or a new one."""

    def typed() -> Any:
        return choose(name.value.strip()) if name.value.strip() else None

    with box("line"):
        text(title)
        chips(title, labels, choose)
        with box("line tight"):
            name = field("New name").on("keydown.enter", typed).style("width: 150px")
            button("OK", typed)


def ask_for_name(tab: Tab, sources: list[str]) -> None:
    """Ask which motion each of these files holds."""
    bench, shelf = tab.bench, tab.bench.shelf
    recordings, first = shelf.files[sources[0]], bench.shorter(sources[0])

    async def name(label: str) -> None:
        named = sources if together and together.value else sources[:1]
        what = f"Named {first if len(named) == 1 else counted(len(named), 'file')} “{label}”"
        await tab.do(bench.edit, what, lambda editor: [editor.relabel(source, label) for source in named])
        if left := [source for source in sources[len(named) :] if source in bench.shelf.unnamed]:
            ask_for_name(tab, left)

    with tab.dialog(f"Which motion is in {first}?"):
        scale = pictures.scale_for([each.samples for each in recordings], recordings[0].unit == "raw")
        picture(pictures.stretch(recordings, 0, times_of(recordings[-1])[1], scale), "The recording", "plot low")
        together = ui.checkbox(f"All {len(sources)} files hold the same motion") if len(sources) > 1 else None
        name_chooser("It is:", shelf.labels, name)
        link("It holds several motions, and I will mark them", marks_address(tab, sources[0]), "quiet")

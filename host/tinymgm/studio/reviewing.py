"""The inbox: clips of what a model said or missed, which train nothing until the user says what they were."""

from functools import partial

from tinymgm.evaluation.reviewing import Reviewer
from tinymgm.folder.changes import last_change
from tinymgm.folder.inbox import IGNORED, InboxClip, settle
from tinymgm.studio import pictures
from tinymgm.studio.examples import name_chooser, times_of
from tinymgm.studio.frame import Tab
from tinymgm.studio.widgets import box, button, picture, text
from tinymgm.studio.words import counted
from tinymgm_codegen.errors import InputError

_WHY = {
    "event": "The model said “{said}”.",
    "near miss": "The model nearly said “{said}”.",
    "anomaly": "The model did not know this.",
    "wrong": "You said that “{said}” was wrong.",
    "missed": "You said that it missed one.",
    "take": "You recorded this with the board's buttons.",
}


def inbox_card(tab: Tab) -> None:
    if clips := tab.bench.inbox:
        with box("card"), box("line"):
            with box("grow"):
                text(f"{counted(len(clips), 'clip')} to check", tag="h2")
                text("Say what each one really was, and the next training will learn from it.", "soft")
            button("Check them", lambda: review(tab, clips[0], goes_on=True), symbol="inbox")


def review(tab: Tab, clip: InboxClip, goes_on: bool = False) -> None:
    """Ask what a clip was. If the review `goes_on`, the next clip follows."""
    bench, shelf = tab.bench, tab.bench.shelf
    reviewer = Reviewer(shelf.takes, bench.model.all_labels if bench.model else [])

    def file(label: str | None) -> bool:
        with bench.changing():
            settle(clip, label, proposal.span_for(label) if label else slice(None))
        kept = "as motion to ignore" if label == IGNORED else f"as “{label}”"
        words = f"Kept {kept}. Train again, and the model will learn from it." if label else "Set aside."
        bench.say(words, undoes=last_change(bench.folder))
        return True

    async def answer(label: str | None) -> None:
        if await tab.do(file, label) and goes_on and bench.inbox:
            review(tab, bench.inbox[0], goes_on)

    with tab.dialog("What was it really?"):
        try:
            recording = clip.read()
        except InputError as error:
            text(bench.shorter(str(error)))
            button("Set it aside", partial(answer, None))
            return
        proposal = reviewer.propose(recording, clip.note)
        text(_WHY[clip.note.why].format(said=clip.note.said or "something else"), "soft")
        start, stop, _ = proposal.span_for(proposal.label).indices(len(recording))
        shaded = (start / recording.rate_hz, stop / recording.rate_hz) if stop - start < len(recording) else None
        picture(pictures.stretch([recording], *times_of(recording), shelf.scale, shaded), "The clip")
        answers = {IGNORED: "Nothing: ignore motion like this", None: "Not sure: set it aside"}
        with box("line"):
            for label in dict.fromkeys([proposal.label, IGNORED, None]):
                first = label == proposal.label
                button(answers.get(label, f"It was “{label}”"), partial(answer, label), "main" * first, autofocus=first)
        name_chooser("Or it was:", [each for each in reviewer.labels if each != proposal.label], answer)

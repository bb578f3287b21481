import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tinymgm.cli.output import note, say
from tinymgm.cli.training import TASK_NAMES, training_data
from tinymgm_codegen.errors import InputError

if TYPE_CHECKING:
    from tinymgm.evaluation.reviewing import Reviewer
    from tinymgm.folder.inbox import InboxClip

_KEYS = "i: ignore, s: set aside, t: type a label, l: later, u: undo, q: quit"
_WHY = {
    "event": "the model said {said}",
    "near miss": "the model nearly said {said}",
    "anomaly": "the model did not know this",
    "wrong": "you said that {said} was wrong",
    "missed": "you said that one was missed",
    "take": "you recorded this take",
}


@click.command()
@click.argument("folder", default="recordings", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--task", type=TASK_NAMES, help="As for train, if the folder does not make it plain.")
def review(folder: Path, task: str | None) -> None:
    """Go through the clips in FOLDER/inbox, and say what each was, so that the next train learns from it.

    One key settles a clip: Enter for the label that is proposed, a number for another, i for motion to ignore, or s to
    set it aside. Nothing is deleted. Keys may be piped in, where an empty line stands for Enter.

    Example: tinymgm review recordings
    """
    from tinymgm.folder.changes import undo
    from tinymgm.folder.inbox import waiting_clips

    if not (clips := waiting_clips(folder)):
        say(f"No clip waits in {folder / 'inbox'}. tinymgm monitor --save and tinymgm fetch put them there.")
        return
    reviewer, keys = _reviewer(folder, task, clips), _keys()
    note(f"Keys: Enter takes what is proposed; {', '.join(f'{n}: {x}' for n, x in enumerate(reviewer.labels[:9], 1))}")
    note(f"      {_KEYS}")
    outcomes: list[str | None] = []  # for each clip so far, where it went, or None if it still waits
    while len(outcomes) < len(clips):
        say(f"{len(outcomes) + 1} of {len(clips)}: {_story(clips[len(outcomes)])}")
        outcome = _ask(clips[len(outcomes)], reviewer, keys)
        if outcome == "q":
            break
        if outcome != "u":
            outcomes.append(outcome)
        elif outcomes and outcomes.pop():
            undo(folder)
    done = Counter(filter(None, outcomes))
    say(", ".join([*(f"{count} {what}" for what, count in done.items()), f"{len(clips) - done.total()} waiting."]))
    if done.keys() - {"set aside"}:
        say(f"To learn from them, run tinymgm train on {folder} again.")


def _reviewer(folder: Path, task: str | None, clips: "list[InboxClip]") -> "Reviewer":
    from tinymgm.evaluation.reviewing import Reviewer
    from tinymgm.training.task import UnclearTaskError

    said = [clip.note.said for clip in clips if clip.note.said]
    try:
        takes = training_data([folder], {"task": task}, defaultdict(lambda: None), None).takes()
    except UnclearTaskError:
        raise
    except InputError as error:
        note(f"The clips cannot be compared with your takes. {error}")
        return Reviewer(None, said)
    return Reviewer(takes, said)


def _story(clip: "InboxClip") -> str:
    why = _WHY[clip.note.why].format(said=clip.note.said or "unknown")
    sure = "" if clip.note.confidence is None else f", confidence {clip.note.confidence}"
    added = time.strftime(", kept %a %H:%M:%S", time.localtime(clip.note.added)) if clip.note.added else ""
    return f"{why} ({clip.path.name}{sure}{added})"


def _ask(clip: "InboxClip", reviewer: "Reviewer", keys: Iterator[str]) -> str | None:
    """Settle the clip as the user says. Returns where it went, None if it still waits, or the key "u" or "q"."""
    from tinymgm.folder.inbox import IGNORED, settle

    try:
        proposal = reviewer.propose(clip.read(), clip.note)
    except InputError as error:
        note(f"  {error}")
        return None
    choices = {"\n": proposal.label, "y": proposal.label, "i": IGNORED, "s": None}
    choices |= {str(number): label for number, label in enumerate(reviewer.labels[:9], 1)}
    words = {IGNORED: "ignored", None: "set aside"}
    say(f"  Enter: {words.get(proposal.label, proposal.label)}")
    for key in keys:
        if key in ("l", "u", "q"):
            return None if key == "l" else key
        if key == "t":
            note("  Label:")
            if typed := sys.stdin.readline().strip():
                choices["t"] = next((each for each in reviewer.labels if each.casefold() == typed.casefold()), typed)
        if key not in choices:
            note(f"  {_KEYS}")
            continue
        take = settle(clip, choices[key], proposal.span_for(choices[key]))
        outcome = words.get(choices[key], f"as {choices[key]}")
        say(f"  {outcome}" + f": {take}" * bool(take))
        return outcome
    return "q"


def _keys() -> Iterator[str]:
    """Each key as it is pressed, with Enter as a newline. In a pipe, only an empty line stands for Enter."""
    while sys.stdin.isatty():
        yield click.getchar().lower().replace("\r", "\n")
    for line in sys.stdin:
        yield from "".join(line.lower().split()) or "\n"

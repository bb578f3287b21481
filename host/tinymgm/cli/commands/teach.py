from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.board import SECONDS, countdown_option, port_option
from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm.cli.reading import read_all, reading_options
from tinymgm_codegen.errors import InputError, TinymgmError

if TYPE_CHECKING:
    import numpy as np

    from tinymgm.bridge import Link
    from tinymgm.signals.recording import Recording

_FILE = click.Path(dir_okay=False, path_type=Path)
_ACTIVITY_SECONDS = 10


@click.command()
@click.argument("label", required=False)
@click.argument("paths", metavar="[RECORDING]...", nargs=-1, type=click.Path(path_type=Path))
@port_option
@click.option(
    "--seconds", type=SECONDS, metavar="N", help="How long to watch the sensor. Default: one gesture, or 10 s."
)
@countdown_option
@click.option("--forget", is_flag=True, help="Drop what LABEL was taught.")
@click.option("--model", "model_path", metavar="MODEL", type=_FILE, help="The file of the board's model.")
@click.option("-o", "--save", "output", metavar="FILE", type=_FILE, help="Write MODEL with all the board was taught.")
@reading_options
@json_option
def teach(
    label: str | None,
    paths: tuple[Path, ...],
    port: str | None,
    seconds: float | None,
    countdown: int,
    forget: bool,
    model_path: Path | None,
    output: Path | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Teach a board a new class, or more of one that it knows.

    It learns from its sensor, or from the recordings, and keeps the result when switched off. Its model must have
    been trained with --learnable.

    \b
    Examples:
      tinymgm teach wave
      tinymgm teach wave --forget
      tinymgm teach --model model.mgm --save taught.mgm
    """
    from tinymgm.bridge import open_link, read_taught
    from tinymgm.device import history, teaching
    from tinymgm.device.ports import usb_port_named
    from tinymgm.device.protocol import Store
    from tinymgm.estimator.saving import check_holds_no_lessons, save_keeping_lessons
    from tinymgm_codegen.model.file import check_replaceable, load_model

    if label is None and (forget or not output):
        raise click.UsageError("give a LABEL, or --model and --save to read back what the board was taught")
    if output and not model_path:
        raise click.UsageError("--save needs --model, the file that the board was flashed with")
    if forget and paths:
        raise click.UsageError("--forget takes no recordings")
    if output:
        check_replaceable(output)
    model = load_model(model_path) if model_path else None
    samples, doubts = [], []
    with open_link(port, model) as link:
        link.require_model(model)
        teaching.require_learner(link)
        before = [read_taught(link, model)] if model and output else []
        if output and label is None and not any(before[0].counts):
            check_holds_no_lessons(output)
        if label is not None and forget:
            teaching.forget(link, label)
        elif label is not None:
            teaching.check_lesson(link, label)
            if paths:
                samples = _lessons(link, _of_label(read_all(paths, reading, signal=link.description.signal), label))
            else:
                samples = _lessons(link, _from_sensor(link, label, countdown, seconds))
            doubts = teaching.doubts(link, teaching.teach(link, label, samples), samples)
            if usb_port_named(link.name):
                # The board already has the lesson, so a read-only home folder must not fail the command.
                with suppress(TinymgmError):
                    history.mark_learner(link.name)
        if model and output:
            save_keeping_lessons(read_taught(link, model), output, note, before)
        gestures = None if link.description.window else len(samples)
        labels, kept = link.labels(), link.status.store == Store.KEPT

    if label is not None and not kept:
        note(f"{link.name}: the board cannot store this, and loses it when reset; keep it with --model and --save")
    for doubt in doubts:
        note(doubt)
    count = sum(map(len, samples))
    if as_json:
        lesson = {"label": label, "samples": count, "repetitions": gestures, "doubts": doubts}
        say_json({**lesson, "labels": labels, "kept": kept, "saved": output and str(output)})
        return
    if label is not None:
        amount = f"{gestures} repetition{'s' * (gestures > 1)}" if gestures else f"{count} samples"
        say(f"The board forgot what it was taught of {label}." if forget else f"Taught {label} from {amount}.")
    say(f"Its classes: {', '.join(labels)}.")
    if output:
        say(f"Wrote {output}.")


def _of_label(recordings: "list[Recording]", label: str) -> "list[Recording]":
    """Pick the recordings of this label, since a folder of several classes must not all be taught as one."""
    labels = {recording.label for recording in recordings} - {None}
    if label in labels:
        chosen = [recording for recording in recordings if recording.label == label]
        if len(chosen) < len(recordings):
            note(f"Only the {len(chosen)} of {len(recordings)} recordings that are labelled {label} are taught.")
        return chosen
    if len(labels) > 1:
        raise InputError(f"the recordings have {len(labels)} labels, and none is {label!r}; give those of one motion")
    return recordings


def _lessons(link: "Link", recordings: "list[Recording]") -> "list[np.ndarray]":
    from tinymgm.reading.convert import to_samples
    from tinymgm.training.takes import repetitions_of

    lessons = recordings if link.description.window else [each for take in recordings for each in repetitions_of(take)]
    if not lessons:
        raise InputError(f"{recordings[0].name}: holds no gesture, only stillness, so nothing was taught")
    return [to_samples(lesson, link.description.signal) for lesson in lessons]


def _from_sensor(link: "Link", label: str, countdown: int, seconds: float | None) -> "list[Recording]":
    """Record a lesson from the board's sensor.

    The samples come to this computer before they are taught, so that a take which fails or is stopped teaches nothing.
    """
    from tinymgm.cli.taking import take, take_gesture
    from tinymgm.device.capture import Capture
    from tinymgm.device.listener import Listener
    from tinymgm.device.takes import as_recording, recordings_of
    from tinymgm.reading.options import Options
    from tinymgm.training.takes import Repetition

    capture = Capture(Listener(link))
    if seconds or link.description.window:
        take(capture, label, countdown, seconds or _ACTIVITY_SECONDS)
        recordings, notes = recordings_of(capture, Options())
    else:
        gesture = take_gesture(capture, label, countdown)
        _, notes = recordings_of(capture, Options())
        recordings = [Repetition(**vars(as_recording(gesture, capture.rate_hz, capture.source, Options(), None)))]
    for text in notes:
        note(f"{link.name}: {text}")
    return recordings

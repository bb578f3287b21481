import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.board import SECONDS, countdown_option, port_option
from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm.cli.reading import reading_options
from tinymgm_codegen.errors import InputError, TinymgmError

if TYPE_CHECKING:
    from tinymgm.signals.recording import Recording


@click.command()
@click.argument("label")
@port_option
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="recordings",
    show_default=True,
    help="Where LABEL.001.csv and later takes go.",
)
@click.option(
    "--seconds",
    type=SECONDS,
    metavar="N",
    help="How long to record. Default: 20 s, or longer if a gesture's five repetitions need it.",
)
@countdown_option
@click.option("--subject", metavar="NAME", help="Who wears the board, so that evaluate can test on new people.")
@click.option("--baud", type=click.IntRange(300, 12_000_000), default=115_200, help="Of a data-forwarder sketch.")
@reading_options
@json_option
def record(
    label: str,
    port: str | None,
    folder: Path,
    seconds: float | None,
    countdown: int,
    subject: str | None,
    baud: int,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Record a motion from a board's sensor.

    For a gesture, make it five times or more in one take, and hold still for a second or two after each. For an
    activity, keep it up for the whole take.

    The board runs tinymgm's firmware, or prints a line of numbers for each sample, as for Edge Impulse's data
    forwarder. No file is ever overwritten. Samples are written as they come, so a take that ends early is kept.

    \b
    Examples:
      tinymgm record wave --subject ada
      tinymgm record wave --channels 6    (with the board's gyroscope)
    """
    from tinymgm.cli.taking import take
    from tinymgm.device.capture import Capture, open_source
    from tinymgm.device.saving import TakeFile
    from tinymgm.device.takes import channels_wanted, recordings_of
    from tinymgm.reading.options import parse_options
    from tinymgm_codegen.model import check_label

    options = parse_options(**reading)
    check_label(label)
    # The subject is written into a CSV file, and a spreadsheet would run a name such as =1+1 as a formula.
    if subject is not None and not (subject[:1].isalnum() and subject.isprintable()):
        raise InputError(f"the subject {subject!r} must start with a letter or a digit, and be printable; rename it")
    with open_source(port, baud, options.rate_hz, channels_wanted(options)) as source:
        _check_writable(folder)
        note("For a gesture, make it five times or more, and hold still for a second or two after each.")
        note("For an activity such as walking, keep it up for the whole take.")
        capture = Capture(source)
        file, failure = TakeFile(capture, options, folder, label, subject), None
        try:
            take(capture, label, countdown, seconds, file.catch_up)
        except (KeyboardInterrupt, TinymgmError) as error:
            if len(capture) < 2:
                file.discard()
                raise
            failure = error
        recordings, notes = recordings_of(capture, options)
        try:
            paths = file.finish(recordings)
        except TinymgmError:
            if file.path:
                note(f"What came before the failure is in {file.path}.")
            raise

    for text in notes:
        note(f"{source.name}: {text}")
    samples, rate_hz, measured = sum(map(len, recordings)), capture.rate_hz, source.meter.rate_hz
    repetitions, motion = _motion_in(recordings)
    if as_json:
        figures = {"samples": samples, "rate_hz": rate_hz, "measured_hz": measured, "lost": capture.lost}
        say_json({"files": list(map(str, paths)), "label": label, "repetitions": repetitions, **figures})
    else:
        rate = f"{rate_hz:g} Hz" + (f" (measured: {measured:.1f} Hz)" if measured else "")
        say(f"{', '.join(map(str, paths))}: {samples} samples at {rate}, {capture.lost} lost.{motion}")
    if isinstance(failure, TinymgmError):
        raise failure


def _motion_in(recordings: "list[Recording]") -> tuple[int | None, str]:
    """How many repetitions the take holds (None for an activity or raw values), and a sentence on it for the user."""
    from tinymgm.training.takes import bursts_of

    if recordings[0].unit != "mg":
        return None, ""
    found = list(map(bursts_of, recordings))
    count = sum(map(len, found))
    if not count:
        return 0, " It holds only stillness."
    if all(bursts.are_brief for bursts in found if len(bursts)):
        return count, f" It holds {count} repetition{'s' * (count > 1)}."
    return None, " It holds continuous motion, as of an activity."


def _check_writable(folder: Path) -> None:
    """Make the folder and try writing to it, so that any failure comes before the wearer has made the motion."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise TinymgmError(f"{folder}: cannot write ({error.strerror}); choose another folder with -o") from error

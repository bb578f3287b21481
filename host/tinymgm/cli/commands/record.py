from contextlib import closing
from pathlib import Path
from typing import Any

import click

from tinymgm.cli.board import SECONDS, countdown_option, folder_option, port_option
from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm.cli.reading import reading_options


@click.command()
@click.argument("label")
@port_option
@folder_option(help="Where LABEL.001.csv and later takes go.")
@click.option(
    "--seconds",
    type=SECONDS,
    metavar="N",
    help="How long to record. Default: 20 s, or longer if a gesture's five repetitions need it.",
)
@click.option("--ignore", is_flag=True, help="LABEL is no class, but motion to say nothing about.")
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
    ignore: bool,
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
      tinymgm record --ignore cooking --seconds 60
      tinymgm record spin --rate 200      (for a machine's vibration)
    """
    from tinymgm.cli.taking import LiveBar, count_down
    from tinymgm.device.capture import open_source
    from tinymgm.device.recorder import check_names, record_take
    from tinymgm.device.takes import channels_wanted
    from tinymgm.reading.options import parse_options

    def get_ready() -> None:
        if ignore:
            note("Move as you usually do, but make none of your gestures.")
        else:
            note("For a gesture, make it five times or more, and hold still for a second or two after each.")
            note("For an activity such as walking, keep it up for the whole take.")
        count_down(source, label, countdown, seconds)

    options = parse_options(**reading)
    check_names(label, subject)
    with open_source(port, baud, options.rate_hz, channels_wanted(options)) as source, closing(LiveBar()) as bar:
        take = record_take(source, folder, label, options, subject, ignore, seconds, bar.watch, get_ready)

    for text in take.notes:
        note(f"{source.name}: {text}")
    files, measured = list(map(str, take.paths)), source.meter.rate_hz
    if as_json:
        figures = {"samples": take.samples, "rate_hz": take.rate_hz, "measured_hz": measured, "lost": take.lost}
        say_json({"files": files, "label": label, "repetitions": take.repetitions, **figures})
    else:
        rate = f"{take.rate_hz:g} Hz" + (f" (measured: {measured:.1f} Hz)" if measured else "")
        say(f"{', '.join(files)}: {take.samples} samples at {rate}, {take.lost} lost. {take.motion}".rstrip())
    if take.failure:
        raise take.failure

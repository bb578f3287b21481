from contextlib import suppress
from typing import TYPE_CHECKING

import click

from tinymgm.cli.board import SECONDS, port_option
from tinymgm.cli.output import UNKNOWN_MOTION, json_option, note, say, say_json

if TYPE_CHECKING:
    from tinymgm.device.watching import Report


@click.command()
@port_option
@click.option("--seconds", type=SECONDS, metavar="N", help="Stop after this long. Default: at Ctrl-C.")
@click.option(
    "--on",
    "pairs",
    nargs=2,
    multiple=True,
    metavar="LABEL COMMAND",
    help="Run this shell command each time that gesture is made, or that activity begins. May be repeated.",
)
@json_option
def monitor(port: str | None, seconds: float | None, pairs: tuple[tuple[str, str], ...], as_json: bool) -> None:
    """Show a board's decisions as it makes them, and run commands on its events.

    With --json, each decision is one line of JSON. Warnings go to stderr.

    \b
    Examples:
      tinymgm monitor --on twist "playerctl next" --on punch "playerctl play-pause"
      tinymgm monitor --port "emu://?model=model.mgm&sensor=walk.csv" --seconds 10
    """
    from tinymgm.bridge import open_link
    from tinymgm.cli.reactions import Reactions
    from tinymgm.device.watching import watch

    with open_link(port) as link, suppress(KeyboardInterrupt):
        link.require_model()
        activities, previous = link.description.window is not None, None
        with Reactions(pairs, [*link.labels(), *[UNKNOWN_MOTION] * activities], keep_stdout_clean=as_json) as reactions:
            for news in watch(link, seconds):
                if isinstance(news, str):
                    note(f"{link.name}: {news}")
                    continue
                if as_json:
                    say_json(news._asdict())
                else:
                    say(_line(news))
                # An activity's event marks its end, but its command should run when it begins.
                activity = news.label or UNKNOWN_MOTION
                reactions.react_to((activity if activity != previous else None) if activities else news.event)
                previous = activity


def _line(report: "Report") -> str:
    width = max(map(len, [*report.scores, UNKNOWN_MOTION]))
    parts = [f"{report.time_s:7.2f} s", f"{report.label or UNKNOWN_MOTION:<{width}}"]
    if report.confidence is not None:
        parts.append(f"confidence: {report.confidence:3}")
    if report.repetitions is not None:
        parts.append(f"repetitions: {report.repetitions}")
    parts += [f"{label}={score}" for label, score in report.scores.items()]
    if report.event:
        parts.append(f"event: {report.event}")
    return "  ".join(parts)

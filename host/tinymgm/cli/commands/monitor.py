from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tinymgm.cli.board import SECONDS, port_option
from tinymgm.cli.output import UNKNOWN_MOTION, json_option, note, say, say_json
from tinymgm.cli.sensitivity import sensitivity_option

if TYPE_CHECKING:
    from tinymgm.device.link import Link
    from tinymgm.device.source import Sample
    from tinymgm.device.watching import Report

Pairs = tuple[tuple[str, str], ...]


@click.command()
@port_option
@click.option("--seconds", type=SECONDS, metavar="N", help="Stop after this long. Default: at Ctrl-C.")
@click.option(
    "--on",
    "commands",
    nargs=2,
    multiple=True,
    metavar="LABEL COMMAND",
    help="Run this shell command each time that gesture is made, or that activity begins. May be repeated.",
)
@click.option(
    "--key",
    "keys",
    nargs=2,
    multiple=True,
    metavar="LABEL KEY",
    help="Likewise, press a key, such as right, page_down, media_next or ctrl+shift+t. May be repeated.",
)
@click.option(
    "--save",
    "folder",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep a clip of each event and near miss in FOLDER/inbox. Press w if one was wrong, or m if one was missed.",
)
@sensitivity_option
@json_option
def monitor(
    port: str | None,
    seconds: float | None,
    commands: Pairs,
    keys: Pairs,
    folder: Path | None,
    sensitivity: int | None,
    as_json: bool,
) -> None:
    """Show a board's decisions as it makes them, and run commands or press keys on its events.

    With --port ble:// it listens to boards that were flashed with --broadcast, and needs no cable.
    With --json, each decision is one line of JSON. Warnings go to stderr.

    \b
    Examples:
      tinymgm monitor --on twist "playerctl next" --save recordings
      tinymgm monitor --port ble:// --key punch right --key twist left
      tinymgm monitor --port "emu://?model=model.mgm&sensor=walk.csv" --seconds 10
    """
    from tinymgm.bridge import open_link
    from tinymgm.cli.reactions import reacting
    from tinymgm.device.scanning import SCHEME
    from tinymgm.device.watching import watch

    if port and port.lower().startswith(SCHEME):
        if folder:
            raise click.UsageError("a broadcast carries only events, so --save needs the cable; or use: tinymgm fetch")
        if sensitivity is not None:
            raise click.UsageError("a board hears nothing over the air; give --sensitivity to flash instead")
        _listen(port, seconds, commands, keys, as_json)
        return
    with open_link(port) as link, suppress(KeyboardInterrupt), ExitStack() as stack:
        link.require_model()
        activities, previous = link.description.window is not None, None
        labels = [*link.labels(), *[UNKNOWN_MOTION] * activities]
        react = stack.enter_context(reacting(commands, keys, labels, keep_stdout_clean=as_json))
        for news in watch(link, seconds, stack.enter_context(_saving(link, folder)) if folder else None, sensitivity):
            if isinstance(news, str):
                note(f"{link.name}: {news}")
                continue
            if as_json:
                say_json({name: value for name, value in news._asdict().items() if name != "near_miss"})
            else:
                say(_line(news))
            # An activity's event marks its end, but its command should run when it begins.
            activity = news.label or UNKNOWN_MOTION
            react((activity if activity != previous else None) if activities else news.event)
            previous = activity


def _listen(port: str, seconds: float | None, commands: Pairs, keys: Pairs, as_json: bool) -> None:
    from tinymgm.cli.reactions import reacting
    from tinymgm.device.scanning import BroadcastEvent, boards_named, listen

    def tell(news: BroadcastEvent | str) -> None:
        if isinstance(news, str):
            note(news)
            return
        react(news.event)
        if as_json:
            say_json(news._asdict())
        else:
            say(f"{news.time_s:7.2f} s  {news.board}  confidence: {news.confidence:3}  event: {news.event}")

    boards = boards_named(port)
    labels = list(dict.fromkeys(label for board in boards.values() for label in board.labels))
    with suppress(KeyboardInterrupt), reacting(commands, keys, labels, keep_stdout_clean=as_json) as react:
        note(f"Listening for {', '.join(boards)}.")
        listen(boards, seconds, tell)


@contextmanager
def _saving(link: "Link", folder: Path) -> Iterator[Callable[[list["Sample"], list["Report"]], None]]:
    """Yields what `watch` must call to have clips kept, and the keys for corrections obeyed."""
    from tinymgm.cli.keyboard import typed_keys
    from tinymgm.device.clips import ClipKeeper
    from tinymgm.folder.inbox import INBOX, waiting_clips

    def on_poll(samples: list["Sample"], reports: list["Report"]) -> None:
        keeper.add(samples, reports)
        for report in reports:
            if report.near_miss:
                note(f"{report.time_s:7.2f} s  near miss: {report.near_miss}  confidence: {report.confidence:3}")
        for key in typed().lower():
            if key in "wm":
                clip = keeper.wrong() if key == "w" else keeper.missed()
                note(f"Kept as {clip.note.why}: {clip.path}" if clip else "There is nothing new to keep.")

    (folder / INBOX).mkdir(parents=True, exist_ok=True)
    keeper = ClipKeeper(folder, link.description.signal.rate_hz, link.description.window)
    note("Press w if the latest event was wrong, or m if one was just missed.")
    try:
        with closing(keeper), typed_keys() as typed:
            yield on_poll
    finally:
        note(f"Clips that wait: {len(waiting_clips(folder))}. Go through them with: tinymgm review {folder}")


def _line(report: "Report") -> str:
    width = max(map(len, [*report.scores, UNKNOWN_MOTION]))
    parts = [f"{report.time_s:7.2f} s", f"{report.label or UNKNOWN_MOTION:<{width}}"]
    parts.append(f"confidence: {report.confidence:3}")
    if report.repetitions is not None:
        parts.append(f"repetitions: {report.repetitions}")
    parts += [f"{label}={score}" for label, score in report.scores.items()]
    if report.event:
        parts.append(f"event: {report.event}")
    return "  ".join(parts)

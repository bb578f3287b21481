from collections import Counter
from pathlib import Path

import click

from tinymgm.cli.board import inbox_option, port_option
from tinymgm.cli.output import json_option, progress, say, say_json


@click.command()
@port_option
@inbox_option
@click.option("--erase", is_flag=True, help="Empty the journal without fetching it.")
@json_option
def fetch(port: str | None, folder: Path, erase: bool, as_json: bool) -> None:
    """Bring home the clips that a board kept while it was worn.

    They go to FOLDER/inbox, where nothing trains on them until they are reviewed. The board's journal is then emptied.

    \b
    Example:
      tinymgm fetch -o recordings
    """
    from tinymgm.device import fetching

    with progress("Fetching") as advance:
        clips = fetching.fetch(port, None if erase else folder, advance)
    if as_json:
        notes = [(str(path), note.why, note.said, note.confidence, note.at_s) for path, note in clips]
        say_json({"clips": [dict(zip(("file", "why", "said", "confidence", "at_s"), n, strict=True)) for n in notes]})
    elif clips:
        kinds = ", ".join(f"{why}: {count}" for why, count in Counter(clip.note.why for clip in clips).items())
        say(f"Fetched {len(clips)} clip{'s' * (len(clips) > 1)} into {clips[0].path.parent} ({kinds}).")
        say(f"The board's journal is empty. Go through the clips with: tinymgm review {folder}")
    else:
        say("The board's journal is empty." if erase else "The board has no new clips.")

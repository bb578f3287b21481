import threading
import webbrowser
from importlib.util import find_spec
from pathlib import Path

import click

from tinymgm.cli.output import note, say
from tinymgm_codegen.errors import TinymgmError


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="recordings")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def studio(folder: Path, no_browser: bool) -> None:
    """Record, train and try a model in your browser, offline.

    FOLDER holds the recordings and the model, and is recordings unless given. The other commands work on it too.

    Example: tinymgm studio
    """
    if not find_spec("nicegui"):
        raise TinymgmError('the studio needs an extra; in the tinymgm folder, run: pip install ".[studio]"')
    from tinymgm.studio.server import serve

    def announce(address: str) -> None:
        say(address)
        note("The studio is at that address. Keep it to yourself, as it is the key. Ctrl-C stops the studio.")
        if not no_browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(folder, announce)

import click

from tinymgm.cli.board import port_option
from tinymgm.cli.output import json_option, say, say_json
from tinymgm_codegen.errors import TinymgmError

# How Home Assistant names each class's event: seven kinds of press for each of three buttons.
_PRESSES = (
    "press",
    "double_press",
    "triple_press",
    "long_press",
    "long_double_press",
    "long_triple_press",
    "hold_press",
)


@click.command()
@port_option
@click.option("--show-key", is_flag=True, help="Only show the keys that this computer has, for Home Assistant.")
@json_option
def pair(port: str | None, show_key: bool, as_json: bool) -> None:
    """Read the key and labels of a plugged-in board that broadcasts.

    `flash --broadcast` does this itself. It is needed on another computer, and after teaching a new class.

    \b
    Example:
      tinymgm pair --show-key
    """
    from tinymgm.bridge import open_link
    from tinymgm.device import pairing, scanning

    address = ""
    if port or not show_key:
        with open_link(port) as link:
            if not (identity := pairing.identity_of(link)):
                raise TinymgmError(f"{link.name}: the board does not broadcast; run: tinymgm flash MODEL --broadcast")
            pairing.pair(link, identity)
        address = identity.address
    for each, board in scanning.boards_named(scanning.SCHEME + address).items():
        if as_json:
            say_json({"board": each, "labels": board.labels} | ({"key": board.key} if show_key else {}))
        elif show_key:
            say(f"{each} has the key {board.key}")
            for index, label in enumerate(board.labels):
                say(f"  button {index // len(_PRESSES) + 1}, {_PRESSES[index % len(_PRESSES)]}: {label}")
        else:
            say(f"Paired with {each}. Listen to it with: tinymgm monitor --port {scanning.SCHEME}")

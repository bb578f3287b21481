"""What the commands that talk to a board share."""

import click

port_option = click.option(
    "--port", metavar="PORT", help="A serial port or pyserial URL, or emu://. Default: the one board plugged in."
)

"""The option with which a command runs a model more or less eagerly than it was trained to."""

import click

sensitivity_option = click.option(
    "--sensitivity",
    type=click.IntRange(0, 100),
    metavar="N",
    help="From 0 to 100. A higher one catches more, and fires by mistake more. Default: 50, which is as trained.",
)

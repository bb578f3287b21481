"""The `tinymgm` command. Each module in commands/ defines one subcommand, which has the module's name."""

import errno
import io
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from tinymgm.cli import commands
from tinymgm.cli.output import printable
from tinymgm_codegen.errors import TinymgmError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Escape any characters that the console cannot encode, so that printing a label cannot crash the command.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except TinymgmError as error:
            raise click.ClickException(printable(str(error))) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tinymgm")
def main() -> None:
    """Record a motion, train a model, flash a wearable, and prove that it answers as Python does.

    Start with: tinymgm demo
    """

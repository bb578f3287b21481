"""Printing for the command line. Control characters in users' text are spelt out, so a terminal cannot obey them."""

import json
import shlex
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

UNKNOWN_MOTION = "(unknown)"  # what is printed in place of a label

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would otherwise obey."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def as_arguments(options: Mapping[str, Any]) -> str:
    """Options as one would type them into a POSIX shell, which then takes each value as text."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words += [f"--{name}"] if value else ["--separate"] * (name == "joint")
            continue
        values = value if isinstance(value, tuple) else (value,)
        for each in values if name == "ignore" else [",".join(map(str, values))]:
            text = str(each).removesuffix(".0") if isinstance(value, float) else str(each)
            words += [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]
    return shlex.join(words)


def say(line: str = "") -> None:
    click.echo(printable(line))


def note(line: str) -> None:
    """Print a warning, a prompt or a remark to stderr, so that results piped from stdout stay clean."""
    click.echo(printable(line), err=True)


def say_json(result: Any) -> None:
    click.echo(json.dumps(result))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, with the first column aligned left and the others right. Nothing is cut to fit the terminal."""
    from rich.cells import cell_len

    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [line[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], line[1:], strict=True))]
        click.echo("  ".join(cells).rstrip())


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """Show a progress bar, on a terminal only. Call the function that is yielded with the share done, from 0 to 1."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=1)
        yield lambda share: bar.update(task, completed=share)

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import json_option, say_json, say_table
from tinymgm.cli.reading import reading_options, say_notes, stream_all

if TYPE_CHECKING:
    from tinymgm.signals.recording import Recording


@click.command()
@click.argument("paths", metavar="RECORDING...|MODEL", nargs=-1, required=True, type=click.Path(path_type=Path))
@reading_options
@json_option
def inspect(paths: tuple[Path, ...], reading: dict[str, Any], as_json: bool) -> None:
    """Show how recordings are read, or what a model holds.

    \b
    Examples:
      tinymgm inspect walk.csv
      tinymgm inspect model.mgm
    """
    from tinymgm_codegen.model.file import is_model_file, load_model

    if any(map(is_model_file, paths)):
        from tinymgm.cli.summary import show_model

        if len(paths) > 1:
            raise click.UsageError("inspect a model on its own")
        show_model(load_model(paths[0]), as_json)
        return
    notes: list[tuple[str, str]] = []
    recordings = [_describe(pieces, notes) for pieces in stream_all(paths, reading, notes)]
    say_notes(notes)
    if as_json:
        say_json({"recordings": recordings})
    else:
        header = ("recording", "label", "subject", "samples", "seconds", "Hz", "channels", "first sample")
        say_table(header, map(_row, recordings))


def _describe(pieces: "Iterator[Recording]", notes: list[tuple[str, str]]) -> dict[str, Any]:
    first = next(pieces)
    notes += [(first.source, text) for text in first.notes]
    values = first.samples[0].tolist()
    return {
        "samples": len(first) + sum(map(len, pieces)),
        "rate_hz": first.rate_hz,
        "label": first.label,
        "first_mg": [round(value) for value in values[:3]] if first.unit == "mg" else None,
        "first": values,
        "unit": first.unit,
        "channels": first.channels,
        "gravity": first.gravity,
        "subject": first.subject,
        "source": first.source,
        "start_s": round(first.start_s, 3),
    }


def _row(facts: dict[str, Any]) -> tuple[object, ...]:
    channels = facts["channels"]
    first = ", ".join(f"{value:g}" for value in facts["first_mg"] or facts["first"][:3])
    return (
        facts["source"],
        facts["label"] or "-",
        facts["subject"] or "-",
        facts["samples"],
        f"{facts['samples'] / facts['rate_hz']:.1f}",
        f"{facts['rate_hz']:.4g}",
        ",".join(channels) if len(channels) <= 6 else len(channels),
        f"{first} {facts['unit']}",
    )

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import json_option, say, say_json, say_table
from tinymgm.cli.reading import reading_options, say_notes, stream_all

if TYPE_CHECKING:
    from tinymgm.signals.recording import Recording

# Repetitions are not looked for in a recording longer than this, so that it need not be held in memory whole.
_LONGEST_SEARCHED_SAMPLES = 200_000


@click.command()
@click.argument("paths", metavar="RECORDING...|MODEL", nargs=-1, required=True, type=click.Path(path_type=Path))
@reading_options
@json_option
def inspect(paths: tuple[Path, ...], reading: dict[str, Any], as_json: bool) -> None:
    """Show how recordings are read and where their repetitions are, or what a model holds.

    \b
    Examples:
      tinymgm inspect walk.csv
      tinymgm inspect model.mgm
    """
    from tinymgm.folder.settings import reading_for
    from tinymgm_codegen.model.file import is_model_file, load_model

    if any(map(is_model_file, paths)):
        from tinymgm.cli.summary import show_model

        if len(paths) > 1:
            raise click.UsageError("inspect a model on its own")
        show_model(load_model(paths[0]), as_json)
        return
    reading = reading_for(paths, reading)
    notes: list[tuple[str, str]] = []
    recordings = [_describe(pieces, notes) for pieces in stream_all(paths, reading, notes, marks=True)]
    say_notes(notes)
    if as_json:
        say_json({"recordings": recordings})
        return
    header = ("recording", "label", "subject", "samples", "seconds", "Hz", "channels", "first sample")
    say_table(header, map(_row, recordings))
    for facts in recordings:
        if facts["marks"] is not None:
            counts = ", ".join(f"{label} {n}" for label, n in Counter(m["label"] for m in facts["marks"]).items())
            say(f"{facts['source']}: marks of {counts or 'nothing'}")
        elif spans := facts["repetitions"]:
            places = ", ".join(f"{start:.1f}-{stop:.1f}" for start, stop in spans)
            say(f"{facts['source']}: {len(spans)} repetition{'s' * (len(spans) > 1)}, at {places} s")


def _describe(pieces: "Iterator[Recording]", notes: list[tuple[str, str]]) -> dict[str, Any]:
    import numpy as np

    from tinymgm.signals.bursts import find_bursts

    first = next(pieces)
    notes += [(first.source, text) for text in first.notes]
    values, length, kept, repetitions = first.samples[0].tolist(), len(first), [first.samples], None
    for piece in pieces:
        length += len(piece)
        if length <= _LONGEST_SEARCHED_SAMPLES:
            kept.append(piece.samples)
    if first.unit == "mg" and length <= _LONGEST_SEARCHED_SAMPLES:
        bursts = find_bursts(np.concatenate(kept), first.rate_hz)
        repetitions = (first.start_s + bursts.spans / first.rate_hz).round(2).tolist() if bursts.are_brief else None
    return {
        "samples": length,
        "repetitions": repetitions,
        "marks": None if first.marks is None else [mark._asdict() for mark in first.marks],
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

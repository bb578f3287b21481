import textwrap
from pathlib import Path
from typing import Any

import click

from tinymgm.cli.output import json_option, note, progress, say, say_json, say_table
from tinymgm.cli.reading import reading_options, say_notes

FILE = click.Path(dir_okay=False, path_type=Path)
STAGES = ("periods", "regimes", "patterns", "trend", "forecast", "backtest")


@click.command()
@click.argument("recording", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=FILE, metavar="TABLE.csv", help="Write a table in which to name the regimes.")
@click.option("--report", type=FILE, metavar="FILE.html", help="Write a page with plots.")
@click.option("--regimes", type=int, metavar="COUNT", help="How many there are. Default: chosen from the data.")
@click.option("--dead-band", type=float, metavar="SIZE", help='Largest step that is "same". Default: 10 mg, else 0.')
@click.option("--horizon", type=int, default=10, metavar="STEPS", help="How far to forecast. Default: 10.")
@click.option("--pattern-length", type=int, metavar="STEPS", help="Default: the main period, else 20.")
@click.option("--like", type=(int, int), metavar="STEP LENGTH", help="Also find the stretches most like this one.")
@reading_options
@json_option
def mine(
    recording: Path,
    output: Path | None,
    report: Path | None,
    like: tuple[int, int] | None,
    reading: dict[str, Any],
    as_json: bool,
    **settings: Any,
) -> None:
    """Find regimes, periods, patterns and forecasts in unlabelled data.

    RECORDING is a sensor's file, or a table of dates and values. To label a recording, write its regimes with -o,
    name each on one of its rows, and give that table to train.

    Example: tinymgm mine workout.csv -o regimes.csv --report workout.html
    """
    from tinymgm import mining
    from tinymgm.mining.labelling import check_table
    from tinymgm.mining.summary import overview, sections, similar
    from tinymgm.reports.mining import write_report
    from tinymgm.reports.page import check_report
    from tinymgm_codegen.errors import InputError

    if report:
        check_report(report)
        if output and report.resolve() == output.resolve():
            raise InputError(f"{report}: is given to both -o and --report; name two files")
    file_options = {name: value for name, value in reading.items() if name != "unlabelled"}
    found = mining.mine(recording, **file_options, **settings)
    say_notes((str(recording), text) for text in found.trace.notes)
    if output:
        check_table(found.trace, output)
    matches = found.like(*like) if like else []
    with progress("Mining") as advance:
        for done, stage in enumerate(STAGES, 1):
            getattr(found, stage)
            advance(done / len(STAGES))
    if found.regimes.count < (settings["regimes"] or 0):
        note(f"Only {found.regimes.count} of the {settings['regimes']} regimes turned out to be in use.")
    if output:
        found.write_labelling_table(output)
        flags = " (with the same reading options)" if any(reading.values()) else ""
        note(f"Wrote {output}. Name each regime on one of its rows, then give it to tinymgm train{flags}.")
    if report:
        write_report(found, report)
        note(f"Wrote {report}")

    if as_json:
        say_json(found.to_dict() | {"similar": [match._asdict() for match in matches]})
        return
    say(f"{recording}: {overview(found)}")
    for section in sections(found) + ([similar(found, matches)] if like else []):
        say()
        for line in textwrap.wrap(f"{section.heading}: {section.text}", 100, break_on_hyphens=False):
            say(line)
        if section.rows:
            say_table(section.header, section.rows)

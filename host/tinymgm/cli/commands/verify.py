import signal
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from tinymgm.cli.board import port_option
from tinymgm.cli.output import json_option, note, progress, say, say_json
from tinymgm.cli.reading import read_all, reading_options


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("paths", metavar="RECORDING...", nargs=-1, required=True, type=click.Path(path_type=Path))
@port_option
@click.option("--emulate", "board", metavar="BOARD", help="Build for this board and verify it in an emulator.")
@reading_options
@json_option
def verify(
    model_path: Path,
    paths: tuple[Path, ...],
    port: str | None,
    board: str | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Prove that a board gives the same scores as Python.

    Exits with 0 only if at least one decision was compared and all agreed.

    \b
    Example:
      tinymgm verify model.mgm walk.csv --port emu://
    """
    from tinymgm import bridge
    from tinymgm.reading.convert import to_samples
    from tinymgm_codegen.model.file import load_model

    if port and board:
        raise click.UsageError("give --port or --emulate, not both")
    model = load_model(model_path)
    recordings = read_all(paths, reading, signal=model.signal)
    samples = [to_samples(recording, model.signal) for recording in recordings]
    with ExitStack() as stack:
        if board:
            from tinymgm.emulators import emulate
            from tinymgm_codegen.build.firmware import build_firmware

            # SIGTERM is made a normal exit. By default it would skip the clean-up, and leave the emulator running.
            usual = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, usual)
            firmware = Path(stack.enter_context(TemporaryDirectory()), "firmware.elf")
            build_firmware(model, board, firmware)
            port = stack.enter_context(emulate(board, firmware))
        port = port or bridge.find_port()
        result = bridge.verify(model, samples, port, stack.enter_context(progress("Verifying")))

    difference = result.difference
    source = recordings[difference.recording].name if difference else None
    if result.taught:
        note("The board has been taught, so the reference ran with the board's own counts.")
    if as_json:
        first = asdict(difference) | {"source": source} if difference else None
        say_json({"passed": result.passed, "recordings": len(samples), **asdict(result), "difference": first})
    elif difference:
        where = "the final decision" if difference.final else f"sample {difference.sample}"
        say(f"The board differs from the reference, after {result.decisions} identical decisions.")
        say(f"  where:    {source} (recording {difference.recording + 1}), {where}: {difference.what}")
        say(f"  expected: {difference.expected}")
        say(f"  got:      {difference.got}")
    else:
        say(f"All {result.decisions} decisions identical on {board or port}: every score, label and event.")
        say(f"Recordings: {len(samples)}. Samples: {result.samples}. Messages sent again: {result.retries}.")
    if not result.passed:
        raise SystemExit(1)

from pathlib import Path

import click

from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm.cli.sensitivity import sensitivity_option
from tinymgm_codegen.targets import FORMATS


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", metavar="DIR", required=True, type=click.Path(path_type=Path), help="The folder to write into."
)
@click.option(
    "--name", help="The name of the files, and the prefix of every C name.  [default: from the model's file name]"
)
@click.option(
    "--format",
    "layout",
    type=click.Choice(list(FORMATS)),
    default="c",
    show_default=True,
    help="Plain C, a library with an example, the model's bytes, a MakeCode project or a MicroPython module.",
)
@click.option(
    "--program",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="For makecode: keep the program in this .hex, which MakeCode downloaded.",
)
@sensitivity_option
@json_option
def export(
    model_path: Path,
    output: Path,
    name: str | None,
    layout: str,
    program: Path | None,
    sensitivity: int | None,
    as_json: bool,
) -> None:
    """Write a model for your own firmware, for MakeCode or for MicroPython.

    \b
    Examples:
      tinymgm export model.mgm -o gestures --name gestures --format arduino
      tinymgm export model.mgm -o lesson --format makecode
    """
    from tinymgm_codegen.model.file import load_model
    from tinymgm_codegen.targets.export import default_name, format_named, write_package

    if program and layout != "makecode":
        raise click.UsageError("--program goes with --format makecode")
    if output.suffix.lower() in (".hex", ".elf"):
        raise click.UsageError(f"-o names a folder; for firmware, use: tinymgm build MODEL --board BOARD -o {output}")
    model, target = load_model(model_path).with_sensitivity(sensitivity), format_named(layout)
    named_after = click.format_filename(model_path.name) if name is None else ""
    name = default_name(model_path.stem) if name is None else name
    if layout == "makecode" and not program and (earlier := output / f"{name}.mkcd").is_file():
        # The project from an earlier export may hold the user's own program, which this export must keep.
        program = earlier
    options = {"program": program} if program else {}
    cautions = list(target.cautions(model, name, **options)) if hasattr(target, "cautions") else []
    written, kept, outdated = write_package(model, name, layout, output, named_after, **options)
    for caution in cautions:
        note(caution)
    for other in outdated:
        note(f"{other} in {output} comes from another release of tinymgm, whose scorer is now gone: export it again.")
    if as_json:
        say_json({"name": name, "format": layout, "written": list(map(str, written)), "kept": list(map(str, kept))})
        return
    what = written[0] if len(written) == 1 else f"{len(written)} files into {output}"
    say(f"Wrote {what}. {target.NEXT_STEP.format(name=name)}")
    for path in kept:
        say(f"Kept {path}, which differs from a fresh one. To get that, delete it and export again.")

from pathlib import Path

import click

from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm_codegen.targets import FORMATS


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", metavar="DIR", required=True, type=click.Path(path_type=Path), help="The folder to write into."
)
@click.option("--name", help="The prefix of every C name.  [default: from the model's file name]")
@click.option(
    "--format",
    "layout",
    type=click.Choice(list(FORMATS)),
    default="c",
    show_default=True,
    help="Plain C, or a library with an example.",
)
@json_option
def export(model_path: Path, output: Path, name: str | None, layout: str, as_json: bool) -> None:
    """Write a model as C, for your own firmware.

    \b
    Example:
      tinymgm export model.mgm -o gestures --name gestures --format arduino
    """
    from tinymgm_codegen.model.file import load_model
    from tinymgm_codegen.targets.export import format_named, write_package
    from tinymgm_codegen.targets.names import default_name

    named_after = click.format_filename(model_path.name) if name is None else ""
    name = default_name(model_path.stem) if name is None else name
    written, kept, outdated = write_package(load_model(model_path), name, layout, output, named_after)
    for other in outdated:
        note(f"{other} in {output} comes from another release of tinymgm, whose scorer is now gone: export it again.")
    if as_json:
        say_json({"name": name, "format": layout, "written": list(map(str, written)), "kept": list(map(str, kept))})
        return
    what = written[0] if len(written) == 1 else f"{len(written)} files into {output}"
    say(f"Wrote {what}. {format_named(layout).NEXT_STEP.format(name=name)}")
    for path in kept:
        say(f"Kept {path}, which differs from a fresh one. To get that, delete it and export again.")

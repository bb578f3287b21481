import shlex
from pathlib import Path

import click

from tinymgm.cli.output import json_option, progress, say, say_json


@click.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A new folder. Default: tinymgm-demo.")
@json_option
def demo(output: Path | None, as_json: bool) -> None:
    """Train on real wrist recordings, export C, and verify it. No board is needed.

    Example: tinymgm demo
    """
    from tinymgm.cli.summary import describe_model, show_model
    from tinymgm.demo.run import free_folder, run_demo
    from tinymgm_codegen.errors import TinymgmError

    folder = output or free_folder(Path("tinymgm-demo"))
    with progress("Training") as advance:
        result = run_demo(folder, advance)
    checked = result.verification
    if not checked.passed:
        raise TinymgmError(f"the C scorer differs from the reference: {checked.difference}; please report this")
    if as_json:
        facts = {"folder": str(folder), "accuracy": result.accuracy, "identical_decisions": checked.decisions}
        say_json(facts | describe_model(result.model))
        return
    say("Trained on five people doing seven shoulder exercises with a smartwatch (Burns and others, 2018).")
    show_model(result.model)
    say(f"Accuracy  {result.accuracy:.1%} of {result.windows} windows from five other people")
    say(f"Verified  {checked.decisions} of {checked.decisions} decisions identical in C (emu://) and in Python")
    say()
    say(f"The recordings, the model and its C are in {folder}. Try next:")
    say(f"  cd {shlex.quote(folder.as_posix())}")
    say(f"  tinymgm predict model.mgm {result.example}")
    say("  tinymgm evaluate test --model model.mgm")
    say("  tinymgm train train -o tiny.mgm --preset tiny")
    say("  tinymgm build model.mgm --board microbit-v2 -o firmware.hex")

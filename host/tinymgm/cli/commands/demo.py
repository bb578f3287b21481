import shlex
from pathlib import Path

import click

from tinymgm.cli.output import json_option, progress, say, say_json


@click.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A new folder. Default: tinymgm-demo.")
@json_option
def demo(output: Path | None, as_json: bool) -> None:
    """Train on exercises and on gestures, export C, and verify it. No board is needed.

    Example: tinymgm demo
    """
    from tinymgm.cli.summary import describe_model, show_model
    from tinymgm.demo.run import free_folder, run_demo
    from tinymgm_codegen.errors import TinymgmError

    folder = output or free_folder(Path("tinymgm-demo"))
    with progress("Training and verifying") as advance:
        result = run_demo(folder, advance)
    checked, all_day, all_day_checked = result.verification, result.all_day, result.all_day_verification
    for each in (checked, all_day_checked):
        if not each.passed:
            raise TinymgmError(f"the C scorer differs from the reference: {each.difference}; please report this")
    if as_json:
        facts = {"folder": str(folder), "accuracy": result.accuracy, "identical_decisions": checked.decisions}
        gestures = {"tried": all_day.tried, "caught": all_day.caught, "identical_decisions": all_day_checked.decisions}
        gestures |= {"everyday_minutes": all_day.everyday_minutes, "false_events": all_day.false_events}
        say_json(facts | describe_model(result.model) | {"gestures": gestures})
        return
    say("Trained on five people doing seven shoulder exercises with a smartwatch (Burns and others, 2018).")
    show_model(result.model)
    say(f"Accuracy  {result.accuracy:.1%} of {result.windows} windows from five other people")
    _say_verified(checked.decisions)
    say()
    say(f"Trained on one take each of three made-up gestures: {', '.join(all_day.model.labels)}.")
    say(f"Caught    {all_day.caught} of {all_day.tried} gestures, made in the middle of real everyday motion")
    false_events = f"{all_day.false_events} false event{'s' * (all_day.false_events != 1)}"
    say(f"Ignored   {all_day.everyday_minutes} minutes of eating, typing, walking and more, with {false_events}")
    _say_verified(all_day_checked.decisions)
    say()
    say(f"The recordings, the models and the C are in {folder}. Try next:")
    say(f"  cd {shlex.quote(folder.as_posix())}")
    say(f"  tinymgm predict model.mgm {result.example}")
    say("  tinymgm evaluate test --model model.mgm")
    say('  tinymgm monitor --seconds 60 --port "emu://?model=gestures/model.mgm&sensor=gestures/day.csv&speed=5"')
    say("  tinymgm train train -o tiny.mgm --preset tiny")
    say("  tinymgm build model.mgm --board microbit-v2 -o firmware.hex")


def _say_verified(decisions: int) -> None:
    say(f"Verified  {decisions} of {decisions} decisions identical in C (emu://) and in Python")

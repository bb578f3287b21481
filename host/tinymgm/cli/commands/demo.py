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
    from tinymgm.demo.run import run_demo
    from tinymgm.folder.changes import free_path

    folder = output or free_path(Path("tinymgm-demo"))
    with progress("Training and verifying") as advance:
        exercises, gestures = run_demo(folder, advance)
    day = gestures.scores
    caught, minutes = round((day.caught or 0) * day.marks), round(day.everyday_hours * 60)
    false_events = round((day.false_events_per_hour or 0) * day.everyday_hours)
    if as_json:
        facts = {"accuracy": exercises.scores.accuracy, "identical_decisions": exercises.identical}
        worn = {"tried": day.marks, "caught": caught, "identical_decisions": gestures.identical}
        worn |= {"everyday_minutes": minutes, "false_events": false_events}
        say_json({"folder": str(folder)} | facts | describe_model(exercises.model) | {"gestures": worn})
        return
    say("Trained on five people doing seven shoulder exercises with a smartwatch (Burns and others, 2018).")
    show_model(exercises.model)
    say(f"Accuracy  {exercises.scores.accuracy:.1%} of {exercises.scores.decisions} windows from five other people")
    _say_verified(exercises.identical)
    say()
    say(f"Trained on one take each of three made-up gestures: {', '.join(gestures.model.labels)}.")
    say(f"Caught    {caught} of {day.marks} gestures, made in the middle of real everyday motion")
    fired = f"{false_events} false event{'s' * (false_events != 1)}"
    say(f"Ignored   {minutes} minutes of eating, typing, walking and more, with {fired}")
    _say_verified(gestures.identical)
    say()
    say(f"The recordings, the models and the C are in {folder}. Try next:")
    say(f"  cd {shlex.quote(folder.as_posix())}")
    say(f"  tinymgm predict model.mgm {min(name for name in exercises.files if name.startswith('test/'))}")
    say("  tinymgm evaluate test --model model.mgm")
    say('  tinymgm monitor --seconds 60 --port "emu://?model=gestures/model.mgm&sensor=gestures/day.csv&speed=5"')
    say("  tinymgm train train -o tiny.mgm --preset tiny")
    say("  tinymgm train machine/takes --task machine -o washer.mgm")
    say("  tinymgm build model.mgm --board microbit-v2 -o firmware.hex")
    say("  tinymgm studio")


def _say_verified(decisions: int) -> None:
    say(f"Verified  {decisions} of {decisions} decisions identical in C (emu://) and in Python")

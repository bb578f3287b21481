"""Summarises a model for the user, as a few lines of text or as JSON."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tinymgm.cli.output import as_arguments, note, say, say_json
from tinymgm.folder.settings import READING, TRAINING
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.paper.nearest import Nearest

if TYPE_CHECKING:
    from tinymgm.estimator.training_data import Trained
    from tinymgm.signals.doubts import Doubt

_MOST_DOUBTS = 20  # of each kind; --json has them all


def describe_model(model: Model) -> dict[str, Any]:
    flash, ram = (None, None) if isinstance(model.scorer, Nearest) else footprint(model)
    return {
        "task": model.task,
        "preset": model.preset,
        "labels": list(model.all_labels),
        "taught_labels": list(model.taught_labels),
        "spare_slots": model.slots - len(model.all_labels),
        "learnable": model.learns,
        "repetitions": model.counter is not None,
        "rate_hz": model.signal.rate_hz,
        "unit": "raw" if model.signal.unit == "raw" else "mg",
        "channels": list(model.signal.channels),
        "scales": list(model.signal.scales),
        "window": model.window,
        "tick": model.scorer.tick,
        "embedding": model.scorer.describe(),
        "flash_bytes": flash,
        "ram_bytes": ram,
        "options": model.options,
        "hash": f"{model.hash:08x}",
    }


def show_model(model: Model, as_json: bool = False) -> None:
    facts = describe_model(model)
    if as_json:
        say_json(facts)
        return
    rate_hz, window = model.signal.rate_hz, model.window
    say(f"Task      {model.task}")
    say(f"Model     {facts['hash']}, preset {model.preset}: {facts['embedding']}")
    say(f"Classes   {', '.join(model.all_labels)}")
    if model.learns:
        say(f"Learns    yes, with {facts['spare_slots']} slots spare")
    say(f"Input     {', '.join(model.signal.channels)} in {facts['unit']} at {rate_hz:g} Hz")
    if set(model.signal.scales) != {1}:
        say(f"Scales    in C, multiply the channels by {', '.join(f'{scale:g}' for scale in model.signal.scales)}")
    if window:
        say(f"Window    {window} samples ({window / rate_hz:.3g} s), with a decision every {window // 2}")
    else:
        say("Window    whole recordings; in a stream, a decision after each gesture")
    if model.counter:
        say("Counts    repetitions")
    if facts["flash_bytes"]:
        say(f"Size      {facts['flash_bytes']} bytes of flash and {facts['ram_bytes']} bytes of RAM on a Cortex-M0")
    # A model file may come from anyone, so it cannot put an option such as --output into the command.
    if options := {name: value for name, value in model.options.items() if name in READING | TRAINING}:
        say(f"Trained   tinymgm train DATA -o MODEL.mgm {as_arguments(options)}")


def describe_training(trained: "Trained") -> dict[str, Any]:
    uses = trained.classifier.label_uses_
    return describe_model(trained.model) | {
        "ignored": {use.label: use.why for use in uses if use.why},
        "repetitions_found": {use.label: use.repetitions for use in uses if use.repetitions} or None,
        "doubts": [each._asdict() for each in trained.classifier.doubts_],
        "confusions": [each._asdict() for each in trained.classifier.confusions_],
    }


def show_training(trained: "Trained", path: Path) -> None:
    from tinymgm.folder.inbox import IGNORED
    from tinymgm.training.task import TASKS

    facts = describe_training(trained)
    counts = ", ".join(f"{label} {count}" for label, count in (facts["repetitions_found"] or {}).items())
    say(f"Task      {trained.model.task}: {TASKS[trained.model.task]}")
    say(f"Classes   {f'{counts} (repetitions found)' if counts else ', '.join(trained.model.labels)}")
    reasons = {label: f"{label}, {why}" for label, why in facts["ignored"].items()}
    if IGNORED in reasons:
        reasons[IGNORED] = "the clips that you filed as ignored"
    if reasons:
        say(f"Ignored   {'; '.join(reasons.values())}")
    size = f", for {facts['flash_bytes']} bytes of flash and {facts['ram_bytes']} of RAM"
    say(f"Saved     {path}: model {facts['hash']}{size if facts['flash_bytes'] else ''}")


def show_doubts(doubts: "list[Doubt]") -> None:
    """Print the doubts that call for action. An odd repetition does not, as people do vary."""
    counts: Counter[str] = Counter()
    for each in doubts:
        counts[each.kind] += each.kind != "odd"
        if 0 < counts[each.kind] <= _MOST_DOUBTS:
            note(each.text)
    if more := sum(max(count - _MOST_DOUBTS, 0) for count in counts.values()):
        note(f"--json lists {more} more like these.")

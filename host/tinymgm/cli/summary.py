"""Summarises a model for the user, as a few lines of text or as JSON."""

from typing import Any

from tinymgm.cli.output import say, say_json
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.paper.nearest import Nearest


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
        "hash": f"{model.hash:08x}",
    }


def show_model(model: Model, as_json: bool = False) -> None:
    facts = describe_model(model)
    if as_json:
        say_json(facts)
        return
    rate_hz, window = model.signal.rate_hz, model.window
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

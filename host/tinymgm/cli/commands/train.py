from pathlib import Path
from typing import Any

import click

from tinymgm.cli.output import json_option, note, progress, say, say_json
from tinymgm.cli.reading import labels_option, read_all, reading_options
from tinymgm.cli.training import training_options


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="MODEL.mgm")
@click.option("--no-estimate", is_flag=True, help="Skip the estimate of accuracy, which takes more training.")
@training_options
@labels_option
@reading_options
@json_option
def train(
    data: tuple[Path, ...],
    output: Path,
    no_estimate: bool,
    settings: dict[str, Any],
    labels: str | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Train a model on labelled recordings, and estimate its accuracy.

    DATA is a folder with a sub-folder per label, files named LABEL.anything.csv, or a table with a label column.

    Example: tinymgm train recordings -o model.mgm
    """
    from tinymgm.cli.evaluation import estimate
    from tinymgm.cli.saving import check_holds_no_lessons
    from tinymgm.cli.summary import describe_model, show_model
    from tinymgm.cli.takes import report_takes
    from tinymgm.estimator.classifier import Classifier

    check_holds_no_lessons(output)
    recordings = read_all(data, reading, labelled=True, labels=labels)
    classifier = Classifier(**settings)
    found = report_takes(classifier, recordings)
    with progress("Training") as advance:
        classifier.fit(recordings, progress=advance)
    classifier.save(output)

    model = classifier.model_
    if classifier.window_samples(model.signal.rate_hz) not in (None, model.window):
        note(f"The window is rounded to {model.window} samples, an even number of {model.scorer.tick}-sample ticks.")
    longest_s = max(len(each) / each.rate_hz for each in recordings)
    if model.window and model.window / model.signal.rate_hz > 1.1 * longest_s:
        note(
            f"No recording fills one window: the longest has {longest_s:.3g} s. A shorter --window would serve better."
        )
    for first, second, share in classifier.confusions_:
        note(
            f"Worn in all the ways that --worn and --mirror allow, {first} and {second} can hardly be told apart: "
            f"{share:.0%} are mixed up. Give both one label, change one of the motions, or allow fewer ways."
        )
    if not as_json:
        say(f"Trained on {len(recordings)} recordings, and saved {output}")
        show_model(model)
    estimated = None if no_estimate else estimate(classifier, recordings, as_json)
    if as_json:
        facts = {"model": str(output), "recordings": len(recordings), "repetitions_found": found}
        facts["confusions"] = [each._asdict() for each in classifier.confusions_]
        say_json({**facts, **describe_model(model), "estimate": estimated})

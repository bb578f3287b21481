import shlex
from pathlib import Path
from typing import Any

import click

from tinymgm.cli.output import json_option, note, progress, say, say_json
from tinymgm.cli.reading import labels_option, reading_options
from tinymgm.cli.training import training_data, training_options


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
    A long recording may have its marks beside it, in NAME.marks.csv. A folder's tinymgm.toml holds its options.

    Example: tinymgm train recordings -o model.mgm
    """
    from tinymgm.cli.evaluation import estimate
    from tinymgm.cli.summary import describe_training, show_doubts, show_training
    from tinymgm.estimator.saving import check_holds_no_lessons, save_keeping_lessons

    check_holds_no_lessons(output)
    source = training_data(data, settings, reading, labels)
    with progress("Training") as advance:
        trained = source.train(advance)
    save_keeping_lessons(trained.model, output, note)  # The file may have been taught meanwhile.

    for text in trained.notes:
        note(text)
    show_doubts(trained.classifier.doubts_)
    if not as_json:
        show_training(trained, output)
    estimated = None if no_estimate else estimate(trained.classifier, source.recordings, as_json)
    if as_json:
        facts = {"model": str(output), "recordings": len(source.recordings), "from_folder": source.from_folder}
        say_json(facts | describe_training(trained) | {"estimate": estimated})
    else:
        say(f"Next      tinymgm flash {shlex.quote(str(output))}; for a full test, give evaluate the same data")

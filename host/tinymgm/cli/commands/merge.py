from pathlib import Path

import click

from tinymgm.cli.output import json_option, note, say, say_json


@click.command()
@click.argument("first", type=click.Path(path_type=Path))
@click.argument("others", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="MODEL.mgm")
@json_option
def merge(first: Path, others: tuple[Path, ...], output: Path, as_json: bool) -> None:
    """Add up the counts of models that learn and have the same embedding.

    Classes are matched by label. The result keeps the first model's class numbers, window and thresholds.

    Example: tinymgm merge left.mgm right.mgm -o both.mgm
    """
    from tinymgm.cli.summary import describe_model, show_model
    from tinymgm.estimator.classifier import load
    from tinymgm.estimator.saving import save_keeping_lessons
    from tinymgm.reference.carrying import lessons_of
    from tinymgm_codegen.errors import InputError
    from tinymgm_codegen.model.file import check_replaceable

    check_replaceable(output)
    classifier = load(first)
    merged = [classifier.model_]
    for path in others:
        other = load(path)
        merged.append(other.model_)
        try:
            classifier.merge(other)
        except InputError as error:
            raise InputError(f"{first} and {path}: {error}") from error
    kept = lessons_of(classifier.model_)
    save_keeping_lessons(classifier.model_, output, note, [each for each in merged if lessons_of(each) <= kept])
    if dropped := set().union(*map(lessons_of, merged)) - kept:
        labels = ", ".join(sorted({label for label, _ in dropped}))
        note(f"A gesture has room for only a few lessons, so the oldest were left out: {len(dropped)} of {labels}.")

    if as_json:
        say_json({"model": str(output), **describe_model(classifier.model_)})
        return
    say(f"Merged {1 + len(others)} models, and saved {output}")
    show_model(classifier.model_)

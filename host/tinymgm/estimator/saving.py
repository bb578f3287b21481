"""Guards the lessons in a model file that is about to be overwritten, since training again cannot bring them back."""

from collections.abc import Callable, Iterable
from pathlib import Path

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_numbered_file
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import check_replaceable, load_model, save_model


def _model_with_lessons(path: Path) -> Model | None:
    try:
        model = load_model(path)
    except InputError:
        return None  # The file is absent or damaged.
    return model if any(model.counts) else None


def check_holds_no_lessons(path: Path) -> None:
    """Raise if `path` holds lessons or may not be replaced. Call this before writing a model that has no lessons."""
    check_replaceable(path)
    if _model_with_lessons(path):
        raise InputError(f"{path}: holds lessons that would be lost; choose another name, or delete that file first")


def save_keeping_lessons(model: Model, path: Path, note: Callable[[str], None], included: Iterable[Model] = ()) -> None:
    """Save `model` to `path`. If that file now holds lessons that would be lost, a copy of it is kept first.

    `included` lists the models whose lessons went into `model`, and so need no copy.
    """
    earlier = _model_with_lessons(path)
    if earlier and all((each.hash, each.counts) != (earlier.hash, earlier.counts) for each in (model, *included)):
        copy = write_numbered_file(lambda number: path.with_stem(f"{path.stem}-earlier-{number}"), path.read_bytes())
        note(f"{path} held other lessons, which are now in {copy}.")
    save_model(model, path)

"""A model as a flat folder of C, which several models may share."""

from tinymgm_codegen.model import Model
from tinymgm_codegen.targets.library import START_WITH, library_sources

NEXT_STEP = START_WITH


def files(model: Model, name: str) -> dict[str, str]:
    return library_sources(model, name)
